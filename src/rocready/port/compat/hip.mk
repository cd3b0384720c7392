# SPDX-License-Identifier: MIT
# Makes a CUDA Makefile build for AMD GPUs: this folder takes the place of the CUDA toolkit.

hip_compat_file := $(lastword $(MAKEFILE_LIST))
# Makefiles find their own folder through this list, so leave it as it was.
MAKEFILE_LIST := $(filter-out $(hip_compat_file),$(MAKEFILE_LIST))

ifndef hip_compat_ready
hip_compat_ready := 1

# Recipes rarely quote paths, so a path with a space in it stays relative.
HIP_COMPAT := $(patsubst %/hip.mk,%,$(hip_compat_file))
ifeq ($(words $(abspath $(HIP_COMPAT))),1)
HIP_COMPAT := $(abspath $(HIP_COMPAT))
endif
HIP_COMPAT_BIN := $(HIP_COMPAT)/bin/

$(foreach name,CUDA_HOME CUDA_PATH CUDA_ROOT CUDA_INSTALL_PATH CUDAToolkit_ROOT,\
  $(eval override $(name) := $$(HIP_COMPAT)))

# gcc and ld find the stand-in headers and libraries through these.
hip_compat_print = $(shell $(if $(ROCM_PATH),ROCM_PATH='$(subst ','\'',$(ROCM_PATH))') \
  $(HIP_COMPAT_BIN)nvcc --hip-print $(1))
hip_compat_path := $(call hip_compat_print,PATH)
ifeq ($(hip_compat_path),)
$(error USE_HIP=1 needs ROCm and Python 3)
endif
export PATH := $(hip_compat_path)
export C_INCLUDE_PATH := $(call hip_compat_print,C_INCLUDE_PATH)
export CPLUS_INCLUDE_PATH := $(call hip_compat_print,CPLUS_INCLUDE_PATH)
export LIBRARY_PATH := $(call hip_compat_print,LIBRARY_PATH)
export LD_RUN_PATH := $(call hip_compat_print,LD_RUN_PATH)
export LD_LIBRARY_PATH := $(call hip_compat_print,LD_LIBRARY_PATH)
endif
