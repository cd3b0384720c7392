// Stream capture: work given to a capturing stream becomes a graph node.
#include <unordered_set>

#include "api/graph.h"
#include "api/streams.h"

namespace rocready::api {
namespace {

struct Captures : std::vector<std::shared_ptr<Capture>> {};

thread_local hipStreamCaptureMode thread_capture_mode = hipStreamCaptureModeGlobal;

void add_to_frontier(ihipStream_t& stream, const std::vector<hipGraphNode_t>& nodes) {
  for (hipGraphNode_t node : nodes) {
    if (!contains(stream.frontier, node)) stream.frontier.push_back(node);
  }
}

void begin_capture(ihipStream_t& stream, hipStreamCaptureMode mode, hipGraph_t graph) {
  static unsigned long long last_id = 0;
  require(mode >= hipStreamCaptureModeGlobal && mode <= hipStreamCaptureModeRelaxed);
  require(&stream != &legacy_stream(), hipErrorStreamCaptureUnsupported);
  require(!stream.capture, hipErrorIllegalState);
  stream.capture = std::make_shared<Capture>(
      Capture{graph ? graph : new ihipGraph, !graph, mode, ++last_id, std::this_thread::get_id(), {&stream}});
  lasting<Captures>().push_back(stream.capture);
}

// Whether the work of every other stream leads to the stream that began the capture.
bool is_joined(const Capture& capture) {
  std::vector<hipGraphNode_t> open = capture.streams.front()->frontier;
  std::unordered_set<hipGraphNode_t> reached;
  while (!open.empty()) {
    const hipGraphNode_t node = open.back();
    open.pop_back();
    if (!hipGraphNode::exists(node) || !reached.insert(node).second) continue;
    open.insert(open.end(), node->dependencies.begin(), node->dependencies.end());
  }
  for (hipStream_t stream : capture.streams) {
    for (hipGraphNode_t node : stream->frontier) {
      if (!reached.count(node)) return false;
    }
  }
  return true;
}

void close_capture(std::shared_ptr<Capture> capture, bool keep_graph) {
  for (hipStream_t stream : capture->streams) {
    stream->capture.reset();
    stream->frontier.clear();
  }
  erase_from(lasting<Captures>(), capture);
  if (!keep_graph && capture->owns_graph) delete capture->graph;
}

bool blocks_legacy_stream(const Capture& capture) {
  return !(capture.streams.front()->flags & hipStreamNonBlocking);
}

bool restricts_this_thread(const Capture& capture) {
  if (thread_capture_mode == hipStreamCaptureModeRelaxed) return false;
  if (capture.thread == std::this_thread::get_id()) return capture.mode != hipStreamCaptureModeRelaxed;
  return capture.mode == hipStreamCaptureModeGlobal && thread_capture_mode == hipStreamCaptureModeGlobal;
}

void require_no_capture(hipError_t error, bool (*matters)(const Capture&)) {
  for (const auto& capture : lasting<Captures>()) require(!matters(*capture), error);
}

template <class Broken>
void invalidate_captures(hipError_t error, const Broken& broken) {
  bool any = false;
  for (const auto& capture : lasting<Captures>()) {
    if (broken(*capture)) any = capture->invalidated = true;
  }
  require(!any, error);
}

}  // namespace

void capture_work(ihipStream_t& stream, Work work) {
  require(!stream.capture->invalidated, hipErrorStreamCaptureInvalidated);
  stream.frontier = {
      add_node(live(stream.capture->graph), stream.frontier.data(), stream.frontier.size(), std::move(work))};
}

void join_capture(ihipStream_t& stream, const ihipEvent_t& event) {
  const auto capture = event.capture.lock();
  require(&stream != &legacy_stream(), hipErrorStreamCaptureImplicit);
  require(!stream.capture || stream.capture == capture, hipErrorStreamCaptureMerge);
  if (!stream.capture) capture->streams.push_back(&stream);
  stream.capture = capture;
  add_to_frontier(stream, event.frontier);
}

void leave_capture(ihipStream_t& stream) {
  if (!stream.capture) return;
  if (stream.capture->streams.front() == &stream) return close_capture(stream.capture, false);
  erase_from(stream.capture->streams, &stream);
}

void forbid_in_capture(ihipStream_t& stream) {
  if (!stream.capture) return;
  stream.capture->invalidated = true;
  fail(hipErrorStreamCaptureUnsupported);
}

void forbid_in_any_capture() {
  invalidate_captures(hipErrorStreamCaptureUnsupported, restricts_this_thread);
}

void forbid_implicit_wait() { invalidate_captures(hipErrorStreamCaptureImplicit, blocks_legacy_stream); }

void forbid_blocking_call(hipError_t error) {
  invalidate_captures(error, [](const Capture&) { return true; });
}

void refuse_during_capture() { require_no_capture(hipErrorStreamCaptureUnsupported, restricts_this_thread); }

}  // namespace rocready::api

using namespace rocready;
using namespace rocready::api;

extern "C" {

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode) {
  return entry([&] { begin_capture(stream_of(stream), mode, nullptr); });
}

hipError_t hipStreamBeginCaptureToGraph(hipStream_t stream, hipGraph_t graph, const hipGraphNode_t* after,
                                        const hipGraphEdgeData* edges, size_t count,
                                        hipStreamCaptureMode mode) {
  return entry([&] {
    require(!edges, hipErrorNotSupported);
    const std::vector<hipGraphNode_t> frontier = nodes_of(live(graph), after, count);
    begin_capture(stream_of(stream), mode, graph);
    stream_of(stream).frontier = frontier;
  });
}

hipError_t hipStreamEndCapture(hipStream_t handle, hipGraph_t* graph) {
  return entry([&] {
    at(graph) = nullptr;
    ihipStream_t& stream = stream_of(handle);
    const auto capture = stream.capture;
    require(capture != nullptr, hipErrorIllegalState);
    require(capture->streams.front() == &stream, hipErrorStreamCaptureUnmatched);
    require(capture->mode == hipStreamCaptureModeRelaxed || capture->thread == std::this_thread::get_id(),
            hipErrorStreamCaptureWrongThread);
    const hipError_t error = capture->invalidated   ? hipErrorStreamCaptureInvalidated
                             : !is_joined(*capture) ? hipErrorStreamCaptureUnjoined
                                                    : hipSuccess;
    close_capture(capture, error == hipSuccess);
    require(error == hipSuccess, error);
    *graph = capture->graph;
  });
}

hipError_t hipStreamGetCaptureInfo_v2(hipStream_t handle, hipStreamCaptureStatus* status,
                                      unsigned long long* id, hipGraph_t* graph,
                                      const hipGraphNode_t** frontier, size_t* count) {
  return entry([&] {
    const ihipStream_t& stream = stream_of(handle);
    at(status) = hipStreamCaptureStatusNone;
    if (&stream == &legacy_stream()) require_no_capture(hipErrorStreamCaptureImplicit, blocks_legacy_stream);
    if (!stream.capture) return;
    *status = stream.capture->invalidated ? hipStreamCaptureStatusInvalidated : hipStreamCaptureStatusActive;
    if (id) *id = stream.capture->id;
    if (graph) *graph = stream.capture->graph;
    if (frontier) *frontier = stream.frontier.data();
    if (count) *count = stream.frontier.size();
  });
}

hipError_t hipStreamGetCaptureInfo(hipStream_t stream, hipStreamCaptureStatus* status,
                                   unsigned long long* id) {
  return hipStreamGetCaptureInfo_v2(stream, status, id, nullptr, nullptr, nullptr);
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status) {
  return hipStreamGetCaptureInfo(stream, status, nullptr);
}

hipError_t hipStreamUpdateCaptureDependencies(hipStream_t handle, hipGraphNode_t* nodes, size_t count,
                                              unsigned flags) {
  return entry([&] {
    ihipStream_t& stream = stream_of(handle);
    require(stream.capture != nullptr, hipErrorIllegalState);
    require(flags <= hipStreamSetCaptureDependencies);
    const std::vector<hipGraphNode_t> given = nodes_of(live(stream.capture->graph), nodes, count);
    if (flags == hipStreamSetCaptureDependencies) stream.frontier.clear();
    add_to_frontier(stream, given);
  });
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode) {
  return entry([&] {
    require(at(mode) >= hipStreamCaptureModeGlobal && *mode <= hipStreamCaptureModeRelaxed);
    std::swap(*mode, thread_capture_mode);
  });
}

}  // extern "C"
