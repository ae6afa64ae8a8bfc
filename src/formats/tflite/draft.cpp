#include "formats/tflite/draft.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "base/unicode.h"
#include "formats/tflite/weights.h"
#include "onnx/write/ir_version.h"

namespace tenrec::tflite {
namespace {

// The first with Gelu. It is raised only at need: from 21 on, onnxruntime-web's optimiser breaks int8 convolutions.
constexpr int64_t kOpset = 20;
// Subgraphs are written again for each call, so the file's size alone doesn't bound the graph's.
constexpr uint64_t kCostOfValue = 256;
// ONNX's shape inference sees only a subgraph's own constants, so those that might be axes or shapes are copied in.
constexpr size_t kMostCopiedElements = 32;

void remove_unused(Graph& graph) {
  const auto is_unused = [](const Value* value) { return value->uses().empty(); };
  for (Node* node = graph.nodes().last(); node != nullptr;) {
    Node& last = *std::exchange(node, node->link.previous);
    if (std::ranges::all_of(last.outputs(), is_unused)) graph.remove(last);
  }
  for (size_t id = 0; id < graph.value_id_limit(); ++id) {
    Value& value = graph.value_with_id(id);
    if (value.is_constant() && is_unused(&value)) graph.remove(value);
  }
}

int64_t opset_for(const Node& node) {
  if (node.is("BitCast")) return 26;
  int64_t opset = node.attributes.has("block_size") ? 21 : kOpset;
  const bool codes = node.is("QuantizeLinear") || node.is("DequantizeLinear");
  for (const Value* input : node.inputs()) {
    const size_t bits = input != nullptr && is_integer(input->element()) ? encoded_bits(input->element()) : 0;
    opset = std::max<int64_t>(opset, bits == 2 ? 25 : bits == 4 || (codes && bits == 16) ? 21 : 0);
  }
  return opset;
}

int64_t opset_for(const Graph& graph) {
  int64_t opset = kOpset;
  for (const Node& node : graph.nodes()) {
    opset = std::max(opset, opset_for(node));
    for (const Subgraph& subgraph : node.subgraphs) opset = std::max(opset, opset_for(*subgraph.graph));
  }
  return opset;
}

// Makes what any of them reads from outside the last inputs of all, and returns those values.
Values share_captures(std::span<Scope> subgraphs, FlatFile& file) {
  Values captures;
  std::unordered_set<Value*> seen;
  for (Scope& scope : subgraphs) {
    remove_unused(*scope.graph);
    for (Value* outer : scope.captured) {
      if (!scope.stand_ins[outer]->uses().empty() && seen.insert(outer).second) captures.push_back(outer);
    }
  }
  for (Scope& scope : subgraphs) {
    file.spend(kCostOfValue * captures.size());
    for (Value* outer : captures) {
      Value* const inner = scope.stand_ins[outer];
      scope.graph->define_input(inner != nullptr ? *inner : scope.graph->add_value());
    }
  }
  return captures;
}

}  // namespace

Draft::Draft(FlatFile& file, OnnxModel& model) : file_(file), model_(model), main_{.graph = &model.graph} {
  need_opset("", kOpset);
}

Scope Draft::new_scope(std::string_view name) {
  Scope scope{.name = std::string(name), .owned = std::make_unique<Graph>()};
  scope.graph = scope.owned.get();
  return scope;
}

// An error ends the whole reading, so it needn't restore the scope.
void Draft::within(Scope& scope, FunctionRef<void()> write) {
  Scope* const outer = std::exchange(current_, &scope);
  write();
  current_ = outer;
}

std::string Draft::fresh_name(std::string_view wanted) {
  std::string name;
  for (size_t position = 0; position < wanted.size();) {
    const char32_t character = read_utf8(wanted, position);
    const bool is_surrogate = character >= 0xD800 && character <= 0xDFFF;
    append_utf8(name, character == 0 || is_surrogate ? U'_' : character);
  }
  return names_.fresh(name);
}

Value& Draft::add_value(Scope& scope, const std::string& name, ElementType type) {
  file_.spend(kCostOfValue + name.size());
  Value& value = scope.graph->add_value(fresh_name(name.empty() ? "tensor" : name));
  value.type.element = type;
  return value;
}

Value& Draft::add_constant(const std::string& name, const Tensor& data) {
  file_.spend_on_weights(data.storage() == Storage::File ? 0 : weight_bytes(data));
  Value& value = add_value(main_, name, data.type());
  main_.graph->define_constant(value, data);
  return value;
}

Value& Draft::transposed_constant(Value& constant, const Ints& permutation) {
  Value*& result = transposed_[text("{} {}", permutation, constant.name())];
  if (result == nullptr)
    result = &add_constant(constant.name() + "/transposed", transposed(constant.initializer, permutation));
  return *result;
}

Value* Draft::local(Value* value) {
  if (value == nullptr || &value->graph() == current_->graph) return value;
  Value*& inner = current_->stand_ins[value];
  if (inner != nullptr) return inner;
  inner = &add_value(*current_, value->name(), value->element());
  if (value->is_constant() && value->element() != ElementType::String &&
      value->initializer.count() <= kMostCopiedElements) {
    current_->graph->define_constant(*inner, value->initializer);
  } else {
    current_->captured.push_back(value);
  }
  return inner;
}

Node& Draft::add_node(std::string_view op, const std::string& name, const Values& inputs, const Values& outputs,
                      std::span<Scope> subgraphs) {
  const Values captures = share_captures(subgraphs, file_);
  Values all = inputs;
  all.append(captures);
  file_.spend(kCostOfValue + sizeof(Use) * all.size());
  for (Value*& input : all) input = local(input);
  Graph& graph = *current_->graph;
  Node& node = graph.add_node(op, all, outputs);
  graph.name_node(node, name);
  node.capture_count = captures.size();
  for (Scope& scope : subgraphs) node.subgraphs.push_back({scope.name, std::move(scope.owned)});
  return node;
}

void Draft::need_opset(std::string_view domain, int64_t version) {
  std::vector<Opset>& opsets = model_.metadata.opsets;
  const auto known = std::ranges::find(opsets, domain, &Opset::domain);
  Opset& opset = known != opsets.end() ? *known : opsets.emplace_back(std::string(domain));
  opset.version = std::max(opset.version, version);
  model_.metadata.ir_version = std::max(model_.metadata.ir_version, ir_version_for(opset));
}

void Draft::finish() {
  remove_unused(model_.graph);
  need_opset("", opset_for(model_.graph));
}

}  // namespace tenrec::tflite
