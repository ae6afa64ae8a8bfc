// Operators that keep, move or mark elements by their position. All become arithmetic on indices.
#include "base/limits.h"
#include "onnx/import/importer_table.h"
#include "onnx/import/operators/formulas.h"
#include "ops/indexing.h"

namespace tenrec {
namespace {

using enum ElementType;

// Compares each column of a matrix with the one where diagonal `k` crosses that row.
Expr compare_with_diagonal(std::string_view comparison, Expr matrices, Expr k) {
  constexpr double kBeyondAnyMatrix = 0x1p40;
  const Expr shift = apply("Min", apply("Max", k, -kBeyondAnyMatrix), kBeyondAnyMatrix);
  return apply(comparison, positions_along(matrices, -1), with_trailing_axes(positions_along(matrices, -2), 1) + shift);
}

Expr one_integer(ImportContext& node, size_t input) { return node.cast(node.reshape(node.input(input), {}), Int64); }

void expand_trilu(ImportContext& node) {
  const Expr x = node.input(0);
  require(!x->has_rank() || x->rank() >= 2, "it takes matrices, not {}", x->type);
  const Expr kept = compare_with_diagonal(node.attributes.flag("upper", true) ? "GreaterOrEqual" : "LessOrEqual", x,
                                          node.has_input(1) ? one_integer(node, 1) : node.integer(0));
  node.set_output(0, where(kept, x, node.constant(Tensor::zeros(x->element(), {}))));
}

void expand_eye_like(ImportContext& node) {
  const Expr x = node.input(0);
  require(!x->has_rank() || x->rank() == 2, "it takes a matrix, not {}", x->type);
  const Expr ones = compare_with_diagonal("Equal", x, node.integer(node.attributes.integer("k", 0)));
  node.set_output(0, node.cast(ones, node.attributes.element_type("dtype", x->element())));
}

// Negative indices count from the end since opset 11. Before, they matched nothing.
void expand_one_hot(ImportContext& node) {
  const Expr depth = one_integer(node, 1);
  Expr indices = node.cast(node.input(0), Int64);
  if (node.version >= 11 && !is_unsigned_integer(node.input(0)->element())) {
    indices = where(apply("Less", indices, 0), indices + depth, indices);
  }
  const int64_t axis = node.attributes.integer("axis", -1);
  indices = node.unsqueeze(indices, {axis});
  const size_t rank = axis >= 0 || indices->has_rank() ? indices->rank() : kMaxRank;
  const Expr classes =
      with_trailing_axes(node.iota(depth), static_cast<int64_t>(rank - 1 - normalize_axis(axis, rank)));
  const Expr values = node.reshape(node.input(2), {2});
  node.set_output(0, where(apply("Equal", indices, classes), node.gather(values, node.integer(1)),
                           node.gather(values, node.integer(0))));
}

void expand_compress(ImportContext& node) {
  const Expr x = node.attributes.has("axis") ? node.input(0) : node.reshape(node.input(0), {-1});
  const Expr chosen = node.squeeze(apply("NonZero", node.input(1)), {0});
  node.set_output(0, node.gather(x, chosen, node.attributes.integer("axis", 0)));
}

// Negative padding crops. Division cuts towards zero, which leaves the odd element at the end either way.
void expand_center_crop_pad(ImportContext& node) {
  const Expr x = node.input(0);
  Value* axes = node.attributes.has("axes") ? node.ints(node.attributes.ints("axes")).value : nullptr;
  const Expr sizes = axes == nullptr ? node.shape_of(x) : node.gather(node.shape_of(x), axes);
  const Expr growth = reshape_like(node.cast(node.input(1), Int64), sizes) - sizes;
  const Expr before = growth / 2;
  node.become("Pad", {x, node.concat({before, growth - before}), nullptr, axes});
}

void expand_reverse_sequence(ImportContext& node) {
  const int64_t batch_axis = node.attributes.integer("batch_axis", 1);
  const int64_t time_axis = node.attributes.integer("time_axis", 0);
  require((batch_axis == 0 && time_axis == 1) || (batch_axis == 1 && time_axis == 0),
          "batch_axis and time_axis are {} and {}, but must be 0 and 1 in some order", batch_axis, time_axis);
  const Expr x = node.input(0);
  const Expr given = bounded(node.input(1), node.size_of(x, time_axis) + 1, "the length");
  const Expr lengths = node.unsqueeze(reshape_to(given, node.size_of(x, batch_axis)), {time_axis, 2});
  const Expr times = node.unsqueeze(positions_along(x, time_axis), {batch_axis, 2});
  const Expr sources = where(apply("Less", times, lengths), lengths - 1 - times, times);
  const Expr batches =
      apply("Expand", node.unsqueeze(positions_along(x, batch_axis), {time_axis, 2}), node.shape_of(sources));
  node.become("GatherND", {x, node.concat(time_axis == 0 ? Values{sources, batches} : Values{batches, sources}, 2)});
}

void expand_tensor_scatter(ImportContext& node) {
  const Expr cache = node.input(0);
  const Expr update = node.input(1);
  const auto rank = static_cast<int64_t>(cache->has_rank() ? cache->rank() : update->rank());
  const auto axis = static_cast<int64_t>(normalize_axis(node.attributes.integer("axis", -2), rank));
  require(axis != 0, "the axis can't be that of the batch");
  const bool circular = node.attributes.choice("mode", {"linear", "circular"}) == 1;
  const Expr capacity = node.size_of(cache, axis);
  Expr places = with_trailing_axes(positions_along(update, axis), rank - 1 - axis);
  if (node.has_input(2)) places = places + with_trailing_axes(node.input(2), rank - 1);
  places = circular ? node.onnx("Mod", {places, capacity}) : bounded(places, capacity, "the write position");
  node.become("ScatterElements", {cache, apply("Expand", places, node.shape_of(update)), update},
              Scatter{.axis = axis});
}

// As in PyTorch, the places in a window become the last axis.
void expand_unfold(ImportContext& node) {
  const Expr x = node.input(0);
  const auto axis = static_cast<int64_t>(normalize_axis(node.attributes.integer("dim", -1), x->rank()));
  const int64_t size = node.attributes.integer("size");
  const int64_t step = node.attributes.integer("step", 1);
  require(size > 0 && step > 0, "size is {} and step is {}, but both must be positive", size, step);
  Ints permutation = axis_range(0, x->rank() + 1);
  permutation.erase(axis + 1);
  permutation.push_back(axis + 1);
  const Expr fitting = bounded(node.integer(size), node.size_of(x, axis) + 1, "the size");
  node.set_output(0, node.transpose(sliding_windows(x, axis, fitting, step), permutation));
}

constexpr Importer kImporters[] = {
    {"Trilu", 14, expand_trilu},
    {"EyeLike", 9, expand_eye_like},
    {"OneHot", 9, expand_one_hot},
    {"Compress", 9, expand_compress},
    {"CenterCropPad", 18, expand_center_crop_pad},
    {"ReverseSequence", 10, expand_reverse_sequence},
    {"TensorScatter", 24, expand_tensor_scatter},
    {"Trilu", 1, expand_trilu, kMicrosoftDomain},
    {"UnfoldTensor", 1, expand_unfold, kMicrosoftDomain},
};

}  // namespace

std::span<const Importer> positional_importers() { return kImporters; }

}  // namespace tenrec
