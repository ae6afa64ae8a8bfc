#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/intrusive_list.h"
#include "base/limits.h"
#include "graph/attributes.h"
#include "graph/op_parameters.h"
#include "graph/value.h"

namespace tenrec {

struct Error;
struct OpDef;

// `to` runs after `from`, though no value passes between them.
struct ControlEdge {
  Node* from = nullptr;
  Node* to = nullptr;
  ListLink<ControlEdge> from_link;
  ListLink<ControlEdge> to_link;
};

// A subgraph's last inputs are the values that its node captures, which are the node's last inputs too.
struct Subgraph {
  std::string name;
  std::unique_ptr<Graph> graph;
};

// The node of the file that a core node stands for, for errors and profiles.
struct Origin {
  std::string name;
  std::string op;

  // Puts the node in front of the message, unless an inner node is named there already.
  void blame(Error& error) const;

  // Notes that the node works on transposed tensors: axis i of those that it had is axis layout[i] of those it has now.
  void transpose(const Ints& layout);
  // The shape of such a tensor, or of one that is broadcast to it, as the file has it. Messages must quote this.
  Dims as_in_file(const Dims& held) const;

  // Where each of the file's axes is held. With a rank of 0, all are where the file has them.
  std::array<uint8_t, kMaxRank> places{};
  uint8_t rank = 0;
};

// Why placement has left a node on the CPU.
enum class CpuReason : uint8_t {
  None,
  ShapeArithmetic,
  SizesItsOutputs,
  NotNumbers,
  Unsupported,
  SavesTransfer,
  LittleWork,
};

class Node {
 public:
  using Successors = IntrusiveList<ControlEdge, &ControlEdge::from_link>;
  using Predecessors = IntrusiveList<ControlEdge, &ControlEdge::to_link>;

  ~Node();

  Graph& graph() const { return *graph_; }
  // Dense within the graph and never reused.
  size_t id() const { return id_; }
  const std::string& name() const { return name_; }
  bool is(std::string_view name) const { return op == name; }
  // The parameters, which must be of that type.
  template <class T>
  const T& as() const {
    return parameters.as<T>();
  }
  bool is_removed() const { return !link.linked; }

  size_t input_count() const { return inputs_.size(); }
  // Null if it is absent, also past the last slot.
  Value* input(size_t slot) const { return slot < inputs_.size() ? inputs_[slot].value : nullptr; }
  Values inputs() const;
  // The same but for one, which may lie past the last.
  Values inputs_with(size_t slot, Value* value) const;
  void set_input(size_t slot, Value* value);
  void set_inputs(const Values& values);

  const Values& outputs() const { return outputs_; }
  Value* output(size_t slot = 0) const { return slot < outputs_.size() ? outputs_[slot] : nullptr; }

  const Successors& control_successors() const { return successors_; }
  const Predecessors& control_predecessors() const { return predecessors_; }
  bool has_control_edges() const { return !successors_.empty() || !predecessors_.empty(); }

  std::string op;
  // A node as the file has it has a domain and that domain's opset; an imported one has a definition and an origin.
  std::string domain;
  int64_t version = 0;
  const OpDef* definition = nullptr;
  Origin origin;
  Backend* backend = nullptr;  // What runs it, if placement has taken it off the CPU.
  CpuReason cpu_reason = CpuReason::None;

  // An imported node has parameters if its definition names a struct of them, and otherwise attributes.
  Attributes attributes;
  OpParameters parameters;
  std::vector<Subgraph> subgraphs;
  size_t capture_count = 0;
  std::string unread_fields;  // Those of the file that mean nothing to the engine, as they were encoded, for saving.

  ListLink<Node> link;  // The graph's.

 private:
  friend class Graph;

  Node(Graph& graph, size_t id);

  Graph* graph_;
  size_t id_;
  std::string name_;
  std::vector<Use> inputs_;
  Values outputs_;
  Successors successors_;
  Predecessors predecessors_;
};

// The node that computes `value`, if its operator is `op`. `value` may be null.
Node* produced_by(const Value* value, std::string_view op);

}  // namespace tenrec
