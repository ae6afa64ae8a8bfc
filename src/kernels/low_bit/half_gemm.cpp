#include "kernels/low_bit/half_gemm.h"

#include <algorithm>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/gemm/tiles.h"
#include "kernels/simd/simd_bytes.h"

namespace tenrec::kernels {
namespace {

constexpr size_t kHalves = sizeof(I16x8) / sizeof(uint16_t);
// Up to this many rows take the halves as they lie. For more, a slice of columns at a time becomes floats.
constexpr size_t kMostDotRows = 8;
// Whole panels in either engine.
constexpr size_t kSliceWidth = 48;

// A half whose sign, exponent and fraction have moved to a float's places is this many powers of two too small.
constexpr int kBiasGap = 112;

float power_of_two(int exponent) { return std::bit_cast<float>((127 + exponent) << 23); }

// Does that for the two halves of each lane.
class Widener {
 public:
  TENREC_INLINE F32x4 upper(I32x4 words) const { return std::bit_cast<F32x4>((words >> 3) & fields_); }
  TENREC_INLINE F32x4 lower(I32x4 words) const {
    return upper(std::bit_cast<I32x4>(std::bit_cast<U32x4>(words) << 16));
  }

 private:
  I32x4 fields_ = constant_bits<I32x4, 0x8FFFE000>();
};

// A row as `dot_columns` reads it: in eights, with the even places first, and scaled up to make good the halves' bias.
// Returns the power of two by which its products are then too small.
[[gnu::noinline]] int prepare_row(const float* a, size_t depth, float* to) {
  const auto masked = [&](size_t at) {
    return I32x4{0, 1, 2, 3} < static_cast<int32_t>(depth - at) ? load(a + at) : F32x4{};
  };
  F32x4 largest = {};
  for (size_t at = 0; at < depth; at += kLanes) largest = at_least(largest, absolute(masked(at)));
  const int exponent =
      std::clamp((std::bit_cast<int>(std::max({largest[0], largest[1], largest[2], largest[3]})) >> 23) - 127,
                 kBiasGap - 127, 127);
  const float factor = power_of_two(kBiasGap - exponent);
  for (size_t at = 0; at < depth; at += kHalves) {
    const F32x4 first = masked(at) * factor;
    const F32x4 second = masked(at + kLanes) * factor;
    store(to + at, __builtin_shufflevector(first, second, 0, 2, 4, 6));
    store(to + at + kLanes, __builtin_shufflevector(first, second, 1, 3, 5, 7));
  }
  return exponent;
}

// The products of one or two rows with four columns, which may lie anywhere. Either way there are eight sums in flight.
template <size_t kRows>
[[gnu::noinline]] void dot_columns(const float* a, const HalfMatrix& b, const size_t (&columns)[kLanes],
                                   F32x4* totals) {
  const Widener widen;
  const uint16_t* halves[kLanes];
  TENREC_UNROLL for (size_t c = 0; c < kLanes; ++c) halves[c] = b.halves + columns[c] * b.depth;
  const float* second = a + round_up(b.depth, kHalves);
  F32x4 sums[2][kLanes] = {};
  for (const float* const end = a + b.depth; a < end; advance(a, kHalves)) {
    TENREC_UNROLL for (size_t c = 0; c < kLanes; ++c) {
      const auto words = load_as<I32x4>(halves[c]);
      const F32x4 even = widen.lower(words);
      sums[0][c] = multiply_add(even, load(a), sums[0][c]);
      if constexpr (kRows == 2) sums[1][c] = multiply_add(even, load(second), sums[1][c]);
      const F32x4 odd = widen.upper(words);
      sums[2 - kRows][c] = multiply_add(odd, load(a + kLanes), sums[2 - kRows][c]);
      if constexpr (kRows == 2) sums[1][c] = multiply_add(odd, load(second + kLanes), sums[1][c]);
      advance(halves[c], kHalves);
    }
    if constexpr (kRows == 2) advance(second, kHalves);
  }
  TENREC_UNROLL for (size_t half = 0; half < 2; ++half) {
    auto& [w, x, y, z] = sums[half];
    transpose_4x4(w, x, y, z);
    totals[half] = (w + x) + (y + z);
  }
  if constexpr (kRows == 1) totals[0] += totals[1];
}

// Memory serves several long streams faster than one, so each lane takes a share of the columns, in order.
void multiply_few_rows(const HalfGemm& product, const float* rows, const float* factors, size_t begin, size_t end) {
  const size_t share = divide_up(end - begin, kLanes);
  for (size_t step = 0; step < share; ++step) {
    size_t columns[kLanes];
    for (size_t lane = 0; lane < kLanes; ++lane) columns[lane] = std::min(begin + lane * share + step, end - 1);
    F32x4 totals[2];
    for (size_t row = 0; row < product.rows; ++row) {
      if (row % 2 == 0) {
        const auto dot = row + 1 < product.rows ? dot_columns<2> : dot_columns<1>;
        dot(rows + row * round_up(product.b.depth, kHalves), product.b, columns, totals);
      }
      const F32x4 sums = totals[row % 2] * factors[row] * product.scale;
      const Epilogue epilogue = product.epilogue.from(row, 0);
      for (size_t lane = 0; lane < kLanes; ++lane) {
        const size_t column = columns[lane];
        float total = sums[lane];
        if (epilogue.bias != nullptr) total += epilogue.bias[column];
        if (epilogue.residual != nullptr) total += epilogue.residual[column];
        product.c[row * product.c_stride + column] = total;
      }
    }
  }
  apply_to_rows(product.epilogue.activation, product.c + begin, product.c_stride, product.rows, end - begin);
}

// Makes floats of four columns, in rows `stride` apart. Columns past the last repeat it, and it writes up to seven rows
// too many.
[[gnu::noinline]] void widen_strip(const HalfGemm& product, size_t column, float* to, size_t stride) {
  const HalfMatrix& b = product.b;
  const Widener widen;
  const F32x4 factor = splat(power_of_two(kBiasGap - b.shift));
  const F32x4 scale = splat(product.scale);
  const uint16_t* halves[kLanes];
  TENREC_UNROLL for (size_t c = 0; c < kLanes; ++c) halves[c] =
      b.halves + std::min(column + c, b.columns - 1) * b.depth;
  for (size_t k = 0; k < b.depth; k += kHalves) {
    F32x4 words[kLanes];
    TENREC_UNROLL for (size_t c = 0; c < kLanes; ++c) words[c] = load_as<F32x4>(halves[c] + k);
    transpose_4x4(words[0], words[1], words[2], words[3]);
    TENREC_UNROLL for (const F32x4 pair : words) {
      store(to, widen.lower(std::bit_cast<I32x4>(pair)) * factor * scale);
      store(to + stride, widen.upper(std::bit_cast<I32x4>(pair)) * factor * scale);
      advance(to, 2 * stride);
    }
  }
}

size_t slice_floats(const HalfMatrix& b) { return checked_size(uint64_t{b.depth} + kHalves, kSliceWidth); }

void multiply_slice(const HalfGemm& product, size_t first, float* floats) {
  const size_t depth = product.b.depth;
  const size_t columns = std::min(kSliceWidth, product.b.columns - first);
  const size_t padded = round_up(columns, kLanes);
  // A last slice that ends within a strip lies row by row, since its panels could be narrower than one.
  const bool in_panels = columns == padded;
  for (size_t column = 0; column < columns;) {
    const size_t width = in_panels ? panel_width(columns - column) : padded;
    for (size_t strip = 0; strip < width; strip += kLanes)
      widen_strip(product, first + column + strip, floats + column * depth + strip, width);
    column += width;
  }
  gemm({.rows = product.rows,
        .columns = columns,
        .depth = depth,
        .a = product.a,
        .a_stride = depth,
        .packed_b = floats,
        .c = product.c + first,
        .c_stride = product.c_stride,
        .epilogue = product.epilogue.from(0, first),
        .plain_b = in_panels ? nullptr : floats,
        .b_stride = padded});
}

}  // namespace

void widen_halves(const HalfMatrix& b, size_t first, size_t count, float* to) {
  using Quarter = int16_t __attribute__((vector_size(8)));
  const Widener widen;
  const float factor = power_of_two(kBiasGap - b.shift);
  for (size_t done = 0; done < count; done += kLanes) {
    const I32x4 words = __builtin_convertvector(load_as<Quarter>(b.halves + first + done), I32x4);
    store_up_to(to + done, widen.lower(words) * factor, count - done);
  }
}

void transpose_halves(const uint16_t* from, size_t rows, size_t columns, uint16_t* to, size_t to_stride) {
  for (size_t column = 0; column < columns; ++column, to += to_stride) {
#pragma clang loop vectorize(disable)
    for (size_t row = 0; row < rows; ++row) to[row] = from[row * columns + column];
  }
}

int normalize_halves(uint16_t* halves, size_t count) {
  constexpr int kFractionBits = 10;
  constexpr int kLargestExponent = 30;
  uint16_t largest = 0;
  for (size_t index = 0; index < count; ++index) largest = std::max<uint16_t>(largest, halves[index] & 0x7FFF);
  const int shift = std::min(kFractionBits, kLargestExponent - (largest >> kFractionBits));
#pragma clang loop vectorize(disable)
  for (size_t index = 0; shift > 0 && index < count; ++index) {
    const unsigned half = halves[index];
    if ((half & 0x7C00) != 0) [[likely]] {
      halves[index] = half + (shift << kFractionBits);
    } else {
      const unsigned steps = (half & 0x3FF) << shift;
      const int exponent = std::max(std::bit_width(steps) - (kFractionBits + 1), 0);
      halves[index] = (half & 0x8000) + (exponent << kFractionBits) + (steps >> exponent);
    }
  }
  return shift;
}

size_t scratch_size(const HalfGemm& product) {
  return product.rows <= kMostDotRows ? checked_size(product.rows, round_up(product.b.depth, kHalves))
                                      : checked_size(thread_count(), slice_floats(product.b));
}

void half_gemm(const HalfGemm& product, float* scratch) {
  const HalfMatrix& b = product.b;
  float factors[kMostDotRows];
  for (size_t row = 0; product.rows <= kMostDotRows && row < product.rows; ++row) {
    const int exponent = prepare_row(product.a + row * b.depth, b.depth, scratch + row * round_up(b.depth, kHalves));
    factors[row] = power_of_two(exponent - b.shift);
  }
  const uint64_t cost = uint64_t{product.rows + 2} * b.depth * kSliceWidth / kProductsPerCycle + 1;
  parallel_for(divide_up(b.columns, kSliceWidth), cost, [&](size_t begin, size_t end, size_t thread) {
    if (product.rows <= kMostDotRows)
      return multiply_few_rows(product, scratch, factors, begin * kSliceWidth, std::min(end * kSliceWidth, b.columns));
    for (size_t slice = begin; slice < end; ++slice)
      multiply_slice(product, slice * kSliceWidth, scratch + thread * slice_floats(b));
  });
}

}  // namespace tenrec::kernels
