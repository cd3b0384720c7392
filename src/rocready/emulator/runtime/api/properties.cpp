// The emulated device's properties. Limits are the target's; clocks, bus and cache are nominal, because
// programs divide by them.
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstring>

#include "api/device.h"
#include "settings.h"

namespace rocready::api {
namespace {

constexpr int kNominalKilohertz = 1000000;
constexpr int kWallClockKilohertz = 100000;

void describe_textures(hipDeviceProp_t& p) {
  p.textureAlignment = p.texturePitchAlignment = p.surfaceAlignment = 256;
  if (!settings().textures) return;
  p.maxTexture1D = p.maxSurface1D = 16384;
  p.maxTexture1DLinear = p.maxTexture1DMipmap = INT_MAX;
  for (int axis = 0; axis < 2; ++axis) p.maxTexture2D[axis] = p.maxSurface2D[axis] = 16384;
  for (int axis = 0; axis < 3; ++axis) p.maxTexture3D[axis] = p.maxSurface3D[axis] = axis < 2 ? 16384 : 8192;
}

void describe_features(hipDeviceProp_t& p) {
  p.canMapHostMemory = p.hostRegisterSupported = 1;
  p.integrated = p.canUseHostPointerForRegisteredMem = settings().integrated;
  // `unifiedAddressing` stays 0: in HIP it says that the host can read the card's memory in place.
  p.managedMemory = p.concurrentManagedAccess = p.hostNativeAtomicSupported = 1;
  p.memoryPoolsSupported = p.streamPrioritiesSupported = p.cooperativeLaunch = 1;
  p.concurrentKernels = p.deviceOverlap = p.globalL1CacheSupported = p.localL1CacheSupported = 1;
  p.asyncEngineCount = 8;
  hipDeviceArch_t& has = p.arch;
  has.hasGlobalInt32Atomics = has.hasGlobalInt64Atomics = has.hasGlobalFloatAtomicExch = 1;
  has.hasSharedInt32Atomics = has.hasSharedInt64Atomics = has.hasSharedFloatAtomicExch = 1;
  has.hasFloatAtomicAdd = has.hasDoubles = has.hasThreadFenceSystem = has.has3dGrid = 1;
  has.hasWarpVote = has.hasWarpBallot = has.hasWarpShuffle = 1;
}

// What HIP appends to the target's name, in the state that the cards are shipped in.
const char* target_features() {
  const Settings& device = settings();
  const bool instinct = device.major == 9 && (device.minor >= 4 || device.gfx == "gfx906" ||
                                              device.gfx == "gfx908" || device.gfx == "gfx90a");
  if (instinct) return ":sramecc+:xnack-";
  return device.major == 9 || (device.major == 10 && device.minor == 1) ? ":xnack-" : "";
}

hipDeviceProp_t describe_device() {
  const Settings& device = settings();
  hipDeviceProp_t p = {};
  std::snprintf(p.name, sizeof p.name, "AMD %s (emulated)", device.card.c_str());
  std::snprintf(p.gcnArchName, sizeof p.gcnArchName, "%s%s", device.gfx.c_str(), target_features());
  std::snprintf(p.uuid.bytes, sizeof p.uuid.bytes, "%s", device.gfx.c_str());
  p.major = device.major;
  p.minor = device.minor;
  p.warpSize = device.wavefront;
  p.multiProcessorCount = multiprocessors();
  p.totalGlobalMem = device.vram_bytes;
  p.totalConstMem = p.memPitch = INT_MAX;
  p.sharedMemPerBlock = p.sharedMemPerBlockOptin = device.lds_bytes;
  p.sharedMemPerMultiprocessor = p.maxSharedMemoryPerMultiProcessor = device.lds_bytes;
  p.regsPerBlock = p.regsPerMultiprocessor = registers_per_multiprocessor();
  p.maxThreadsPerBlock = p.maxThreadsDim[0] = p.maxThreadsDim[1] = p.maxThreadsDim[2] = kMaxThreadsPerBlock;
  p.maxGridSize[0] = INT_MAX;
  p.maxGridSize[1] = p.maxGridSize[2] = 65536;
  p.maxThreadsPerMultiProcessor = 2048;
  p.maxBlocksPerMultiProcessor = p.maxThreadsPerMultiProcessor / p.warpSize;
  p.clockRate = p.memoryClockRate = p.clockInstructionRate = kNominalKilohertz;
  p.memoryBusWidth = 256;
  p.l2CacheSize = p.persistingL2CacheMaxSize = 4 << 20;
  describe_textures(p);
  describe_features(p);
  return p;
}

const hipDeviceProp_t& properties() {
  static const hipDeviceProp_t described = describe_device();
  return described;
}

size_t attribute_value(hipDeviceAttribute_t attribute) {
  const hipDeviceProp_t& p = properties();
#define ATTRIBUTE(name, value) \
  case hipDeviceAttribute##name: return value
  switch (attribute) {
    ATTRIBUTE(AccessPolicyMaxWindowSize, p.accessPolicyMaxWindowSize);
    ATTRIBUTE(AsicRevision, p.asicRevision);
    ATTRIBUTE(AsyncEngineCount, p.asyncEngineCount);
    ATTRIBUTE(CanMapHostMemory, p.canMapHostMemory);
    ATTRIBUTE(CanUseHostPointerForRegisteredMem, p.canUseHostPointerForRegisteredMem);
    ATTRIBUTE(CanUseStreamWaitValue, false);
    ATTRIBUTE(ClockRate, p.clockRate);
    ATTRIBUTE(ComputeCapabilityMajor, p.major);
    ATTRIBUTE(ComputeCapabilityMinor, p.minor);
    ATTRIBUTE(ComputeMode, p.computeMode);
    ATTRIBUTE(ComputePreemptionSupported, p.computePreemptionSupported);
    ATTRIBUTE(ConcurrentKernels, p.concurrentKernels);
    ATTRIBUTE(ConcurrentManagedAccess, p.concurrentManagedAccess);
    ATTRIBUTE(CooperativeLaunch, p.cooperativeLaunch);
    ATTRIBUTE(CooperativeMultiDeviceLaunch, p.cooperativeMultiDeviceLaunch);
    ATTRIBUTE(CooperativeMultiDeviceUnmatchedBlockDim, p.cooperativeMultiDeviceUnmatchedBlockDim);
    ATTRIBUTE(CooperativeMultiDeviceUnmatchedFunc, p.cooperativeMultiDeviceUnmatchedFunc);
    ATTRIBUTE(CooperativeMultiDeviceUnmatchedGridDim, p.cooperativeMultiDeviceUnmatchedGridDim);
    ATTRIBUTE(CooperativeMultiDeviceUnmatchedSharedMem, p.cooperativeMultiDeviceUnmatchedSharedMem);
    ATTRIBUTE(DeviceOverlap, p.deviceOverlap);
    ATTRIBUTE(DirectManagedMemAccessFromHost, p.directManagedMemAccessFromHost);
    ATTRIBUTE(EccEnabled, p.ECCEnabled);
    ATTRIBUTE(FineGrainSupport, true);
    ATTRIBUTE(GlobalL1CacheSupported, p.globalL1CacheSupported);
    ATTRIBUTE(HostNativeAtomicSupported, p.hostNativeAtomicSupported);
    ATTRIBUTE(HostRegisterSupported, p.hostRegisterSupported);
    ATTRIBUTE(ImageSupport, settings().textures);
    ATTRIBUTE(Integrated, p.integrated);
    ATTRIBUTE(IsLargeBar, p.isLargeBar);
    ATTRIBUTE(IsMultiGpuBoard, p.isMultiGpuBoard);
    ATTRIBUTE(KernelExecTimeout, p.kernelExecTimeoutEnabled);
    ATTRIBUTE(L2CacheSize, p.l2CacheSize);
    ATTRIBUTE(LocalL1CacheSupported, p.localL1CacheSupported);
    ATTRIBUTE(LuidDeviceNodeMask, p.luidDeviceNodeMask);
    ATTRIBUTE(ManagedMemory, p.managedMemory);
    ATTRIBUTE(MaxBlockDimX, p.maxThreadsDim[0]);
    ATTRIBUTE(MaxBlockDimY, p.maxThreadsDim[1]);
    ATTRIBUTE(MaxBlockDimZ, p.maxThreadsDim[2]);
    ATTRIBUTE(MaxBlocksPerMultiProcessor, p.maxBlocksPerMultiProcessor);
    ATTRIBUTE(MaxGridDimX, p.maxGridSize[0]);
    ATTRIBUTE(MaxGridDimY, p.maxGridSize[1]);
    ATTRIBUTE(MaxGridDimZ, p.maxGridSize[2]);
    ATTRIBUTE(MaxPitch, p.memPitch);
    ATTRIBUTE(MaxRegistersPerBlock, p.regsPerBlock);
    ATTRIBUTE(MaxRegistersPerMultiprocessor, p.regsPerMultiprocessor);
    ATTRIBUTE(MaxSharedMemoryPerBlock, p.sharedMemPerBlock);
    ATTRIBUTE(MaxSharedMemoryPerMultiprocessor, p.maxSharedMemoryPerMultiProcessor);
    ATTRIBUTE(MaxSurface1D, p.maxSurface1D);
    ATTRIBUTE(MaxTexture1DLinear, p.maxTexture1DLinear);
    ATTRIBUTE(MaxTexture1DMipmap, p.maxTexture1DMipmap);
    ATTRIBUTE(MaxTexture1DWidth, p.maxTexture1D);
    ATTRIBUTE(MaxTexture2DHeight, p.maxTexture2D[1]);
    ATTRIBUTE(MaxTexture2DWidth, p.maxTexture2D[0]);
    ATTRIBUTE(MaxTexture3DDepth, p.maxTexture3D[2]);
    ATTRIBUTE(MaxTexture3DHeight, p.maxTexture3D[1]);
    ATTRIBUTE(MaxTexture3DWidth, p.maxTexture3D[0]);
    ATTRIBUTE(MaxTextureCubemap, p.maxTextureCubemap);
    ATTRIBUTE(MaxThreadsPerBlock, p.maxThreadsPerBlock);
    ATTRIBUTE(MaxThreadsPerMultiProcessor, p.maxThreadsPerMultiProcessor);
    ATTRIBUTE(MemoryBusWidth, p.memoryBusWidth);
    ATTRIBUTE(MemoryClockRate, p.memoryClockRate);
    ATTRIBUTE(MemoryPoolSupportedHandleTypes, p.memoryPoolSupportedHandleTypes);
    ATTRIBUTE(MemoryPoolsSupported, p.memoryPoolsSupported);
    ATTRIBUTE(MultiGpuBoardGroupID, p.multiGpuBoardGroupID);
    ATTRIBUTE(MultiprocessorCount, p.multiProcessorCount);
    ATTRIBUTE(PageableMemoryAccess, p.pageableMemoryAccess);
    ATTRIBUTE(PageableMemoryAccessUsesHostPageTables, p.pageableMemoryAccessUsesHostPageTables);
    ATTRIBUTE(PciBusId, p.pciBusID);
    ATTRIBUTE(PciDeviceId, p.pciDeviceID);
    ATTRIBUTE(PciDomainID, p.pciDomainID);
    ATTRIBUTE(PersistingL2CacheMaxSize, p.persistingL2CacheMaxSize);
    ATTRIBUTE(PhysicalMultiProcessorCount, p.multiProcessorCount);
    ATTRIBUTE(ReservedSharedMemPerBlock, p.reservedSharedMemPerBlock);
    ATTRIBUTE(SharedMemPerBlockOptin, p.sharedMemPerBlockOptin);
    ATTRIBUTE(SharedMemPerMultiprocessor, p.sharedMemPerMultiprocessor);
    ATTRIBUTE(StreamPrioritiesSupported, p.streamPrioritiesSupported);
    ATTRIBUTE(SurfaceAlignment, p.surfaceAlignment);
    ATTRIBUTE(TextureAlignment, p.textureAlignment);
    ATTRIBUTE(TexturePitchAlignment, p.texturePitchAlignment);
    ATTRIBUTE(TotalConstantMemory, p.totalConstMem);
    ATTRIBUTE(TotalGlobalMem, p.totalGlobalMem);
    ATTRIBUTE(UnifiedAddressing, true);
    ATTRIBUTE(VirtualMemoryManagementSupported, false);
    ATTRIBUTE(WallClockRate, kWallClockKilohertz);
    ATTRIBUTE(WarpSize, p.warpSize);
#if HIP_VERSION >= 70200000
    ATTRIBUTE(HostNumaId, 0);
#endif
    // HIP declares these, and has no answer to them.
    case hipDeviceAttributeClockInstructionRate:
    case hipDeviceAttributeLuid:
    case hipDeviceAttributeMaxSurface1DLayered:
    case hipDeviceAttributeMaxSurface2D:
    case hipDeviceAttributeMaxSurface2DLayered:
    case hipDeviceAttributeMaxSurface3D:
    case hipDeviceAttributeMaxSurfaceCubemap:
    case hipDeviceAttributeMaxSurfaceCubemapLayered:
    case hipDeviceAttributeMaxTexture1DLayered:
    case hipDeviceAttributeMaxTexture2DGather:
    case hipDeviceAttributeMaxTexture2DLayered:
    case hipDeviceAttributeMaxTexture2DLinear:
    case hipDeviceAttributeMaxTexture2DMipmap:
    case hipDeviceAttributeMaxTexture3DAlt:
    case hipDeviceAttributeMaxTextureCubemapLayered:
    case hipDeviceAttributeMaxThreadsDim:
    case hipDeviceAttributeSingleToDoublePrecisionPerfRatio:
    case hipDeviceAttributeTccDriver: fail(hipErrorInvalidValue);
    default: break;
  }
#undef ATTRIBUTE
  require(attribute >= 0 && attribute < hipDeviceAttributeAmdSpecificEnd);
  not_emulated("device attribute " + std::to_string(attribute));
}

}  // namespace

unsigned multiprocessors() {
  return std::max(1u, settings().compute_units / (settings().major >= 10 ? 2 : 1));
}

size_t usable_memory() {
  static const size_t host = size_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return std::min(settings().vram_bytes, host / 4 * 3);
}

}  // namespace rocready::api

using namespace rocready;
using namespace rocready::api;

extern "C" {

hipError_t hipGetDeviceProperties(hipDeviceProp_t* result, int device) {
  return entry([&] {
    require_device(device);
    at(result) = properties();
  });
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  return entry([&] {
    require_device(device);
    at(value) = std::min<size_t>(attribute_value(attribute), INT_MAX);
  });
}

hipError_t hipDeviceComputeCapability(int* major, int* minor, hipDevice_t device) {
  return entry([&] {
    require_device(device);
    at(major) = properties().major;
    at(minor) = properties().minor;
  });
}

hipError_t hipDeviceGetName(char* name, int size, hipDevice_t device) {
  return entry([&] {
    require_device(device);
    require(name && size > 0);
    std::snprintf(name, size, "%s", properties().name);
  });
}

hipError_t hipDeviceGetUuid(hipUUID* uuid, hipDevice_t device) {
  return entry([&] {
    require_device(device);
    at(uuid) = properties().uuid;
  });
}

hipError_t hipDeviceGetPCIBusId(char* id, int size, int device) {
  return entry([&] {
    require_device(device);
    require(id && size > 0 && std::snprintf(id, size, "0000:00:00.0") < size);
  });
}

hipError_t hipDeviceTotalMem(size_t* size, hipDevice_t device) {
  return entry([&] {
    require_device(device);
    at(size) = properties().totalGlobalMem;
  });
}

hipError_t hipDeviceGetByPCIBusId(int* device, const char* id) {
  return entry([&] {
    unsigned domain, bus, slot;
    require(id && std::sscanf(id, "%x:%x:%x", &domain, &bus, &slot) == 3 && (domain | bus | slot) == 0);
    at(device) = 0;
  });
}

}  // extern "C"
