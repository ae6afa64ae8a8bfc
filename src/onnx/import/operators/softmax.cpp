#include <algorithm>

#include "onnx/import/importer_table.h"
#include "onnx/import/operators/formulas.h"
#include "ops/normalization.h"

namespace tenrec {
namespace {

// The first of the largest elements is where the running count of them is 1.
Expr hardmax(ImportContext& node, Expr x, int64_t axis) {
  const Expr largest = apply("Or", apply("Equal", x, reduce("ReduceMax", x, {axis})), is_nan(x));
  const Expr count = apply("CumSum", node.cast(largest, ElementType::Int32), node.integer(axis));
  return node.cast(apply("And", largest, apply("Equal", count, 1)), x->element());
}

Expr along_axis(ImportContext& node, Expr x, int64_t axis) {
  if (node.op == "Hardmax") return hardmax(node, x, axis);
  if (x->element() != ElementType::Float64) return node.emit(node.op, {x}, Softmax{.axis = axis});
  const Expr shifted = x - reduce("ReduceMax", x, {axis});
  const Expr powers = apply("Exp", shifted);
  const Expr sum = reduce("ReduceSum", powers, {axis});
  return node.op == "Softmax" ? powers / sum : shifted - apply("Log", sum);
}

void import_softmax(ImportContext& node) {
  node.set_output(0, along_axis(node, node.input(0), node.attributes.integer("axis", -1)));
}

bool only_ones_follow(Expr x, int64_t axis) {
  if (!x->has_rank()) return axis == -1;
  const std::span<const Dim> rest = x->dims().slice(normalize_axis(axis, x->rank()) + 1);
  return std::all_of(rest.begin(), rest.end(), [](Dim dim) { return dim == 1; });
}

// Before opset 13, the axis and all that follow it count as one.
void import_softmax_1(ImportContext& node) {
  const Expr x = node.input(0);
  const int64_t axis = node.attributes.integer("axis", 1);
  if (only_ones_follow(x, axis)) return node.set_output(0, along_axis(node, x, axis));
  const Expr rows = along_axis(node, node.emit("Flatten", {x}, {{"axis", axis}}), 1);
  node.set_output(0, reshape_like(rows, x));
}

constexpr Importer kImporters[] = {
    {"Softmax", 1, import_softmax_1},   {"Softmax", 13, import_softmax},  {"LogSoftmax", 1, import_softmax_1},
    {"LogSoftmax", 13, import_softmax}, {"Hardmax", 1, import_softmax_1}, {"Hardmax", 13, import_softmax},
};

}  // namespace

std::span<const Importer> softmax_importers() { return kImporters; }

}  // namespace tenrec
