// Operators that reorder, join, repeat and pad.
#include "formats/tflite/operation.h"
#include "formats/tflite/operators/formulas.h"
#include "tensor/shape.h"

namespace tenrec::tflite {
namespace {

void translate_transpose(Operation& op) {
  const Ints order = op.numbers(1);
  op.set_output(0, op.transpose(op.moved(0), normalize_axes(order, order.size())));
}

// Quantised parts are joined as they are, unless one has a scale of its own.
Values parts_of(Operation& op, bool may_stay_stored) {
  for (size_t slot = 0; slot < op.input_count(); ++slot)
    may_stay_stored = may_stay_stored && op.info(slot).coding == op.output_info().coding;
  Values parts;
  for (size_t slot = 0; slot < op.input_count(); ++slot)
    parts.push_back(may_stay_stored ? op.stored(slot) : op.input(slot));
  return parts;
}

void translate_concatenation(Operation& op) {
  enum { kAxis, kActivation };
  op.finish(op.concat(parts_of(op, op.option<int8_t>(kActivation) == 0), op.option<int32_t>(kAxis)), kActivation);
}

void translate_pack(Operation& op) {
  const int64_t axis = op.option<int32_t>(1);
  Values parts = parts_of(op, true);
  for (Value*& part : parts) part = op.unsqueeze(part, {axis});
  op.set_output(0, op.concat(parts, axis));
}

void translate_repetition(Operation& op) { op.set_output(0, op.emit(op.onnx_op(), {op.moved(0), op.indices(1)})); }

// From a pair for each axis to all the starts and then all the ends.
Term onnx_pads(Operation& op, size_t slot) { return op.reshape(op.transpose(op.indices(slot), {1, 0}), Ints{-1}); }

void translate_pad(Operation& op) {
  Values inputs{op.unscaled(0), onnx_pads(op, 1)};
  if (op.is_given(2)) inputs.push_back(op.reshape(op.unscaled(2), Ints()));
  op.set_output(0, op.emit("Pad", inputs));
}

// ONNX has no mirror that repeats the edge.
void translate_mirror_pad(Operation& op) {
  const Term pads = onnx_pads(op, 1);
  if (op.option<int8_t>(0) == 0) return op.set_output(0, op.emit("Pad", {op.unscaled(0), pads}, {{"mode", "reflect"}}));
  Term x = op.moved(0);
  const int64_t rank = op.size(1, 0);
  for (int64_t axis = 0; axis < rank; ++axis) {
    const Term both = op.gather(pads, op.ints({axis, rank + axis}));
    if (known_integers(both) == Ints{0, 0}) continue;
    const Term before = op.gather(both, op.ints({0}));
    const Term size = op.size_of(x, axis);
    const Term place = op.iota(before + size + op.gather(both, op.ints({1}))) - before;
    x = op.gather(x, op.emit("Min", {op.emit("Max", {place, -1 - place}), size * 2 - 1 - place}), axis);
  }
  op.set_output(0, x);
}

void translate_reverse(Operation& op) {
  const Ints axes = op.numbers(1);
  const auto each = [&](int64_t number) { return op.ints(Ints(axes.size(), number)); };
  op.set_output(0, op.emit("Slice", {op.moved(0), each(-1), each(INT64_MIN), op.ints(axes), each(-1)}));
}

// ONNX's takes only the first two axes.
void translate_reverse_sequence(Operation& op) {
  enum { kSequenceAxis, kBatchAxis };
  Ints order = normalize_axes(Ints{op.option<int32_t>(kBatchAxis), op.option<int32_t>(kSequenceAxis)}, op.rank(0));
  for (const int64_t axis : axis_range(0, op.rank(0))) {
    if (!order.contains(axis)) order.push_back(axis);
  }
  const Term reversed = op.emit("ReverseSequence", {op.transpose(op.moved(0), order), op.indices(1)},
                                {{"batch_axis", 0}, {"time_axis", 1}});
  op.set_output(0, op.transpose(reversed, inverse_permutation(order)));
}

void translate_depth_and_space(Operation& op) {
  const Term y = op.emit(op.onnx_op(), {op.transpose(op.unscaled(0), to_channels_first(4))},
                         {{"blocksize", op.option<int32_t>(0)}});
  op.set_output(0, op.transpose(y, to_channels_last(4)));
}

Ints block_shape(Operation& op) {
  Ints blocks = op.numbers(1);
  require(blocks.size() <= 3, "blocks can't have the shape {}", blocks);
  for (const int64_t size : blocks) require(size > 0, "blocks can't have the shape {}", blocks);
  return blocks;
}

// From [batch, height / b, b, width / c, c, channels] to [b, c, batch, height / b, width / c, channels].
Ints blocks_first(size_t count) {
  Ints order(2 * count + 2);
  for (size_t axis = 0; axis < count; ++axis) {
    order[axis] = 2 * static_cast<int64_t>(axis) + 2;
    order[count + 1 + axis] = order[axis] - 1;
  }
  order.back() = std::ssize(order) - 1;
  return order;
}

void translate_space_to_batch(Operation& op) {
  const Ints blocks = block_shape(op);
  const Term x = pad_spatially(op.unscaled(0), onnx_pads(op, 2), blocks.size());
  Term batch = op.size_of(x, 0);
  Values split{batch};
  Values joined{nullptr};
  for (const int64_t block : blocks) {
    joined.push_back(op.size_of(x, std::ssize(joined)) / op.ints({block}));
    split.append(Values{joined.back(), op.ints({block})});
    batch = batch * op.ints({block});
  }
  joined[0] = batch;
  joined.push_back(op.size_of(x, -1));
  split.push_back(joined.back());
  op.set_output(
      0, op.reshape(op.transpose(op.reshape(x, op.concat(split)), blocks_first(blocks.size())), op.concat(joined)));
}

void translate_batch_to_space(Operation& op) {
  const Ints blocks = block_shape(op);
  const Term x = op.unscaled(0);
  Term batch = op.size_of(x, 0);
  for (const int64_t block : blocks) batch = batch / op.ints({block});
  const Term sizes = op.gather(op.shape_of(x), op.ints(axis_range(1, blocks.size() + 1)));
  const Term channels = op.size_of(x, -1);
  const Term split = op.reshape(x, op.concat({op.ints(blocks), batch, sizes, channels}));
  const Term whole = op.reshape(op.transpose(split, inverse_permutation(blocks_first(blocks.size()))),
                                op.concat({batch, sizes * op.ints(blocks), channels}));
  op.set_output(0, pad_spatially(whole, op.ints(Ints(2 * blocks.size())) - onnx_pads(op, 2), blocks.size()));
}

constexpr Translator kTranslators[] = {
    {39, "TRANSPOSE", translate_transpose, nullptr, Translator::kByParts},
    {2, "CONCATENATION", translate_concatenation, nullptr, Translator::kByParts},
    {83, "PACK", translate_pack, nullptr, Translator::kByParts},
    {69, "TILE", translate_repetition, "Tile", Translator::kByParts},
    {130, "BROADCAST_TO", translate_repetition, "Expand", Translator::kByParts},
    {34, "PAD", translate_pad, nullptr, Translator::kByParts},
    {60, "PADV2", translate_pad},
    {100, "MIRROR_PAD", translate_mirror_pad},
    {105, "REVERSE_V2", translate_reverse, nullptr, Translator::kByParts},
    {112, "REVERSE_SEQUENCE", translate_reverse_sequence},
    {5, "DEPTH_TO_SPACE", translate_depth_and_space, "DepthToSpace"},
    {26, "SPACE_TO_DEPTH", translate_depth_and_space, "SpaceToDepth"},
    {38, "SPACE_TO_BATCH_ND", translate_space_to_batch},
    {37, "BATCH_TO_SPACE_ND", translate_batch_to_space},
};

}  // namespace

std::span<const Translator> movement_translators() { return kTranslators; }

}  // namespace tenrec::tflite
