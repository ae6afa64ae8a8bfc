// TensorFlow's CropAndResize. A region is top, left, bottom and right, as fractions of the way from the first pixel to
// the last.
#include "base/function.h"
#include "onnx/import/importer_table.h"
#include "onnx/import/operators/formulas.h"

namespace tenrec {
namespace {

// Where the samples lie along one axis. Each broadcasts to [regions, height, width].
struct Samples {
  Expr places;  // 0 where they are outside the image.
  Expr inside;
};

// The last sample is exactly at the region's end, and a single one is in its middle.
Samples samples_along(ImportContext& node, int64_t axis, Expr x, Expr regions) {
  const ElementType type = regions->element();
  const Expr count = node.gather(shaped(node.input(3), {node.ints({2})}, "crop_size"), node.integer(axis));
  const Expr steps = node.cast(count, type) - 1;
  const Expr last = node.cast(node.size_of(x, 2 + axis), type) - 1;
  const Expr start = node.slice(regions, 1, axis, axis + 1);
  const Expr end = node.slice(regions, 1, axis + 2, axis + 3);
  const Expr index = node.cast(node.iota(bounded(count, node.integer(INT32_MAX), "the crop size")), type);
  const Expr final_place = where(apply("Equal", steps, 0), (start + end) * 0.5, end) * last;
  const Expr places = node.unsqueeze(
      where(apply("Equal", index, steps), final_place, start * last + index * ((end - start) * last / steps)),
      {2 - axis});
  const Expr inside = apply("And", apply("GreaterOrEqual", places, 0), apply("LessOrEqual", places, last));
  return {where(inside, places, number_like(places, 0)), inside};
}

// Between the whole numbers on either side of `places`, or at the nearest.
Expr interpolate(Expr places, bool is_nearest, FunctionRef<Expr(Expr)> read) {
  const auto read_at = [&](const char* rounding, Expr unrounded) {
    return read(places.builder->cast(apply(rounding, unrounded), ElementType::Int64));
  };
  if (is_nearest) return read_at("Floor", places + 0.5);
  const Expr low = read_at("Floor", places);
  return low + (read_at("Ceil", places) - low) * with_trailing_axes(places - apply("Floor", places), 1);
}

void expand_crop_and_resize(ImportContext& node) {
  const Expr x = of_rank(node.input(0), 4, "X");
  const Expr regions = shaped(node.input(1), {nullptr, node.ints({4})}, "rois");
  const Expr images = bounded(shaped(node.input(2), {node.size_of(regions, 0)}, "batch_indices"), node.size_of(x, 0),
                              "the batch index");
  const bool is_nearest = node.attributes.choice("mode", {"bilinear", "nearest"}) == 1;
  const Samples rows = samples_along(node, 0, x, regions);
  const Samples columns = samples_along(node, 1, x, regions);
  const Expr pixels = node.emit("Flatten", {node.transpose(x, to_channels_last(4))}, {{"axis", 3}});
  const Expr y = interpolate(rows.places, is_nearest, [&](Expr row) {
    const Expr first = (with_trailing_axes(images, 2) * node.size_of(x, 2) + row) * node.size_of(x, 3);
    return interpolate(columns.places, is_nearest, [&](Expr column) { return node.gather(pixels, first + column); });
  });
  const Expr inside = with_trailing_axes(apply("And", rows.inside, columns.inside), 1);
  const Expr outside = number_like(y, node.attributes.real("extrapolation_value", 0));
  node.set_output(0, node.transpose(where(inside, y, outside), to_channels_first(4)));
}

constexpr Importer kImporters[] = {{"CropAndResize", 1, expand_crop_and_resize, kMicrosoftDomain}};

}  // namespace

std::span<const Importer> crop_and_resize_importers() { return kImporters; }

}  // namespace tenrec
