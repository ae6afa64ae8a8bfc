// Quantize and Dequantize(x, scale, zero point?) give the element type `to`. One scale covers the tensor, and a vector
// of them runs along `axis`. With a `block_size`, each scale covers that many elements along `axis`, and one along the
// other axes. Quantize divides in the type `precision`, and `saturate` is for narrow floats, as in Cast.
// DynamicQuantize(x) gives uint8 values that span x and zero, their scale and their zero point.
#include "ops/quantization.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/thread_pool.h"
#include "kernels/elementwise/convert.h"
#include "kernels/elementwise/quantize.h"
#include "ops/registry.h"
#include "tensor/narrow_float.h"

namespace tenrec {
namespace {

using enum ElementType;

enum Input : uint8_t { kData, kScale, kZeroPoint };

size_t axis_of(const Attributes& attributes, size_t rank) {
  return normalize_axis(attributes.integer("axis", 1), rank);
}

void require_parameter_dims(const ShapeContext& context, Input input, const Dims& expected) {
  const Dims& dims = context.dims(input);
  bool fits = dims.size() == expected.size();
  for (size_t axis = 0; fits && axis < dims.size(); ++axis) fits = !conflicts(dims[axis], expected[axis]);
  require(fits, "the {} has shape {}, but must have shape {}", input == kScale ? "scale" : "zero point", dims,
          expected);
}

void infer_quantization(ShapeContext& context) {
  const ElementType to = context.attributes.element_type("to");
  context.set_type(0, to);
  const bool quantizes = context.node.is("Quantize");
  const ElementType stored = quantizes ? to : context.type(kData);
  const ElementType real = quantizes ? context.type(kData) : to;
  require((is_integer(stored) || is_float(stored)) && element_size(stored) <= sizeof(int32_t) && real != String &&
              context.type(kScale) != String,
          "{} can't be quantised as {}", real, stored);
  if (context.has(kZeroPoint)) {
    require(context.type(kZeroPoint) == stored, "the zero point is {}, not {}", context.type(kZeroPoint), stored);
  }
  infer_like_input(context);

  const Dim scales = product(context.dims(kScale));
  if (!scales.is_number()) return;
  if (scales == 1) {
    if (context.has(kZeroPoint)) unify(product(context.dims(kZeroPoint)), 1, "the numbers of zero points and scales");
    return;
  }
  Dims expected = context.dims(kData);
  const size_t axis = axis_of(context.attributes, expected.size());
  const int64_t block = context.attributes.integer("block_size", 0);
  require(block >= 0, "block_size is {}", block);
  if (block == 0) {
    expected = {expected[axis]};
  } else {
    expected[axis] = ceil_divide(expected[axis], block);
  }
  require_parameter_dims(context, kScale, expected);
  if (context.has(kZeroPoint)) require_parameter_dims(context, kZeroPoint, expected);
}

double round_to(ElementType type, double value, bool saturate = false) {
  if (type == Float64) return value;
  if (type == Float32) return static_cast<float>(value);
  return decode_narrow_float(type, encode_narrow_float(type, value, saturate));
}

class Quantizer {
 public:
  explicit Quantizer(const StepContext& context)
      : quantizes_(context.node.is("Quantize")),
        saturate_(context.attributes.flag("saturate", true)),
        from_(context.input(kData).type()),
        to_(context.output().type()),
        stored_(quantizes_ ? to_ : from_),
        scale_type_(context.input(kScale).type()),
        precision_(context.attributes.element_type("precision", Float32)),
        shape_{1, 1, context.output().count()} {
    if (context.input(kScale).count() != 1) {
      shape_ = around_axis(context.output().shape(), axis_of(context.attributes, context.output().rank()));
      block_ = static_cast<size_t>(std::min<uint64_t>(context.attributes.integer("block_size", 0), shape_.length));
    }
    const int64_t values = int64_t{1} << encoded_bits(stored_);
    lowest_ = is_signed_integer(stored_) ? -values / 2 : 0;
    highest_ = lowest_ + values - 1;
    has_kernel_ = element_size(stored_) == 1 && is_stored_as_float32(quantizes_ ? from_ : to_) &&
                  is_stored_as_float32(scale_type_) && precision_ == Float32;
  }

  void convert(const Operands& io, size_t begin, size_t end) const {
    const size_t from_size = element_size(from_);
    const size_t to_size = element_size(to_);
    while (begin < end) {
      Run run = run_at(begin);
      run.count = std::min(run.count, has_kernel_ ? end - begin : std::min(end - begin, kPlainBlock));
      const std::byte* x = io.in(kData) + begin * from_size;
      std::byte* y = io.out() + begin * to_size;
      if (has_kernel_) {
        convert_bytes(io, run, x, y);
      } else {
        convert_plainly(io, run, x, y);
      }
      begin += run.count;
    }
  }

 private:
  static constexpr size_t kPlainBlock = 64;

  // Consecutive elements that share a scale or, if it `varies`, have consecutive ones.
  struct Run {
    size_t count;
    size_t first_scale;
    bool varies;
  };

  Run run_at(size_t position) const {
    const auto [outer, length, inner] = shape_;
    const size_t column = position % inner;
    const size_t place = position / inner % length;
    if (block_ == 0) return inner > 1 ? Run{inner - column, place, false} : Run{length - place, place, true};
    const size_t block = position / inner / length * divide_up(length, block_) + place / block_;
    if (inner > 1) return {inner - column, block * inner + column, true};
    return {std::min(block_ - place % block_, length - place), block, false};
  }

  void convert_bytes(const Operands& io, const Run& run, const std::byte* x, std::byte* y) const {
    const std::byte* zero_points = io.in(kZeroPoint);
    const kernels::QuantizedRun bytes{.count = run.count,
                                      .scales = io.in<float>(kScale) + run.first_scale,
                                      .zero_points = zero_points == nullptr ? nullptr : zero_points + run.first_scale,
                                      .varies = run.varies,
                                      .lowest = static_cast<int32_t>(lowest_),
                                      .highest = static_cast<int32_t>(highest_)};
    if (quantizes_) return kernels::quantize(bytes, reinterpret_cast<const float*>(x), y);
    kernels::dequantize(bytes, x, reinterpret_cast<float*>(y));
  }

  void convert_plainly(const Operands& io, const Run& run, const std::byte* x, std::byte* y) const {
    std::array<double, kPlainBlock> values{};
    std::array<double, kPlainBlock> scales{};
    std::array<double, kPlainBlock> zero_points{};
    const auto read = [&](Input input, ElementType type, double* to) {
      if (io.in(input) == nullptr) return;
      kernels::convert(type, io.in(input) + run.first_scale * element_size(type), Float64, to,
                       run.varies ? run.count : 1);
    };
    read(kScale, scale_type_, scales.data());
    read(kZeroPoint, stored_, zero_points.data());
    kernels::convert(from_, x, Float64, values.data(), run.count);
    for (size_t index = 0; index < run.count; ++index) {
      const double scale = scales[run.varies ? index : 0];
      const double zero_point = zero_points[run.varies ? index : 0];
      values[index] = quantizes_ ? quantized(values[index], scale, zero_point)
                                 : round_to(Float32, values[index] - zero_point) * scale;
    }
    kernels::convert(Float64, values.data(), to_, y, run.count);
  }

  double quantized(double x, double scale, double zero_point) const {
    const double quotient = round_to(precision_, round_to(precision_, x) / round_to(precision_, scale));
    if (is_float(to_)) return round_to(to_, quotient + zero_point, saturate_);
    const double whole = std::nearbyint(quotient) + zero_point;
    return std::min(std::max(static_cast<double>(lowest_), whole), static_cast<double>(highest_));
  }

  bool quantizes_;
  bool saturate_;
  bool has_kernel_;
  ElementType from_;
  ElementType to_;
  ElementType stored_;
  ElementType scale_type_;
  ElementType precision_;
  AroundAxis shape_;
  size_t block_ = 0;
  int64_t lowest_;
  int64_t highest_;
};

Step prepare_quantization(StepContext& context) {
  return [quantizer = Quantizer(context), count = context.output().count()](const Operands& io) {
    parallel_for(count, 1, [&](size_t begin, size_t end, size_t) { quantizer.convert(io, begin, end); });
  };
}

void infer_dynamic_quantization(ShapeContext& context) {
  context.set_type(kData, Uint8);
  context.set_type(kScale, Float32);
  context.set_type(kZeroPoint, Uint8);
  context.set_dims(kScale, {});
  context.set_dims(kZeroPoint, {});
  context.require_float32(0);
  infer_like_input(context);
}

// Where the range holds nothing but zero, the scale is 1.
Step prepare_dynamic_quantization(StepContext& context) {
  require(context.output_count() == 3, "it must have three outputs");
  return [count = context.output().count()](const Operands& io) {
    const auto* x = io.in<float>(kData);
    const auto [low, high] = kernels::range_with_zero(x, count);
    const float scale = high == low ? 1 : (high - low) / 255;
    *io.out<float>(kScale) = scale;
    *io.out<uint8_t>(kZeroPoint) = static_cast<uint8_t>(std::min(std::max(0.0F, std::nearbyint(-low / scale)), 255.0F));
    parallel_for(count, 1, [&](size_t begin, size_t end, size_t) {
      kernels::quantize({.count = end - begin, .scales = &scale, .zero_points = io.out(kZeroPoint)}, x + begin,
                        io.out() + begin);
    });
  };
}

constexpr OpDef kOps[] = {
    {.name = "DynamicQuantize", .infer = infer_dynamic_quantization, .prepare = prepare_dynamic_quantization},
    {.name = "Quantize", .infer = infer_quantization, .prepare = prepare_quantization},
    {.name = "Dequantize", .infer = infer_quantization, .prepare = prepare_quantization},
};

}  // namespace

std::span<const OpDef> quantization_ops() { return kOps; }

bool covers_whole_tensor(const Node& node) {
  const auto is_scalar = [](const Value* value) {
    return value == nullptr || (value->has_rank() && value->rank() == 0);
  };
  return is_scalar(node.input(kScale)) && is_scalar(node.input(kZeroPoint));
}

std::optional<ByteCoding> byte_coding_of(const Node& node) {
  if (!node.is("Quantize") && !node.is("Dequantize")) return std::nullopt;
  ElementType stored = node.input(kData)->element();
  ElementType real = node.output()->element();
  if (node.is("Quantize")) std::swap(stored, real);
  if (!is_byte(stored) || real != Float32 || node.input(kScale)->element() != Float32 ||
      node.attributes.element_type("precision", Float32) != Float32 || !covers_whole_tensor(node))
    return std::nullopt;
  const double scale = node.input(kScale)->scalar().value_or(0);
  const std::optional<double> zero_point = node.input(kZeroPoint) == nullptr ? 0 : node.input(kZeroPoint)->scalar();
  if (!zero_point || std::isnan(scale) || scale < 1e-30 || scale > 1e30) return std::nullopt;
  return ByteCoding{stored, static_cast<float>(scale), static_cast<float>(*zero_point)};
}

}  // namespace tenrec
