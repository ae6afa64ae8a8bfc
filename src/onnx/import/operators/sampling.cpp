// Operators that read or write an image at computed positions.
#include <algorithm>

#include "base/limits.h"
#include "onnx/import/importer_table.h"
#include "onnx/import/operators/formulas.h"
#include "onnx/import/operators/windows.h"
#include "ops/grid_sample.h"
#include "ops/indexing.h"

namespace tenrec {
namespace {

using enum ElementType;

// The rank of `value`, or else of `other`.
size_t known_rank(const Value* value, const Value* other) { return value->has_rank() ? value->rank() : other->rank(); }

// The number of elements of a list, such as a shape, or 0 if only running will tell.
size_t known_length(const Value* list) {
  const Dim length = list->has_rank() ? product(*list->type.dims) : Dim::unknown();
  if (!length.is_number()) return 0;
  require(length.number() > 0 && length.number() <= int64_t{kMaxRank}, "it can't have {} axes", length);
  return static_cast<size_t>(length.number());
}

// Sizes, with as many ones in front as make them `length`.
Expr with_leading_ones(Expr sizes, int64_t length) {
  Builder& builder = *sizes.builder;
  const Expr count = bounded(builder.size_of(sizes, 0), builder.integer(length + 1), "the number of axes");
  const Expr missing = builder.integer(length) - count;
  return builder.reshape(builder.concat({apply("Expand", builder.integer(1), missing), sizes}), {length});
}

Expr item(Expr list, size_t index) {
  return list.builder->gather(list, list.builder->ints({static_cast<int64_t>(index)}));
}

// 0, 1, ..., count - 1 along an axis that has `axes_after` more after it.
Expr positions(Expr count, size_t axes_after) {
  return count.builder->unsqueeze(count.builder->iota(count), axis_range(1, axes_after + 1));
}

// Where along `axis` of the padded image each tap of each window lies. It broadcasts to [taps..., windows...].
Expr tap_positions(const Window& window, size_t axis, Expr taps, Expr windows) {
  const size_t axes_after = window.rank() - 1 - axis;
  return positions(taps, window.rank() + axes_after) * static_cast<double>(window.dilations[axis]) +
         positions(windows, axes_after) * static_cast<double>(window.strides[axis]);
}

GridSample read_grid_sample(const Attributes& attributes) {
  using enum kernels::GridUnits;
  // Opset 20 renamed two of the modes.
  const size_t mode = attributes.choice("mode", {"linear", "cubic", "nearest", "bilinear", "bicubic"}) % 3;
  const size_t padding = attributes.choice("padding_mode", {"zeros", "border", "reflection"});
  return {.interpolation = static_cast<kernels::Interpolation>(mode),
          .padding = static_cast<kernels::SamplePadding>(padding),
          .units = attributes.flag("align_corners") ? CornerCentres : OuterEdges};
}

// Numbers that aren't floats are sampled as float64.
void import_grid_sample(ImportContext& node) {
  const Expr x = node.input(0);
  const size_t rank = node.version < 20 ? 4 : known_rank(x, node.input(1));
  require(rank >= 3, "the input must have at least rank 3, but has rank {}", rank);
  const ElementType type = is_float(x->element()) ? x->element() : Float64;
  const Expr y = node.emit("GridSample",
                           {node.enter_channels_last(node.cast(x, type), rank),
                            node.cast(node.input(1), is_stored_as_float32(type) ? Float32 : Float64)},
                           read_grid_sample(node.attributes));
  node.set_output(0, node.cast(node.leave_channels_last(y, rank), x->element()));
}

// A plane is a volume of depth 1, whose depth has no weight in theta.
void expand_affine_grid_of_any_rank(ImportContext& node) {
  const Expr extents = node.slice(node.input(1), 0, 2);
  const Expr rank = node.size_of(extents, 0);
  const Expr theta = shaped(node.input(0), {nullptr, rank, rank + 1}, "theta");
  const Expr weights =
      node.emit("Pad", {node.slice(theta, 2, 0, -1), node.concat({node.ints({0}), 3 - rank}), nullptr, node.ints({2})});
  const Expr grid =
      node.onnx("AffineGrid", {node.concat({weights, node.slice(theta, 2, -1)}, 2), with_leading_ones(extents, 5)},
                node.attributes.only({"align_corners"}));
  node.set_output(0, reshape_to(grid, node.concat({node.size_of(theta, 0), extents, rank})));
}

void expand_affine_grid(ImportContext& node) {
  const Expr size = node.input(1);
  const size_t length = known_length(size);
  if (length == 0) return expand_affine_grid_of_any_rank(node);
  require(length == 4 || length == 5, "size must have 4 or 5 numbers, but has {}", length);
  const size_t rank = length - 2;
  const Expr theta = node.unsqueeze(node.input(0), axis_range(1, rank + 1));
  const ElementType type = theta->element();
  const auto column = [&](size_t index) { return node.gather(theta, node.integer(static_cast<int64_t>(index)), -1); };

  Expr grid = column(rank);
  // Coordinates name the innermost axis first.
  for (size_t coordinate = 0; coordinate < rank; ++coordinate) {
    const Expr count = item(size, length - 1 - coordinate);
    const Expr index = positions(count, coordinate + 1);
    const Expr fraction =
        node.attributes.flag("align_corners")
            ? node.cast(index * 2, type) / node.cast(node.onnx("Max", {count - 1, node.integer(1)}), type)
            : node.cast(index * 2 + 1, type) / node.cast(count, type);
    grid = grid + column(coordinate) * (fraction - 1);
  }
  node.set_output(0, grid);
}

// Regions are pooled in float32, whatever the model's type.
void pool_regions(ImportContext& node, Value* batch_indices, const Attributes& attributes) {
  const Expr x = node.input(0);
  const Expr image = node.enter_channels_last(node.cast(x, Float32), 4);
  const Expr y = node.emit(node.op, {image, node.cast(node.input(1), Float32), batch_indices}, attributes);
  const Expr result = node.leave_channels_last(y, 4);
  node.set_output(0, node.cast(result, x->element()));
}

void import_roi_align(ImportContext& node) {
  const Attributes& given = node.attributes;
  const std::string_view coordinates =
      given.string("coordinate_transformation_mode", node.version < 16 ? "output_half_pixel" : "half_pixel");
  pool_regions(node, node.input(2),
               given.only({"mode", "sampling_ratio", "spatial_scale"})
                   .with({{"pooled_shape", Ints{given.integer("output_height", 1), given.integer("output_width", 1)}},
                          {"coordinate_transformation_mode", coordinates}}));
}

void import_max_roi_pool(ImportContext& node) {
  pool_regions(node, nullptr, node.attributes.only({"pooled_shape", "spatial_scale"}));
}

// Samples the image at every displaced tap, and then convolves the samples with a kernel of one tap.
void expand_deform_conv(ImportContext& node) {
  const Expr x = node.input(0);
  const Expr weights = node.input(1);
  const size_t rank = known_rank(weights, x);
  require(rank >= 3, "the weights must have at least rank 3, but have rank {}", rank);
  const size_t axes = rank - 2;
  node.ignore({"kernel_shape"});  // The weights have it too.
  const Window window = read_window(node.attributes.only({"strides", "dilations", "pads"}), axes);
  const auto reshape = [&](Value* value, const Values& parts) {
    return node.emit("Reshape", {value, node.concat(parts)}, {{"allowzero", true}});
  };

  // Each offset group becomes an image of its own.
  const Expr groups = node.ints({node.attributes.integer("offset_group", 1)});
  const Expr batch = node.size_of(x, 0);
  const Expr images = batch * groups;
  const Expr taps = node.slice(node.shape_of(weights), 0, 2);
  const Expr windows = node.slice(node.shape_of(node.input(2)), 0, 2);
  const Expr offsets = reshape(node.input(2), {images, taps, node.ints({static_cast<int64_t>(axes)}), windows});
  Values coordinates;
  for (size_t axis = axes; axis-- > 0;) {
    const Expr regular =
        tap_positions(window, axis, item(taps, axis), item(windows, axis)) - static_cast<double>(window.pads[axis]);
    const Expr offset = node.gather(offsets, node.integer(static_cast<int64_t>(axis)), static_cast<int64_t>(axes) + 1);
    coordinates.push_back(node.unsqueeze(offset + node.cast(regular, x->element()), {-1}));
  }
  const Expr grouped = reshape(x, {images, node.size_of(x, 1) / groups, node.slice(node.shape_of(x), 0, 2)});
  Expr samples =
      node.emit("GridSample", {node.transpose(grouped, to_channels_last(rank)), node.concat(coordinates, -1)},
                GridSample{.units = kernels::GridUnits::Pixels});
  if (node.has_input(4)) samples = samples * reshape(node.input(4), {images, taps, windows, node.ints({1})});

  Ints one_tap(rank, 1);
  one_tap[0] = 0;
  one_tap[1] = -1;
  const Expr flat_weights = node.reshape(weights, one_tap);
  const int64_t group = node.attributes.integer("group", 1);
  const Expr columns = reshape(node.transpose(samples, to_channels_first(2 * axes + 2)),
                               {batch, node.size_of(flat_weights, 1) * node.integer(group), windows});
  node.set_output(0, node.onnx("Conv", {columns, flat_weights, node.optional_input(3)}, {{"group", group}}));
}

// Axes of size 1 change nothing, so enough of them stand for any rank.
void expand_col2im_of_any_rank(ImportContext& node) {
  constexpr int64_t kMostAxes = 6;
  const Expr image = node.input(1);
  const Expr block = shaped(node.input(2), {node.size_of(image, 0)}, "block_shape");
  const Expr y =
      node.onnx("Col2Im", {node.input(0), with_leading_ones(image, kMostAxes), with_leading_ones(block, kMostAxes)});
  node.set_output(0, reshape_to(y, node.concat({node.slice(node.shape_of(y), 0, 0, 2), image})));
}

// Adds each block into a flat padded image whose pixels hold the batch and the channels, and then crops that.
void expand_col2im(ImportContext& node) {
  const Expr x = node.input(0);
  const Attributes attributes = node.attributes.only({"strides", "dilations", "pads"});
  const size_t axes = std::max({known_length(node.input(1)), attributes.ints("strides").size(),
                                attributes.ints("dilations").size(), attributes.ints("pads").size() / 2});
  if (axes == 0) return expand_col2im_of_any_rank(node);
  const Window window = read_window(attributes, axes);
  const Values list{node.ints({static_cast<int64_t>(axes)})};
  const Expr block = shaped(node.input(2), list, "block_shape");
  const Expr padded = shaped(node.input(1), list, "image_shape") + node.ints(Ints(window.pads.slice(0, axes))) +
                      node.ints(Ints(window.pads.slice(axes)));
  const Expr blocks = (padded - (block - 1) * node.ints(window.dilations) - 1) / node.ints(window.strides) + 1;

  Expr index = node.integer(0);
  Expr pixels = node.ints({1});
  Expr taps = node.ints({1});
  for (size_t axis = 0; axis < axes; ++axis) {
    index = index * item(padded, axis) + tap_positions(window, axis, item(block, axis), item(blocks, axis));
    pixels = pixels * item(padded, axis);
    taps = taps * item(block, axis);
  }
  const Expr planes = node.concat({node.size_of(x, 0), node.size_of(x, 1) / taps});
  const Expr flat = node.emit("Reshape", {x, node.concat({planes, taps * node.size_of(x, 2)})});
  const Expr zeros = node.emit("Expand", {node.scalar(x->element(), 0), node.concat({pixels, planes})});
  const Expr sums = node.emit("ScatterND", {zeros, node.reshape(index, {-1, 1}), node.transpose(flat, {2, 0, 1})},
                              Scatter{.reduction = Scatter::Reduction::Add});
  const Expr image = node.emit("Reshape", {node.transpose(sums, {1, 2, 0}), node.concat({planes, padded})});
  node.set_output(0,
                  node.emit("Pad", {image, 0 - node.ints(window.pads), nullptr, node.ints(axis_range(2, axes + 2))}));
}

constexpr Importer kImporters[] = {
    {"GridSample", 16, import_grid_sample},
    {"AffineGrid", 20, expand_affine_grid},
    {"RoiAlign", 10, import_roi_align},
    {"MaxRoiPool", 1, import_max_roi_pool},
    {"DeformConv", 19, expand_deform_conv},
    {"Col2Im", 18, expand_col2im},
    {"GridSample", 1, import_grid_sample, kMicrosoftDomain},
};

}  // namespace

std::span<const Importer> sampling_importers() { return kImporters; }

}  // namespace tenrec
