// MediaPipe's custom operators.
#include <limits>

#include "formats/tflite/custom_options.h"
#include "formats/tflite/operators/formulas.h"
#include "formats/tflite/operators/windows.h"

namespace tenrec::tflite {
namespace {

using enum ElementType;

// The older operators' options are a C struct of 32-bit numbers.
enum Parameter : uint8_t { kPadding, kStrideW, kStrideH, kWidth, kHeight, kActivation };

Ints read_parameters(const Operation& op, size_t count) {
  const Tensor bytes = op.custom_bytes();
  require(bytes.count() >= count * sizeof(int32_t), "its options are cut short");
  return bytes.view(Int32, {static_cast<int64_t>(count)}).to_ints();
}

Window window_of(const Ints& parameters, const Ints& taps) {
  constexpr int64_t kSame = 1;
  Window window{.pads_to_same = parameters[kPadding] == kSame,
                .taps = taps,
                .strides = {parameters[kStrideH], parameters[kStrideW]}};
  window.check();
  return window;
}

// Unlike TRANSPOSE_CONV, it crops what a convolution of its input would add.
void translate_transposed_conv(Operation& op) {
  const Window window = window_of(read_parameters(op, kStrideH + 1), taps_of(op, 1, 1, 2));
  Ints before;
  Ints after;
  for (size_t axis = 0; axis < 2; ++axis) {
    const int64_t total = window.pads_to_same ? window.padding(axis, op.size(0, static_cast<int64_t>(axis) + 1)) : 0;
    before.push_back(total / 2);
    after.push_back(total - total / 2);
  }
  op.set_output(0, convolve_transposed(op.input(0), op.transpose(op.weights(1), {3, 0, 1, 2}), op.bias(2), window,
                                       before, after));
}

// An index counts within its window, and is a float a little above the whole number.
void translate_max_pool_with_argmax(Operation& op) {
  const Ints parameters = read_parameters(op, kActivation + 1);
  const Window window = window_of(parameters, {parameters[kHeight], parameters[kWidth]});
  const Term x = op.input(0);
  const Term largest = slide(op, "MaxPool", {x}, window);
  const Term axes = op.ints({1, 2});
  const Term padded = pad_spatially(x, op.ints(explicit_pads(op, window)), 2,
                                    op.number(Float32, -std::numeric_limits<float>::infinity()));
  const auto end_of = [&](size_t axis, int64_t tap) {
    return tap + 1 == window.taps[axis] ? INT64_MAX : tap + 1 - window.taps[axis];
  };
  Term index = op.number(Float32, 0);
  for (int64_t tap = window.taps[0] * window.taps[1]; tap-- > 0;) {
    const int64_t row = tap / window.taps[1];
    const int64_t column = tap % window.taps[1];
    const Term seen = op.emit("Slice", {padded, op.ints({row, column}), op.ints({end_of(0, row), end_of(1, column)}),
                                        axes, op.ints(window.strides)});
    index = op.where(op.emit("Equal", {seen, largest}), op.number(Float32, static_cast<double>(tap) + 0.1), index);
  }
  op.set_outputs({op.activated(largest, static_cast<int8_t>(parameters[kActivation])), index});
}

void translate_max_unpooling(Operation& op) {
  const Ints parameters = read_parameters(op, kHeight + 1);
  const Window window = window_of(parameters, {parameters[kHeight], parameters[kWidth]});
  if (window.taps != window.strides) fail(ErrorCode::Unsupported, "its strides must be the size of its window");
  const Term x = op.input(0);
  const Term taps =
      op.reshape(op.iota(op.integer(window.taps[0] * window.taps[1])), {window.taps[0], 1, window.taps[1], 1});
  const Term is_here =
      op.emit("Equal", {op.unsqueeze(op.emit("Floor", {op.input(1)}), {2, 4}), op.cast(taps, Float32)});
  const Term spread = op.where(is_here, op.unsqueeze(x, {2, 4}), op.number(Float32, 0));
  op.set_output(0, op.reshape(spread, op.shape_of(x) * op.ints({1, window.taps[0], window.taps[1], 1})));
}

// The position of the last pixel, as (y, x).
Term last_pixel(Operation& op, Term image) {
  return op.cast(op.gather(op.shape_of(image), op.ints({1, 2})), Float32) - 1;
}

Term clamped(Operation& op, Term places, Term last) { return op.emit("Min", {op.emit("Relu", {places}), last}); }

// 1 where both of a pair are as they were, and else 0.
Term is_unmoved(Operation& op, Term places, Term moved) {
  return op.reduce("ReduceProd", op.cast(op.emit("Equal", {places, moved}), Float32), {3}, true);
}

// Samples bilinearly at [batch, height, width, (y, x)], with zeros around the image. GridSample is channels-first.
Term sample(Operation& op, Term image, Term places) {
  const Term last = last_pixel(op, image);
  const Term first_corner = op.emit("Floor", {places});
  Term sum;
  for (const float down : {0.0F, 1.0F}) {
    for (const float right : {0.0F, 1.0F}) {
      const Term corner = first_corner + op.floats({down, right});
      const Term inside = clamped(op, corner, last);
      const Term weight =
          op.reduce("ReduceProd", 1 - op.emit("Abs", {places - corner}), {3}, true) * is_unmoved(op, corner, inside);
      sum = with_bias(op.emit("GatherND", {image, op.cast(inside, Int64)}, {{"batch_dims", 1}}) * weight, sum);
    }
  }
  return sum;
}

void translate_resampler(Operation& op) {
  op.set_output(0, sample(op, op.input(0), op.gather(op.input(1), op.ints({1, 0}), 3)));
}

void require_second_version(const Operation& op) {
  if (op.version() < 2) fail(ErrorCode::Unsupported, "its first version is not supported");
}

// Column `index` of the 4 x 4 matrix in input 1, from those rows.
Term matrix_column(Operation& op, int64_t index, Ints rows) {
  for (int64_t& row : rows) row = 4 * row + index;
  return op.gather(op.reshape(op.input(1), Ints{-1}), op.ints(rows));
}

// The matrix takes the centres of the output's pixels into the image. What falls outside is zero.
void translate_transform_tensor(Operation& op) {
  require_second_version(op);
  const Attributes options = op.custom_options();
  const auto centres = [&](const char* size, const Ints& shape) {
    return op.reshape(op.cast(op.iota(op.integer(count_in(options, size, 1))), Float32) + 0.5, shape);
  };
  const Term places = centres("output_width", {1, 1, -1, 1}) * matrix_column(op, 0, {1, 0}) +
                      centres("output_height", {1, -1, 1, 1}) * matrix_column(op, 1, {1, 0}) +
                      (matrix_column(op, 3, {1, 0}) - 0.5);
  const Term image = op.input(0);
  op.set_output(0, sample(op, image, places) * is_unmoved(op, places, clamped(op, places, last_pixel(op, image))));
}

// A third coordinate stays as it is.
void translate_transform_landmarks(Operation& op) {
  require_second_version(op);
  const Term points = op.input(0);
  const Term moved = op.slice(points, -1, 0, 1) * matrix_column(op, 0, {0, 1}) +
                     op.slice(points, -1, 1, 2) * matrix_column(op, 1, {0, 1}) + matrix_column(op, 3, {0, 1});
  op.set_output(0, op.concat({moved, op.slice(points, -1, 2, INT64_MAX)}, -1));
}

// The matrix of a crop around some of the landmarks, turned so that two of them lie at a given angle.
void translate_landmarks_to_matrix(Operation& op) {
  require_second_version(op);
  const Attributes options = op.custom_options();
  const auto number = [&](const char* name) { return static_cast<float>(number_in(options, name)); };
  const Term points = op.slice(op.reshape(op.input(0), {-1, 3}), 1, 0, 2);
  const auto point = [&](const char* name) { return op.gather(points, op.integer(count_in(options, name, 0))); };
  const Term across = point("right_rotation_idx") - point("left_rotation_idx");
  const Term angle =
      number_in(options, "target_rotation_radians", 0) - atan2(op.slice(across, 0, 1, 2), op.slice(across, 0, 0, 1));
  const Term cosine = op.emit("Cos", {angle});
  const Term sine = op.emit("Sin", {angle});
  // It turns rows by the angle, and columns back.
  const Term rotation = op.reshape(op.concat({cosine, sine, 0 - sine, cosine}), {2, 2});

  const Ints& subset = options.ints("subset_idxs");
  require(!subset.empty(), "it has no landmarks to crop around");
  const Term turned = op.emit("MatMul", {op.gather(points, op.ints(subset)), rotation});
  const Term low = op.reduce("ReduceMin", turned, {0}, false);
  const Term high = op.reduce("ReduceMax", turned, {0}, false);
  const Term extent = (high - low) * op.floats({number("scale_x"), number("scale_y")});
  const Term linear = rotation * (extent / op.floats({number("output_width"), number("output_height")}));
  const Term shift = op.emit("MatMul", {rotation, op.reshape((low + high - extent) * 0.5, {2, 1})});
  const Term rows = op.concat({linear, op.reshape(op.floats({0, 0}), {2, 1}), shift}, 1);
  op.set_output(0, op.reshape(op.concat({op.reshape(rows, Ints{-1}), op.floats({0, 0, 1, 0, 0, 0, 0, 1})}), {1, 4, 4}));
}

constexpr Translator kTranslators[] = {
    {kCustom, "Convolution2DTransposeBias", translate_transposed_conv},
    {kCustom, "MaxPoolingWithArgmax2D", translate_max_pool_with_argmax},
    {kCustom, "MaxUnpooling2D", translate_max_unpooling},
    {kCustom, "Resampler", translate_resampler},
    {kCustom, "TransformTensorBilinear", translate_transform_tensor},
    {kCustom, "TransformLandmarks", translate_transform_landmarks},
    {kCustom, "Landmarks2TransformMatrix", translate_landmarks_to_matrix},
};

}  // namespace

std::span<const Translator> mediapipe_translators() { return kTranslators; }

}  // namespace tenrec::tflite
