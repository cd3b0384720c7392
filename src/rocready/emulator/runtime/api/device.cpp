// Choosing, configuring and resetting the one device, and its contexts.
#include "api/device.h"

#include "api/allocation.h"
#include "api/graph.h"
#include "api/streams.h"

struct ihipCtx_t : rocready::api::Handle<ihipCtx_t> {};

using namespace rocready;
using namespace rocready::api;

namespace {

unsigned device_flags = hipDeviceScheduleAuto;

std::atomic<size_t>& limit_of(hipLimit_t limit) {
  require(limit < hipLimitRange);
  require(limit == hipLimitStackSize || limit == hipLimitMallocHeapSize, hipErrorUnsupportedLimit);
  return limit == hipLimitStackSize ? lasting<Limits>().stack_bytes : lasting<Limits>().heap_bytes;
}

// As in HIP, every context stands for the device itself.
std::vector<hipCtx_t>& context_stack() {
  static thread_local auto* const stack = new std::vector<hipCtx_t>{&lasting<ihipCtx_t>()};
  return *stack;
}

}  // namespace

extern "C" {

hipError_t hipInit(unsigned flags) {
  return entry([&] { require(flags == 0); });
}

hipError_t hipRuntimeGetVersion(int* version) {
  return entry([&] { at(version) = HIP_VERSION; });
}

hipError_t hipDriverGetVersion(int* version) { return hipRuntimeGetVersion(version); }

hipError_t hipGetDeviceCount(int* count) {
  return entry([&] { at(count) = 1; });
}

hipError_t hipDeviceGet(hipDevice_t* device, int ordinal) {
  return entry([&] {
    require_device(ordinal);
    at(device) = 0;
  });
}

hipError_t hipGetDevice(int* device) { return hipDeviceGet(device, 0); }

hipError_t hipSetDevice(int device) {
  return entry([&] { require_device(device); });
}

hipError_t hipSetValidDevices(int* devices, int count) {
  return entry([&] {
    require(count == 0 || count == 1);
    if (count == 1) require_device(at(devices));
  });
}

hipError_t hipChooseDevice(int* device, const hipDeviceProp_t* wanted) {
  return entry([&] {
    require(wanted);
    at(device) = 0;
  });
}

hipError_t hipSetDeviceFlags(unsigned flags) {
  return entry([&] {
    require(!(flags & ~(hipDeviceScheduleMask | hipDeviceMapHost | hipDeviceLmemResizeToMax)));
    require(__builtin_popcount(flags & hipDeviceScheduleMask) <= 1);
    device_flags = flags & hipDeviceScheduleMask;
  });
}

hipError_t hipGetDeviceFlags(unsigned* flags) {
  return entry([&] { at(flags) = device_flags; });
}

hipError_t hipDeviceReset() {
  return entry([&] {
    wait_for_all();
    reset_pools();
    wait_for_all();
    memory::release_all();
    device_flags = hipDeviceScheduleAuto;
  });
}

hipError_t hipDeviceGetLimit(size_t* value, hipLimit_t limit) {
  return entry([&] { at(value) = limit_of(limit); });
}

hipError_t hipDeviceSetLimit(hipLimit_t limit, size_t value) {
  return entry([&] {
    constexpr size_t kLargestStack = (128 << 10) - 16;
    require(limit != hipLimitStackSize || value <= kLargestStack);
    wait_for_all();
    limit_of(limit) = value;
  });
}

// These targets have neither setting, so HIP only checks the arguments.
hipError_t hipDeviceSetCacheConfig(hipFuncCache_t config) {
  return entry([&] {
    require(unsigned(config) <= hipFuncCachePreferEqual);
    refuse_during_capture();
  });
}

hipError_t hipDeviceGetCacheConfig(hipFuncCache_t* config) {
  return entry([&] { at(config) = hipFuncCachePreferNone; });
}

hipError_t hipDeviceSetSharedMemConfig(hipSharedMemConfig config) {
  return entry([&] {
    require(unsigned(config) <= hipSharedMemBankSizeEightByte);
    refuse_during_capture();
  });
}

hipError_t hipDeviceGetSharedMemConfig(hipSharedMemConfig* config) {
  return entry([&] { at(config) = hipSharedMemBankSizeFourByte; });
}

// A device is not its own peer.
hipError_t hipDeviceCanAccessPeer(int* can, int device, int peer) {
  return entry([&] {
    require_device(device | peer);
    at(can) = 0;
  });
}

hipError_t hipDeviceEnablePeerAccess(int, unsigned) { return refuse(hipErrorInvalidDevice); }

hipError_t hipDeviceDisablePeerAccess(int peer) { return hipDeviceEnablePeerAccess(peer, 0); }

// ROCm's runtime refuses these too.
hipError_t hipProfilerStart() { return refuse(hipErrorNotSupported); }
hipError_t hipProfilerStop() { return refuse(hipErrorNotSupported); }
hipError_t hipCtxSynchronize() { return refuse(hipErrorNotSupported); }
hipError_t hipCtxGetFlags(unsigned*) { return refuse(hipErrorNotSupported); }
hipError_t hipCtxGetCacheConfig(hipFuncCache_t*) { return refuse(hipErrorNotSupported); }
hipError_t hipCtxSetCacheConfig(hipFuncCache_t) { return refuse(hipErrorNotSupported); }
hipError_t hipCtxSetSharedMemConfig(hipSharedMemConfig) { return refuse(hipErrorNotSupported); }
hipError_t hipDevicePrimaryCtxSetFlags(hipDevice_t, unsigned) { return refuse(hipErrorContextAlreadyInUse); }

hipError_t hipCtxCreate(hipCtx_t* context, unsigned, hipDevice_t device) {
  return entry([&] {
    require(context && device == 0);
    context_stack().push_back(*context = new ihipCtx_t);
  });
}

hipError_t hipCtxDestroy(hipCtx_t context) {
  return entry([&] {
    erase_from(context_stack(), &live(context));
    if (context != &lasting<ihipCtx_t>()) delete context;
  });
}

hipError_t hipCtxPushCurrent(hipCtx_t context) {
  return entry([&] { context_stack().push_back(&live(context, hipErrorInvalidContext)); });
}

hipError_t hipCtxPopCurrent(hipCtx_t* context) {
  return entry([&] {
    require(!context_stack().empty(), hipErrorInvalidContext);
    if (context) *context = context_stack().back();
    context_stack().pop_back();
  });
}

hipError_t hipCtxSetCurrent(hipCtx_t context) {
  return entry([&] {
    if (context) live(context, hipErrorInvalidContext);
    if (!context_stack().empty()) context_stack().pop_back();
    if (context) context_stack().push_back(context);
  });
}

hipError_t hipCtxGetCurrent(hipCtx_t* context) {
  return entry([&] { at(context) = context_stack().empty() ? nullptr : context_stack().back(); });
}

hipError_t hipCtxGetDevice(hipDevice_t* device) { return hipGetDevice(device); }

hipError_t hipDevicePrimaryCtxRetain(hipCtx_t* context, hipDevice_t device) {
  return entry([&] {
    require_device(device);
    at(context) = &lasting<ihipCtx_t>();
  });
}

// In ROCm's runtime too, neither of these frees anything.
hipError_t hipDevicePrimaryCtxReset(hipDevice_t device) { return hipSetDevice(device); }
hipError_t hipDevicePrimaryCtxRelease(hipDevice_t device) { return hipSetDevice(device); }

hipError_t hipDevicePrimaryCtxGetState(hipDevice_t device, unsigned* flags, int* active) {
  return entry([&] {
    require_device(device);
    if (flags) *flags = 0;
    if (active) *active = 1;
  });
}

}  // extern "C"
