#include "passes/transfers.h"

#include <algorithm>

#include "builder/builder.h"
#include "graph/operator.h"
#include "passes/dead_code.h"
#include "passes/grouping.h"

namespace tenrec {
namespace {

// Shape arithmetic waits for no elements, so it needn't part the nodes of a back end around it.
void group_by_backend(Graph& graph) {
  SmallVector<Node*> nodes;
  Ints sides(graph.node_id_limit());
  SmallVector<bool> follows_from_shapes(graph.node_id_limit());
  for (Node& node : graph.nodes()) {
    nodes.push_back(&node);
    const bool reads_shape = node.definition->has(OpDef::kShapeOnly);
    bool is_free = node.definition->evaluate == nullptr;
    bool follows_backend = false;
    for (const Value* input : node.inputs()) {
      if (input == nullptr || input->producer() == nullptr) continue;
      is_free = is_free && (reads_shape || follows_from_shapes[input->producer()->id()]);
      follows_backend = follows_backend || sides[input->producer()->id()] == 1;
    }
    follows_from_shapes[node.id()] = node.backend == nullptr && is_free && (reads_shape || follows_backend);
    sides[node.id()] = node.backend != nullptr || (is_free && follows_backend) ? 1 : 0;
  }
  const Grouping grouping(graph, nodes, sides, [](const Node*) { return false; });
  for (Node* node : grouping.order) graph.move_node(*node, nullptr);
}

Backend* where_read(const Node& node, size_t slot) {
  if (node.definition->has(OpDef::kShapeOnly) || captures_in_place(node, slot)) return node.input(slot)->backend;
  return node.definition->reads_elements_of(slot) ? nullptr : node.backend;
}

class Transfers {
 public:
  explicit Transfers(Graph& graph) : graph_(graph), copies_(graph.value_id_limit()) {}

  void connect_inputs(Node& node) {
    if (first_after_backend_ == nullptr) first_after_backend_ = &node;
    for (size_t slot = 0; slot < node.input_count(); ++slot) {
      Value* input = node.input(slot);
      if (input != nullptr) node.set_input(slot, &brought(*input, where_read(node, slot), &node));
    }
    const auto is_on_backend = [](const Value* output) { return output->backend != nullptr; };
    if (std::any_of(node.outputs().begin(), node.outputs().end(), is_on_backend)) first_after_backend_ = nullptr;
  }

  // Downloads come last, to be together.
  void connect_outputs(std::span<Backend* const> places) {
    for (const bool to_heap : {false, true}) {
      for (size_t slot = 0; Value* output : graph_.outputs()) {
        if ((places[slot] == nullptr) == to_heap) graph_.set_output(slot, brought(*output, places[slot], nullptr));
        ++slot;
      }
    }
  }

 private:
  Value& brought(Value& value, Backend* place, Node* reader) {
    if (value.backend == place) return value;
    Value*& copy = copies_[value.id()];
    if (copy != nullptr) return *copy;
    const Origin origin = reader != nullptr             ? reader->origin
                          : value.producer() != nullptr ? value.producer()->origin
                                                        : Origin();
    if (value.is_constant()) {
      copy = &graph_.add_constant(value.initializer);
    } else if (place != nullptr) {
      copy = Builder(graph_, {}, origin, reader).emit("Upload", {&value});
    } else {
      copy = Builder(graph_, {}, origin, first_after_backend_).emit("Download", {&value});
    }
    copy->type = value.type;
    copy->backend = place;
    return *copy;
  }

  Graph& graph_;
  Values copies_;  // By the id of the original.
  // It follows the latest node that left a value on the back end, so all that there is to download is there by then.
  Node* first_after_backend_ = nullptr;
};

}  // namespace

void insert_transfers(Graph& graph, std::span<Backend* const> output_places) {
  group_by_backend(graph);
  const size_t originals = graph.value_id_limit();
  Transfers transfers(graph);
  for (Node& node : graph.nodes()) {
    transfers.connect_inputs(node);
    for (const Subgraph& subgraph : node.subgraphs) {
      SmallVector<Backend*> places(subgraph.graph->outputs().size());
      for (size_t slot = 0; slot < places.size() && node.definition->has(OpDef::kBranches); ++slot)
        places[slot] = node.output(slot)->backend;
      insert_transfers(*subgraph.graph, places);
    }
  }
  transfers.connect_outputs(output_places);
  for (size_t id = 0; id < originals; ++id) free_if_unused(graph.value_with_id(id));
}

bool captures_in_place(const Node& node, size_t slot) {
  return slot >= node.input_count() - node.capture_count && node.cpu_reason != CpuReason::SavesTransfer;
}

SmallVector<Node*> sole_uploads_of(const Value& input) {
  SmallVector<Node*> uploads;
  SmallVector<const Value*> aliases;
  aliases.push_back(&input);
  for (size_t index = 0; index < aliases.size(); ++index) {
    for (const Use& use : aliases[index]->uses()) {
      if (use.node == nullptr) return {};
      Node& node = *use.node;
      const size_t from_end = node.input_count() - use.slot;
      if (from_end <= node.capture_count) {
        for (const Subgraph& subgraph : node.subgraphs)
          aliases.push_back(subgraph.graph->inputs()[subgraph.graph->inputs().size() - from_end]);
      } else if (use.slot == 0 && node.definition->has(OpDef::kView)) {
        aliases.push_back(node.output());
      } else if (node.is("Upload")) {
        uploads.push_back(&node);
      } else if (!node.definition->has(OpDef::kShapeOnly)) {
        return {};
      }
    }
  }
  return uploads;
}

void number_ports(Graph& graph) {
  for (int64_t port = 0; const Value* input : graph.inputs()) {
    for (Node* upload : sole_uploads_of(*input)) upload->attributes.set({"port", port});
    ++port;
  }
  for (int64_t port = 0; const Value* output : graph.outputs()) {
    Node* download = produced_by(output, "Download");
    if (download != nullptr && output->uses().size() == 1) download->attributes.set({"port", port});
    ++port;
  }
}

}  // namespace tenrec
