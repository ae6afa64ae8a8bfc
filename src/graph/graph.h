#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graph/name_supply.h"
#include "graph/node.h"
#include "graph/value.h"

namespace tenrec {

// Owns its nodes and values, and keeps the nodes in an order in which they can run. Removing one frees its data but
// not the object, so a pointer to it stays good for as long as the graph does.
class Graph {
 public:
  using Nodes = IntrusiveList<Node, &Node::link>;

  Graph();
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  // Nodes may be added and removed during iteration; see IntrusiveList.
  const Nodes& nodes() const { return nodes_; }
  const Values& inputs() const { return inputs_; }
  Values outputs() const;
  // Ids are below these.
  size_t node_id_limit() const { return all_nodes_.size(); }
  size_t value_id_limit() const { return all_values_.size(); }
  Node& node_with_id(size_t id) const { return *all_nodes_[id]; }
  Value& value_with_id(size_t id) const { return *all_values_[id]; }

  // Null if there is none. Of nodes that share a name, the first to be named is found.
  Value* find_value(const std::string& name) const;
  Node* find_node(const std::string& name) const;

  // A value starts undefined, and is then defined once: as an input, a constant, or a node's output. Throws
  // `invalid-graph` if the name is in use.
  Value& add_value(const std::string& name = {});
  // In front of the input at `position`, or at the end.
  void define_input(Value& value, size_t position = SIZE_MAX);
  void define_constant(Value& value, const Tensor& data);
  Value& add_input(const ValueType& type, const std::string& name = {});
  Value& add_constant(const Tensor& data);
  // An empty name leaves it without one. Throws `invalid-graph` if the name is in use.
  void rename(Value& value, const std::string& name);
  // The same values as before.
  void reorder_inputs(const Values& inputs) { inputs_ = inputs; }
  void add_output(Value& value);
  void set_outputs(const Values& values);
  void set_output(size_t slot, Value& value) { relink(*outputs_[slot], &value); }

  // Goes in front of `before`, or at the end.
  Node& add_node(std::string_view op, const Values& inputs, const Values& outputs, Node* before = nullptr);
  void name_node(Node& node, const std::string& name);
  void move_node(Node& node, Node* before);
  // Its outputs must be unused. Its control edges go with it.
  void remove(Node& node);
  // A constant or an input that nothing uses.
  void remove(Value& value);
  // Makes all that read `from`, the graph's outputs too, read `to`.
  void replace_uses(Value& from, Value& to);

  // The caller keeps the nodes in order, or sorts them afterwards.
  ControlEdge& add_control_edge(Node& from, Node& to);
  void remove(ControlEdge& edge);

  std::string name;
  NameSupply names;
  std::string unread_fields;  // Those of the file that mean nothing to the engine, as they were encoded, for saving.

 private:
  void check_definable(const Value& value) const;
  void undefine(Value& value);

  std::vector<std::unique_ptr<Value>> all_values_;
  std::vector<std::unique_ptr<Node>> all_nodes_;
  std::vector<std::unique_ptr<ControlEdge>> control_edges_;
  std::vector<std::unique_ptr<Use>> outputs_;
  Nodes nodes_;
  Values inputs_;
  std::unordered_map<std::string, size_t> value_ids_;
  std::unordered_map<std::string, size_t> node_ids_;
};

// Reorders the nodes so that each follows those it depends on, and leaves an order that is already good alone.
// Throws `invalid-graph` if there is a cycle.
void sort_topologically(Graph& graph);

}  // namespace tenrec
