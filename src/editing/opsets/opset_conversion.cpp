#include "editing/opsets/opset_conversion.h"

#include <utility>

#include "base/words.h"
#include "builder/builder.h"
#include "editing/opsets/opset_steps.h"
#include "onnx/import/importer_table.h"

namespace tenrec {
namespace {

// The node that reads it gets its old inputs back only afterwards.
void unlink(Value& value) {
  while (!value.uses().empty()) relink(*value.uses().first(), nullptr);
}

void convert_graph(Conversion& conversion) {
  for (Node& node : conversion.graph.nodes()) {
    const bool was_imported = conversion.proofs.infer(node).is_imported;
    for (const Subgraph& subgraph : node.subgraphs) {
      Graph& graph = *subgraph.graph;
      Scope* scope = conversion.scope;
      Conversion inner{conversion.edit, graph,
                       scope == nullptr ? nullptr : &conversion.edit.document.scope_of(*scope, node, graph),
                       Proofs(conversion.proofs, node, graph), conversion.target};
      convert_graph(inner);
    }
    if (!node.domain.empty() || node.version >= conversion.target) continue;
    Upgrade upgrade(conversion, node);
    upgrade.run();
    if (was_imported && !conversion.proofs.infer(node).is_imported) upgrade.refuse("it isn't valid there");
  }
}

}  // namespace

void Upgrade::refuse(std::string_view reason) const {
  Error error(ErrorCode::Unsupported, text("it can't be converted to opset {}: {}", conversion.target, reason));
  Origin{node.name(), node.op}.blame(error);
  throw error;
}

Value& Upgrade::input(size_t slot) const {
  if (node.input(slot) == nullptr) refuse(text("input {} is missing", slot));
  return *node.input(slot);
}

void Upgrade::set_default(const Attribute& attribute) {
  if (!attributes.has(attribute.name)) attributes.set(attribute);
}

std::string Upgrade::fresh_name(std::string_view suffix) {
  return conversion.edit.fresh_name(conversion.graph.names, text("{}_{}", node.name(), suffix));
}

Value* Upgrade::emit(std::string_view op, std::initializer_list<Value*> inputs,
                     std::initializer_list<Attribute> new_attributes) {
  Graph& graph = conversion.graph;
  Node& added = graph.add_node(op, inputs, {&graph.add_value(fresh_name("value"))}, &node);
  conversion.edit.on_failure([&graph, &added] {
    unlink(*added.output());
    graph.remove(added);
  });
  graph.name_node(added, fresh_name(op));
  added.version = node.version;
  added.attributes = new_attributes;
  if (conversion.scope != nullptr) conversion.scope->order.number(added);
  Upgrade(conversion, added).run();
  conversion.proofs.infer(added);
  if (conversion.scope != nullptr) conversion.edit.document.infer(*conversion.scope, added, false);
  return added.output();
}

Value* Upgrade::constant(const Tensor& elements) {
  // A function has no initializers.
  if (conversion.scope == nullptr) return emit("Constant", {}, {{"value", elements}});
  Graph& graph = conversion.graph;
  Value& value = graph.add_value(fresh_name("constant"));
  graph.define_constant(value, elements);
  conversion.edit.on_failure([&graph, &value] {
    unlink(value);
    graph.remove(value);
  });
  return &value;
}

Value* Upgrade::scalar(double value) {
  ElementType type = proven(0).element;
  if (type == ElementType::Undefined) type = input(0).element();
  const bool is_known = type != ElementType::Undefined;
  if (!is_known && conversion.target < 15) refuse("the type of its input is unknown");
  Graph scratch;
  Builder builder(scratch);
  Value* number = constant(
      builder.cast(builder.scalar(ElementType::Float32, value), is_known ? type : ElementType::Float32)->initializer);
  if (is_known) return number;
  const int64_t version = std::exchange(node.version, conversion.target);
  number = emit("CastLike", {number, &input(0)});
  node.version = version;
  return number;
}

void Upgrade::take_steps() {
  for (const OpsetStep& step : opset_steps()) {
    if (step.version <= node.version || step.version > conversion.target || !has_word(step.ops, node.op)) continue;
    // Between steps, the node must stay with one importer.
    if (find_importer({}, node.op, step.version - 1) != find_importer({}, node.op, node.version)) return;
    if (step.rewrite == nullptr || !node.subgraphs.empty())
      refuse(text("its meaning changes in opset {}", step.version));
    node.version = step.version;
    names = step.names;
    try {
      step.rewrite(*this);
    } catch (const WrongAttributeKind& wrong) {
      refuse(text("attribute \"{}\" is left to a function's caller, or is of the wrong kind", wrong.name));
    } catch (const Error& error) {
      if (error.code != ErrorCode::InvalidModel) throw;
      refuse(error.message);
    }
  }
}

void Upgrade::run() {
  conversion.edit.remember(node);
  if (find_importer({}, node.op, node.version) != nullptr) {
    take_steps();
    if (find_importer({}, node.op, node.version) != find_importer({}, node.op, conversion.target))
      refuse("its meaning changes on the way");
    if (conversion.target >= (node.is("Reshape") ? 5 : 6)) attributes.remove("consumed_inputs");
  } else if (ImportSession(*conversion.edit.document.model).find_function(node) == nullptr) {
    refuse(text("Tenrec doesn't know what it means in opset {}", node.version));
  }
  node.version = conversion.target;
}

void convert_opset(Transaction& edit, int64_t version) {
  OnnxModel& model = *edit.document.model;
  const int64_t current = edit.document.opset({});
  if (version == current) return;
  if (version < current) fail(ErrorCode::Unsupported, "opset {} can't be lowered to {}", current, version);
  if (version > kNewestOpset)
    fail(ErrorCode::Unsupported, "the newest opset that Tenrec knows is {}, not {}", kNewestOpset, version);

  const auto convert = [&](Graph& graph, Scope* scope) {
    Conversion conversion{edit, graph, scope, Proofs(model, graph), version};
    convert_graph(conversion);
  };
  convert(model.graph, &edit.document.main());
  for (const auto& function : model.functions) convert(function->body, nullptr);

  std::vector<Opset>& opsets = model.metadata.opsets;
  edit.on_failure([&opsets, old = opsets] { opsets = old; });
  if (current == 0) opsets.push_back({"", version});
  for (Opset& opset : opsets) {
    if (opset.domain.empty()) opset.version = version;
  }
}

}  // namespace tenrec
