#include "api/allocation.h"

#include <algorithm>

#include "api/device.h"
#include "api/streams.h"
#include "settings.h"

namespace rocready::api {
namespace {

constexpr size_t kPitchAlignment = 256;

size_t free_memory() { return usable_memory() - std::min(usable_memory(), memory::device_bytes_in_use()); }

void* allocate_now(size_t size, memory::Kind kind, unsigned flags = 0) {
  forbid_in_any_capture();
  return allocate_checked(size, kind, flags);
}

hipPitchedPtr allocate_rows(hipExtent extent) {
  size_t pitch = 0, size = 0;
  require(!__builtin_add_overflow(extent.width, -extent.width % kPitchAlignment, &pitch) &&
              !__builtin_mul_overflow(pitch, extent.height, &size) &&
              !__builtin_mul_overflow(size, extent.depth, &size),
          hipErrorOutOfMemory);
  return {allocate_now(size, memory::Kind::Device), pitch, extent.width, extent.height};
}

}  // namespace

void* allocate_checked(size_t size, memory::Kind kind, unsigned flags) {
  if (size == 0) return nullptr;
  require(size <= (kind == memory::Kind::Pinned ? usable_memory() : free_memory()), hipErrorOutOfMemory);
  void* pointer = memory::allocate(size, kind, flags);
  require(pointer, hipErrorOutOfMemory);
  return pointer;
}

memory::Allocation allocation_of(const void* pointer, hipError_t error) {
  const auto allocation = memory::find(reinterpret_cast<uintptr_t>(pointer));
  require(allocation.has_value(), error);
  return *allocation;
}

}  // namespace rocready::api

using namespace rocready;
using namespace rocready::api;

extern "C" {

hipError_t hipExtMallocWithFlags(void** pointer, size_t size, unsigned flags) {
  return entry([&] {
    at(pointer) = nullptr;
    require(flags <= hipDeviceMallocContiguous && (flags != hipMallocSignalMemory || size == 8));
    *pointer = allocate_now(size, memory::Kind::Device, flags);
  });
}

hipError_t hipMalloc(void** pointer, size_t size) { return hipExtMallocWithFlags(pointer, size, 0); }

hipError_t hipMallocManaged(void** pointer, size_t size, unsigned flags) {
  return entry([&] {
    at(pointer) = nullptr;
    require(size > 0 && (flags == hipMemAttachGlobal || flags == hipMemAttachHost));
    *pointer = allocate_now(size, memory::Kind::Managed, flags);
  });
}

hipError_t hipHostMalloc(void** pointer, size_t size, unsigned flags) {
  return entry([&] {
    at(pointer) = nullptr;
    require(!(flags & hipHostMallocCoherent) || !(flags & hipHostMallocNonCoherent));
    *pointer = allocate_now(size, memory::Kind::Pinned, flags & ~memory::kOutlivesReset);
  });
}

hipError_t hipHostAlloc(void** pointer, size_t size, unsigned flags) {
  return hipHostMalloc(pointer, size, flags);
}

hipError_t hipMallocHost(void** pointer, size_t size) { return hipHostMalloc(pointer, size, 0u); }

hipError_t hipMemAllocHost(void** pointer, size_t size) { return hipHostMalloc(pointer, size, 0u); }

hipError_t hipMalloc3D(hipPitchedPtr* rows, hipExtent extent) {
  return entry([&] {
    require(rows);
    *rows = allocate_rows(extent);
  });
}

hipError_t hipMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return entry([&] {
    require(pointer && pitch);
    const hipPitchedPtr rows = allocate_rows({width, height, 1});
    *pointer = rows.ptr;
    *pitch = rows.pitch;
  });
}

hipError_t hipMemAllocPitch(hipDeviceptr_t* pointer, size_t* pitch, size_t width, size_t height,
                            unsigned element) {
  if (element != 4 && element != 8 && element != 16) return refuse(hipErrorInvalidValue);
  return hipMallocPitch(pointer, pitch, width, height);
}

// HIP's free functions each take every kind of allocation.
hipError_t hipFree(void* pointer) {
  return entry([&] {
    forbid_in_any_capture();
    if (pointer) wait_for(free_in_order(pointer));
  });
}

hipError_t hipHostFree(void* pointer) { return hipFree(pointer); }

hipError_t hipFreeHost(void* pointer) { return hipFree(pointer); }

hipError_t hipHostRegister(void* pointer, size_t size, unsigned flags) {
  return entry([&] {
    constexpr unsigned kUncached = 1u << 31;
    constexpr unsigned kKnown =
        hipHostRegisterPortable | hipHostRegisterMapped | hipExtHostRegisterCoarseGrained | kUncached;
    require(pointer && size > 0 && !(flags & ~kKnown));
    require(memory::adopt(pointer, size, memory::Kind::Registered, flags),
            hipErrorHostMemoryAlreadyRegistered);
  });
}

hipError_t hipHostUnregister(void* pointer) {
  return entry([&] {
    require(pointer);
    const memory::Kind kind = allocation_of(pointer, hipErrorHostMemoryNotRegistered).kind;
    wait_for_all();
    require(kind == memory::Kind::Registered && memory::release(pointer), hipErrorHostMemoryNotRegistered);
  });
}

hipError_t hipHostGetDevicePointer(void** on_device, void* on_host, unsigned flags) {
  return entry([&] {
    require(flags == 0);
    allocation_of(on_host);
    at(on_device) = on_host;
  });
}

hipError_t hipHostGetFlags(unsigned* flags, void* pointer) {
  return entry([&] {
    const memory::Allocation allocation = allocation_of(pointer);
    require(allocation.kind == memory::Kind::Pinned || allocation.kind == memory::Kind::Managed);
    at(flags) = allocation.flags & ~memory::kOutlivesReset;
  });
}

hipError_t hipMemGetInfo(size_t* free, size_t* total) {
  return entry([&] {
    if (free) *free = free_memory();
    if (total) *total = settings().vram_bytes;
  });
}

}  // extern "C"
