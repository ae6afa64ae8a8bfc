#include "editing/inference.h"
#include "builder/folding_budget.h"

namespace tenrec {
namespace {

bool is_same_type(const ValueType& a, const ValueType& b) {
  return a.element == b.element && a.dims == b.dims && a.container == b.container && a.optional == b.optional &&
         a.has_no_items == b.has_no_items;
}

// To the engine an optional that holds a value is just that value, but ONNX gives it a type of its own.
void apply_onnx_optionality(const Node& node, size_t slot, Facts& facts) {
  bool& is_optional = facts.type.optional;
  if (node.is("Optional")) is_optional = true;
  if (node.is("Identity")) is_optional = node.input(0)->type.optional;
  if (node.is("If") || node.is("Loop")) {
    for (const Subgraph& subgraph : node.subgraphs) {
      const Values results = subgraph.graph->outputs();
      const size_t place = node.is("Loop") ? slot + 1 : slot;
      if (place >= results.size() || results[place]->element() == ElementType::Undefined) continue;
      is_optional = results[place]->type.optional;
      if (is_optional) break;
    }
  }
  if (is_optional) facts = {facts.type};
}

}  // namespace

std::optional<std::vector<Facts>> import_into(Graph& scratch, ImportSession& session, const Node& node,
                                              FunctionRef<Facts(const Value&)> known, size_t largest_constant) {
  if (!session.knows(node)) return std::nullopt;
  Values inputs = node.inputs();
  uint64_t constant_bytes = 0;
  for (Value*& input : inputs) {
    if (input == nullptr) continue;
    const Facts facts = known(*input);
    if (facts.type.element == ElementType::Undefined && facts.type.container == Container::Tensor) return std::nullopt;
    const bool is_constant = !facts.folded.is_none() && facts.folded.bytes() <= largest_constant;
    input = is_constant ? &scratch.add_constant(facts.folded) : &scratch.add_input(facts.type);
    if (!is_constant) input->contents = facts.contents;
    constant_bytes += input->initializer.bytes();
  }
  FoldingBudget budget(constant_bytes);
  const Values outputs = GraphImporter::import_alone(session, {.budget = &budget}, node, inputs, scratch);
  std::vector<Facts> facts(node.outputs().size());
  for (size_t slot = 0; slot < facts.size(); ++slot) {
    Value* output = outputs[slot];
    if (node.output(slot) == nullptr) continue;
    facts[slot] = {output->type, output->contents};
    if (output->is_constant()) facts[slot].folded = output->initializer;
    apply_onnx_optionality(node, slot, facts[slot]);
  }
  return facts;
}

Facts facts_of(Scope& scope, const Value& value) { return {value.type, value.contents, scope.folded(value)}; }

bool set_facts(Scope& scope, Value& value, const Facts& facts) {
  Tensor& folded = scope.folded(value);
  const bool are_comparable = folded.is_in_heap() && facts.folded.is_in_heap();
  const bool same_elements =
      are_comparable ? identical(folded, facts.folded) : folded.storage_id() == facts.folded.storage_id();
  const bool is_news = !same_elements || !is_same_type(value.type, facts.type) || value.contents != facts.contents;
  value.type = facts.type;
  value.contents = facts.contents;
  folded = facts.folded;
  return is_news;
}

std::optional<std::vector<Facts>> infer_outputs(const OnnxModel& model, Scope& scope, const Node& node) {
  if (scope.is_left_to_host(node) != 0) return std::nullopt;
  ImportSession session(model);
  const auto known = [&](const Value& value) { return Facts{value.type, value.contents, scope.known_elements(value)}; };
  std::optional<std::vector<Facts>> facts;
  try {
    Graph scratch;
    facts = import_into(scratch, session, node, known, kLargestFollowed);
  } catch (const Error& error) {
    if (error.code != ErrorCode::Unsupported) throw;
    Graph scratch;
    facts = import_into(scratch, session, node, known, SIZE_MAX);
  }
  // A Constant's tensor costs nothing to keep, as its node has it too.
  if (!facts || node.input_count() == 0) return facts;
  for (Facts& output : *facts) {
    if (output.folded.bytes() > kLargestFollowed) output.folded = Tensor();
  }
  return facts;
}

}  // namespace tenrec
