#include <algorithm>
#include <cmath>

#include "formats/tflite/operation.h"
#include "formats/tflite/operators/formulas.h"

namespace tenrec::tflite {
namespace {

using enum ElementType;

Values all_inputs(Operation& op) {
  Values inputs{op.input(0)};
  for (size_t slot = 1; slot < op.input_count(); ++slot) inputs.push_back(op.input(slot));
  return inputs;
}

// ONNX Runtime does little arithmetic on narrow integers. The output's type narrows them again.
Term widened(Operation& op, size_t slot) {
  const Term x = op.input(slot);
  return is_integer(x->element()) && encoded_bits(x->element()) < 32 ? op.cast(x, Int32) : x;
}

Term binary(Operation& op) { return op.emit(op.onnx_op(), {widened(op, 0), widened(op, 1)}); }

void translate_unary(Operation& op) { op.set_output(0, op.emit(op.onnx_op(), {widened(op, 0)})); }
void translate_binary(Operation& op) { op.set_output(0, binary(op)); }
void translate_arithmetic(Operation& op) { op.finish(binary(op), 0); }
void translate_not_equal(Operation& op) { op.set_output(0, op.emit("Not", {binary(op)})); }

void translate_add_n(Operation& op) {
  const Values inputs = all_inputs(op);
  Term sum = op.term(inputs[0]);
  for (Value* input : inputs.slice(1)) sum = sum + op.term(input);
  op.set_output(0, sum);
}

template <int8_t kActivation>
void translate_activation(Operation& op) {
  op.set_output(0, op.activated(op.input(0), kActivation));
}

void translate_relu_0_to_1(Operation& op) { op.set_output(0, op.clip(op.input(0), 0, 1)); }

void translate_leaky_relu(Operation& op) {
  op.set_output(0, op.emit("LeakyRelu", {op.input(0)}, {{"alpha", op.option<float>(0)}}));
}

void translate_gelu(Operation& op) {
  op.set_output(0, op.emit("Gelu", {op.input(0)}, {{"approximate", op.option<bool>(0) ? "tanh" : "none"}}));
}

void translate_rsqrt(Operation& op) { op.set_output(0, op.emit("Reciprocal", {op.emit("Sqrt", {op.input(0)})})); }

void translate_square(Operation& op) {
  const Term x = widened(op, 0);
  op.set_output(0, x * x);
}

void translate_squared_difference(Operation& op) {
  const Term difference = widened(op, 0) - widened(op, 1);
  op.set_output(0, difference * difference);
}

void translate_atan2(Operation& op) { op.set_output(0, atan2(op.input(0), op.input(1))); }

// The remainder with the divisor's sign, which ONNX has for integers alone.
Term floor_mod(Term a, Term b) {
  Emitter& emitter = *a.emitter;
  if (!is_float(a->element())) return emitter.emit("Mod", {a, b});
  const Term rest = emitter.emit("Mod", {a, b}, {{"fmod", 1}});
  return emitter.where(less(rest * emitter.emit("Sign", {b}), 0), rest + b, rest);
}

Term floor_div(Term a, Term b) {
  return is_float(a->element()) ? a.emitter->emit("Floor", {a / b}) : (a - floor_mod(a, b)) / b;
}

void translate_floor_mod(Operation& op) { op.set_output(0, floor_mod(widened(op, 0), widened(op, 1))); }
void translate_floor_div(Operation& op) { op.set_output(0, floor_div(widened(op, 0), widened(op, 1))); }

// ONNX shifts only unsigned numbers.
Term power_of_two(Operation& op) {
  const auto bits = static_cast<double>(encoded_bits(op.info(0).type));
  const Term count = op.cast(op.clip(op.indices(1), 0, bits - 1), Uint64);
  return op.cast(op.emit("BitShift", {op.number(Uint64, 1), count}, {{"direction", "LEFT"}}), Int64);
}

void translate_right_shift(Operation& op) { op.set_output(0, floor_div(op.indices(0), power_of_two(op))); }
void translate_left_shift(Operation& op) { op.set_output(0, op.indices(0) * power_of_two(op)); }

void translate_and(Operation& op) {
  op.set_output(0, op.emit(op.info(0).type == Bool ? "And" : "BitwiseAnd", {op.stored(0), op.stored(1)}));
}

void translate_select_v2(Operation& op) { op.set_output(0, select(op.stored(0), op.input(1), op.input(2))); }

// A list of conditions picks whole rows.
void translate_select(Operation& op) {
  Ints added;
  while (op.rank(0) == 1 && added.size() + 1 < op.rank(1)) added.push_back(std::ssize(added) + 1);
  op.set_output(0, select(op.unsqueeze(op.stored(0), added), op.input(1), op.input(2)));
}

// The output's type and scale do the work.
void translate_conversion(Operation& op) { op.set_output(0, op.input(0)); }

// LiteRT dequantises a constant only once, and a float16 model starts its recurrent states in that way.
void translate_dequantize(Operation& op) {
  const Term stored = op.stored(0);
  if (!op.output_info().is_variable || !stored->is_constant()) return translate_conversion(op);
  const Tensor& halves = stored->initializer;
  op.draft.within(op.draft.main(), [&] {
    op.set_initial_output(stored->element() == Float16 ? op.constant(halves.loaded().view(Float32, halves.shape()))
                                                       : op.input(0));
  });
}

// A float that a narrow integer can't hold becomes the nearest that it can, where ONNX leaves the result open.
Value* within_range(Term x, ElementType type) {
  if (!is_float(x->element()) || !is_integer(type) || encoded_bits(type) > 16) return x;
  const double count = std::ldexp(1.0, static_cast<int>(encoded_bits(type)));
  const double least = is_signed_integer(type) ? -count / 2 : 0;
  return x.emitter->clip(x, least, least + count - 1);
}

// It takes no notice of scales.
void translate_cast(Operation& op) {
  const TensorInfo& to = op.output_info();
  const Operand from = op.operand(0);
  require(from.value != nullptr && to.type != Undefined, "a resource can't be cast");
  const Term real = op.cast(within_range(op.term(from.value), to.type), to.type);
  if (!to.is_complex) return op.set_operand(0, {real});
  op.set_operand(0, {real, from.imaginary != nullptr ? op.cast(from.imaginary, to.type)
                                                     : op.expand(op.number(to.type, 0), op.shape_of(real))});
}

void translate_bitcast(Operation& op) {
  const ElementType from = op.info(0).type;
  const ElementType to = op.output_info().type;
  if (from == Undefined || to == Undefined || encoded_bits(from) != encoded_bits(to))
    fail(ErrorCode::Unsupported, "it is not supported from {} to {}, which differ in width", from, to);
  if (from == to || (is_integer(from) && is_integer(to))) return op.set_output(0, op.stored(0));
  op.set_operand(0, {op.emit_all("BitCast", {op.stored(0)}, {{"to", to}}, {to})[0]});
}

// The range is shifted so that zero is one of its steps.
void translate_fake_quant(Operation& op) {
  enum { kMin, kMax, kBits, kIsNarrow };
  const auto bits = op.option<int32_t>(kBits);
  const auto low = op.option<float>(kMin);
  const auto high = op.option<float>(kMax);
  require(bits >= 2 && bits <= 16 && low < high, "{} bits can't span {} to {}", bits, low, high);
  const float first = op.option<bool>(kIsNarrow) ? 1 : 0;
  const auto last = static_cast<float>((1 << bits) - 1);
  const float scale = (high - low) / (last - first);
  const float zero = std::round(std::clamp(first - low / scale, first, last));
  const float least = (first - zero) * scale;
  const Term steps = (op.clip(op.input(0), least, (last - zero) * scale) - least) / scale;
  op.set_output(0, op.emit("Floor", {steps + 0.5}) * scale + least);
}

constexpr Translator kTranslators[] = {
    {0, "ADD", translate_arithmetic, "Add", Translator::kByParts},
    {41, "SUB", translate_arithmetic, "Sub", Translator::kByParts},
    {18, "MUL", translate_arithmetic, "Mul"},
    {42, "DIV", translate_arithmetic, "Div"},
    {106, "ADD_N", translate_add_n},
    {55, "MAXIMUM", translate_binary, "Max"},
    {57, "MINIMUM", translate_binary, "Min"},
    {78, "POW", translate_binary, "Pow"},
    {90, "FLOOR_DIV", translate_floor_div},
    {95, "FLOOR_MOD", translate_floor_mod},
    {99, "SQUARED_DIFFERENCE", translate_squared_difference},
    {156, "ATAN2", translate_atan2},
    {160, "BITWISE_XOR", translate_binary, "BitwiseXor"},
    {161, "RIGHT_SHIFT", translate_right_shift},

    {71, "EQUAL", translate_binary, "Equal"},
    {72, "NOT_EQUAL", translate_not_equal, "Equal"},
    {58, "LESS", translate_binary, "Less"},
    {63, "LESS_EQUAL", translate_binary, "LessOrEqual"},
    {61, "GREATER", translate_binary, "Greater"},
    {62, "GREATER_EQUAL", translate_binary, "GreaterOrEqual"},
    {86, "LOGICAL_AND", translate_binary, "And"},
    {84, "LOGICAL_OR", translate_binary, "Or"},
    {87, "LOGICAL_NOT", translate_unary, "Not"},
    {64, "SELECT", translate_select},
    {123, "SELECT_V2", translate_select_v2},

    {101, "ABS", translate_unary, "Abs"},
    {104, "CEIL", translate_unary, "Ceil"},
    {108, "COS", translate_unary, "Cos"},
    {47, "EXP", translate_unary, "Exp"},
    {8, "FLOOR", translate_unary, "Floor"},
    {73, "LOG", translate_unary, "Log"},
    {59, "NEG", translate_unary, "Neg"},
    {116, "ROUND", translate_unary, "Round"},
    {76, "RSQRT", translate_rsqrt},
    {158, "SIGN", translate_unary, "Sign"},
    {66, "SIN", translate_unary, "Sin"},
    {75, "SQRT", translate_unary, "Sqrt"},
    {92, "SQUARE", translate_square},

    {19, "RELU", translate_activation<1>},
    {20, "RELU_N1_TO_1", translate_activation<2>},
    {21, "RELU6", translate_activation<3>},
    {152, "RELU_0_TO_1", translate_relu_0_to_1},
    {98, "LEAKY_RELU", translate_leaky_relu},
    {54, "PRELU", translate_binary, "PRelu"},
    {111, "ELU", translate_unary, "Elu"},
    {150, "GELU", translate_gelu},
    {117, "HARD_SWISH", translate_unary, "HardSwish"},
    {14, "LOGISTIC", translate_unary, "Sigmoid"},
    {28, "TANH", translate_unary, "Tanh"},

    {53, "CAST", translate_cast},
    {159, "BITCAST", translate_bitcast},
    {114, "QUANTIZE", translate_conversion},
    {6, "DEQUANTIZE", translate_dequantize},
    {80, "FAKE_QUANT", translate_fake_quant},

    {163, "STABLEHLO_ADD", translate_binary, "Add"},
    {165, "STABLEHLO_MULTIPLY", translate_binary, "Mul"},
    {166, "STABLEHLO_MAXIMUM", translate_binary, "Max"},
    {181, "STABLEHLO_MINIMUM", translate_binary, "Min"},
    {176, "STABLEHLO_AND", translate_and},
    {207, "STABLEHLO_SHIFT_LEFT", translate_left_shift},
};

}  // namespace

std::span<const Translator> elementwise_translators() { return kTranslators; }

}  // namespace tenrec::tflite
