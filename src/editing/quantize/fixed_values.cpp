#include "editing/quantize/fixed_values.h"

#include <algorithm>

#include "base/words.h"
#include "editing/inference.h"
#include "onnx/own_state.h"
#include "tensor/encoding.h"

namespace tenrec {
namespace {

constexpr std::string_view kCheap =
    "Cast Concat Constant Div Flatten Identity Mul Reshape Slice Split Squeeze Transpose Unsqueeze";
constexpr size_t kMostNodes = 256;

uint64_t bytes_in_file(const Tensor& tensor) {
  return tensor.is_none() ? 0 : encoded_size(tensor.type(), tensor.count());
}

}  // namespace

FixedValues::FixedValues(Document& document) : document_(document) {
  for (Scope* scope : all_scopes(document)) {
    for (const Node& node : scope->graph.nodes()) {
      if (node.domain.empty() && has_word(kCheap, node.op) && !node.has_control_edges()) derive(*scope, node);
    }
  }
}

void FixedValues::derive(Scope& scope, const Node& node) {
  Derivation sum{.nodes = 1, .source = node.output()};
  if (node.is("Constant") && node.output() != nullptr) sum.bytes = bytes_in_file(scope.folded(*node.output()));
  uint64_t most_bytes = 0;
  for (Value* input : node.inputs()) {
    const std::optional<Derivation> part = input == nullptr ? Derivation{} : derivation_of(scope, *input);
    if (!part) return;
    sum.nodes += part->nodes;
    sum.bytes += part->bytes;
    if (part->bytes > most_bytes) sum.source = part->source;
    most_bytes = std::max(most_bytes, part->bytes);
  }
  if (sum.nodes > kMostNodes) return;
  for (const Value* output : node.outputs()) derivations_[output] = sum;
}

std::optional<FixedValues::Derivation> FixedValues::derivation_of(Scope& scope, Value& value) const {
  const Value& original = scope.original(value);
  // A subgraph's inputs go by their places, so none of those can be taken out.
  const bool is_default = !original.initializer.is_none() && &original.graph() == &document_.model->graph;
  if (original.is_constant() || (is_default && !is_own_state(original, document_.model->metadata)))
    return Derivation{.bytes = bytes_in_file(original.initializer), .source = &original};
  const auto found = derivations_.find(&original);
  return found == derivations_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<uint64_t> FixedValues::bytes_behind(Scope& scope, Value& value) const {
  const std::optional<Derivation> derivation = derivation_of(scope, value);
  return derivation ? std::optional(derivation->bytes) : std::nullopt;
}

const Value* FixedValues::source_of(const Value& original) const {
  const auto found = derivations_.find(&original);
  return found == derivations_.end() ? &original : found->second.source;
}

Tensor FixedValues::elements(Scope& scope, Value& value) const {
  if (!derivation_of(scope, value)) return {};
  const Value& original = scope.original(value);
  Scope& home = scope.home_of(original);
  const Node* node = original.producer();
  if (node == nullptr || !home.known_elements(original).is_none()) return home.known_elements(original);

  const auto known = [&](const Value& input) {
    const Tensor given = elements(home, home.graph.value_with_id(input.id()));
    return given.is_none() ? Facts{} : Facts{type_of(given), std::nullopt, given};
  };
  try {
    Graph scratch;
    ImportSession session(*document_.model);
    const std::optional<std::vector<Facts>> facts = import_into(scratch, session, *node, known, SIZE_MAX);
    if (facts) return (*facts)[std::ranges::find(node->outputs(), &original) - node->outputs().begin()].folded;
  } catch (const Error& error) {
    if (error.code == ErrorCode::OutOfMemory) throw;
  }
  return {};
}

SmallVector<Scope*> all_scopes(Document& document) {
  SmallVector<Scope*> scopes{&document.main()};
  for (size_t index = 0; index < scopes.size(); ++index) {
    Scope& scope = *scopes[index];
    for (Node& node : scope.graph.nodes()) {
      for (const Subgraph& subgraph : node.subgraphs)
        scopes.push_back(&document.scope_of(scope, node, *subgraph.graph));
    }
  }
  return scopes;
}

}  // namespace tenrec
