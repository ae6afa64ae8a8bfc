#include "passes/last_position.h"

#include <algorithm>

#include "builder/builder.h"
#include "graph/evaluation.h"
#include "ops/integer_products.h"
#include "ops/matmul.h"

namespace tenrec {
namespace {

constexpr size_t kRank = 3;
// Logits are scaled, shifted, capped and cast, and little else.
constexpr size_t kMostNodesPassed = 16;

bool has_positions(const Value* value) { return value != nullptr && value->has_rank() && value->rank() == kRank; }

// Whether each row of the result follows from that row of the first input, and from nothing else that has rows.
bool is_product_of_rows(const Node& node) {
  using enum IntegerProduct::Input;
  const auto* matmul = node.parameters.find<MatMul>();
  if ((matmul == nullptr && !node.is("MatMulNBits")) || !has_positions(node.input(kInput))) return false;
  if (node.input(kResidual) != nullptr) return false;
  if (matmul == nullptr) return true;
  const auto has_rank = [&](size_t slot, size_t rank) {
    return node.input(slot) == nullptr || (node.input(slot)->has_rank() && node.input(slot)->rank() == rank);
  };
  return !matmul->transpose_a && has_rank(kWeights, 2) && has_rank(kZeroPoint, 0) && has_rank(kScale, 0);
}

// Whether all its inputs either have the positions as their second axis, or are the same for every position.
bool is_elementwise_by_rows(const Node& node) {
  for (const Value* input : node.inputs()) {
    const bool is_shared = input == nullptr || (input->has_rank() && input->rank() <= 1);
    if (!is_shared && !has_positions(input)) return false;
  }
  return node.definition->has(OpDef::kElementwise);
}

class Cutter {
 public:
  explicit Cutter(const Folding& folding) : folding_(folding) {}

  void cut_output(Graph& graph, size_t slot) {
    Value& output = *graph.outputs()[slot];
    if (has_positions(&output)) graph.set_output(slot, last_position(output, nullptr));
  }

 private:
  Value& sliced(Value& value, Node* reader) {
    const Origin origin = value.producer() == nullptr ? Origin() : value.producer()->origin;
    return *Builder(value.graph(), folding_, origin, reader).slice(&value, 1, -1);
  }

  // Changes the value's producer if `reader` alone reads it.
  Value& last_position(Value& value, Node* reader) {
    Node* const node = value.producer();
    if (node == nullptr || value.uses().size() > 1 || ++passed_ > kMostNodesPassed) return sliced(value, reader);
    if (is_product_of_rows(*node)) {
      node->set_input(Product::kInput, &sliced(*node->input(Product::kInput), node));
    } else if (is_elementwise_by_rows(*node)) {
      for (size_t slot = 0; slot < node->input_count(); ++slot) {
        if (has_positions(node->input(slot))) node->set_input(slot, &last_position(*node->input(slot), node));
      }
    } else if (node->is("If")) {
      const size_t slot = std::find(node->outputs().begin(), node->outputs().end(), &value) - node->outputs().begin();
      for (const Subgraph& branch : node->subgraphs) cut_output(*branch.graph, slot);
      (*value.type.dims)[1] = Dim::unknown();
      return value;
    } else {
      return sliced(value, reader);
    }
    infer_symbolically(*node);
    return value;
  }

  const Folding& folding_;
  size_t passed_ = 0;
};

}  // namespace

void keep_last_position(Graph& graph, const Folding& folding, size_t output) {
  Cutter(folding).cut_output(graph, output);
}

}  // namespace tenrec
