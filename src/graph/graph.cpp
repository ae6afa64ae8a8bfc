#include "graph/graph.h"

#include <algorithm>

#include "base/error.h"
#include "graph/census.h"

namespace tenrec {
namespace {

size_t all_value_count = 0;

// Each node needs the next, and the last needs the first.
[[noreturn]] void refuse_cycle(std::span<Node* const> cycle) {
  constexpr size_t kMostShown = 8;
  std::string path;
  for (size_t index = 0; index < std::min(cycle.size(), kMostShown); ++index) {
    const Node& node = *cycle[index];
    const Node* next = cycle[(index + 1) % cycle.size()];
    std::string link = "runs after";
    for (size_t slot = 0; slot < node.inputs().size(); ++slot) {
      const Value* input = node.input(slot);
      if (input == nullptr || input->producer() != next) continue;
      const bool is_captured = slot + node.capture_count >= node.inputs().size();
      link = text(is_captured ? "has a subgraph that reads \"{}\" from" : "reads \"{}\" from", input->name());
    }
    path += text(index == 0 ? "{} node \"{}\"" : ", which {} node \"{}\"", link, next->name());
  }
  if (cycle.size() > kMostShown) path += text(", and so on through {} nodes", cycle.size());
  fail(ErrorCode::InvalidGraph, "the graph has a cycle: node \"{}\" {}", cycle[0]->name(), path);
}

}  // namespace

size_t count_all_values() { return all_value_count; }

Graph::Graph() = default;
Graph::~Graph() { all_value_count -= all_values_.size(); }

Values Graph::outputs() const {
  Values values;
  for (const auto& use : outputs_) values.push_back(use->value);
  return values;
}

Value* Graph::find_value(const std::string& name) const {
  const auto found = value_ids_.find(name);
  return found == value_ids_.end() ? nullptr : all_values_[found->second].get();
}

Node* Graph::find_node(const std::string& name) const {
  const auto found = node_ids_.find(name);
  return found == node_ids_.end() ? nullptr : all_nodes_[found->second].get();
}

Value& Graph::add_value(const std::string& name) {
  Value& value = *all_values_.emplace_back(std::unique_ptr<Value>(new Value(*this, all_values_.size())));
  ++all_value_count;
  rename(value, name);
  return value;
}

void Graph::rename(Value& value, const std::string& name) {
  if (!name.empty()) {
    if (value_ids_.try_emplace(name, value.id_).first->second != value.id_)
      fail(ErrorCode::InvalidGraph, "two values are named \"{}\"", name);
    names.reserve(name);
  }
  if (name != value.name_ && find_value(value.name_) == &value) value_ids_.erase(value.name_);
  value.name_ = name;
}

void Graph::check_definable(const Value& value) const {
  if (value.graph_ != this) fail(ErrorCode::InvalidGraph, "value \"{}\" belongs to another graph", value.name_);
  if (value.kind_ != Value::Kind::Undefined)
    fail(ErrorCode::InvalidGraph, "value \"{}\" is defined twice", value.name_);
}

void Graph::define_input(Value& value, size_t position) {
  check_definable(value);
  inputs_.insert(std::min(position, inputs_.size()), &value);
  value.kind_ = Value::Kind::Input;
}

void Graph::define_constant(Value& value, const Tensor& data) {
  check_definable(value);
  value.type = type_of(data);
  value.initializer = data;
  value.kind_ = Value::Kind::Constant;
}

Value& Graph::add_input(const ValueType& type, const std::string& name) {
  Value& value = add_value(name);
  value.type = type;
  define_input(value);
  return value;
}

Value& Graph::add_constant(const Tensor& data) {
  Value& value = add_value();
  define_constant(value, data);
  return value;
}

void Graph::add_output(Value& value) {
  Use& use = *outputs_.emplace_back(std::make_unique<Use>());
  use.slot = outputs_.size() - 1;
  relink(use, &value);
}

void Graph::set_outputs(const Values& values) {
  for (; outputs_.size() > values.size(); outputs_.pop_back()) relink(*outputs_.back(), nullptr);
  for (size_t slot = 0; slot < values.size(); ++slot) {
    if (slot == outputs_.size()) add_output(*values[slot]);
    if (outputs_[slot]->value != values[slot]) set_output(slot, *values[slot]);
  }
}

Node& Graph::add_node(std::string_view op, const Values& inputs, const Values& outputs, Node* before) {
  for (const Value* output : outputs) {
    if (output != nullptr) check_definable(*output);
  }
  Node& node = *all_nodes_.emplace_back(std::unique_ptr<Node>(new Node(*this, all_nodes_.size())));
  node.op = op;
  node.outputs_ = outputs;
  node.set_inputs(inputs);
  nodes_.insert(node, before);
  for (Value* output : outputs) {
    if (output == nullptr) continue;
    check_definable(*output);
    output->kind_ = Value::Kind::Computed;
    output->producer_ = &node;
  }
  return node;
}

void Graph::name_node(Node& node, const std::string& name) {
  if (find_node(node.name_) == &node) node_ids_.erase(node.name_);
  node.name_ = name;
  if (name.empty()) return;
  node_ids_.try_emplace(name, node.id_);
  names.reserve(name);
}

void Graph::move_node(Node& node, Node* before) {
  nodes_.unlink(node);
  nodes_.insert(node, before);
}

void Graph::undefine(Value& value) {
  if (!value.name_.empty()) value_ids_.erase(value.name_);
  value.kind_ = Value::Kind::Undefined;
  value.producer_ = nullptr;
  value.initializer = Tensor();
}

void Graph::remove(Node& node) {
  for (const Value* output : node.outputs_) {
    if (output != nullptr && !output->uses_.empty()) {
      fail(ErrorCode::InvalidGraph, "node \"{}\" can't be removed while \"{}\" is used", node.name_, output->name_);
    }
  }
  while (!node.successors_.empty()) remove(*node.successors_.first());
  while (!node.predecessors_.empty()) remove(*node.predecessors_.first());
  for (Use& use : node.inputs_) relink(use, nullptr);
  for (Value* output : node.outputs_) {
    if (output != nullptr) undefine(*output);
  }
  if (find_node(node.name_) == &node) node_ids_.erase(node.name_);
  node.attributes = Attributes();
  node.parameters = OpParameters();
  node.subgraphs.clear();
  nodes_.unlink(node);
}

void Graph::remove(Value& value) {
  if (value.producer_ != nullptr || !value.uses_.empty()) {
    fail(ErrorCode::InvalidGraph, "value \"{}\" is not an unused constant or input", value.name_);
  }
  if (value.kind_ == Value::Kind::Input)
    inputs_.erase(std::find(inputs_.begin(), inputs_.end(), &value) - inputs_.begin());
  undefine(value);
}

void Graph::replace_uses(Value& from, Value& to) {
  if (from.graph_ != this || to.graph_ != this) {
    fail(ErrorCode::InvalidGraph, "values \"{}\" and \"{}\" are of different graphs", from.name_, to.name_);
  }
  while (&from != &to && !from.uses_.empty()) relink(*from.uses_.first(), &to);
}

ControlEdge& Graph::add_control_edge(Node& from, Node& to) {
  ControlEdge& edge = *control_edges_.emplace_back(std::make_unique<ControlEdge>(&from, &to));
  from.successors_.insert(edge);
  to.predecessors_.insert(edge);
  return edge;
}

void Graph::remove(ControlEdge& edge) {
  edge.from->successors_.unlink(edge);
  edge.to->predecessors_.unlink(edge);
}

void sort_topologically(Graph& graph) {
  enum class Mark : uint8_t { New, Open, Placed };
  std::vector<Mark> marks(graph.node_id_limit(), Mark::New);
  std::vector<Node*> order;
  std::vector<Node*> stack;
  std::vector<Node*> open;
  const auto visit = [&](Node* node) {
    if (node == nullptr || marks[node->id()] == Mark::Placed) return;
    if (marks[node->id()] == Mark::Open) refuse_cycle({std::find(open.begin(), open.end(), node), open.end()});
    stack.push_back(node);
  };
  for (Node& root : graph.nodes()) {
    for (visit(&root); !stack.empty();) {
      Node& node = *stack.back();
      Mark& mark = marks[node.id()];
      if (mark == Mark::New) {
        mark = Mark::Open;
        open.push_back(&node);
        for (const Value* input : node.inputs()) visit(input == nullptr ? nullptr : input->producer());
        for (const ControlEdge& edge : node.control_predecessors()) visit(edge.from);
        continue;
      }
      if (mark == Mark::Open) {
        order.push_back(&node);
        open.pop_back();
      }
      mark = Mark::Placed;
      stack.pop_back();
    }
  }
  for (Node* node : order) graph.move_node(*node, nullptr);
}

}  // namespace tenrec
