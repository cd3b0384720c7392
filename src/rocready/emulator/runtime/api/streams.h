// Streams, events, and the capture of streams into graphs.
#pragma once

#include <chrono>
#include <thread>

#include "api/queue.h"
#include "api/work.h"

namespace rocready::api {

struct Capture {
  hipGraph_t graph;
  bool owns_graph;
  hipStreamCaptureMode mode;
  unsigned long long id;
  std::thread::id thread;
  std::vector<hipStream_t> streams;  // The first began it.
  bool invalidated = false;
};

}  // namespace rocready::api

struct ihipStream_t : rocready::api::Handle<ihipStream_t> {
  unsigned flags = 0;
  int priority = 0;
  int wait_policy = 1;  // hipSyncPolicyAuto. Only kept: here a waiting thread does the work itself.
  unsigned long long id = ++count;
  rocready::api::Ticket last = 0;
  std::shared_ptr<rocready::api::Capture> capture;
  std::vector<hipGraphNode_t> frontier;  // What the next captured node depends on.

 private:
  static inline unsigned long long count = 0;
};

struct ihipEvent_t : rocready::api::Handle<ihipEvent_t> {
  unsigned flags = 0;
  rocready::api::Ticket ticket = 0;
  std::shared_ptr<std::chrono::steady_clock::time_point> time;  // Null until it is first recorded.
  std::weak_ptr<rocready::api::Capture> capture;
  std::vector<hipGraphNode_t> frontier;
};

namespace rocready::api {

// Resolves the null, legacy and per-thread streams too. One that does not exist stops the program.
ihipStream_t& stream_of(hipStream_t stream);
ihipStream_t& legacy_stream();

// Queues `work`, or adds it to the graph that the stream is being captured into.
void submit(hipStream_t stream, Work work);

// Runs `work` on the null stream and waits for it.
void submit_and_wait(Work work);

// Like `submit`, but waits if the copy touches pageable host memory, which the program may then reuse.
void submit_copy(hipStream_t stream, const CopyWork& work);

void synchronise(hipStream_t stream);

void record(ihipStream_t& stream, ihipEvent_t& event);

// Adds a node to the capture of `stream`.
void capture_work(ihipStream_t& stream, Work work);

// Makes `stream` part of the capture in which `event` was recorded.
void join_capture(ihipStream_t& stream, const ihipEvent_t& event);

// For a stream that is destroyed. If it began the capture, that ends.
void leave_capture(ihipStream_t& stream);

// Each of these invalidates the captures that the call would break, and fails if there is one.
void forbid_in_capture(ihipStream_t& stream);
void forbid_in_any_capture();
void forbid_implicit_wait();
// Unlike CUDA, HIP lets no thread wait for the device while any stream is captured, in whatever mode.
void forbid_blocking_call(hipError_t error);

// Fails as `forbid_in_any_capture` does, but the captures go on.
void refuse_during_capture();

}  // namespace rocready::api
