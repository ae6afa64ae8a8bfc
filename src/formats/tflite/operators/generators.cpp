// Operators that make a tensor from a few numbers.
#include "formats/tflite/operation.h"
#include "formats/tflite/operators/formulas.h"

namespace tenrec::tflite {
namespace {

using enum ElementType;

void translate_fill(Operation& op) { op.set_output(0, op.expand(op.moved(1), op.indices(0))); }

void translate_zeros_like(Operation& op) {
  const Term x = op.input(0);
  op.set_output(0, op.expand(op.number(x->element(), 0), op.shape_of(x)));
}

void translate_range(Operation& op) {
  Values bounds;
  for (size_t slot = 0; slot < 3; ++slot) bounds.push_back(op.reshape(op.input(slot), Ints()));
  op.set_output(0, op.emit("Range", bounds));
}

// Unlike ONNX's, it gives a negative index no place.
void translate_one_hot(Operation& op) {
  const int64_t axis = op.option<int32_t>(0);
  Ints trailing;
  for (int64_t later = axis; axis >= 0 && later < static_cast<int64_t>(op.rank(0)); ++later)
    trailing.push_back(later - axis + 1);
  const Term classes = op.unsqueeze(op.iota(op.indices(1)), trailing);
  op.set_output(0, select(op.emit("Equal", {op.unsqueeze(op.indices(0), {axis}), classes}), op.input(2), op.input(3)));
}

// The numbers are ONNX's, so they differ from LiteRT's for the same seed.
Attributes seeding(const Operation& op) {
  constexpr uint64_t kExactFloats = 1 << 24;
  const uint64_t seed = op.option<uint64_t>(0) * 31 + op.option<uint64_t>(1);
  return seed == 0 ? Attributes() : Attributes{{"seed", static_cast<double>(seed % kExactFloats)}};
}

void translate_random(Operation& op) {
  op.set_output(0, op.emit(op.onnx_op(), {op.expand(op.number(Float32, 0), op.indices(0))}, seeding(op)));
}

void translate_multinomial(Operation& op) {
  op.set_outputs(
      op.emit_all("Multinomial", {op.input(0)}, seeding(op).with({{"sample_size", op.one_number(1)}}), {Int32}));
}

constexpr Translator kTranslators[] = {
    {94, "FILL", translate_fill},
    {93, "ZEROS_LIKE", translate_zeros_like},
    {96, "RANGE", translate_range},
    {85, "ONE_HOT", translate_one_hot},
    {148, "RANDOM_UNIFORM", translate_random, "RandomUniformLike"},
    {146, "RANDOM_STANDARD_NORMAL", translate_random, "RandomNormalLike"},
    {149, "MULTINOMIAL", translate_multinomial},
};

}  // namespace

std::span<const Translator> generator_translators() { return kTranslators; }

}  // namespace tenrec::tflite
