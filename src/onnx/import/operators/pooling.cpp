#include "ops/pooling.h"
#include "onnx/import/importer_table.h"
#include "onnx/import/operators/windows.h"

namespace tenrec {
namespace {

Expr pool(ImportContext& node, std::string_view core_op, Value* x, const Pool& parameters) {
  const size_t rank = parameters.window.rank() + 2;
  return node.leave_channels_last(node.emit(core_op, {node.enter_channels_last(x, rank)}, parameters), rank);
}

void import_max_pool(ImportContext& node) {
  const Expr x = node.input(0);
  Pool parameters{.window = read_pool_window(node.attributes)};
  node.set_output(0, pool(node, "MaxPool", x, parameters));
  parameters.column_major = node.attributes.flag("storage_order");
  if (node.wants(1)) node.set_output(1, node.emit("MaxPoolIndices", {x}, parameters));
}

void import_average_pool(ImportContext& node) {
  using enum Pool::Divisor;
  Pool parameters{.window = read_pool_window(node.attributes), .divisor = InputTaps};
  // As in ONNX Runtime, the part of a window that is wider than the input counts as padding until opset 19.
  if (node.attributes.flag("count_include_pad"))
    parameters.divisor = node.version < 19 && !parameters.window.ceil_mode ? AllTaps : PaddedTaps;
  node.set_output(0, pool(node, "AveragePool", node.input(0), parameters));
}

void expand_lp_pool(ImportContext& node) {
  const Expr x = node.input(0);
  const double p =
      node.version < 2 ? node.attributes.real("p", 2) : static_cast<double>(node.attributes.integer("p", 2));
  const Expr powers = node.onnx("Pow", {node.onnx("Abs", {x}), node.scalar(x->element(), p)});
  const Expr sums =
      pool(node, "AveragePool", powers, {.window = read_pool_window(node.attributes), .divisor = Pool::Divisor::One});
  node.set_output(0, node.onnx("Pow", {sums, node.scalar(x->element(), 1 / p)}));
}

// The indices count in the smallest tensor that pools to x's shape. A given `output_shape` pads that at its ends.
void expand_max_unpool(ImportContext& node) {
  const Expr x = node.input(0);
  const Window window = read_pool_window(node.attributes);
  const bool has_output_shape = node.has_input(2);
  Ints factors{1, 1};
  Ints margins{0, 0};
  for (size_t axis = 0; axis < window.rank(); ++axis) {
    factors.push_back(window.strides[axis]);
    margins.push_back(window.extent(axis) - window.strides[axis] - window.pads[axis] -
                      window.pads[window.rank() + axis]);
  }
  const Expr shape = node.shape_of(x) * node.ints(factors) + node.ints(margins);
  const Expr zeros = node.emit("Expand", {node.scalar(x->element(), 0), shape});
  const Expr flat = node.emit("ScatterElements",
                              {node.reshape(zeros, {-1}), node.reshape(node.input(1), {-1}), node.reshape(x, {-1})});
  Expr y = node.emit("Reshape", {flat, shape});
  if (has_output_shape)
    y = node.emit("Pad", {y, node.concat({node.ints(Ints(factors.size())), node.input(2) - shape})});
  node.set_output(0, y);
}

constexpr Importer kImporters[] = {
    {"MaxPool", 1, import_max_pool},
    {"AveragePool", 1, import_average_pool},
    {"LpPool", 1, expand_lp_pool},
    {"MaxUnpool", 9, expand_max_unpool},
};

}  // namespace

std::span<const Importer> pooling_importers() { return kImporters; }

}  // namespace tenrec
