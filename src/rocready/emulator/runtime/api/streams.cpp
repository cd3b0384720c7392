#include "api/streams.h"

#include <algorithm>

#include "api/allocation.h"
#include "api/graph.h"
#include "report.h"

namespace rocready::api {
namespace {

constexpr int kLeastPriority = 1;
constexpr int kGreatestPriority = -1;

// For the few calls in which HIP checks. In the others it reads the freed stream.
bool is_stream(hipStream_t stream) {
  return !stream || stream == hipStreamLegacy || stream == hipStreamPerThread || ihipStream_t::exists(stream);
}

struct Submitter {
  ihipStream_t& stream;

  // Kernels, copies and fills.
  template <class DeviceWork>
  void operator()(DeviceWork& work) const {
    stream.last = enqueue([work = std::move(work)] {
      if (device_error == hipSuccess) perform(work);
    });
  }
  void operator()(HostWork& work) const {
    stream.last = enqueue([call = work.call] { call.fn(call.userData); });
  }
  void operator()(RecordWork& work) const { record(stream, live(work.event, hipErrorInvalidHandle)); }
  void operator()(WaitWork& work) const {
    stream.last = std::max(stream.last, live(work.event, hipErrorInvalidHandle).ticket);
  }
  void operator()(AllocateWork& work) const { hand_out(work.memory); }
  void operator()(FreeWork& work) const { stream.last = free_in_order(work.pointer); }
  void operator()(ChildWork& work) const { submit_graph(*work.graph, stream); }
  void operator()(EmptyWork&) const {}
};

}  // namespace

ihipStream_t& legacy_stream() { return lasting<ihipStream_t>(); }

ihipStream_t& stream_of(hipStream_t stream) {
  if (stream == hipStreamPerThread || (!stream && per_thread_call)) {
    static thread_local ihipStream_t* const own = new ihipStream_t;
    return *own;
  }
  if (!stream || stream == hipStreamLegacy) return legacy_stream();
  if (!ihipStream_t::exists(stream)) {
    stop_in_host_code("use-after-free", "a HIP call is given a stream that was destroyed or never created");
  }
  return *stream;
}

void submit(hipStream_t handle, Work work) {
  wait_for_room();
  ihipStream_t& stream = stream_of(handle);
  if (stream.capture) return capture_work(stream, std::move(work));
  if (&stream == &legacy_stream()) forbid_implicit_wait();
  std::visit(Submitter{stream}, work);
  // The legacy stream and the blocking streams wait for each other.
  if (!(stream.flags & hipStreamNonBlocking)) {
    legacy_stream().last = stream.last = std::max(legacy_stream().last, stream.last);
  }
}

void submit_and_wait(Work work) {
  forbid_blocking_call(hipErrorStreamCaptureImplicit);
  submit(nullptr, std::move(work));
  wait_for(stream_of(nullptr).last);
}

void submit_copy(hipStream_t stream, const CopyWork& work) {
  const auto is_pageable = [](const Rows& rows) {
    return !memory::find(reinterpret_cast<uintptr_t>(rows.start));
  };
  submit(stream, work);
  if (!stream_of(stream).capture && (is_pageable(work.from) || is_pageable(work.to))) {
    wait_for(stream_of(stream).last);
  }
}

void synchronise(hipStream_t handle) {
  ihipStream_t& stream = stream_of(handle);
  forbid_in_capture(stream);
  if (&stream == &legacy_stream()) forbid_implicit_wait();
  wait_for(stream.last);
}

}  // namespace rocready::api

using namespace rocready;
using namespace rocready::api;

extern "C" {

hipError_t hipStreamCreateWithPriority(hipStream_t* stream, unsigned flags, int priority) {
  return entry([&] {
    require(stream && (flags == hipStreamDefault || flags == hipStreamNonBlocking));
    *stream = new ihipStream_t;
    (*stream)->flags = flags;
    (*stream)->priority = std::clamp(priority, kGreatestPriority, kLeastPriority);
  });
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  return hipStreamCreateWithPriority(stream, flags, 0);
}

hipError_t hipStreamCreate(hipStream_t* stream) { return hipStreamCreateWithFlags(stream, hipStreamDefault); }

hipError_t hipStreamDestroy(hipStream_t handle) {
  return entry([&] {
    require(handle, hipErrorInvalidHandle);
    require(handle != hipStreamPerThread && handle != hipStreamLegacy, hipErrorInvalidHandle);
    ihipStream_t& stream = stream_of(handle);
    leave_capture(stream);
    const Ticket last = stream.last;
    delete &stream;
    wait_for(last);
  });
}

hipError_t hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return entry([&] {
    if (least) *least = kLeastPriority;
    if (greatest) *greatest = kGreatestPriority;
  });
}

hipError_t hipStreamGetFlags(hipStream_t stream, unsigned* flags) {
  return entry([&] {
    require(&stream_of(stream) != &legacy_stream());
    at(flags) = stream_of(stream).flags;
  });
}

hipError_t hipStreamGetPriority(hipStream_t stream, int* priority) {
  return entry([&] { at(priority) = stream_of(stream).priority; });
}

hipError_t hipStreamGetDevice(hipStream_t stream, hipDevice_t* device) {
  return entry([&] {
    require(is_stream(stream), hipErrorContextIsDestroyed);
    at(device) = 0;
  });
}

int hipGetStreamDeviceId(hipStream_t stream) {
  hipDevice_t device;
  return hipStreamGetDevice(stream, &device) == hipSuccess ? device : -1;
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  return entry([&] { synchronise(stream); });
}

hipError_t hipStreamQuery(hipStream_t handle) {
  return entry([&] {
    ihipStream_t& stream = stream_of(handle);
    forbid_in_capture(stream);
    require(poll(stream.last), hipErrorNotReady);
    require(device_error == hipSuccess, device_error);
  });
}

hipError_t hipDeviceSynchronize() {
  return entry([&] {
    forbid_blocking_call(hipErrorStreamCaptureUnsupported);
    wait_for_all();
  });
}

hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function, void* data) {
  return entry([&] {
    require(function);
    submit(stream, HostWork{{function, data}});
  });
}

hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void* data,
                                unsigned flags) {
  return entry([&] {
    require(callback && flags == 0);
    forbid_in_capture(stream_of(stream));
    using Call = std::function<void()>;
    const auto call_once = [](void* call) { (*std::unique_ptr<Call>(static_cast<Call*>(call)))(); };
    submit(stream, HostWork{{call_once, new Call([=] { callback(stream, device_error, data); })}});
  });
}

#if HIP_VERSION >= 70100000
hipError_t hipStreamGetId(hipStream_t stream, unsigned long long* id) {
  return entry([&] {
    require(is_stream(stream), hipErrorInvalidHandle);
    at(id) = stream_of(stream).id;
  });
}

// ROCm's runtime refuses the other attributes too.
hipError_t hipStreamSetAttribute(hipStream_t stream, hipStreamAttrID id, const hipStreamAttrValue* value) {
  return entry([&] {
    require(id == hipStreamAttributeSynchronizationPolicy);
    require(at(value).syncPolicy >= hipSyncPolicyAuto && value->syncPolicy <= hipSyncPolicyBlockingSync);
    stream_of(stream).wait_policy = value->syncPolicy;
  });
}

hipError_t hipStreamGetAttribute(hipStream_t stream, hipStreamAttrID id, hipStreamAttrValue* value) {
  return entry([&] {
    if (id == hipStreamAttributePriority) {
      at(value).priority = stream_of(stream).priority;
    } else {
      require(id == hipStreamAttributeSynchronizationPolicy);
      at(value).syncPolicy = hipSynchronizationPolicy(stream_of(stream).wait_policy);
    }
  });
}
#endif

}  // extern "C"
