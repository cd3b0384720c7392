# SPDX-License-Identifier: MIT
# Makes a CUDA CMake project build for AMD GPUs: this folder takes the place of the CUDA toolkit, for the
# CUDA language, FindCUDAToolkit and FindCUDA alike. Include it before project().

if(HIP_COMPAT)
  return()
endif()
set(HIP_COMPAT "${CMAKE_CURRENT_LIST_DIR}")
set(HIP_COMPAT_REDIRECT "${CMAKE_BINARY_DIR}/CMakeFiles/hip_compat")
set(_hip_compat_nvcc "${HIP_COMPAT_REDIRECT}/bin/nvcc")

if(NOT EXISTS "${_hip_compat_nvcc}" AND CMAKE_CACHE_MAJOR_VERSION AND (CMAKE_CUDA_COMPILER OR CUDA_NVCC_EXECUTABLE)
    AND EXISTS "${CMAKE_BINARY_DIR}/CMakeFiles/TargetDirectories.txt")
  message(FATAL_ERROR "${CMAKE_BINARY_DIR} is set up for NVIDIA. Use a new build folder with USE_HIP.")
endif()

set(USE_HIP ON CACHE BOOL "Build for AMD GPUs" FORCE)
if(CMAKE_HIP_ARCHITECTURES)
  set(HIP_ARCH "${CMAKE_HIP_ARCHITECTURES}" CACHE STRING "AMD targets, such as gfx942")
endif()
set(HIP_ARCH "$ENV{HIP_ARCH}" CACHE STRING "AMD targets, such as gfx942")
if(ROCM_PATH)
  set(ENV{ROCM_PATH} "${ROCM_PATH}")
endif()

function(_hip_compat_print name result)
  execute_process(COMMAND "${HIP_COMPAT}/bin/nvcc" --hip-print ${name}
    OUTPUT_VARIABLE value OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "USE_HIP needs ROCm and Python 3.")
  endif()
  set(${result} "${value}" PARENT_SCOPE)
endfunction()

# A launcher remembers the toolchain and the targets, so that `cmake --build` needs no environment.
function(_hip_compat_write_launcher)
  _hip_compat_print(ROCM_PATH rocm)
  _hip_compat_print(HIPCXX clang)
  set(ROCM_PATH "${rocm}" CACHE PATH "ROCm's folder")
  foreach(name rocm clang HIP_ARCH HIP_COMPAT)
    string(REPLACE "'" "'\\''" ${name} "${${name}}")
  endforeach()
  file(WRITE "${HIP_COMPAT_REDIRECT}/nvcc" "#!/bin/sh\n"
    "export ROCM_PATH='${rocm}' HIPCXX='${clang}' HIP_ARCH='${HIP_ARCH}'\n"
    "exec '${HIP_COMPAT}/bin/nvcc' \"$@\"\n")
  file(REMOVE "${_hip_compat_nvcc}")
  file(COPY "${HIP_COMPAT_REDIRECT}/nvcc" DESTINATION "${HIP_COMPAT_REDIRECT}/bin"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
endfunction()
_hip_compat_write_launcher()

# hip_compat_redirect(/usr/local/cuda) makes ${HIP_COMPAT_REDIRECT}/usr/local/cuda a stand-in toolkit.
# Without USE_HIP that variable is empty, and the path is what it was.
function(hip_compat_redirect folder)
  file(MAKE_DIRECTORY "${HIP_COMPAT_REDIRECT}${folder}")
  foreach(link "bin|${HIP_COMPAT_REDIRECT}/bin" "include|${HIP_COMPAT}/include"
      "lib|${HIP_COMPAT}/lib64" "lib64|${HIP_COMPAT}/lib64")
    string(REGEX MATCH "^([^|]+)[|](.*)" link "${link}")
    execute_process(COMMAND "${CMAKE_COMMAND}" -E create_symlink
      "${CMAKE_MATCH_2}" "${HIP_COMPAT_REDIRECT}${folder}/${CMAKE_MATCH_1}")
  endforeach()
endfunction()

set(CMAKE_CUDA_COMPILER "${_hip_compat_nvcc}")
set(CMAKE_CUDA_ARCHITECTURES_NATIVE 70-real)
set(CUDAToolkit_ROOT "${HIP_COMPAT}")
set(CUDA_TOOLKIT_ROOT_DIR "${HIP_COMPAT}")
set(ENV{CUDA_NVCC_EXECUTABLE} "${_hip_compat_nvcc}")
foreach(_hip_compat_name CUDA_HOME CUDA_PATH CUDA_ROOT CUDA_INSTALL_PATH CUDAToolkit_ROOT)
  set(ENV{${_hip_compat_name}} "${HIP_COMPAT}")
endforeach()
set(ENV{PATH} "${HIP_COMPAT_REDIRECT}/bin:$ENV{PATH}")
list(INSERT CMAKE_INCLUDE_PATH 0 "${HIP_COMPAT}/include")
list(INSERT CMAKE_LIBRARY_PATH 0 "${HIP_COMPAT}/lib64")

# The stand-ins serve these header-only packages too.
foreach(_hip_compat_name CCCL CUB Thrust libcudacxx)
  set(${_hip_compat_name}_DIR "${HIP_COMPAT_REDIRECT}/${_hip_compat_name}")
  file(WRITE "${${_hip_compat_name}_DIR}/${_hip_compat_name}Config.cmake" [=[
macro(thrust_create_target name)
  if(NOT TARGET ${name})
    add_library(${name} INTERFACE IMPORTED)
  endif()
endmacro()
foreach(name CCCL::CCCL CCCL::CUB CCCL::Thrust CCCL::libcudacxx CUB::CUB Thrust::Thrust libcudacxx::libcudacxx)
  thrust_create_target(${name})
endforeach()
]=])
  file(WRITE "${${_hip_compat_name}_DIR}/${_hip_compat_name}ConfigVersion.cmake"
    "set(PACKAGE_VERSION 2.3.0)\nset(PACKAGE_VERSION_COMPATIBLE TRUE)\n")
endforeach()

# Host files and the final link are built by gcc, which has to be told where the stand-ins and ROCm are.
_hip_compat_print(CPLUS_INCLUDE_PATH _hip_compat_folders)
string(REPLACE ":" ";" _hip_compat_folders "${_hip_compat_folders}")
include_directories(SYSTEM ${_hip_compat_folders})
_hip_compat_print(LIBRARY_PATH _hip_compat_folders)
string(REPLACE ":" ";" _hip_compat_folders "${_hip_compat_folders}")
link_directories(${_hip_compat_folders})
# ld does not search those for what a shared library of the project needs.
foreach(_hip_compat_name ${_hip_compat_folders})
  set_property(DIRECTORY APPEND PROPERTY LINK_OPTIONS "LINKER:-rpath-link,${_hip_compat_name}")
endforeach()
