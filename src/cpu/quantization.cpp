#include <algorithm>
#include <array>
#include <cmath>

#include "base/thread_pool.h"
#include "cpu/operators.h"
#include "kernels/elementwise/convert.h"
#include "kernels/elementwise/quantize.h"
#include "ops/quantization.h"
#include "tensor/narrow_float.h"

namespace tenrec {
namespace {

using enum ElementType;
using enum Quantize::Input;

double round_to(ElementType type, double value, bool saturate = false) {
  if (type == Float64) return value;
  if (type == Float32) return static_cast<float>(value);
  return decode_narrow_float(type, encode_narrow_float(type, value, saturate));
}

class Quantizer {
 public:
  Quantizer(const StepContext& context, const Quantize& parameters)
      : quantizes_(context.node.is("Quantize")),
        saturate_(parameters.saturate),
        from_(context.input(kInput).type()),
        to_(context.output().type()),
        stored_(quantizes_ ? to_ : from_),
        scale_type_(context.input(kScale).type()),
        precision_(parameters.precision),
        shape_{1, 1, context.output().count()} {
    if (context.input(kScale).count() != 1) {
      shape_ = around_axis(context.output().shape(), normalize_axis(parameters.axis, context.output().rank()));
      block_ = static_cast<size_t>(std::min<uint64_t>(parameters.block_size, shape_.length));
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
      const std::byte* x = io.in(kInput) + begin * from_size;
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
    const auto read = [&](Quantize::Input input, ElementType type, double* to) {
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
  return [quantizer = Quantizer(context, context.node.as<Quantize>()),
          count = context.output().count()](const Operands& io) {
    parallel_for(count, 1, [&](size_t begin, size_t end, size_t) { quantizer.convert(io, begin, end); });
  };
}

// Where the range holds nothing but zero, the scale is 1.
Step prepare_dynamic_quantization(StepContext& context) {
  require(context.output_count() == 3, "it must have three outputs");
  return [count = context.output().count()](const Operands& io) {
    const auto* x = io.in<float>(DynamicQuantize::kInput);
    const auto [low, high] = kernels::range_with_zero(x, count);
    const float scale = high == low ? 1 : (high - low) / 255;
    *io.out<float>(DynamicQuantize::kScale) = scale;
    *io.out<uint8_t>(DynamicQuantize::kZeroPoint) =
        static_cast<uint8_t>(std::min(std::max(0.0F, std::nearbyint(-low / scale)), 255.0F));
    parallel_for(count, 1, [&](size_t begin, size_t end, size_t) {
      kernels::quantize({.count = end - begin, .scales = &scale, .zero_points = io.out(DynamicQuantize::kZeroPoint)},
                        x + begin, io.out() + begin);
    });
  };
}

constexpr CpuOp kOps[] = {
    {.name = "DynamicQuantize", .prepare = prepare_dynamic_quantization},
    {.name = "Quantize", .prepare = prepare_quantization},
    {.name = "Dequantize", .prepare = prepare_quantization},
};

}  // namespace

std::span<const CpuOp> cpu_quantization_ops() { return kOps; }

}  // namespace tenrec
