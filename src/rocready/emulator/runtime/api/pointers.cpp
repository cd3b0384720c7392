// What a pointer points to, and advice about managed memory.
#include "api/allocation.h"
#include "api/streams.h"

namespace rocready::api {
namespace {

hipMemoryType memory_type(const memory::Allocation& allocation) {
  switch (allocation.kind) {
    case memory::Kind::Managed: return hipMemoryTypeManaged;
    case memory::Kind::Pinned:
    case memory::Kind::Registered: return hipMemoryTypeHost;
    default: return hipMemoryTypeDevice;
  }
}

template <class T>
void store(void* place, T value) {
  at(static_cast<T*>(place)) = value;
}

void read_pointer_attribute(void* result, hipPointer_attribute attribute, void* pointer) {
  const memory::Allocation allocation = allocation_of(pointer);
  const hipMemoryType type = memory_type(allocation);
  switch (attribute) {
    case HIP_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return store<unsigned>(result, type == hipMemoryTypeManaged ? hipMemoryTypeHost : type);
    case HIP_POINTER_ATTRIBUTE_DEVICE_POINTER: return store(result, pointer);
    case HIP_POINTER_ATTRIBUTE_HOST_POINTER:
      store(result, type == hipMemoryTypeDevice ? nullptr : pointer);
      return require(type != hipMemoryTypeDevice);
    case HIP_POINTER_ATTRIBUTE_BUFFER_ID: return store<uint32_t>(result, allocation.id);
    case HIP_POINTER_ATTRIBUTE_IS_MANAGED: return store(result, type == hipMemoryTypeManaged);
    case HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return store(result, 0);
    case HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR: return store(result, allocation.base);
    case HIP_POINTER_ATTRIBUTE_RANGE_SIZE: return store(result, allocation.size);
    case HIP_POINTER_ATTRIBUTE_MAPPED: return store(result, true);
    default: not_emulated("pointer attribute " + std::to_string(attribute));
  }
}

// The host and the emulated device share one memory, so advice and prefetches have only arguments to check.
void check_managed_range(const void* pointer, size_t size, int device) {
  require(size > 0 && memory::accessible(reinterpret_cast<uintptr_t>(pointer), size));
  require(device == 0 || device == hipCpuDeviceId, hipErrorInvalidDevice);
}

}  // namespace
}  // namespace rocready::api

using namespace rocready;
using namespace rocready::api;

extern "C" {

hipError_t hipPointerGetAttributes(hipPointerAttribute_t* attributes, const void* pointer) {
  return entry([&] {
    at(attributes) = {hipMemoryTypeUnregistered, hipInvalidDeviceId, nullptr, nullptr, 0, 0};
    const auto allocation = memory::find(reinterpret_cast<uintptr_t>(pointer));
    if (!allocation) return;
    const hipMemoryType type = memory_type(*allocation);
    void* same = const_cast<void*>(pointer);
    *attributes = {type,
                   0,
                   same,
                   type == hipMemoryTypeDevice ? nullptr : same,
                   type == hipMemoryTypeManaged,
                   allocation->flags & ~memory::kOutlivesReset};
  });
}

hipError_t hipPointerGetAttribute(void* result, hipPointer_attribute attribute, hipDeviceptr_t pointer) {
  return entry([&] { read_pointer_attribute(result, attribute, pointer); });
}

hipError_t hipDrvPointerGetAttributes(unsigned count, hipPointer_attribute* attributes, void** results,
                                      hipDeviceptr_t pointer) {
  return entry([&] {
    require(count > 0 && attributes && results);
    for (unsigned index = 0; index < count; ++index) {
      read_pointer_attribute(results[index], attributes[index], pointer);
    }
  });
}

hipError_t hipMemGetAddressRange(hipDeviceptr_t* base, size_t* size, hipDeviceptr_t pointer) {
  return entry([&] {
    const memory::Allocation allocation = allocation_of(pointer, hipErrorNotFound);
    if (base) *base = reinterpret_cast<void*>(allocation.base);
    if (size) *size = allocation.size;
  });
}

hipError_t hipMemPtrGetInfo(void* pointer, size_t* size) {
  return entry([&] { at(size) = pointer ? allocation_of(pointer).size : 0; });
}

hipError_t hipMemPrefetchAsync(const void* pointer, size_t size, int device, hipStream_t stream) {
  return entry([&] {
    stream_of(stream);
    check_managed_range(pointer, size, device);
  });
}

hipError_t hipMemAdvise(const void* pointer, size_t size, hipMemoryAdvise advice, int device) {
  return entry([&] {
    forbid_in_any_capture();
    const bool names_a_device = advice != hipMemAdviseSetReadMostly && advice != hipMemAdviseUnsetReadMostly;
    check_managed_range(pointer, size, names_a_device ? device : 0);
  });
}

hipError_t hipStreamAttachMemAsync(hipStream_t stream, void* pointer, size_t size, unsigned flags) {
  return entry([&] {
    stream_of(stream);
    const memory::Allocation allocation = allocation_of(pointer);
    require(allocation.kind == memory::Kind::Managed && (size == 0 || size == allocation.size));
    require(flags == hipMemAttachGlobal || flags == hipMemAttachHost ||
            (flags == hipMemAttachSingle && stream));
  });
}

#if HIP_VERSION >= 70100000
hipError_t hipMemPrefetchAsync_v2(const void* pointer, size_t size, hipMemLocation to, unsigned,
                                  hipStream_t stream) {
  return hipMemPrefetchAsync(pointer, size, to.type == hipMemLocationTypeDevice ? to.id : hipCpuDeviceId,
                             stream);
}

hipError_t hipMemAdvise_v2(const void* pointer, size_t size, hipMemoryAdvise advice, hipMemLocation about) {
  return hipMemAdvise(pointer, size, advice,
                      about.type == hipMemLocationTypeDevice ? about.id : hipCpuDeviceId);
}
#endif

}  // extern "C"
