// The shape of a graph: nodes, edges and copies.
#include "api/graph.h"

#include <unordered_map>

namespace rocready::api {
namespace {

// HIP's way to return a list: the count alone without a buffer, else as many as fit and nulls after them.
void return_list(const std::vector<hipGraphNode_t>& nodes, hipGraphNode_t* buffer, size_t* count) {
  const size_t room = at(count);
  for (size_t index = 0; buffer && index < room; ++index) {
    buffer[index] = index < nodes.size() ? nodes[index] : nullptr;
  }
  *count = buffer ? std::min(room, nodes.size()) : nodes.size();
}

template <class Wanted>
std::vector<hipGraphNode_t> nodes_where(const ihipGraph& graph, const Wanted& wanted) {
  std::vector<hipGraphNode_t> found;
  for (const auto& node : graph.nodes) {
    if (wanted(*node)) found.push_back(node.get());
  }
  return found;
}

void check_edges(const ihipGraph& graph, const hipGraphNode_t* from, const hipGraphNode_t* to, size_t count) {
  require(count == 0 || (from && to));
  for (size_t index = 0; index < count; ++index) {
    require(live(from[index]).graph == &graph && live(to[index]).graph == &graph && from[index] != to[index]);
  }
}

}  // namespace

std::vector<hipGraphNode_t> nodes_of(const ihipGraph& graph, const hipGraphNode_t* nodes, size_t count) {
  require(nodes || count == 0);
  std::vector<hipGraphNode_t> checked;
  for (size_t index = 0; index < count; ++index) {
    require(live(nodes[index]).graph == &graph && !contains(checked, nodes[index]));
    checked.push_back(nodes[index]);
  }
  return checked;
}

hipGraphNode_t add_node(ihipGraph& graph, const hipGraphNode_t* dependencies, size_t count, Work work) {
  auto node = std::make_unique<hipGraphNode>();
  node->graph = &graph;
  node->dependencies = nodes_of(graph, dependencies, count);
  node->work = std::move(work);
  return graph.nodes.emplace_back(std::move(node)).get();
}

ChildWork child_work(hipGraph_t graph) {
  const ChildWork work{clone(live(graph))};
  work.graph->is_child = true;
  return work;
}

std::unique_ptr<ihipGraph> clone(const ihipGraph& graph) {
  auto copy = std::make_unique<ihipGraph>();
  copy->user_objects = graph.user_objects;
  std::unordered_map<hipGraphNode_t, hipGraphNode_t> copies;
  for (const auto& node : graph.nodes) {
    const auto* child = std::get_if<ChildWork>(&node->work);
    const hipGraphNode_t twin =
        add_node(*copy, nullptr, 0, child ? child_work(child->graph.get()) : node->work);
    twin->original = node.get();
    twin->enabled = node->enabled;
    copies[node.get()] = twin;
  }
  for (const auto& node : graph.nodes) {
    for (hipGraphNode_t before : node->dependencies)
      copies[node.get()]->dependencies.push_back(copies[before]);
  }
  return copy;
}

hipGraphNode& counterpart(const ihipGraph& copy, hipGraphNode_t original) {
  std::vector<const ihipGraph*> open = {&copy};
  while (original && !open.empty()) {
    const ihipGraph* graph = open.back();
    open.pop_back();
    for (const auto& node : graph->nodes) {
      if (node->original == original) return *node;
      if (const auto* child = std::get_if<ChildWork>(&node->work)) open.push_back(child->graph.get());
    }
  }
  fail(hipErrorInvalidValue);
}

}  // namespace rocready::api

using namespace rocready;
using namespace rocready::api;

extern "C" {

hipError_t hipGraphCreate(hipGraph_t* graph, unsigned flags) {
  return entry([&] {
    require(graph && flags == 0);
    *graph = new ihipGraph;
  });
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
  return entry([&] {
    require(graph && !live(graph, hipErrorIllegalState).is_child);
    delete graph;
  });
}

hipError_t hipGraphClone(hipGraph_t* copy, hipGraph_t graph) {
  return entry([&] {
    require(copy);
    *copy = clone(live(graph)).release();
  });
}

hipError_t hipGraphNodeFindInClone(hipGraphNode_t* node, hipGraphNode_t original, hipGraph_t copy) {
  return entry([&] { at(node) = &counterpart(live(copy), original); });
}

hipError_t hipGraphDestroyNode(hipGraphNode_t node) {
  return entry([&] {
    auto& nodes = live(node).graph->nodes;
    for (const auto& other : nodes) erase_from(other->dependencies, node);
    nodes.erase(
        std::find_if(nodes.begin(), nodes.end(), [&](const auto& each) { return each.get() == node; }));
  });
}

hipError_t hipGraphAddDependencies(hipGraph_t graph, const hipGraphNode_t* from, const hipGraphNode_t* to,
                                   size_t count) {
  return entry([&] {
    check_edges(live(graph), from, to, count);
    for (size_t index = 0; index < count; ++index) {
      require(!contains(to[index]->dependencies, from[index]));
      to[index]->dependencies.push_back(from[index]);
    }
  });
}

hipError_t hipGraphRemoveDependencies(hipGraph_t graph, const hipGraphNode_t* from, const hipGraphNode_t* to,
                                      size_t count) {
  return entry([&] {
    check_edges(live(graph), from, to, count);
    for (size_t index = 0; index < count; ++index) {
      require(contains(to[index]->dependencies, from[index]));
      erase_from(to[index]->dependencies, from[index]);
    }
  });
}

hipError_t hipGraphGetNodes(hipGraph_t graph, hipGraphNode_t* nodes, size_t* count) {
  return entry([&] { return_list(nodes_where(live(graph), [](auto&) { return true; }), nodes, count); });
}

hipError_t hipGraphGetRootNodes(hipGraph_t graph, hipGraphNode_t* nodes, size_t* count) {
  return entry([&] {
    return_list(nodes_where(live(graph), [](auto& node) { return node.dependencies.empty(); }), nodes, count);
  });
}

hipError_t hipGraphNodeGetDependencies(hipGraphNode_t node, hipGraphNode_t* nodes, size_t* count) {
  return entry([&] { return_list(live(node).dependencies, nodes, count); });
}

hipError_t hipGraphNodeGetDependentNodes(hipGraphNode_t node, hipGraphNode_t* nodes, size_t* count) {
  return entry([&] {
    const auto follows = [&](const hipGraphNode& other) { return contains(other.dependencies, node); };
    return_list(nodes_where(*live(node).graph, follows), nodes, count);
  });
}

hipError_t hipGraphGetEdges(hipGraph_t graph, hipGraphNode_t* from, hipGraphNode_t* to, size_t* count) {
  return entry([&] {
    require(!from == !to);
    std::vector<hipGraphNode_t> sources, targets;
    for (const auto& node : live(graph).nodes) {
      sources.insert(sources.end(), node->dependencies.begin(), node->dependencies.end());
      targets.resize(sources.size(), node.get());
    }
    size_t room = at(count);
    return_list(sources, from, &room);
    return_list(targets, to, count);
  });
}

}  // extern "C"
