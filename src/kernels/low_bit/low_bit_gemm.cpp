#include "kernels/low_bit/low_bit_gemm.h"

#include <algorithm>

#include "base/thread_pool.h"
#include "kernels/gemm/tiles.h"
#include "kernels/low_bit/digits.h"
#include "kernels/simd/simd_bytes.h"

namespace tenrec::kernels {
namespace {

// Up to this many rows, exact digits are faster than floats, which must first be made of the weights.
constexpr size_t kMostExactRows = 8;
// How many columns become floats at a time: whole groups, and whole panels in either engine.
constexpr size_t kSliceWidth = 48;

bool prefers_digits(const LowBitGemm& product) { return product.allows_int8 || product.rows <= kMostExactRows; }

template <size_t kBits>
[[gnu::noinline]] void expand_words(const uint32_t* codes, size_t words, float* to, size_t stride, F32x4 zero_point,
                                    F32x4 scale) {
  const U32x4 mask = constant_bits<U32x4, (1U << kBits) - 1>();
  for (; words > 0; --words, codes += kLowBitGroup) {
    const auto word = load_as<U32x4>(codes);
    TENREC_UNROLL for (size_t shift = 0; shift < 32; shift += kBits) {
      store(to, (to_floats(std::bit_cast<I32x4>(word >> shift & mask)) - zero_point) * scale);
      advance(to, stride);
    }
  }
}

// Makes floats of four columns, in rows `stride` apart.
void expand_strip(const LowBitMatrix& b, size_t column, float* to, size_t stride) {
  const size_t group = column / kLowBitGroup;
  const uint32_t* const codes = b.codes + group * b.words() * kLowBitGroup + column % kLowBitGroup;
  const size_t first_block = group * b.blocks() * kLowBitGroup + column % kLowBitGroup;
  const size_t per_word = 32 / b.bits;
  const size_t block_words = b.block_size / per_word;
  size_t k = 0;
  if (b.is_regular()) {
    const auto expand = b.bits == 4 ? expand_words<4> : b.bits == 8 ? expand_words<8> : expand_words<2>;
    const size_t whole_words = b.depth / per_word;
    for (size_t word = 0, at = first_block; word < whole_words; word += block_words, at += kLowBitGroup) {
      expand(codes + word * kLowBitGroup, std::min(block_words, whole_words - word), to + word * per_word * stride,
             stride, zero_points_at(b, at), load(b.scales + at));
    }
    k = whole_words * per_word;
  }
  const int block_shift = std::countr_zero(b.block_size);
  const float* const levels = b.levels;
  for (; k < b.depth; ++k) {
    const size_t at = first_block + (b.block_indices != nullptr ? b.block_indices[k] : k >> block_shift) * kLowBitGroup;
    const size_t bit = (levels != nullptr ? k ^ 1 : k) * b.bits;
    const U32x4 code = load_as<U32x4>(codes + bit / 32 * kLowBitGroup) >> bit % 32 & ((1U << b.bits) - 1);
    const F32x4 unscaled = levels != nullptr ? F32x4{levels[code[0]], levels[code[1]], levels[code[2]], levels[code[3]]}
                                             : to_floats(std::bit_cast<I32x4>(code)) - zero_points_at(b, at);
    store(to + k * stride, unscaled * load(b.scales + at));
  }
}

void multiply_slice(const LowBitGemm& product, size_t first, float* floats) {
  const LowBitMatrix& b = product.b;
  const size_t columns = std::min(kSliceWidth, b.columns - first);
  // A last slice that ends within a strip lies row by row, since its panels could be narrower than one.
  const bool in_panels = columns % kLanes == 0;
  for (size_t column = 0; column < columns;) {
    const size_t width = in_panels ? panel_width(columns - column) : round_up(columns, kLanes);
    for (size_t strip = 0; strip < width; strip += kLanes)
      expand_strip(b, first + column + strip, floats + column * b.depth + strip, width);
    column += width;
  }
  gemm({.rows = product.rows,
        .columns = columns,
        .depth = b.depth,
        .a = product.a,
        .a_stride = b.depth,
        .packed_b = floats,
        .c = product.c + first,
        .c_stride = product.c_stride,
        .epilogue = product.epilogue.from(0, first),
        .plain_b = in_panels ? nullptr : floats,
        .b_stride = round_up(columns, kLanes)});
}

}  // namespace

void interleave_columns(const std::byte* from, size_t columns, size_t length, std::byte* to, std::byte* spare) {
  const size_t group_bytes = kLowBitGroup * length * sizeof(uint32_t);
  for (size_t first = 0; first < columns && length > 0; first += kLowBitGroup, to += group_bytes) {
    for (size_t column = 0; column < kLowBitGroup; ++column) {
      const bool is_present = first + column < columns;
      for (size_t index = 0; index < length; ++index, from += is_present ? sizeof(uint32_t) : 0)
        store_as(spare + (index * kLowBitGroup + column) * sizeof(uint32_t), is_present ? load_as<uint32_t>(from) : 0);
    }
    std::memcpy(to, spare, group_bytes);
  }
}

void interleave_zero_points(const LowBitMatrix& b, const uint8_t* from, uint8_t* to) {
  const uint64_t column_bits = b.block_size == kWholeColumn ? b.bits : round_up(b.blocks() * b.bits, 8);
  for (size_t first = 0; first < b.columns; first += kLowBitGroup) {
    for (size_t bit = 0, end = b.blocks() * b.bits; bit < end; bit += b.bits) {
      for (size_t column = first; column < first + kLowBitGroup; ++column) {
        const uint64_t at = column * column_bits + bit;
        *to++ = column < b.columns ? from[at / 8] >> at % 8 & ((1U << b.bits) - 1) : 0;
      }
    }
  }
}

size_t scratch_size(const LowBitGemm& product) {
  LowBitGemm in_digits = product;
  if (!prefers_digits(product)) in_digits.rows = kMostExactRows;
  return std::max(checked_size(thread_count(), product.b.depth, kSliceWidth * sizeof(float)), digits_size(in_digits));
}

void low_bit_gemm(const LowBitGemm& product, std::byte* scratch) {
  const LowBitMatrix& b = product.b;
  if (b.is_regular() && prefers_digits(product) && multiply_as_digits(product, scratch)) return;
  const uint64_t cost = uint64_t{product.rows + 3} * b.depth * kSliceWidth / kProductsPerCycle + 1;
  parallel_for(divide_up(b.columns, kSliceWidth), cost, [&](size_t begin, size_t end, size_t thread) {
    float* const floats = reinterpret_cast<float*>(scratch) + thread * b.depth * kSliceWidth;
    for (size_t slice = begin; slice < end; ++slice) multiply_slice(product, slice * kSliceWidth, floats);
  });
}

}  // namespace tenrec::kernels
