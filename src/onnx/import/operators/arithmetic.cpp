#include <cmath>

#include "onnx/import/importer_table.h"
#include "onnx/import/operators/formulas.h"

namespace tenrec {
namespace {

int64_t signed_rank(Expr x) { return static_cast<int64_t>(x->rank()); }

// Before opset 7, `axis` could say where the second operand's axes start among the first's.
Expr second_operand(ImportContext& node) {
  const Expr b = node.input(1);
  if (node.version >= 7) return b;
  const bool has_axis = node.attributes.has("axis");
  if (!node.attributes.flag("broadcast") || !has_axis) return b;
  const Expr a = node.input(0);
  const auto axis = static_cast<int64_t>(normalize_axis(node.attributes.integer("axis"), a->rank()));
  const int64_t trailing = signed_rank(a) - axis - signed_rank(b);
  require(trailing >= 0, "shape {} doesn't fit into {} from axis {}", b->dims(), a->dims(), axis);
  return with_trailing_axes(b, trailing);
}

void import_binary(ImportContext& node) { node.become(node.op, {node.input(0), second_operand(node)}); }

void import_bitwise(ImportContext& node) {
  node.become(node.op.substr(std::string_view("Bitwise").size()), {node.input(0), node.input(1)});
}

void import_not(ImportContext& node) { node.set_output(0, complement(node.input(0))); }

void import_pow(ImportContext& node) {
  const Expr base = node.input(0);
  const Expr exponent = second_operand(node);
  // An exponent of another type, as in x ** 2, would keep floats from their vector kernel.
  const bool is_mixed = is_stored_as_float32(base->element()) && !is_stored_as_float32(exponent->element());
  const bool converts = is_mixed && exact_float(exponent);
  node.become("Pow", {base, converts ? node.cast(exponent, ElementType::Float32) : exponent});
}

void import_mod(ImportContext& node) {
  node.become(node.attributes.flag("fmod") ? "Remainder" : "Mod", {node.input(0), node.input(1)});
}

void import_bit_shift(ImportContext& node) {
  require(node.attributes.has("direction"), "attribute \"direction\" is missing");
  const bool left = node.attributes.choice("direction", {"LEFT", "RIGHT"}) == 0;
  node.become(left ? "ShiftLeft" : "ShiftRight", {node.input(0), node.input(1)});
}

// Before opset 7, a vector of slopes ran along the channels.
void import_prelu(ImportContext& node) {
  const Expr x = node.input(0);
  const Expr slope = node.input(1);
  const bool along_channels = node.version < 7 && slope->rank() == 1;
  node.become("PRelu", {x, along_channels ? with_trailing_axes(slope, signed_rank(x) - 2) : slope});
}

Expr combine_inputs(ImportContext& node, std::string_view op) {
  Expr result = node.input(0);
  for (size_t index = 1; index < node.input_count(); ++index) result = apply(op, result, node.input(index));
  return result;
}

void import_extreme(ImportContext& node) { node.set_output(0, combine_inputs(node, node.op)); }

void import_sum(ImportContext& node) { node.set_output(0, combine_inputs(node, "Add")); }

void import_mean(ImportContext& node) {
  node.set_output(0, combine_inputs(node, "Add") / static_cast<double>(node.input_count()));
}

void import_where(ImportContext& node) { node.become("Where", {node.input(0), node.input(1), node.input(2)}); }

void expand_is_nan(ImportContext& node) { node.set_output(0, is_nan(node.input(0))); }

void expand_is_inf(ImportContext& node) {
  const Expr x = node.input(0);
  const bool negative = node.attributes.flag("detect_negative", true);
  const bool positive = node.attributes.flag("detect_positive", true);
  const double sought = positive ? INFINITY : negative ? -INFINITY : NAN;
  node.set_output(0, apply("Equal", positive && negative ? apply("Abs", x) : x, sought));
}

constexpr Importer kImporters[] = {
    {"Add", 1, import_binary},
    {"Sub", 1, import_binary},
    {"Mul", 1, import_binary},
    {"Div", 1, import_binary},
    {"Pow", 1, import_pow},
    {"Mod", 10, import_mod},
    {"PRelu", 1, import_prelu},
    {"Max", 1, import_extreme},
    {"Min", 1, import_extreme},
    {"Sum", 1, import_sum},
    {"Mean", 1, import_mean},
    {"Equal", 1, import_binary},
    {"Less", 1, import_binary},
    {"Greater", 1, import_binary},
    {"LessOrEqual", 12, import_binary},
    {"GreaterOrEqual", 12, import_binary},
    {"And", 1, import_binary},
    {"Or", 1, import_binary},
    {"Xor", 1, import_binary},
    {"Not", 1, import_not},
    {"BitwiseAnd", 18, import_bitwise},
    {"BitwiseOr", 18, import_bitwise},
    {"BitwiseXor", 18, import_bitwise},
    {"BitwiseNot", 18, import_not},
    {"BitShift", 11, import_bit_shift},
    {"Where", 9, import_where},
    {"IsNaN", 9, expand_is_nan},
    {"IsInf", 10, expand_is_inf},
};

}  // namespace

std::span<const Importer> arithmetic_importers() { return kImporters; }

}  // namespace tenrec
