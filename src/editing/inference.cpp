#include "editing/inference.h"

#include <algorithm>

namespace tenrec {
namespace {

// Shapes, axes and the like are small. Weights are left unread and unfolded, unless an importer insists on them.
constexpr size_t kLargestFollowed = 4 << 10;

bool is_same_type(const ValueType& a, const ValueType& b) {
  return a.element == b.element && a.dims == b.dims && a.container == b.container && a.optional == b.optional &&
         a.has_no_items == b.has_no_items;
}

bool has_type(const Value* value) {
  return value == nullptr || value->element() != ElementType::Undefined || value->type.container != Container::Tensor;
}

std::vector<Facts> import_into_scratch(ImportSession& session, Scope& scope, const Node& node,
                                       size_t largest_constant) {
  Graph scratch;
  Values inputs = node.inputs();
  for (Value*& input : inputs) {
    if (input == nullptr) continue;
    const Tensor& elements = scope.known_elements(*input);
    const bool is_constant = !elements.is_none() && elements.bytes() <= largest_constant;
    Value& copy = is_constant ? scratch.add_constant(elements) : scratch.add_input(input->type);
    if (!is_constant) copy.contents = input->contents;
    input = &copy;
  }
  const Values outputs = GraphImporter::import_alone(session, node, inputs, scratch);
  std::vector<Facts> facts(node.outputs().size());
  for (size_t slot = 0; slot < facts.size(); ++slot) {
    Value* output = outputs[slot];
    if (node.output(slot) == nullptr) continue;
    facts[slot] = {output->type, output->contents};
    if (output->is_constant()) facts[slot].folded = output->initializer;
    // A Constant's tensor costs nothing to keep, as its node has it too.
    if (facts[slot].folded.bytes() > kLargestFollowed && !inputs.empty()) facts[slot].folded = Tensor();
  }
  return facts;
}

}  // namespace

Facts facts_of(Scope& scope, const Value& value) { return {value.type, value.contents, scope.folded(value)}; }

bool set_facts(Scope& scope, Value& value, const Facts& facts) {
  Tensor& folded = scope.folded(value);
  const bool are_comparable = folded.data() != nullptr && facts.folded.data() != nullptr;
  const bool same_elements =
      are_comparable ? identical(folded, facts.folded) : folded.storage_id() == facts.folded.storage_id();
  const bool is_news = !same_elements || !is_same_type(value.type, facts.type) || value.contents != facts.contents;
  value.type = facts.type;
  value.contents = facts.contents;
  folded = facts.folded;
  return is_news;
}

std::optional<std::vector<Facts>> infer_outputs(const OnnxModel& model, Scope& scope, const Node& node) {
  ImportSession session(model);
  const Values inputs = node.inputs();
  if (!std::all_of(inputs.begin(), inputs.end(), has_type) || !session.knows(node)) return std::nullopt;
  try {
    return import_into_scratch(session, scope, node, kLargestFollowed);
  } catch (const Error& error) {
    if (error.code != ErrorCode::Unsupported) throw;
    return import_into_scratch(session, scope, node, SIZE_MAX);
  }
}

}  // namespace tenrec
