#include <algorithm>

#include "api/streams.h"

namespace rocready::api {
namespace {

ihipEvent_t& event_of(hipEvent_t event) { return live(event, hipErrorInvalidHandle); }

ihipEvent_t& uncaptured_event(hipEvent_t handle) {
  ihipEvent_t& event = event_of(handle);
  if (const auto capture = event.capture.lock()) {
    capture->invalidated = true;
    fail(hipErrorCapturedEvent);
  }
  return event;
}

}  // namespace

void record(ihipStream_t& stream, ihipEvent_t& event) {
  using Clock = std::chrono::steady_clock;
  event.capture.reset();
  event.time = std::make_shared<Clock::time_point>(Clock::now());
  // On an idle device the event happens now, so two events also time the host code between them.
  event.ticket = queue_is_idle() ? 0 : enqueue([time = event.time] { *time = Clock::now(); });
  stream.last = std::max(stream.last, event.ticket);
}

}  // namespace rocready::api

using namespace rocready;
using namespace rocready::api;

extern "C" {

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) {
  return entry([&] {
    constexpr unsigned kFences =
        hipEventDisableSystemFence | hipEventReleaseToDevice | hipEventReleaseToSystem;
    constexpr unsigned kKnown = hipEventBlockingSync | hipEventDisableTiming | hipEventInterprocess | kFences;
    require(event && !(flags & ~kKnown) && __builtin_popcount(flags & kFences) <= 1);
    require(!(flags & hipEventInterprocess) || (flags & hipEventDisableTiming));
    *event = new ihipEvent_t;
    (*event)->flags = flags;
  });
}

hipError_t hipEventCreate(hipEvent_t* event) { return hipEventCreateWithFlags(event, hipEventDefault); }

hipError_t hipEventDestroy(hipEvent_t event) {
  return entry([&] { delete &event_of(event); });
}

hipError_t hipEventRecordWithFlags(hipEvent_t handle, hipStream_t on, unsigned flags) {
  return entry([&] {
    constexpr unsigned kAsGraphNode = 1;
    ihipEvent_t& event = event_of(handle);
    ihipStream_t& stream = stream_of(on);
    require(flags <= kAsGraphNode);
    if (!stream.capture || flags == kAsGraphNode) return submit(on, RecordWork{handle});
    event.capture = stream.capture;
    event.frontier = stream.frontier;
  });
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  return hipEventRecordWithFlags(event, stream, 0);
}

hipError_t hipStreamWaitEvent(hipStream_t on, hipEvent_t handle, unsigned flags) {
  return entry([&] {
    constexpr unsigned kAsGraphNode = 1;
    const ihipEvent_t& event = event_of(handle);
    ihipStream_t& stream = stream_of(on);
    require(flags <= kAsGraphNode);
    if (flags != kAsGraphNode && !event.capture.expired()) return join_capture(stream, event);
    submit(on, WaitWork{handle});
  });
}

hipError_t hipEventSynchronize(hipEvent_t event) {
  return entry([&] { wait_for(uncaptured_event(event).ticket); });
}

hipError_t hipEventQuery(hipEvent_t event) {
  return entry([&] {
    require(poll(uncaptured_event(event).ticket), hipErrorNotReady);
    require(device_error == hipSuccess, device_error);
  });
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t first, hipEvent_t second) {
  return entry([&] {
    require(milliseconds);
    const ihipEvent_t &start = event_of(first), &end = event_of(second);
    require(start.time && end.time && !((start.flags | end.flags) & hipEventDisableTiming),
            hipErrorInvalidHandle);
    const auto from = start.time, to = end.time;
    // A GPU would usually be done by now, and programs count on it.
    wait_for(std::max(start.ticket, end.ticket));
    *milliseconds = std::chrono::duration<float, std::milli>(*to - *from).count();
  });
}

}  // extern "C"
