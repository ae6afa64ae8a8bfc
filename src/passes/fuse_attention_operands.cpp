// A decoder's keys and values are its whole cache, so whatever stands between that and Attention is a costly copy.
#include <cmath>

#include "ops/attention.h"
#include "ops/movement.h"
#include "passes/rules.h"
#include "passes/spellings.h"

namespace tenrec {
namespace {

using enum Attention::Input;

constexpr size_t kRank = Attention::kRank;
constexpr size_t kHeadAxis = 1;
constexpr size_t kRowAxis = 2;

std::optional<Ints> permutation_of(const Node* node) {
  if (node == nullptr || !node->is("Transpose") || node->has_control_edges() ||
      !node->input(Transpose::kInput)->has_rank()) {
    return std::nullopt;
  }
  return node->as<Transpose>().permutation_for(kRank);
}

bool keeps_rows_whole(const Ints& layout) { return layout.back() == kRank - 1; }

struct Operand {
  Value* value;
  Ints layout;
  double scale = 1;

  Dim size(size_t axis) const { return value->dims()[layout[axis]]; }
};

// The earliest value that can stand for an operand.
Operand source_of(const Node& attention, size_t slot) {
  Operand best{attention.input(slot), attention.as<Attention>().layout(slot)};
  for (Operand next = best;;) {
    const Node* producer = next.value->producer();
    if (const std::optional<Ints> permutation = permutation_of(producer)) {
      next.value = producer->input(Transpose::kInput);
      next.layout = permuted(*permutation, next.layout);
    } else if (Value* unscaled = slot == kValues ? nullptr : without_scale(*next.value, next.scale)) {
      next.value = unscaled;
    } else {
      return best;
    }
    if (keeps_rows_whole(next.layout)) best = next;
  }
}

// If the operand repeats each of its heads, the heads that it repeats, with an axis of 1 after theirs.
Value* repeated_heads(const Operand& operand) {
  const Node* merge = operand.value->producer();
  if (merge == nullptr || !(merge->is("Regroup") || merge->is("Reshape")) || merge->has_control_edges()) return nullptr;
  const Node* expand = produced_by(merge->input(0), "Expand");
  if (expand == nullptr || expand->has_control_edges()) return nullptr;
  Value* heads = expand->input(Expand::kInput);
  if (!heads->has_rank() || !expand->output()->has_rank() || expand->output()->rank() != kRank + 1) return nullptr;
  const size_t axis = operand.layout[kHeadAxis];
  Dims dims = expand->output()->dims();
  const Dim copies = std::exchange(dims[axis + 1], 1);
  if (dims != heads->dims() || !copies.is_number() || copies == 0) return nullptr;
  dims.erase(axis + 1);
  dims[axis] = dims[axis] * copies;
  return dims == operand.value->dims() ? heads : nullptr;
}

Value* absorb_operands(Match& match) {
  const Node& attention = match.root;
  Values inputs = attention.inputs();
  for (const size_t slot : {kQueries, kKeys, kValues}) {
    if (!inputs[slot]->has_rank()) return nullptr;
  }
  Attention parameters = attention.as<Attention>();
  const Operand operands[] = {source_of(attention, kQueries), source_of(attention, kKeys),
                              source_of(attention, kValues)};
  double scale = parameters.scale;
  for (const size_t slot : {kQueries, kKeys, kValues}) {
    inputs[slot] = operands[slot].value;
    parameters.set_layout(slot, operands[slot].layout);
    scale *= operands[slot].scale;
  }
  parameters.scale = static_cast<float>(scale);
  if (!std::isfinite(parameters.scale)) return nullptr;

  const Operand& k = operands[kKeys];
  const Operand& v = operands[kValues];
  Value* key_heads = repeated_heads(k);
  Value* value_heads = repeated_heads(v);
  if (key_heads != nullptr && value_heads != nullptr && k.size(kHeadAxis) == v.size(kHeadAxis) &&
      key_heads->dims()[k.layout[kHeadAxis]] == value_heads->dims()[v.layout[kHeadAxis]]) {
    inputs[kKeys] = match.squeeze(key_heads, {k.layout[kHeadAxis] + 1});
    inputs[kValues] = match.squeeze(value_heads, {v.layout[kHeadAxis] + 1});
  }
  const std::optional<Columns> mask = as_columns(attention.input(kMask));
  if (mask && mask->start == 0 && mask->end == k.size(kRowAxis)) {
    inputs[kMask] = mask->source;
    parameters.crops_mask = true;
  }
  return inputs == attention.inputs() ? nullptr : match.rebuild(attention, inputs, parameters).value;
}

Value* absorb_result_transpose(Match& match) {
  const Node& attention = match.node("y");
  const std::optional<Ints> permutation = permutation_of(&match.root);
  if (!permutation || !keeps_rows_whole(*permutation)) return nullptr;
  Attention parameters = attention.as<Attention>();
  parameters.set_layout(Attention::kResult,
                        permuted(inverse_permutation(*permutation), parameters.layout(Attention::kResult)));
  return match.rebuild(attention, attention.inputs(), parameters);
}

constexpr Rule kRules[] = {
    {"Attention()", absorb_operands},
    {"Transpose(y:Attention())", absorb_result_transpose},
};

}  // namespace

std::span<const Rule> attention_operand_rules() { return kRules; }

}  // namespace tenrec
