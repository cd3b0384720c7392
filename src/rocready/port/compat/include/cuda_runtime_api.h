// SPDX-License-Identifier: MIT
// The CUDA runtime API on HIP. Valid C and C++.
#pragma once
#include "hip_compat/hide_macros.h"

// NVIDIA's include guards, which helper headers test.
#define __CUDA_RUNTIME_API_H__
#define __DRIVER_TYPES_H__

#include "hip_compat/base.h"
#include "hip_compat/device_info.h"
#include "hip_compat/names/runtime.h"
#include "hip_compat/runtime_errors.h"
#include "vector_types.h"

#define CUDART_VERSION HIP_COMPAT_CUDA_VERSION
#define __CUDART_API_VERSION HIP_COMPAT_CUDA_VERSION

#ifdef __cplusplus
#define HIP_COMPAT_DEFAULT(value) = value
#else
#define HIP_COMPAT_DEFAULT(value)
#endif

typedef unsigned long long cudaTextureObject_t;
typedef unsigned long long cudaSurfaceObject_t;

enum cudaRoundMode { cudaRoundNearest, cudaRoundZero, cudaRoundPosInf, cudaRoundMinInf };

enum cudaSharedCarveout {
  cudaSharedmemCarveoutDefault = -1,
  cudaSharedmemCarveoutMaxL1 = 0,
  cudaSharedmemCarveoutMaxShared = 100
};

typedef enum libraryPropertyType_t { MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL } libraryPropertyType;

typedef struct cudaGraphExecUpdateResultInfo {
  hipGraphExecUpdateResult result;
  hipGraphNode_t errorNode;
  hipGraphNode_t errorFromNode;
} cudaGraphExecUpdateResultInfo;

static inline const char* cudaGetErrorName(cudaError_t error) {
#define HIP_COMPAT_ERROR_NAME(name, code) \
  case code:                              \
    return #name;
  switch ((int)error) { HIP_COMPAT_RUNTIME_ERRORS(HIP_COMPAT_ERROR_NAME) }
#undef HIP_COMPAT_ERROR_NAME
  return hipGetErrorName(error);
}

static inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  const cudaError_t status = hipGetDeviceProperties(properties, device);
  if (status != hipSuccess) return status;
  properties->singleToDoublePrecisionPerfRatio = hip_compat_fp64_slowdown(properties->major);
  // HIP's field means something else, and is 0 on most cards. Its attribute of this name is always 1.
  properties->unifiedAddressing = 1;
  properties->warpSize = HIP_COMPAT_WARP_SIZE;
  properties->major = hip_compat_capability_major;
  properties->minor = hip_compat_capability_minor;
  properties->sharedMemPerBlockOptin = properties->sharedMemPerBlock;
  return status;
}

static inline cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  const cudaError_t status = hipFuncGetAttributes(attributes, kernel);
  if (status == hipSuccess) attributes->ptxVersion = attributes->binaryVersion = HIP_COMPAT_CUDA_ARCH / 10;
  return status;
}

// HIP's versions of these two answer "not supported". With no profiler attached, CUDA's succeed and do
// nothing.
static inline cudaError_t cudaProfilerStart(void) { return hipSuccess; }
static inline cudaError_t cudaProfilerStop(void) { return hipSuccess; }

// HIP refuses three limits. Its printf has no buffer that could fill up, and the other two are hints, so they
// are only remembered. Weak, so that all files of a program share them.
__attribute__((weak)) size_t hip_compat_limits[3] = {1 << 20, 64, 0};

static inline size_t* hip_compat_limit(enum cudaLimit limit) {
  if (limit == cudaLimitPrintfFifoSize) return &hip_compat_limits[0];
  if (limit == cudaLimitMaxL2FetchGranularity) return &hip_compat_limits[1];
  return limit == cudaLimitPersistingL2CacheSize ? &hip_compat_limits[2] : NULL;
}

static inline cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value) {
  if (!hip_compat_limit(limit)) return hipDeviceSetLimit(limit, value);
  *hip_compat_limit(limit) = value;
  return hipSuccess;
}

static inline cudaError_t cudaDeviceGetLimit(size_t* value, enum cudaLimit limit) {
  if (!hip_compat_limit(limit) || !value) return hipDeviceGetLimit(value, limit);
  *value = *hip_compat_limit(limit);
  return hipSuccess;
}

#ifdef hipStreamAttributeAccessPolicyWindow
// The window is a hint for the L2 cache, which HIP refuses.
static inline cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID attribute,
                                                 const cudaStreamAttrValue* value) {
  if (value && attribute == cudaStreamAttributeAccessPolicyWindow) return hipSuccess;
  return hipStreamSetAttribute(stream, attribute, value);
}
#endif

// No cache line persists on an AMD GPU, so there is none to reset.
static inline cudaError_t cudaCtxResetPersistingL2Cache(void) { return hipSuccess; }

// The flags only allow a driver to skip copies.
static inline cudaError_t cudaGraphicsResourceSetMapFlags(cudaGraphicsResource_t resource, unsigned flags) {
  if (!resource) return cudaErrorInvalidResourceHandle;
  return flags <= cudaGraphicsMapFlagsWriteDiscard ? cudaSuccess : cudaErrorInvalidValue;
}

static inline cudaError_t cudaMallocHost(void** pointer, size_t size) {
  return hipHostMalloc(pointer, size, hipHostMallocDefault);
}

static inline cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                           size_t shared HIP_COMPAT_DEFAULT(0),
                                           cudaStream_t stream HIP_COMPAT_DEFAULT(0)) {
  return hipLaunchKernel(kernel, grid, block, arguments, shared, stream);
}

static inline cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block,
                                                      void** arguments, size_t shared HIP_COMPAT_DEFAULT(0),
                                                      cudaStream_t stream HIP_COMPAT_DEFAULT(0)) {
  return hipLaunchCooperativeKernel(kernel, grid, block, arguments, (unsigned)shared, stream);
}

static inline cudaError_t cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                           const cudaMemcpy3DParms* parameters) {
  if (!parameters) return hipErrorInvalidValue;
  cudaMemcpy3DParms writable = *parameters;
  return hipGraphExecMemcpyNodeSetParams(executable, node, &writable);
}

static inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                               unsigned long long flags HIP_COMPAT_DEFAULT(0)) {
  return hip_compat_instantiate(executable, graph, flags);
}

static inline cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                              cudaGraphExecUpdateResultInfo* info) {
  if (!info) return hipErrorInvalidValue;
  info->errorNode = info->errorFromNode = NULL;
  return hipGraphExecUpdate(executable, graph, &info->errorNode, &info->result);
}

#ifdef __cplusplus
#include "hip_compat/runtime_overloads.h"
#endif

#if __has_include("hip_compat/textures.h")
#include "hip_compat/textures.h"
#endif

#include "hip_compat/restore_macros.h"
