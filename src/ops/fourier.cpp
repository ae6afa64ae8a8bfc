#include "kernels/signal/fourier.h"

#include <algorithm>

#include "ops/registry.h"
#include "ops/scalars.h"

namespace tenrec {
namespace {

using kernels::FourierShape;

// The last axis holds a real number, or the two parts of a complex one.
void check_signal(const ShapeContext& context, Dim parts, bool must_be_real) {
  context.require_float(0);
  require(!parts.is_number() || parts == 1 || parts == 2, "the last axis must have a length of 1 or 2, but has {}",
          parts);
  require(!must_be_real || parts != 2, "a one-sided transform needs a real signal");
}

Dim positive(Dim size, const char* what) {
  require(!size.is_number() || size.number() > 0, "{} is {}", what, size);
  return size;
}

Dim size_input(const ShapeContext& context, size_t input, const char* what) {
  return context.has_data(input) ? positive(integer_of(context.data(input), what), what) : context.unknown();
}

Dim bin_count(Dim length, bool onesided) { return onesided ? floor_divide(length, 2) + 1 : length; }

Step prepare_transform(StepContext& context, const FourierShape& shape, bool has_window) {
  kernels::Fourier fourier(shape);
  context.request_scratch(fourier.scratch_bytes());
  return [fourier = std::move(fourier), has_window](const Operands& io) {
    fourier.run(io.in(0), has_window ? io.in(2) : nullptr, io.out(), io.scratch());
  };
}

// DFT(signal, length, axis). One-sided, it goes from a real signal to half a spectrum, or back if it is inverse.
void infer_dft(ShapeContext& context) {
  const bool onesided = context.attributes.flag("onesided");
  const bool to_real = onesided && context.attributes.flag("inverse");
  Dims dims = context.dims(0);
  context.set_dims(0, context.unknown_dims(dims.size()));
  const size_t axis = normalize_axis(integer_of(context.data(2), "the axis"), dims.size());
  require(axis + 1 < dims.size(), "the last axis holds the parts of a number, and can't be transformed");
  check_signal(context, dims.back(), onesided && !to_real);
  const Dim length = context.has(1) ? size_input(context, 1, "dft_length")
                                    : positive(to_real ? 2 * (dims[axis] - 1) : dims[axis], "the signal's length");
  dims[axis] = bin_count(length, onesided && !to_real);
  dims.back() = to_real ? 1 : 2;
  context.set_dims(0, dims);
}

kernels::SignalLayout layout_along(const Tensor& tensor, size_t axis) {
  const auto [outer, length, inner] = around_axis(tensor.shape(), axis);
  const size_t parts = tensor.dim(tensor.rank() - 1);
  return {length, parts == 2, length * inner, parts, inner};
}

Step prepare_dft(StepContext& context) {
  const Tensor& x = context.input(0);
  const size_t axis = normalize_axis(context.input(2).to_ints()[0], x.rank());
  FourierShape shape{.outer = checked_size(x.shape().slice(0, axis)),
                     .inner = checked_size(x.shape().slice(axis + 1, x.rank() - 1)),
                     .inverse = context.attributes.flag("inverse"),
                     .wide = x.type() == ElementType::Float64,
                     .input = layout_along(x, axis),
                     .output = layout_along(context.output(), axis)};
  shape.length =
      context.has(1) ? checked_size(context.input(1).to_ints()[0]) : std::max(x.dim(axis), shape.output.samples);
  shape.input.samples = std::min(shape.input.samples, shape.length);
  return prepare_transform(context, shape, false);
}

// STFT(signal, step, window, length)
void infer_stft(ShapeContext& context) {
  const bool onesided = context.attributes.flag("onesided", true);
  context.require_same_type(0, 2);
  Dims dims = context.has_rank(0) ? context.dims(0) : context.unknown_dims(3);
  // PyTorch leaves out the last axis of a real signal.
  if (dims.size() == 2) dims.push_back(1);
  require(dims.size() == 3, "the signal must have rank 3, but has shape {}", dims);
  check_signal(context, dims[2], onesided);
  Dim length = context.has(3) ? size_input(context, 3, "frame_length") : dims[1];
  if (context.has(2)) {
    const Dims window = context.has_rank(2) ? context.dims(2) : context.unknown_dims(1);
    require(window.size() == 1, "the window must have rank 1, but has shape {}", window);
    length = context.has(3) ? unify(length, window[0], "frame_length and the window's length") : window[0];
  }
  const Dim spare = dims[1] - positive(length, "the length of a frame");
  require(!spare.is_number() || spare.number() >= 0, "a signal of {} samples is shorter than a frame of {}", dims[1],
          length);
  const Dim step = size_input(context, 1, "frame_step");
  const Dim frames = step.is_number() ? floor_divide(spare, step) + 1 : context.unknown();
  context.set_dims(0, {dims[0], frames, bin_count(length, onesided), 2});
}

Step prepare_stft(StepContext& context) {
  const Tensor& x = context.input(0);
  const Tensor& y = context.output();
  const size_t parts = x.rank() == 3 ? x.dim(2) : 1;
  const size_t length = context.has(2)   ? context.input(2).count()
                        : context.has(3) ? checked_size(context.input(3).to_ints()[0])
                                         : x.dim(1);
  const auto step = static_cast<size_t>(std::min(context.input(1).to_ints()[0], x.shape()[1]));
  const FourierShape shape{.length = length,
                           .outer = y.dim(0),
                           .inner = y.dim(1),
                           .wide = x.type() == ElementType::Float64,
                           .input = {length, parts == 2, x.dim(1) * parts, step * parts, parts},
                           .output = {y.dim(2), true, y.dim(1) * y.dim(2) * 2, y.dim(2) * 2, 2}};
  return prepare_transform(context, shape, context.has(2));
}

constexpr OpDef kOps[] = {
    {.name = "DFT", .shape_inputs = slots(1, 2), .infer = infer_dft, .prepare = prepare_dft},
    {.name = "STFT", .shape_inputs = slots(1, 3), .infer = infer_stft, .prepare = prepare_stft},
};

}  // namespace

std::span<const OpDef> fourier_ops() { return kOps; }

}  // namespace tenrec
