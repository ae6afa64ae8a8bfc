// A decoder's keys and values are its whole cache, so whatever stands between that and Attention is a costly copy.
#include <cmath>

#include "ops/attention.h"
#include "passes/rules.h"
#include "passes/spellings.h"

namespace tenrec {
namespace {

using Slot = AttentionSlot;

constexpr size_t kRank = 4;
constexpr size_t kHeadAxis = 1;
constexpr size_t kRowAxis = 2;

std::optional<Ints> permutation_of(const Node* node) {
  if (node == nullptr || !node->is("Transpose") || !node->attributes.has("perm") || node->has_control_edges() ||
      !node->input(0)->has_rank()) {
    return std::nullopt;
  }
  return normalize_axes(node->attributes.ints("perm"), kRank);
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
  Operand best{attention.input(slot), attention_layout(attention.attributes, slot)};
  for (Operand next = best;;) {
    const Node* producer = next.value->producer();
    if (const std::optional<Ints> permutation = permutation_of(producer)) {
      next.value = producer->input(0);
      next.layout = permuted(*permutation, next.layout);
    } else if (Value* unscaled = slot == Slot::kValues ? nullptr : without_scale(*next.value, next.scale)) {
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
  Value* heads = expand->input(0);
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
  for (size_t slot = 0; slot < Slot::kMask; ++slot) {
    if (!inputs[slot]->has_rank()) return nullptr;
  }
  Attributes attributes = attention.attributes;
  const Operand operands[] = {source_of(attention, 0), source_of(attention, 1), source_of(attention, 2)};
  double scale = attributes.real("scale", 1);
  for (size_t slot = 0; slot < Slot::kMask; ++slot) {
    inputs[slot] = operands[slot].value;
    attributes.set({kAttentionLayouts[slot], operands[slot].layout});
    scale *= operands[slot].scale;
  }
  if (!std::isfinite(static_cast<float>(scale))) return nullptr;
  attributes.set({"scale", scale});

  const Operand& k = operands[Slot::kKeys];
  const Operand& v = operands[Slot::kValues];
  Value* key_heads = repeated_heads(k);
  Value* value_heads = repeated_heads(v);
  if (key_heads != nullptr && value_heads != nullptr && k.size(kHeadAxis) == v.size(kHeadAxis) &&
      key_heads->dims()[k.layout[kHeadAxis]] == value_heads->dims()[v.layout[kHeadAxis]]) {
    inputs[Slot::kKeys] = match.squeeze(key_heads, {k.layout[kHeadAxis] + 1});
    inputs[Slot::kValues] = match.squeeze(value_heads, {v.layout[kHeadAxis] + 1});
  }
  const std::optional<Columns> mask = as_columns(attention.input(Slot::kMask));
  if (mask && mask->start == 0 && mask->end == k.size(kRowAxis)) {
    inputs[Slot::kMask] = mask->source;
    attributes.set({"crop_mask", true});
  }
  return inputs == attention.inputs() ? nullptr : match.rebuild(attention, inputs, attributes).value;
}

Value* absorb_result_transpose(Match& match) {
  const Node& attention = match.node("y");
  const std::optional<Ints> permutation = permutation_of(&match.root);
  if (!permutation || !keeps_rows_whole(*permutation)) return nullptr;
  const Ints layout =
      permuted(inverse_permutation(*permutation), attention_layout(attention.attributes, kAttentionResult));
  return match.rebuild(attention, attention.inputs(),
                       attention.attributes.with({{kAttentionLayouts[kAttentionResult], layout}}));
}

constexpr Rule kRules[] = {
    {"Attention()", absorb_operands},
    {"Transpose(y:Attention())", absorb_result_transpose},
};

}  // namespace

std::span<const Rule> attention_operand_rules() { return kRules; }

}  // namespace tenrec
