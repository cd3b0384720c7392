// SPDX-License-Identifier: MIT
// Device queries that describe the machine as the kernels see it: 32-lane warps and one compute capability.
// Also the calls in which HIP refuses what CUDA takes. Shared by the runtime and driver APIs.
// Valid C and C++.
#pragma once

#include "base.h"

enum {
  hip_compat_capability_major = HIP_COMPAT_CUDA_ARCH / 100,
  hip_compat_capability_minor = HIP_COMPAT_CUDA_ARCH / 10 % 10
};

// The limits of the software textures. HIP answers 0 where there is no texture unit.
enum { hip_compat_max_extent = 1 << 19, hip_compat_max_depth = 1 << 16 };

// Attributes that HIP lacks. A feature that a port cannot use is absent, so a program takes its other path.
#define hip_compat_attribute_absent ((hipDeviceAttribute_t)30000)
#define hip_compat_attribute_extent hipDeviceAttributeMaxTexture2DWidth
#define hip_compat_attribute_depth hipDeviceAttributeMaxTexture3DDepth
#define hip_compat_attribute_linear_extent hipDeviceAttributeMaxTexture1DLinear

// -1 for an attribute that HIP answers.
static inline int hip_compat_own_attribute(hipDeviceAttribute_t attribute) {
  switch ((int)attribute) {
    case hip_compat_attribute_absent:
    case hipDeviceAttributeTccDriver:
      return 0;
    case hipDeviceAttributeWarpSize:
      return HIP_COMPAT_WARP_SIZE;
    case hipDeviceAttributeComputeCapabilityMajor:
      return hip_compat_capability_major;
    case hipDeviceAttributeComputeCapabilityMinor:
      return hip_compat_capability_minor;
    case hipDeviceAttributeMaxSurface1D:
    case hipDeviceAttributeMaxTexture1DMipmap:
    case hipDeviceAttributeMaxTexture1DWidth:
    case hipDeviceAttributeMaxTexture2DHeight:
    case hipDeviceAttributeMaxTexture2DWidth:
    case hipDeviceAttributeMaxTexture3DHeight:
    case hipDeviceAttributeMaxTexture3DWidth:
      return hip_compat_max_extent;
    case hipDeviceAttributeMaxTexture3DDepth:
      return hip_compat_max_depth;
    case hipDeviceAttributeMaxTexture1DLinear:
      return INT_MAX;
    default:
      return -1;
  }
}

// HIP has no figure, and programs divide by it. This one is nominal: an Instinct's or a Radeon's.
static inline int hip_compat_fp64_slowdown(int gfx_major) { return gfx_major == 9 ? 2 : 32; }

static inline hipError_t hip_compat_device_attribute(int* value, hipDeviceAttribute_t attribute, int device) {
  if (attribute == hipDeviceAttributeSingleToDoublePrecisionPerfRatio) {
    const hipError_t found = hipDeviceGetAttribute(value, hipDeviceAttributeComputeCapabilityMajor, device);
    if (found == hipSuccess) *value = hip_compat_fp64_slowdown(*value);
    return found;
  }
  const int own = hip_compat_own_attribute(attribute);
  // AMD GPUs have no larger size to opt in to, and some HIP releases answer 0.
  if (attribute == hipDeviceAttributeSharedMemPerBlockOptin) {
    attribute = hipDeviceAttributeMaxSharedMemoryPerBlock;
  }
  // HIP checks the pointer and the device in either case.
  const hipError_t status = hipDeviceGetAttribute(value, own < 0 ? attribute : hipDeviceAttributeWarpSize, device);
  if (status == hipSuccess && own >= 0) *value = own;
  return status;
}

// HIP refuses the null stream here, and takes the legacy stream's constant for an address.
static inline hipError_t hip_compat_stream_flags(hipStream_t stream, unsigned* flags) {
  if (!flags || (stream && stream != hipStreamLegacy)) return hipStreamGetFlags(stream, flags);
  *flags = hipStreamDefault;
  return hipSuccess;
}

static inline hipError_t hip_compat_stream_priority(hipStream_t stream, int* priority) {
  return hipStreamGetPriority(stream == hipStreamLegacy ? NULL : stream, priority);
}

// HIP takes one flag at most. Node priorities are only a hint, so they give way.
static inline hipError_t hip_compat_instantiate(hipGraphExec_t* executable, hipGraph_t graph,
                                                unsigned long long flags) {
  const unsigned long long others = flags & ~(unsigned long long)hipGraphInstantiateFlagUseNodePriority;
  return hipGraphInstantiateWithFlags(executable, graph, others ? others : flags);
}

static inline hipError_t hip_compat_version(int* version) {
  if (!version) return hipErrorInvalidValue;
  *version = HIP_COMPAT_CUDA_VERSION;
  return hipSuccess;
}
