// What the relaxed dot makes of a full byte is the host's choice, so a probe asks. Arm takes it as signed, and is
// exact. x86 takes it as unsigned, and saturates where the two weights of a pair add up to more than 128. Those places
// of the depth are multiplied twice, each time by half of their weights.
#include "kernels/integer/quads.h"

#include <algorithm>
#include <utility>

#include "base/thread_pool.h"
#include "kernels/gemm/gemm.h"
#include "kernels/integer/epilogue.h"
#include "kernels/integer/tiles.h"
#include "kernels/simd/simd_bytes.h"

namespace tenrec::kernels {
namespace {

// Eight columns at four places of the depth.
struct Quads {
  I8x16 halves[2];
};
// The other half of a place's weights, and where its bytes lie in a tile's rows.
struct Remainder {
  Quads weights;
  size_t offset;
};
static_assert(sizeof(Quads) + sizeof(Remainder) == kGatheredQuadBytes);

struct Panel {
  const Quads* quads;
  size_t count;
  const Remainder* remainders;
  const Remainder* remainders_end;
  U32x4 totals[2];
  U32x4 zero_points[2];
};

template <FullBytes kBytes>
TENREC_INLINE U32x4 add_quads(U32x4 sums, I8x16 weights, I8x16 x, [[maybe_unused]] I16x8 ones) {
#if defined(__wasm_simd128__)
  // V8 would make the ones anew for each four-byte dot.
  if (kBytes == FullBytes::Unsigned) return add_dot(sums, dot_byte_pairs(weights, x), ones);
  return std::bit_cast<U32x4>(add_byte_quads(weights, x, std::bit_cast<I32x4>(sums)));
#else
  for (int lane = 0; lane < 16; lane += 2) {
    const auto product = [&](int at) { return weights[at] * (kBytes == FullBytes::Signed ? x[at] : x[at] & 0xFF); };
    const int pair = product(lane) + product(lane + 1);
    sums[lane / 4] += kBytes == FullBytes::Signed ? pair : std::clamp(pair, INT16_MIN, INT16_MAX);
  }
  return sums;
#endif
}

// Puts each row's quads side by side with those of the other rows of its tile, and returns the sum of its bytes. `flip`
// makes them signed, which is how they are summed, and `reflip` makes those what the instruction reads.
[[gnu::noinline]] uint32_t interleave_row(const std::byte* from, size_t depth, uint8_t flip, uint8_t reflip,
                                          std::byte* to) {
  const I8x16 ones = constant_bits<I8x16, 0x01010101>();
  const I8x16 places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  U32x4 total = {};
  for (size_t done = 0; done < depth; done += kByteLanes, advance(to, kLanes * kTileQuadBytes)) {
    I8x16 bytes = load_as<I8x16>(from + done) ^ static_cast<int8_t>(flip);
    if (depth - done < kByteLanes) bytes &= places < static_cast<int8_t>(depth - done);
    total = add_dot(total, dot_byte_pairs(bytes, ones), I16x8{} + 1);
    bytes ^= static_cast<int8_t>(reflip);
    TENREC_UNROLL for (size_t quad = 0; quad < kLanes; ++quad)
        store_as(to + quad * kTileQuadBytes, std::bit_cast<U32x4>(bytes)[quad]);
  }
  return total[0] + total[1] + total[2] + total[3];
}

[[gnu::noinline]] void gather_panel(const int8_t* packed, size_t pairs, bool splits, Quads* quads,
                                    Remainder* remainders, Panel& panel) {
  const I8x16 byte_ones = constant_bits<I8x16, 0x01010101>();
  const I16x8 ones = short_ones();
  const I16x8 most = I16x8{} + opaque(static_cast<int16_t>(splits ? 128 : INT16_MAX));
  U32x4 totals[2] = {};
  for (size_t pair = 0; pair < pairs; pair += 2, advance(packed, 2 * kPairValues), advance(quads, 1)) {
    const auto first = load_as<I16x8>(packed);
    const I16x8 second = pair + 1 < pairs ? load_as<I16x8>(packed + kPairValues) : I16x8{};
    Quads weights{
        {std::bit_cast<I8x16>(interleave_low(first, second)), std::bit_cast<I8x16>(interleave_high(first, second))}};
    I16x8 saturates = {};
    TENREC_UNROLL for (size_t half = 0; half < 2; ++half) {
      const I16x8 sums = dot_byte_pairs(weights.halves[half], byte_ones);
      totals[half] = add_dot(totals[half], sums, ones);
      saturates |= __builtin_elementwise_abs(sums) > most;
    }
    if (any_lane(std::bit_cast<I32x4>(saturates))) {
      remainders->offset = pair / 2 * kTileQuadBytes;
      TENREC_UNROLL for (size_t half = 0; half < 2; ++half) weights.halves[half] -= remainders->weights.halves[half] =
          weights.halves[half] >> 1;
      ++remainders;
    }
    *quads = weights;
  }
  panel.remainders_end = remainders;
  panel.totals[0] = totals[0];
  panel.totals[1] = totals[1];
}

template <FullBytes kBytes>
[[gnu::noinline]] void multiply_quads(const std::byte* x, size_t tile_bytes, const RowTerms* terms, size_t rows,
                                      const Panel& panel, uint32_t* sums) {
  const I16x8 ones = short_ones();
  for (const RowTerms* const end = terms + rows; terms < end; terms += kIntegerTileRows, x += tile_bytes) {
    U32x4 tile[kIntegerTileRows][2] = {};
    const auto add = [&](const std::byte* a, const Quads& weights) {
      const Quads b = weights;
      TENREC_UNROLL for (size_t r = 0; r < kIntegerTileRows; ++r) {
        const auto left = std::bit_cast<I8x16>(I32x4{} + load_as<int32_t>(a + r * kQuad));
        TENREC_UNROLL for (size_t half = 0; half < 2; ++half) tile[r][half] =
            add_quads<kBytes>(tile[r][half], b.halves[half], left, ones);
      }
    };
    const std::byte* a = x;
    const Quads* b = panel.quads;
    const Quads* const last = b + panel.count;
    do {
      add(a, *b);
      advance(a, kTileQuadBytes);
      advance(b, 1);
    } while (b != last);
    if constexpr (kBytes == FullBytes::Unsigned) {
      for (const Remainder* more = panel.remainders; more != panel.remainders_end; advance(more, 1))
        add(x + more->offset, more->weights);
    }
    TENREC_UNROLL for (size_t r = 0; r < kIntegerTileRows; ++r, sums += kSumColumns) {
      TENREC_UNROLL for (size_t half = 0; half < 2; ++half) {
        store_as(sums + half * kLanes,
                 tile[r][half] - terms[r].zero_point * panel.totals[half] - terms[r].total * panel.zero_points[half]);
      }
    }
  }
}

}  // namespace

FullBytes probe_full_bytes() {
  if (!kHasByteDots) return FullBytes::Unusable;
#if defined(__wasm_simd128__)
  // Volatile, so that the host answers and no optimiser does.
  const volatile I8x16 weights =
      I8x16{-128, 0, 64, 64, -64, -64, 127, -128, -128, -128, -128, -128, 127, 127, 127, 127};
  const I16x8 pairs = dot_byte_pairs(weights, I8x16{} - 1);
  if (pairs[0] == -32640 && pairs[1] == 32640 && pairs[2] == -32640 && pairs[3] == -255) return FullBytes::Unsigned;
  const I32x4 quads = add_byte_quads(weights, I8x16{} + INT8_MIN, I32x4{});
  const bool is_exact = quads[0] == 0 && quads[1] == 16512 && quads[2] == 65536 && quads[3] == -65024;
  return is_exact ? FullBytes::Signed : FullBytes::Unusable;
#else
  return register_file() == RegisterFile::Small ? FullBytes::Unsigned : FullBytes::Signed;
#endif
}

bool QuadPlan::pays(const IntegerOperands& operands) const {
  if (!kHasByteDots) std::unreachable();
  if (!is_unsigned_) return true;
  constexpr size_t kSampledPanels = 4;
  constexpr size_t kPlacesForOneSplit = 4;
  auto* const quads = reinterpret_cast<Quads*>(thread_scratch(operands, 0) + kSumBytes);
  auto* const remainders = reinterpret_cast<Remainder*>(quads + quads_);
  const size_t panels = divide_up(packing_.columns, kPanelColumns);
  size_t places = 0;
  size_t splits = 0;
  for (size_t index = 0; index < panels; index += divide_up(panels, kSampledPanels), places += quads_) {
    Panel panel{};
    gather_panel(operands.packed + index * packing_.panel_bytes, packing_.panel_bytes / kPairValues, true, quads,
                 remainders, panel);
    splits += panel.remainders_end - remainders;
  }
  return splits <= places / kPlacesForOneSplit;
}

void QuadPlan::operator()(const IntegerOperands& operands) const {
  if (!kHasByteDots) std::unreachable();  // Keeps all of this out of an engine that never plans it.
  parallel_for(rows_, quads_, [&](size_t row, size_t end, size_t) {
    for (; row < end; ++row) interleave(operands, row);
  });
  for_each_integer_block(
      divide_up(rows_, height_), packing_.columns, SIZE_MAX,
      uint64_t{height_} * (packing_.panel_bytes / 2 + kSumColumns),
      [&](size_t block, ColumnRange range, size_t thread) { run_block(operands, block * height_, range, thread); });
}

RowTerms* QuadPlan::terms(const IntegerOperands& operands) const {
  return reinterpret_cast<RowTerms*>(operands.scratch + input_bytes_);
}

std::byte* QuadPlan::thread_scratch(const IntegerOperands& operands, size_t thread) const {
  return operands.scratch + input_bytes_ + term_bytes_ + thread * thread_bytes_;
}

void QuadPlan::interleave(const IntegerOperands& operands, size_t row) const {
  const size_t depth = packing_.inputs;
  const int8_t zero_point = operands.x_meaning.signed_zero_point(row);
  const uint32_t total =
      interleave_row(operands.x + row * depth, depth, operands.x_meaning.flip(), is_unsigned_ ? 0x80 : 0,
                     operands.scratch + row / kIntegerTileRows * tile_bytes_ + row % kIntegerTileRows * kQuad);
  terms(operands)[row] = {static_cast<uint32_t>(zero_point + (is_unsigned_ ? 0x80 : 0)),
                          total - static_cast<uint32_t>(depth * zero_point)};
}

[[gnu::noinline]] void QuadPlan::run_block(const IntegerOperands& operands, size_t first_row, ColumnRange range,
                                           size_t thread) const {
  std::byte* const own = thread_scratch(operands, thread);
  auto* const sums = reinterpret_cast<uint32_t*>(own);
  auto* const quads = reinterpret_cast<Quads*>(own + kSumBytes);
  auto* const remainders = reinterpret_cast<Remainder*>(quads + quads_);
  const size_t rows = std::min(height_, rows_ - first_row);
  for (size_t chunk = range.begin; chunk < range.end; chunk += kSumColumns) {
    const size_t columns = std::min(kSumColumns, range.end - chunk);
    for (size_t column = 0; column < columns; column += kPanelColumns) {
      const I16x8 zero_points = panel_zero_points(operands.weight_meaning, chunk + column);
      Panel panel{
          .quads = quads,
          .count = quads_,
          .remainders = remainders,
          .zero_points = {std::bit_cast<U32x4>(widen_low(zero_points)), std::bit_cast<U32x4>(widen_high(zero_points))}};
      gather_panel(operands.packed + (chunk + column) / kPanelColumns * packing_.panel_bytes,
                   packing_.panel_bytes / kPairValues, is_unsigned_, quads, remainders, panel);
      (is_unsigned_ ? multiply_quads<FullBytes::Unsigned>
                    : multiply_quads<FullBytes::Signed>)(operands.scratch + first_row / kIntegerTileRows * tile_bytes_,
                                                         tile_bytes_, terms(operands) + first_row, rows, panel,
                                                         sums + column);
    }
    IntegerEpilogue(operands, packing_.columns, chunk, columns).finish(sums, kSumColumns, first_row, rows);
  }
}

}  // namespace tenrec::kernels
