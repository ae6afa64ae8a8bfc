#include "kernels/integer/epilogue.h"

#include <algorithm>
#include <cmath>

#include "base/checked.h"
#include "kernels/elementwise/quantize.h"
#include "kernels/gemm/tiles.h"
#include "kernels/simd/simd_bytes.h"

namespace tenrec::kernels {
namespace {

bool is_clamp(const Unary& activation) { return activation.op == UnaryOp::Identity || activation.op == UnaryOp::Clip; }

}  // namespace

IntegerEpilogue::IntegerEpilogue(const IntegerOperands& operands, size_t width, size_t first_column, size_t columns)
    : operands_(operands),
      width_(width),
      first_column_(first_column),
      columns_(columns),
      requantizes_(operands.result == IntegerResult::Bytes && is_clamp(operands.activation) &&
                   operands.y_meaning.scale(0) > 0) {
  const float divisor = requantizes_ ? operands.y_meaning.scale(0) : 1;
  const bool clips = operands.activation.op == UnaryOp::Clip;
  low_ = clips ? operands.activation.alpha / divisor : -INFINITY;
  high_ = clips ? operands.activation.beta / divisor : INFINITY;
  if (requantizes_) {
    const auto lowest = static_cast<float>(INT8_MIN - operands.y_meaning.signed_zero_point(0));
    low_ = std::min(std::max(lowest, low_), lowest + UINT8_MAX);
    high_ = std::max(std::min(lowest + UINT8_MAX, high_), lowest);
  }
  residual_scale_ = operands.residual_meaning.scale(0) / divisor;

  const float x_scale = operands.x_meaning.scales.varies ? 1 : operands.x_meaning.scale(0);
  const Parameter<float> scales = operands.weight_meaning.scales;
  for (size_t index = 0; index < round_up(columns, kByteLanes); index += kLanes) {
    const size_t column = first_column + index;
    const F32x4 scale = scales.varies ? load(scales.values + column) : splat(scales.at(0, 1));
    store(factors_ + index, x_scale * scale / divisor);
    store(biases_ + index, operands.bias != nullptr ? load(operands.bias + column) / divisor : F32x4{});
    store_as(integer_biases_ + index,
             operands.integer_bias != nullptr ? load_as<U32x4>(operands.integer_bias + column) : U32x4{});
  }
}

void IntegerEpilogue::store_sums(const uint32_t* sums, size_t row) const {
  auto* y = reinterpret_cast<uint32_t*>(operands_.y) + row * operands_.y_stride + first_column_;
  size_t index = 0;
  for (; index + kLanes <= columns_; index += kLanes) {
    store_as(y + index, load_as<U32x4>(sums + index) + load_as<U32x4>(integer_biases_ + index));
  }
  _Pragma("clang loop vectorize(disable)") for (; index < columns_; ++index) y[index] =
      sums[index] + integer_biases_[index];
}

// `y_stride` is in bytes.
template <bool kToBytes>
[[gnu::noinline]] void IntegerEpilogue::scale_rows(const uint32_t* sums, size_t sum_stride, size_t first_row,
                                                   size_t count, std::byte* y, size_t y_stride) const {
  const size_t columns = columns_;
  const F32x4 low = splat(low_);
  const F32x4 high = splat(high_);
  const ByteRounder round(operands_.y_meaning.signed_zero_point(0), operands_.y_meaning.flip());
  const Parameter<float> row_scales = operands_.x_meaning.scales;
  const float* const residual = operands_.residual;
  const std::byte* const byte_residual = operands_.byte_residual;
  const bool is_plain = !row_scales.varies && residual == nullptr && byte_residual == nullptr;
  for (size_t row = first_row; row < first_row + count; ++row, sums += sum_stride, y += y_stride) {
    for (size_t index = 0; index < columns; index += kByteLanes) {
      const uint32_t* from = opaque(sums + index);
      const uint32_t* integer_biases = opaque(integer_biases_ + index);
      const float* factors = opaque(factors_ + index);
      const float* biases = opaque(biases_ + index);
      F32x4 values[kLanes];
      TENREC_UNROLL for (size_t v = 0; v < kLanes; ++v) {
        const U32x4 sum = load_as<U32x4>(from + v * kLanes) + load_as<U32x4>(integer_biases + v * kLanes);
        values[v] = __builtin_convertvector(std::bit_cast<I32x4>(sum), F32x4) * load(factors + v * kLanes);
      }
      // Kept opaque, or LLVM makes a copy of the loop for each case.
      if (!opaque(is_plain)) {
        const size_t place = row * width_ + first_column_ + index;
        if (opaque(row_scales.varies)) {
          TENREC_UNROLL for (F32x4& value : values) value *= row_scales.values[row];
        }
        if (opaque(residual) != nullptr) {
          TENREC_UNROLL for (size_t v = 0; v < kLanes; ++v) {
            values[v] += load(residual + place + v * kLanes) * residual_scale_;
          }
        } else if (opaque(byte_residual) != nullptr) {
          const ByteMeaning& meaning = operands_.residual_meaning;
          F32x4 stored[kLanes];
          load_centred(byte_residual + place, meaning.flip(), meaning.signed_zero_point(0), stored);
          TENREC_UNROLL for (size_t v = 0; v < kLanes; ++v) values[v] += stored[v] * residual_scale_;
        }
      }
      TENREC_UNROLL for (size_t v = 0; v < kLanes; ++v) {
        const F32x4 value = values[v] + load(biases + v * kLanes);
        // A NaN becomes the lowest byte.
        values[v] = at_most(kToBytes ? at_least(low, value) : at_least(value, low), high);
      }
      if constexpr (kToBytes) {
        store_bytes_up_to(y + index, round(values), columns - index);
      } else {
        store_floats_up_to(reinterpret_cast<float*>(y) + index, values, columns - index);
      }
    }
  }
}

void IntegerEpilogue::finish(uint32_t* sums, size_t sum_stride, size_t first_row, size_t count) const {
  const size_t y_stride = operands_.y_stride;
  const size_t first = first_row * y_stride + first_column_;
  if (operands_.result == IntegerResult::Sums) {
    for (size_t row = 0; row < count; ++row) store_sums(sums + row * sum_stride, first_row + row);
    return;
  }
  if (requantizes_) return scale_rows<true>(sums, sum_stride, first_row, count, operands_.y + first, y_stride);

  const bool gives_floats = operands_.result == IntegerResult::Floats;
  float* const reals = gives_floats ? reinterpret_cast<float*>(operands_.y) + first : reinterpret_cast<float*>(sums);
  const size_t stride = gives_floats ? y_stride : sum_stride;
  scale_rows<false>(sums, sum_stride, first_row, count, reinterpret_cast<std::byte*>(reals), stride * sizeof(float));
  if (!is_clamp(operands_.activation)) apply_to_rows(operands_.activation, reals, stride, count, columns_);
  if (gives_floats) return;
  const ByteMeaning& meaning = operands_.y_meaning;
  const float scale = meaning.scale(0);
  const QuantizedRun run{.count = columns_,
                         .scales = &scale,
                         .zero_points = meaning.zero_points.values,
                         .lowest = INT8_MIN + meaning.flip(),
                         .highest = INT8_MAX + meaning.flip()};
  for (size_t row = 0; row < count; ++row) quantize(run, reals + row * stride, operands_.y + first + row * y_stride);
}

}  // namespace tenrec::kernels
