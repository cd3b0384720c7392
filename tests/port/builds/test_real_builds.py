"""Ported builds of each kind, run for real."""

import pytest

from rocready.binaries import examine, gpu_targets
from rocready.verify import verify
from support.projects import PROGRAM, port_files, shell

SEPARATE = {
    "main.cu": """
        __device__ int twice(int);
        extern __device__ int base;
        __global__ void k(int *p) { *p = twice(base); }
        extern "C" int devices(void);
        int main() { k<<<1, 1>>>(nullptr); return devices(); }
    """,
    "twice.cu": "__device__ int base = 1;\n__device__ int twice(int x) { return 2 * x; }",
    "devices.c": "#include <cuda_runtime.h>\n"
    "int devices(void) { int n = 0; cudaGetDeviceCount(&n); return n; }",
}
BUILDS = {
    "make with -dc and -dlink, linked by g++": {
        "Makefile": """\
            TOOLKIT = /usr/local/cuda
            app: main.o twice.o devices.o link.o
            \tg++ $^ -L$(TOOLKIT)/lib64 -lcudadevrt -lcudart $(TOOLKIT)/lib64/stubs/libcuda.so -o $@
            link.o: main.o twice.o
            \t$(TOOLKIT)/bin/nvcc -arch=sm_80 -dlink $^ -o $@
            %.o: %.cu
            \tnvcc -gencode arch=compute_80,code=sm_80 -Xcompiler "-Wall -fno-gnu-unique" -MMD -dc $<
            devices.o: devices.c
            \tgcc -Wall -Werror -I/usr/local/cuda/include -c $<
        """
    },
    "a script that links a library of relocatable code": {
        "build.sh": """\
            #!/bin/bash
            set -eu
            export PATH=/usr/local/cuda/bin:$PATH
            nvcc -rdc=true -lib twice.cu -o libtwice.a
            nvcc -rdc true -std=c++11 -G main.cu devices.c -L. -ltwice -lcuda -o app
        """
    },
    "CMake with separable compilation": {
        "CMakeLists.txt": """\
            cmake_minimum_required(VERSION 3.24)
            set(CMAKE_CUDA_COMPILER /usr/local/cuda/bin/nvcc)
            set(CMAKE_CUDA_ARCHITECTURES native)
            project(app C CXX)
            include(CheckLanguage)
            check_language(CUDA)
            enable_language(CUDA)
            find_package(CUB 1.9 REQUIRED)
            include_directories(/usr/local/cuda/include)
            set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
            add_library(twice STATIC twice.cu)
            add_executable(app main.cu devices.c)
            target_link_libraries(app twice CUB::CUB)
        """
    },
    "FindCUDA": {
        "CMakeLists.txt": """\
            cmake_minimum_required(VERSION 3.10)
            project(app)
            find_package(CUDA 9.0 REQUIRED)
            set(CUDA_SEPARABLE_COMPILATION ON)
            list(APPEND CUDA_NVCC_FLAGS "-gencode;arch=compute_75,code=sm_75;--use_fast_math")
            cuda_add_executable(app main.cu twice.cu devices.c)
        """
    },
}


@pytest.mark.parametrize("kind", BUILDS)
def test_it_links_for_amd(tmp_path, kind):
    result = port_files(tmp_path / "a folder", SEPARATE | BUILDS[kind], check=True)
    assert {unit.status for unit in result.units} == {"compiled"}
    shell(result.build, "/")
    (app,) = (tmp_path / "a folder/out").rglob("app")
    assert (gpu_targets(app), examine(app).nvidia) == (["gfx942"], False)


def test_cmake_remembers_the_switch_and_the_toolchain(tmp_path, toolchain):
    text = "cmake_minimum_required(VERSION 3.18)\nproject(k CUDA)\nadd_library(k SHARED k.cu)\n"
    port_files(tmp_path, {"CMakeLists.txt": text, "k.cu": PROGRAM})
    out = tmp_path / "out"
    shell("cmake -B b -DUSE_HIP=ON -DHIP_ARCH=gfx90a", out, ROCM_PATH=str(toolchain.root))
    shell("touch CMakeLists.txt && cmake --build b", out, ROCM_PATH="")
    assert gpu_targets(out / "b/libk.so") == ["gfx90a"]


def test_a_project_without_build_files_is_built_directly(tmp_path):
    port_files(tmp_path, SEPARATE)
    (target,) = verify(tmp_path / "out", archs="gfx1100").targets
    assert (target.reached, target.files) == ("linked", ["main"])


@pytest.mark.parametrize(
    "build",
    [
        {
            "CMakeLists.txt": "cmake_minimum_required(VERSION 3.18)\nproject(k C)\n"
            "set(CMAKE_SKIP_RPATH TRUE)\nadd_library(k SHARED k.c)\n"
            "target_link_libraries(k PRIVATE cudart)\nset(USES CUDA)\n"
            "add_executable(app main.c)\ntarget_link_libraries(app k)\n"
        },
        {
            "Makefile": "app:\n\tgcc -fPIC -shared k.c -lcudart -Wl,-rpath,. -o libk.so\n"
            "\tgcc main.c -L. -lk -Wl,-rpath,. -o app\n"
        },
    ],
    ids=["cmake", "make"],
)
def test_a_host_program_links_to_a_library_that_has_no_path_to_rocm(tmp_path, build):
    sources = {
        "k.c": "#include <cuda_runtime.h>\nvoid go(void) { cudaFree(0); }",
        "main.c": "void go(void);\nint main() { go(); }",
    }
    port_files(tmp_path, sources | build)
    (target,) = verify(tmp_path / "out", archs="gfx1100").targets
    assert (target.reached, [path.removeprefix("build/") for path in target.programs]) == ("linked", ["app"])
