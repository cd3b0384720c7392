// Kernel attributes and occupancy, from the register counts of the real machine code.
#include <algorithm>
#include <climits>

#include "api/device.h"
#include "settings.h"

namespace rocready::api {
namespace {

constexpr unsigned kSimdsPerMultiprocessor = 4;

struct VectorRegisterFile {
  unsigned size, granule;
};

VectorRegisterFile vector_registers_per_simd() {
  const Settings& device = settings();
  if (device.major == 9) {
    const bool unified = device.minor >= 4 || device.gfx == "gfx90a";
    return unified ? VectorRegisterFile{512, 8} : VectorRegisterFile{256, 4};
  }
  if (device.major == 10) return {1024, device.minor >= 3 ? 16u : 8u};
  const bool large =
      device.major >= 12 || device.gfx == "gfx1100" || device.gfx == "gfx1101" || device.gfx == "gfx1151";
  return large ? VectorRegisterFile{1536, 24} : VectorRegisterFile{1024, 16};
}

unsigned whole(unsigned count, unsigned unit) { return (std::max(count, 1u) + unit - 1) / unit * unit; }

unsigned threads_per_multiprocessor(const Registers& used) {
  const bool gfx9 = settings().major == 9;
  const VectorRegisterFile file = vector_registers_per_simd();
  unsigned waves = std::min(gfx9 ? 8u : 16u, file.size / whole(used.vector, file.granule));
  if (gfx9) waves = std::min(waves, 800 / whole(used.scalar, 16));
  return kSimdsPerMultiprocessor * waves * settings().wavefront;
}

hipFuncAttributes attributes_of(const ihipModuleSymbol_t& function) {
  hipFuncAttributes attributes = {};
  attributes.binaryVersion = attributes.ptxVersion = settings().major * 10 + settings().minor;
  attributes.localSizeBytes = function.kernel->private_bytes;
  attributes.maxDynamicSharedSizeBytes = function.max_dynamic_lds_bytes;
  attributes.maxThreadsPerBlock = function.kernel->max_threads_per_block;
  attributes.numRegs = function.registers.vector;
  attributes.sharedSizeBytes = function.kernel->static_lds_bytes;
  return attributes;
}

}  // namespace

unsigned registers_per_multiprocessor() {
  return kSimdsPerMultiprocessor * vector_registers_per_simd().size * settings().wavefront;
}

unsigned blocks_per_multiprocessor(const ihipModuleSymbol_t& function, unsigned block_size,
                                   size_t lds_bytes) {
  if (block_size > kMaxThreadsPerBlock) return 0;
  const size_t lds = function.kernel->static_lds_bytes + lds_bytes;
  return std::min<size_t>(
      threads_per_multiprocessor(function.registers) / whole(block_size, settings().wavefront),
      lds ? settings().lds_bytes / lds : UINT_MAX);
}

}  // namespace rocready::api

using namespace rocready;
using namespace rocready::api;

extern "C" {

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* function,
                                                                 int block_size, size_t lds_bytes,
                                                                 unsigned flags) {
  return entry([&] {
    require(blocks && block_size > 0 && flags <= hipOccupancyDisableCachingOverride);
    *blocks = blocks_per_multiprocessor(function_of(function), block_size, lds_bytes);
  });
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int block_size,
                                                        size_t lds_bytes) {
  return hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, block_size, lds_bytes, 0u);
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, hipFunction_t function,
                                                                       int block_size, size_t lds_bytes,
                                                                       unsigned flags) {
  const void* untyped = function;
  return hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, untyped, block_size, lds_bytes, flags);
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, hipFunction_t function,
                                                              int block_size, size_t lds_bytes) {
  return hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, block_size, lds_bytes,
                                                                     0);
}

hipError_t hipOccupancyMaxPotentialBlockSize(int* grid_size, int* block_size, const void* given,
                                             size_t lds_bytes, int limit) {
  return entry([&] {
    require(grid_size && block_size);
    const ihipModuleSymbol_t& function = function_of(given);
    const unsigned most =
        std::min(function.kernel->max_threads_per_block, limit > 0 ? limit : kMaxThreadsPerBlock);
    *block_size = std::min(threads_per_multiprocessor(function.registers), whole(most, settings().wavefront));
    *grid_size = multiprocessors() * blocks_per_multiprocessor(function, *block_size, lds_bytes);
  });
}

hipError_t hipModuleOccupancyMaxPotentialBlockSize(int* grid_size, int* block_size, hipFunction_t function,
                                                   size_t lds_bytes, int limit) {
  const void* untyped = function;
  return hipOccupancyMaxPotentialBlockSize(grid_size, block_size, untyped, lds_bytes, limit);
}

hipError_t hipModuleOccupancyMaxPotentialBlockSizeWithFlags(int* grid_size, int* block_size,
                                                            hipFunction_t function, size_t lds_bytes,
                                                            int limit, unsigned) {
  return hipModuleOccupancyMaxPotentialBlockSize(grid_size, block_size, function, lds_bytes, limit);
}

hipError_t hipFuncGetAttributes(hipFuncAttributes* attributes, const void* function) {
  return entry([&] { at(attributes) = attributes_of(function_of(function)); });
}

hipError_t hipFuncGetAttribute(int* value, hipFunction_attribute attribute, hipFunction_t function) {
  return entry([&] {
    const hipFuncAttributes all = attributes_of(live(function, hipErrorInvalidHandle));
    at(value) = [&]() -> int {
      switch (attribute) {
        case HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return all.maxThreadsPerBlock;
        case HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return all.sharedSizeBytes;
        case HIP_FUNC_ATTRIBUTE_CONST_SIZE_BYTES: return all.constSizeBytes;
        case HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: return all.localSizeBytes;
        case HIP_FUNC_ATTRIBUTE_NUM_REGS: return all.numRegs;
        case HIP_FUNC_ATTRIBUTE_PTX_VERSION: return all.ptxVersion;
        case HIP_FUNC_ATTRIBUTE_BINARY_VERSION: return all.binaryVersion;
        case HIP_FUNC_ATTRIBUTE_CACHE_MODE_CA: return all.cacheModeCA;
        case HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return all.maxDynamicSharedSizeBytes;
        case HIP_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: return all.preferredShmemCarveout;
        default: fail(hipErrorInvalidValue);
      }
    }();
  });
}

hipError_t hipFuncSetAttribute(const void* given, hipFuncAttribute attribute, int value) {
  return entry([&] {
    ihipModuleSymbol_t& function = function_of(given);
    if (attribute == hipFuncAttributeMaxDynamicSharedMemorySize) {
      require(value >= 0 && size_t(value) + function.kernel->static_lds_bytes <= settings().lds_bytes);
      function.max_dynamic_lds_bytes = value;
    } else if (attribute == hipFuncAttributePreferredSharedMemoryCarveout) {
      require(value >= -1 && value <= 100);
    } else {
      require(attribute >= 0 && attribute <= hipFuncAttributeMax);
    }
  });
}

// These targets have neither setting, so HIP only checks the arguments.
hipError_t hipFuncSetCacheConfig(const void* function, hipFuncCache_t config) {
  return entry([&] {
    require(function, hipErrorInvalidDeviceFunction);
    require(unsigned(config) <= hipFuncCachePreferEqual);
  });
}

hipError_t hipFuncSetSharedMemConfig(const void* function, hipSharedMemConfig config) {
  return entry([&] {
    require(function, hipErrorInvalidDeviceFunction);
    require(unsigned(config) <= hipSharedMemBankSizeEightByte);
  });
}

}  // extern "C"
