// Quantised weights that meet float activations.
#include <bit>

#include "base/checked.h"
#include "ops/low_bit_matmul.h"
#include "ops/matmul.h"
#include "ops/quantization.h"
#include "passes/dead_code.h"
#include "passes/dequantized.h"
#include "passes/rules.h"

namespace tenrec {
namespace {

// For scales that cover whole columns. Each block has a copy, which adds a few percent to the weights.
constexpr int64_t kLongBlock = 128;

// A gigabyte of floats. Further weights are dequantised on each run, so that a large model still fits in the heap.
constexpr size_t kMostUnpacked = 1 << 28;

// MatMulNBits takes unsigned codes, packed from the low bits up, with each row padded to `length` codes.
Expr pack_rows(Builder& builder, const Tensor& rows, size_t length) {
  const size_t bits = encoded_bits(rows.type());
  const size_t row_bytes = divide_up(checked_size(length, bits), 8);
  const size_t columns = rows.dim(1);
  const Tensor packed = Tensor::zeros(ElementType::Uint8, {rows.shape()[0], static_cast<int64_t>(row_bytes)});
  const unsigned offset = is_signed_integer(rows.type()) ? 1U << (bits - 1) : 0;
  const unsigned mask = (1U << bits) - 1;
  for (size_t row = 0; row < rows.dim(0); ++row) {
    const uint8_t* from = rows.as<uint8_t>() + row * columns;
    uint8_t* to = packed.as<uint8_t>() + row * row_bytes;
    for (size_t column = 0; column < columns; ++column)
      to[column * bits / 8] |= ((from[column] + offset) & mask) << (column * bits % 8);
  }
  return builder.constant(packed);
}

Value* multiply_by_codes(Match& match) {
  const auto& matmul = match.root.as<MatMul>();
  const std::optional<Dequantized> weights = operands_of(match.node("weights"));
  if (!weights || weights->stored->rank() != 2 || matmul.transpose_a) return nullptr;
  // One-hot rows times floats become a Gather, which is far less work.
  if (const Node* cast = produced_by(match["x"], "Cast");
      cast != nullptr && cast->input(0)->element() == ElementType::Bool)
    return nullptr;
  const ElementType type = weights->stored->element();
  if (!is_integer(type) || encoded_bits(type) > 8 || !weights->scale->is_constant() ||
      (weights->zero_point != nullptr && !weights->zero_point->is_constant()))
    return nullptr;
  const size_t column_axis = matmul.transpose_b ? 0 : 1;
  const bool is_blocked = !weights->varies_only_along(column_axis);
  const int64_t block_size = is_blocked ? weights->block_size : kLongBlock;
  if ((is_blocked && weights->axis == column_axis) || block_size < 16 ||
      !std::has_single_bit(static_cast<uint64_t>(block_size)))
    return nullptr;

  const int64_t columns = weights->stored->dims()[column_axis].number();
  const int64_t depth = weights->stored->dims()[1 - column_axis].number();
  const int64_t blocks = divide_up(depth, block_size);
  const auto by_column = [&](Value* matrix) {
    return match.transpose(matrix, column_axis == 0 ? Ints{0, 1} : Ints{1, 0});
  };
  Builder expanding = match;
  expanding.folding.may_expand = true;
  const auto by_block = [&](Value* parameter) {
    return is_blocked ? by_column(parameter)
                      : expanding.emit("Expand", {match.reshape(parameter, {-1, 1}), match.ints({columns, blocks})});
  };
  const Expr scales = by_block(weights->scale);
  const Tensor given =
      weights->zero_point != nullptr ? by_block(weights->zero_point)->data() : Tensor::zeros(type, {columns, blocks});
  // The operator's own zero point is the middle code, which is a signed zero.
  const bool is_centred = is_signed_integer(type) && identical(given, Tensor::zeros(type, given.shape()));
  Value* const zero_points = is_centred ? nullptr : pack_rows(match, given, checked_size(blocks)).value;
  const Expr rows = by_column(weights->stored);
  if (!rows->is_constant()) return nullptr;
  const Expr codes = pack_rows(match, rows->initializer.loaded(), checked_size(blocks, block_size));
  using enum MatMulNBits::Input;
  return match.emit("MatMulNBits",
                    in_slots({{kInput, match["x"]}, {kCodes, codes}, {kScales, scales}, {kZeroPoints, zero_points}}),
                    MatMulNBits{.depth = depth,
                                .columns = columns,
                                .bits = static_cast<int64_t>(encoded_bits(type)),
                                .block_size = block_size});
}

constexpr Rule kRules[] = {
    {"MatMul(x, weights:Dequantize(#codes))", multiply_by_codes, Rule::kShared},
};

}  // namespace

std::span<const Rule> quantized_weight_rules() { return kRules; }

// What follows from the floats, such as a Cast to float16, is folded too, within the usual limits.
void unpack_weights(Graph& graph, const Folding& folding) {
  const size_t first_new_value = graph.value_id_limit();
  size_t room = kMostUnpacked;
  for (Node& node : graph.nodes()) {
    Folding allowed = folding;
    const Value* const codes = node.is("Dequantize") ? node.input(Quantize::kInput) : nullptr;
    allowed.may_expand = codes != nullptr && codes->is_constant() && codes->initializer.count() <= room;
    bool is_due = allowed.may_expand;
    for (const Value* input : node.inputs()) is_due = is_due || (input != nullptr && input->id() >= first_new_value);
    if (!is_due || node.has_control_edges() || node.backend != nullptr) continue;
    if (allowed.may_expand) room -= codes->initializer.count();
    size_t slot = 0;
    for (const Tensor& folded : fold(node, allowed))
      graph.replace_uses(*node.output(slot++), graph.add_constant(folded));
    remove_if_dead(node);
  }
}

}  // namespace tenrec
