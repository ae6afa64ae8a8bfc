#include "editing/quantize/weight_roles.h"

#include <algorithm>

#include "base/words.h"
#include "onnx/import/importer_table.h"

namespace tenrec {
namespace {

// Functions call functions, and a search through them ends after this many nodes.
constexpr size_t kMostFollowed = 256;

// An attribute that is of another kind, or is left to a function's caller, counts as absent.
double number(const Node& node, std::string_view name, double fallback) {
  const Attribute* found = node.attributes.find(name);
  if (found != nullptr && found->kind == Attribute::Kind::Int) return static_cast<double>(found->ints[0]);
  return found != nullptr && found->kind == Attribute::Kind::Float ? found->floats[0] : fallback;
}

WeightUse use_in_matrix_product(const Node& node, size_t slot, size_t rank) {
  const bool transposes_a = number(node, "transA", 0) != 0;
  if (slot == 0) return {Role::Factor, rank - (transposes_a ? 1 : 2)};
  if (slot != 1) return {};
  const bool is_plain = node.domain.empty() && rank == 2 && !transposes_a && number(node, "alpha", 1) == 1 &&
                        number(node, "beta", 1) == 1;
  return {is_plain ? Role::Matrix : Role::Factor, rank - (number(node, "transB", 0) != 0 ? 2 : 1)};
}

// The operand's first axis that the result has too.
size_t kept_axis(const Node& einsum, size_t slot, size_t rank) {
  const Attribute* attribute = einsum.attributes.find("equation");
  std::string equation = attribute != nullptr && attribute->strings.size() == 1 ? attribute->strings[0] : "";
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  if (arrow == std::string::npos) return 0;
  std::ranges::replace(equation, ',', ' ');
  std::string_view terms = std::string_view(equation).substr(0, arrow);
  for (; slot > 0; --slot) take_word(terms);
  const size_t axis = take_word(terms).find_first_of(std::string_view(equation).substr(arrow + 2));
  return axis < rank ? axis : 0;
}

WeightUse use_in_operator(const Node& node, size_t slot, size_t rank) {
  const bool is_standard = node.domain.empty();
  if (!is_standard && node.domain != kMicrosoftDomain) return {};
  if (has_word("MatMul Gemm FusedMatMul FusedGemm", node.op)) return use_in_matrix_product(node, slot, rank);
  if (has_word("Conv FusedConv", node.op) && slot == 1) return {is_standard ? Role::Filters : Role::Factor, 0};
  if (node.is("ConvTranspose") && slot == 1) return {Role::Factor, number(node, "group", 1) == 1 ? 1U : 0U};
  if (has_word("LSTM GRU RNN", node.op) && (slot == 1 || slot == 2)) return {Role::Factor, 1};
  if (node.is("Einsum")) return {Role::Factor, kept_axis(node, slot, rank)};
  if (node.is("Attention") && !is_standard && slot == 1) return {Role::Factor, 1};
  if (node.is("EmbedLayerNormalization") && slot >= 2 && slot <= 4) return {Role::Factor, 0};
  if (node.is("Gather") && slot == 0 && rank == 2 && number(node, "axis", 0) == 0) return {Role::Table, 0};
  if (has_word("Add Slice", node.op)) return {Role::Addend};
  return {};
}

WeightUse follow(const ImportSession& session, const Node& node, size_t slot, size_t rank, size_t& followed) {
  const OnnxFunction* function = session.function_called_by(node);
  const bool passes_on = followed > 0 && (node.is("Identity") || swaps_axes(node, rank));
  if (function == nullptr && !passes_on) return use_in_operator(node, slot, rank);
  if (function != nullptr && slot >= function->body.inputs().size()) return {};
  const Value* inner = function != nullptr ? function->body.inputs()[slot] : node.output();
  if (inner == nullptr) return {};
  for (const Use& use : inner->uses()) {
    if (use.node == nullptr || ++followed > kMostFollowed) continue;
    const WeightUse found = follow(session, *use.node, use.slot, rank, followed);
    if (has_channels(found.role)) return {Role::Factor, swaps_axes(node, rank) ? 1 - found.axis : found.axis};
  }
  return {};
}

}  // namespace

WeightUse use_of_weights(const ImportSession& session, const Node& node, size_t slot, size_t rank) {
  size_t followed = 0;
  const WeightUse use = follow(session, node, slot, rank, followed);
  const bool is_whole = node.input(0) != nullptr && node.input(1) != nullptr && node.output() != nullptr;
  return use.role > Role::Factor && !is_whole ? WeightUse{} : use;
}

bool swaps_axes(const Node& node, size_t rank) {
  if (!node.domain.empty() || !node.is("Transpose") || rank != 2) return false;
  const Attribute* permutation = node.attributes.find("perm");
  return permutation == nullptr || permutation->ints == Ints{1, 0};
}

}  // namespace tenrec
