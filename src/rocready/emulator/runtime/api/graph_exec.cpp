// Executable graphs: instantiation, launch and update.
#include <set>
#include <unordered_map>

#include "api/allocation.h"
#include "api/graph.h"

namespace rocready::api {
namespace {

using Positions = std::unordered_map<hipGraphNode_t, size_t>;

Positions positions_in(const ihipGraph& graph) {
  Positions positions;
  for (const auto& node : graph.nodes) positions.insert({node.get(), positions.size()});
  return positions;
}

// Each node after its dependencies, and otherwise in the order they were added. Fails if there is a cycle.
std::vector<hipGraphNode_t> running_order(const ihipGraph& graph) {
  const Positions positions = positions_in(graph);
  std::vector<std::vector<size_t>> followers(graph.nodes.size());
  std::vector<size_t> waiting_for;
  std::set<size_t> ready;
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    const auto& dependencies = graph.nodes[index]->dependencies;
    waiting_for.push_back(dependencies.size());
    if (dependencies.empty()) ready.insert(index);
    for (hipGraphNode_t before : dependencies) followers[positions.at(before)].push_back(index);
  }
  std::vector<hipGraphNode_t> order;
  while (!ready.empty()) {
    const size_t next = ready.extract(ready.begin()).value();
    order.push_back(graph.nodes[next].get());
    for (size_t follower : followers[next]) {
      if (--waiting_for[follower] == 0) ready.insert(follower);
    }
  }
  require(order.size() == graph.nodes.size());
  return order;
}

// Nodes are paired by the order in which they were added.
hipGraphExecUpdateResult compare(const ihipGraph& old, const ihipGraph& fresh, hipGraphNode_t& culprit) {
  if (old.nodes.size() != fresh.nodes.size()) return hipGraphExecUpdateErrorTopologyChanged;
  const Positions old_positions = positions_in(old), fresh_positions = positions_in(fresh);
  const auto same_place = [&](hipGraphNode_t a, hipGraphNode_t b) {
    return old_positions.at(a) == fresh_positions.at(b);
  };
  for (size_t index = 0; index < old.nodes.size(); ++index) {
    const hipGraphNode &before = *old.nodes[index], &after = *fresh.nodes[index];
    culprit = fresh.nodes[index].get();
    if (before.work.index() != after.work.index()) return hipGraphExecUpdateErrorNodeTypeChanged;
    if (!std::equal(before.dependencies.begin(), before.dependencies.end(), after.dependencies.begin(),
                    after.dependencies.end(), same_place)) {
      return hipGraphExecUpdateErrorTopologyChanged;
    }
    if (const auto* child = std::get_if<ChildWork>(&before.work)) {
      const auto result = compare(*child->graph, *std::get<ChildWork>(after.work).graph, culprit);
      if (result != hipGraphExecUpdateSuccess) return result;
    }
  }
  culprit = nullptr;
  return hipGraphExecUpdateSuccess;
}

hipGraphNode& switchable_node(hipGraphExec_t exec, hipGraphNode_t original) {
  hipGraphNode& node = counterpart(*live(exec).graph, original);
  require(std::holds_alternative<KernelWork>(node.work) || std::holds_alternative<CopyWork>(node.work) ||
          std::holds_alternative<FillWork>(node.work));
  return node;
}

}  // namespace

void submit_graph(const ihipGraph& graph, ihipStream_t& stream) {
  for (hipGraphNode_t node : running_order(graph)) {
    if (node->enabled) submit(&stream, node->work);
  }
}

}  // namespace rocready::api

using namespace rocready;
using namespace rocready::api;

namespace {

void instantiate(hipGraphExec_t* exec, hipGraph_t graph, unsigned long long flags) {
  require(exec && !(flags & hipGraphInstantiateFlagDeviceLaunch));
  running_order(live(graph));
  *exec = new hipGraphExec;
  (*exec)->graph = clone(*graph);
  (*exec)->flags = flags;
}

}  // namespace

extern "C" {

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* exec, hipGraph_t graph, unsigned long long flags) {
  return entry([&] {
    // One flag at most.
    require(flags == 0 || flags == hipGraphInstantiateFlagAutoFreeOnLaunch ||
            flags == hipGraphInstantiateFlagUseNodePriority);
    instantiate(exec, graph, flags);
  });
}

hipError_t hipGraphInstantiate(hipGraphExec_t* exec, hipGraph_t graph, hipGraphNode_t*, char*, size_t) {
  return hipGraphInstantiateWithFlags(exec, graph, 0);
}

hipError_t hipGraphInstantiateWithParams(hipGraphExec_t* exec, hipGraph_t graph,
                                         hipGraphInstantiateParams* params) {
  return entry([&] {
    const hipError_t error = entry([&, flags = at(params).flags] { instantiate(exec, graph, flags); });
    params->errNode_out = nullptr;
    params->result_out = error == hipSuccess ? hipGraphInstantiateSuccess : hipGraphInstantiateError;
    require(error == hipSuccess, error);
  });
}

hipError_t hipGraphExecDestroy(hipGraphExec_t exec) {
  return entry([&] { delete &live(exec); });
}

hipError_t hipGraphExecGetFlags(hipGraphExec_t exec, unsigned long long* flags) {
  return entry([&] { at(flags) = live(exec).flags; });
}

hipError_t hipGraphUpload(hipGraphExec_t exec, hipStream_t stream) {
  return entry([&] {
    live(exec);
    stream_of(stream);
  });
}

hipError_t hipGraphLaunch(hipGraphExec_t exec, hipStream_t handle) {
  return entry([&] {
    const ihipGraph& graph = *live(exec).graph;
    ihipStream_t& stream = stream_of(handle);
    if (stream.capture) return submit(handle, child_work(exec->graph.get()));
    for (const auto& node : graph.nodes) {
      const auto* allocation = std::get_if<AllocateWork>(&node->work);
      require(!allocation || !is_handed_out(*allocation->memory) ||
              (exec->flags & hipGraphInstantiateFlagAutoFreeOnLaunch));
    }
    submit_graph(graph, stream);
  });
}

hipError_t hipGraphExecUpdate(hipGraphExec_t exec, hipGraph_t graph, hipGraphNode_t* culprit,
                              hipGraphExecUpdateResult* result) {
  return entry([&] {
    at(culprit) = nullptr;
    at(result) = compare(*live(exec).graph, live(graph), *culprit);
    require(*result == hipGraphExecUpdateSuccess, hipErrorGraphExecUpdateFailure);
    // The nodes stay those of the graph that was instantiated, and keep whether they are enabled.
    const auto fresh = clone(*graph);
    exec->graph->user_objects = fresh->user_objects;
    for (size_t index = 0; index < fresh->nodes.size(); ++index) {
      exec->graph->nodes[index]->work = std::move(fresh->nodes[index]->work);
    }
  });
}

hipError_t hipGraphNodeSetEnabled(hipGraphExec_t exec, hipGraphNode_t node, unsigned enabled) {
  return entry([&] { switchable_node(exec, node).enabled = enabled; });
}

hipError_t hipGraphNodeGetEnabled(hipGraphExec_t exec, hipGraphNode_t node, unsigned* enabled) {
  return entry([&] { at(enabled) = switchable_node(exec, node).enabled; });
}

}  // extern "C"
