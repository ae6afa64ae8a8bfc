// MaxpoolWithMask has no specification, so it does what ONNX Runtime does: along the last axis, a window ends at its
// first masked element.
#include <cfloat>
#include <utility>

#include "onnx/import/importer_table.h"
#include "onnx/import/operators/formulas.h"
#include "onnx/import/operators/windows.h"

namespace tenrec {
namespace {

// The mask of each plane of x. ONNX Runtime starts plane p at element (p * plane size) mod (the mask's planes), and
// never masks the first element of a plane that has several axes.
Expr plane_masks(ImportContext& node, Expr x, size_t axes) {
  const Expr planes = node.emit("Flatten", {x}, {{"axis", 2}});
  const Expr size = node.size_of(planes, 1);
  const Expr mask = shaped(node.emit("Flatten", {node.input(1)}, {{"axis", 2}}), {nullptr, size}, "the flattened mask");
  const Expr starts = apply("Mod", positions_along(planes, 0) * size, node.size_of(mask, 0));
  const Expr places = node.iota(size);
  Expr kept =
      node.cast(node.gather(node.reshape(mask, {-1}), with_trailing_axes(starts, 1) + places), ElementType::Bool);
  if (axes > 1) kept = apply("Or", kept, apply("Equal", places, 0));
  return reshape_like(node.cast(kept, ElementType::Float32), x);
}

// Pools the last axis through its windows' elements, and then the others as usual.
void expand_masked_pool(ImportContext& node) {
  node.ignore({"storage_order"});
  Window window = read_pool_window(node.attributes);
  const size_t axes = window.rank();
  const Expr x = of_rank(node.input(0), axes + 2, "X");
  const auto max_pool = [&](Expr values, const Ints& taps, const Ints& strides, const Ints& pads) {
    return node.onnx(
        "MaxPool", {values},
        node.attributes.only({"auto_pad"}).with({{"kernel_shape", taps}, {"strides", strides}, {"pads", pads}}));
  };
  const int64_t taps = std::exchange(window.taps.back(), 1);
  const int64_t stride = std::exchange(window.strides.back(), 1);
  const Ints pads{std::exchange(window.pads[axes - 1], 0), std::exchange(window.pads.back(), 0)};
  const auto highest = [&](Expr places) { return node.reshape(max_pool(places, {taps}, {stride}, pads), {-1, 1}); };

  // A window that the padding cuts short repeats its last element.
  const Expr places = node.unsqueeze(node.cast(positions_along(x, -1), ElementType::Float32), {0, 1});
  const Expr members =
      node.cast(apply("Min", node.cast(node.iota(node.integer(taps)), ElementType::Float32) - highest(0 - places),
                      highest(places)),
                ElementType::Int64);
  const Expr reached = node.onnx("CumProd", {node.gather(plane_masks(node, x, axes), members, -1), node.integer(-1)});
  const Expr values = where(apply("Greater", reached, 0), node.gather(x, members, -1), number_like(x, -FLT_MAX));
  const Expr rows = node.squeeze(reduce("ReduceMax", values, {-1}), {-1});
  node.set_output(0, max_pool(rows, window.taps, window.strides, window.pads));
}

constexpr Importer kImporters[] = {{"MaxpoolWithMask", 1, expand_masked_pool, kMicrosoftDomain}};

}  // namespace

std::span<const Importer> masked_pool_importers() { return kImporters; }

}  // namespace tenrec
