// Convolutions, pools and resizing.
#include <algorithm>
#include <bit>
#include <numeric>

#include "formats/tflite/operators/formulas.h"
#include "formats/tflite/operators/windows.h"
#include "tensor/shape.h"

namespace tenrec::tflite {
namespace {

// Every one of these options starts with its padding, of which SAME is 0.
Window read_window(const Operation& op, const Ints& taps, std::initializer_list<int> strides,
                   std::initializer_list<int> dilations = {}) {
  Window window{.pads_to_same = op.option<int8_t>(0) == 0, .taps = taps};
  for (const int field : strides) window.strides.push_back(op.option<int32_t>(field));
  for (size_t axis = 0; axis < dilations.size(); ++axis)
    window.dilations[axis] = op.option<int32_t>(dilations.begin()[axis], 1);
  window.check();
  return window;
}

Term convolve(Operation& op, const Window& window, const Ints& weight_order, int64_t groups) {
  return slide(op, "Conv", {op.input(0), op.transpose(op.weights(1), weight_order), op.bias(2)}, window,
               {{"group", groups}});
}

// The weights are [outputs, height, width, inputs of a group].
void translate_conv(Operation& op) {
  enum { kStrideW = 1, kStrideH, kActivation, kDilationW, kDilationH };
  const Window window = read_window(op, taps_of(op, 1, 1, 2), {kStrideH, kStrideW}, {kDilationH, kDilationW});
  const int64_t groups = op.dim(0, 3) > 0 && op.dim(1, 3) > 0 ? op.dim(0, 3) / op.dim(1, 3) : 1;
  op.finish(convolve(op, window, {0, 3, 1, 2}, groups), kActivation);
}

// The weights are [1, height, width, outputs]. Some files have a stale multiplier, so the input's channels count first.
void translate_depthwise_conv(Operation& op) {
  enum { kStrideW = 1, kStrideH, kMultiplier, kActivation, kDilationW, kDilationH };
  const Window window = read_window(op, taps_of(op, 1, 1, 2), {kStrideH, kStrideW}, {kDilationH, kDilationW});
  const int64_t groups = op.dim(0, 3) > 0 ? op.dim(0, 3) : op.size(1, 3) / std::max(op.option<int32_t>(kMultiplier), 1);
  op.finish(convolve(op, window, {3, 0, 1, 2}, groups), kActivation);
}

enum Conv3dOption { kStrideD = 1, kStrideW, kStrideH, kActivation3d, kDilationD, kDilationW, kDilationH };

Window read_window_3d(const Operation& op) {
  return read_window(op, taps_of(op, 1, 0, 3), {kStrideD, kStrideH, kStrideW}, {kDilationD, kDilationH, kDilationW});
}

// The weights are [depth, height, width, inputs, outputs].
void translate_conv_3d(Operation& op) {
  op.finish(convolve(op, read_window_3d(op), {4, 3, 0, 1, 2}, 1), kActivation3d);
}

// The inputs are the output's shape, the weights, the image and the bias. The padding is that of a convolution of the
// output.
Term convolve_to_shape(Operation& op, const Window& window, const Ints& weight_order) {
  const size_t count = window.taps.size();
  const Term x = op.input(2);
  const Term weights = op.transpose(op.weights(1, 2), weight_order);
  const Term bias = op.bias(3, 2);
  const Ints wanted = op.known(0).value_or(op.output_info().dims);
  Ints before;
  Ints after;
  for (size_t axis = 0; axis < count && wanted.size() == count + 2; ++axis) {
    const int64_t size = op.dim(2, static_cast<int64_t>(axis) + 1);
    if (size < 0 || wanted[axis + 1] < 0) break;
    before.push_back(window.padding(axis, wanted[axis + 1]) / 2);
    after.push_back((size - 1) * window.strides[axis] + window.extent(axis) - before.back() - wanted[axis + 1]);
  }
  if (before.size() == count) return convolve_transposed(x, weights, bias, window, before, after);

  const Term whole = convolve_transposed(x, weights, {}, window, Ints(count), Ints(count));
  const Term axes = op.ints(axis_range(1, count + 1));
  const Term sizes = op.gather(op.indices(0), axes);
  Term front = op.ints(Ints(count));
  if (window.pads_to_same) {
    Ints extents;
    for (size_t axis = 0; axis < count; ++axis) extents.push_back(window.extent(axis));
    const Term strides = op.ints(window.strides);
    const Term total = (sizes + strides - 1) / strides * strides - strides + op.ints(extents) - sizes;
    front = op.emit("Max", {total, front}) / 2;
  }
  const Term pads = op.concat({0 - front, sizes + front - op.gather(op.shape_of(whole), axes)});
  return with_bias(pad_spatially(whole, pads, count), bias);
}

void translate_transpose_conv(Operation& op) {
  enum { kStrideW = 1, kStrideH, kActivation };
  op.finish(convolve_to_shape(op, read_window(op, taps_of(op, 1, 1, 2), {kStrideH, kStrideW}), {3, 0, 1, 2}),
            kActivation);
}

// The weights are [depth, height, width, outputs, inputs].
void translate_transpose_conv_3d(Operation& op) {
  op.finish(convolve_to_shape(op, read_window_3d(op), {4, 3, 0, 1, 2}), kActivation3d);
}

enum PoolOption { kPoolStrideW = 1, kPoolStrideH, kPoolWidth, kPoolHeight, kPoolActivation };

Term pool(Operation& op, Term x) {
  const Ints taps{op.option<int32_t>(kPoolHeight), op.option<int32_t>(kPoolWidth)};
  return slide(op, op.onnx_op(), {x}, read_window(op, taps, {kPoolStrideH, kPoolStrideW}));
}

void translate_pool(Operation& op) { op.finish(pool(op, op.unscaled(0)), kPoolActivation); }

void translate_l2_pool(Operation& op) {
  const Term x = op.input(0);
  op.finish(op.emit("Sqrt", {pool(op, x * x)}), kPoolActivation);
}

void resize(Operation& op, Term x, Attributes attributes, bool aligns_corners, bool has_half_pixels) {
  attributes.set({"coordinate_transformation_mode", aligns_corners    ? "align_corners"
                                                    : has_half_pixels ? "half_pixel"
                                                                      : "asymmetric"});
  // onnxruntime-web's optimiser overlooks `axes`, so all four sizes are given.
  const Term sizes = op.concat({op.size_of(x, 0), op.reshape(op.indices(1), Ints{-1}), op.size_of(x, 3)});
  op.set_output(0, op.emit("Resize", {x, nullptr, nullptr, sizes}, attributes));
}

void translate_resize_bilinear(Operation& op) {
  enum { kAlignsCorners = 2, kHasHalfPixels };
  resize(op, op.unscaled(0), {{"mode", "linear"}}, op.option<bool>(kAlignsCorners), op.option<bool>(kHasHalfPixels));
}

// Whether an axis is known to shrink or grow by a factor that float32 may have to round. `ends` aren't counted.
bool has_inexact_factor(Operation& op, int64_t ends) {
  const Ints sizes = op.known(1).value_or(Ints());
  for (int64_t axis = 0; axis < 2 && sizes.size() == 2; ++axis) {
    const int64_t from = op.dim(0, axis + 1) - ends;
    const int64_t to = sizes[axis] - ends;
    if (from > 0 && to > 0 && !std::has_single_bit(static_cast<uint64_t>(to / std::gcd(from, to)))) return true;
  }
  return false;
}

// LiteRT's own sums. Where a position lies between two pixels, their rounding decides which is taken.
Term pick_nearest(Operation& op, Term x, int64_t axis, bool aligns_corners, bool has_half_pixels) {
  const int64_t size = op.numbers(1)[axis - 1];
  const double ends = aligns_corners && size > 1 ? 1 : 0;
  const Term from = op.size_of(x, axis);
  const Term factor = (op.cast(from, ElementType::Float32) - ends) / (static_cast<double>(size) - ends);
  const Term positions =
      (op.cast(op.iota(op.integer(size)), ElementType::Float32) + (has_half_pixels ? 0.5 : 0)) * factor;
  const Term halves = op.cast(positions * 2, ElementType::Int64);
  return op.gather(x, op.emit("Min", {(aligns_corners ? halves + 1 : halves) / 2, from - 1}), axis);
}

void translate_resize_nearest(Operation& op) {
  const bool aligns_corners = op.option<bool>(0);
  const bool has_half_pixels = op.option<bool>(1);
  if (has_inexact_factor(op, aligns_corners ? 1 : 0)) {
    const Term columns = pick_nearest(op, op.moved(0), 2, aligns_corners, has_half_pixels);
    return op.set_output(0, pick_nearest(op, columns, 1, aligns_corners, has_half_pixels));
  }
  resize(op, op.unscaled(0), {{"nearest_mode", aligns_corners || has_half_pixels ? "round_prefer_ceil" : "floor"}},
         aligns_corners, has_half_pixels);
}

constexpr Translator kTranslators[] = {
    {3, "CONV_2D", translate_conv},
    {4, "DEPTHWISE_CONV_2D", translate_depthwise_conv},
    {132, "CONV_3D", translate_conv_3d},
    {67, "TRANSPOSE_CONV", translate_transpose_conv},
    {141, "CONV_3D_TRANSPOSE", translate_transpose_conv_3d},
    {1, "AVERAGE_POOL_2D", translate_pool, "AveragePool"},
    {17, "MAX_POOL_2D", translate_pool, "MaxPool"},
    {12, "L2_POOL_2D", translate_l2_pool, "AveragePool"},
    {23, "RESIZE_BILINEAR", translate_resize_bilinear},
    {97, "RESIZE_NEAREST_NEIGHBOR", translate_resize_nearest},
};

}  // namespace

std::span<const Translator> convolution_translators() { return kTranslators; }

}  // namespace tenrec::tflite
