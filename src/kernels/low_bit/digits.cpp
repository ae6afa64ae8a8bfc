#include "kernels/low_bit/digits.h"

#include <algorithm>
#include <atomic>
#include <limits>
#include <type_traits>
#include <utility>

#include "base/thread_pool.h"
#include "kernels/gemm/tiles.h"
#include "kernels/simd/simd_bytes.h"
#include "kernels/simd/simd_rows.h"

namespace tenrec::kernels {
namespace {

// A run is a block, or this much of one: 16-bit lanes hold the sums of no more.
constexpr size_t kLongestRun = 32;
constexpr size_t kShortestRun = 16;
// A line is one digit of one row. A tile multiplies some lines by a group of columns.
constexpr size_t kMostLines = 3;
constexpr size_t kVectors = kLowBitGroup / kLanes;

// Sums in lanes of 32 bits. V8 would rebuild constant `ones` at each use.
template <class Sums>
TENREC_INLINE I32x4 widened(Sums sums, I16x8 ones) {
  if constexpr (std::is_same_v<Sums, I16x8>) {
    return dot_pairs(sums, ones);
  } else {
    return sums;
  }
}

// A lane of 32 bits belongs to one column. A shift and a mask leave some of a word's codes in it, each as wide as a
// digit, so digits are stored in the order in which their codes come out.
template <size_t kBits>
struct Format {
  static constexpr bool kInBytes = kHasByteDots && kBits < 8;
  using Digit = std::conditional_t<kInBytes, int8_t, int16_t>;
  using Sums = std::conditional_t<kInBytes, I16x8, I32x4>;

  static constexpr size_t kDigitBits = 8 * sizeof(Digit);
  static constexpr size_t kExactDigits = kInBytes ? 3 : 2;
  static constexpr size_t kPerWord = 32 / kBits;
  static constexpr size_t kPerLane = 32 / kDigitBits;
  static constexpr size_t kShifts = kDigitBits / kBits;
  static constexpr uint32_t kOnes = kInBytes ? 0x01010101 : 0x00010001;

  // One run of one line. The lines of a tile take turns.
  struct Run {
    float sum;      // Of the activations as rounded. Only a row's first line has it, and it comes first in any format.
    int32_t start;  // A lane of sums: those of the digits times minus the usual zero point.
    float scale;
    Digit digits[kLongestRun];
  };

  template <class Vector>
  TENREC_INLINE static Vector add_dots(Vector sums, I32x4 digits, I32x4 codes) {
    if constexpr (!kInBytes) {
      return sums + dot_pairs(std::bit_cast<I16x8>(digits), std::bit_cast<I16x8>(codes));
    } else if constexpr (std::is_same_v<Vector, I32x4>) {
      return add_byte_quads(std::bit_cast<I8x16>(digits), std::bit_cast<I8x16>(codes), sums);
    } else {
      return sums + dot_byte_pairs(std::bit_cast<I8x16>(digits), std::bit_cast<I8x16>(codes));
    }
  }

  template <class Vector, size_t... kPlaces>
  TENREC_INLINE static void store_in_order(Digit* to, Vector low, Vector high, std::index_sequence<kPlaces...>) {
    const auto ordered = __builtin_shufflevector(
        low, high, (kPlaces / kPerWord * kPerWord + kPlaces % kPerLane * kShifts + kPlaces % kPerWord / kPerLane)...);
    std::memcpy(to, &ordered, sizeof ordered);
  }

  // Stores sixteen digits, and returns their sums times the usual zero point.
  TENREC_INLINE static Sums store_digits(const I32x4 (&numbers)[4], Digit* to) {
    constexpr auto kPlaces = std::make_index_sequence<kShortestRun>();
    const I16x8 low = narrow(numbers[0], numbers[1]);
    const I16x8 high = narrow(numbers[2], numbers[3]);
    if constexpr (kInBytes) {
      store_in_order(to, narrow(low, high), I8x16{}, kPlaces);
    } else {
      store_in_order(to, low, high, kPlaces);
    }
    const I32x4 zero_points = I32x4{} + static_cast<int32_t>(kOnes << (kBits - 1));
    Sums sums = add_dots(Sums{}, load_as<I32x4>(to), zero_points);
    if constexpr (!kInBytes) sums = add_dots(sums, load_as<I32x4>(to + kShortestRun / 2), zero_points);
    return sums;
  }
};

// How a product's depth is cut.
struct Cut {
  explicit Cut(const LowBitMatrix& b)
      : length(std::min(b.block_size, kLongestRun)),
        count(divide_up(b.depth, length)),
        block_shift(std::countr_zero(b.block_size / length)) {}

  size_t length;
  size_t count;
  size_t block_shift;  // From a run's number to its block's.
};

// Digits are as fine as their block's largest activation allows. Beside an outlier that is too coarse for the rest, as
// shows in the columns where the outlier's weight is zero.
class OutlierWatch {
 public:
  // The largest magnitudes of the quarters of a block, as bits.
  TENREC_INLINE void add(I32x4 peaks) {
    const I32x4 exponents = peaks >> 23;
    greatest_ = __builtin_elementwise_max(greatest_, exponents);
    sums_ += exponents;
    counts_ -= exponents != 0;
  }

  // Whether the greatest is over a thousand times the geometric mean of those that aren't zero.
  TENREC_INLINE bool has_outlier() const {
    constexpr int kMostLostBits = 10;
    return int64_t{__builtin_reduce_max(greatest_) - kMostLostBits} * __builtin_reduce_add(counts_) >
           __builtin_reduce_add(sums_);
  }

 private:
  I32x4 greatest_ = {};
  I32x4 sums_ = {};
  I32x4 counts_ = {};
};

// Writes `digits` lines for a row, in a tile of `lines`.
template <size_t kBits>
[[gnu::noinline]] bool write_digits(const LowBitGemm& product, const float* row, std::byte* to, size_t digits,
                                    size_t lines) {
  using F = Format<kBits>;
  constexpr float kSmallestPeak = 0x1p-80F;
  const size_t length = Cut(product.b).length;
  const float limit = product.allows_int8 ? 127 : std::numeric_limits<typename F::Digit>::max();
  const F32x4 base = splat(2 * limit);
  const F32x4 rounder = constant<math_detail::kRounder>();
  auto* runs = reinterpret_cast<F::Run*>(to);
  OutlierWatch watch;
  for (size_t left = product.b.depth; left > 0;) {
    size_t in_block = std::min(left, product.b.block_size);
    left -= in_block;
    // As integers, magnitudes keep their order, with NaN above all.
    I32x4 peaks = {};
    const auto magnitudes = [&](size_t k) { return std::bit_cast<I32x4>(absolute(load(row + k))); };
    size_t k = 0;
    for (; k + kLanes <= in_block; k += kLanes) peaks = __builtin_elementwise_max(peaks, magnitudes(k));
    if (k < in_block) peaks = __builtin_elementwise_max(peaks, magnitudes(k) & first_lanes(in_block - k));
    const auto peak =
        std::bit_cast<float>(fold_lanes(peaks, [](I32x4 a, I32x4 b) { return __builtin_elementwise_max(a, b); })[0]);
    if (peak != 0 && !(peak >= kSmallestPeak && peak <= std::numeric_limits<float>::max())) return false;
    watch.add(peaks);

    for (; in_block > 0; runs += lines) {
      float rest[kLongestRun];
      const float* from = row;
      const size_t present = std::min(in_block, length);
      if (present < length) {
        for (k = 0; k < length; ++k) rest[k] = k < present ? row[k] : 0;
        from = rest;
      }
      row += present;
      in_block -= present;
      F32x4 factor = splat(peak == 0 ? 0 : limit / peak);
      float scale = peak / limit;
      float sum = 0;
      for (auto* run = runs; run != runs + digits; ++run, from = rest, factor = base, scale /= base[0]) {
        typename F::Sums sums = {};
        for (k = 0; k < length; k += kShortestRun) {
          I32x4 numbers[4];
          TENREC_UNROLL for (size_t v = 0; v < 4; ++v) {
            const F32x4 scaled = load(from + k + v * kLanes) * factor;
            const F32x4 biased = scaled + rounder;
            numbers[v] = std::bit_cast<I32x4>(biased) - std::bit_cast<I32x4>(rounder);
            store(rest + k + v * kLanes, scaled - (biased - rounder));
          }
          sums -= F::store_digits(numbers, run->digits + k);
        }
        const I32x4 start = fold_lanes(std::bit_cast<I32x4>(sums), [](I32x4 a, I32x4 b) {
          return std::bit_cast<I32x4>(std::bit_cast<typename F::Sums>(a) + std::bit_cast<typename F::Sums>(b));
        });
        run->start = start[0];
        run->scale = scale;
        sum -= static_cast<float>(widened(std::bit_cast<typename F::Sums>(start), I16x8{} + 1)[0]) /
               (1 << (kBits - 1)) * scale;
      }
      runs->sum = sum;
    }
  }
  return product.allows_int8 || !watch.has_outlier();
}

using Totals = F32x4[kMostLines][kVectors];

// Adds to the totals as if all zero points were the usual one. `kInQuads` sums bytes in 32 bits, to the same result.
template <size_t kBits, size_t kLines, bool kInQuads>
[[gnu::noinline]] void multiply_tile(const Cut cut, const std::byte* lines, const uint32_t* codes, const float* scales,
                                     Totals& totals) {
  using F = Format<kBits>;
  using Run = F::Run;
  const I32x4 mask = constant_bits<I32x4, F::kOnes * ((1U << kBits) - 1)>();
  const I16x8 ones = short_ones();
  const size_t run_words = cut.length / F::kPerWord * kLowBitGroup;
  const auto* runs = reinterpret_cast<const Run*>(lines);
  for (size_t run = 0; run < cut.count; ++run, advance(runs, kLines)) {
    std::conditional_t<kInQuads, I32x4, typename F::Sums> sums[kLines][kVectors];
    TENREC_UNROLL for (size_t line = 0; line < kLines; ++line) {
      const auto start = std::bit_cast<typename F::Sums>(I32x4{} + runs[line].start);
      TENREC_UNROLL for (auto& sum : sums[line]) {
        if constexpr (kInQuads) {
          sum = widened(start, ones);
        } else {
          sum = start;
        }
      }
    }
    const auto* digits = reinterpret_cast<const std::byte*>(runs);
    const uint32_t* const end = codes + run_words;
    do {
      U32x4 words[kVectors];
      TENREC_UNROLL for (size_t v = 0; v < kVectors; ++v) words[v] = load_as<U32x4>(codes + v * kLanes);
      TENREC_UNROLL for (size_t shift = 0; shift < F::kShifts; ++shift) {
        I32x4 right[kVectors];
        TENREC_UNROLL for (size_t v = 0; v < kVectors; ++v) right[v] =
            std::bit_cast<I32x4>(words[v] >> shift * kBits) & mask;
        TENREC_UNROLL for (size_t line = 0; line < kLines; ++line) {
          const I32x4 left =
              I32x4{} + load_as<int32_t>(digits + line * sizeof(Run) + offsetof(Run, digits) + shift * sizeof(int32_t));
          TENREC_UNROLL for (size_t v = 0; v < kVectors; ++v) sums[line][v] =
              settled(F::add_dots(sums[line][v], left, right[v]));
        }
      }
      advance(digits, F::kShifts * sizeof(int32_t));
      advance(codes, kLowBitGroup);
    } while (codes != end);

    const float* const block_scales = scales + (run >> cut.block_shift) * kLowBitGroup;
    F32x4 column_scales[kVectors];
    TENREC_UNROLL for (size_t v = 0; v < kVectors; ++v) column_scales[v] = load(block_scales + v * kLanes);
    TENREC_UNROLL for (size_t line = 0; line < kLines; ++line) {
      const F32x4 scale = splat(runs[line].scale);
      TENREC_UNROLL for (size_t v = 0; v < kVectors; ++v) totals[line][v] =
          multiply_add(to_floats(widened(sums[line][v], ones)), scale * column_scales[v], totals[line][v]);
    }
  }
}

// Makes up for one row's zero points that aren't the usual one. `at` is the group's place among them.
[[gnu::noinline]] void correct_zero_points(const LowBitMatrix b, const Cut cut, const std::byte* runs, size_t stride,
                                           size_t at, F32x4 (&totals)[kVectors]) {
  const F32x4 usual = splat(static_cast<float>(b.usual_zero_point()));
  F32x4 sums[kVectors] = {};
  for (size_t run = 0; run < cut.count; ++run, runs += stride) {
    const F32x4 left = splat(load_as<float>(runs));
    TENREC_UNROLL for (size_t v = 0; v < kVectors; ++v) {
      const size_t place = at + (run >> cut.block_shift) * kLowBitGroup + v * kLanes;
      sums[v] = multiply_add(left, (usual - zero_points_at(b, place)) * load(b.scales + place), sums[v]);
    }
  }
  TENREC_UNROLL for (size_t v = 0; v < kVectors; ++v) totals[v] += sums[v];
}

struct Routines {
  size_t run_bytes;
  size_t exact_digits;
  decltype(&write_digits<4>) write;
  decltype(&multiply_tile<4, 1, false>) tiles[kMostLines];  // By the number of lines.
};

template <size_t kBits, bool kInQuads = false>
constexpr Routines kRoutines{
    sizeof(typename Format<kBits>::Run),
    Format<kBits>::kExactDigits,
    write_digits<kBits>,
    {multiply_tile<kBits, 1, kInQuads>, multiply_tile<kBits, 2, kInQuads>, multiply_tile<kBits, 3, kInQuads>}};

const Routines& routines_for(size_t bits) {
  if (bits != 4) return bits == 8 ? kRoutines<8> : kRoutines<2>;
  // Arm has one instruction to add four products of bytes to a lane, and none for two. Most x86 has the reverse.
  return register_file() == RegisterFile::Large ? kRoutines<4, kHasByteDots> : kRoutines<4>;
}

class DigitProduct {
 public:
  DigitProduct(const LowBitGemm& product, std::byte* scratch)
      : product_(product),
        routines_(routines_for(product.b.bits)),
        cut_(product.b),
        digits_(product.allows_int8 ? 1 : routines_.exact_digits),
        tile_rows_(kMostLines / digits_),
        group_words_(product.b.words() * kLowBitGroup),
        group_blocks_(product.b.blocks() * kLowBitGroup),
        scratch_(scratch) {}

  size_t row_bytes() const { return digits_ * cut_.count * routines_.run_bytes; }
  size_t scratch_size() const { return checked_size(product_.rows, digits_, cut_.count, routines_.run_bytes); }
  // Roughly, in cycles.
  uint64_t cost(size_t rows) const { return uint64_t{rows} * digits_ * product_.b.depth / 2 + 1; }

  bool write_row(size_t row) const {
    const size_t first = row - row % tile_rows_;
    return routines_.write(product_, product_.a + row * product_.b.depth,
                           scratch_ + first * row_bytes() + (row - first) * routines_.run_bytes, digits_,
                           lines_from(first));
  }

  // `begin` is the first row of a tile.
  [[gnu::noinline]] void multiply_group(size_t group, size_t begin, size_t end) const {
    const LowBitMatrix& b = product_.b;
    const uint32_t* const codes = b.codes + group * group_words_;
    const size_t at = group * group_blocks_;
    for (size_t row = begin; row < end; row += tile_rows_) {
      const std::byte* const lines = scratch_ + row * row_bytes();
      const size_t count = lines_from(row);
      Totals totals = {};
      routines_.tiles[count - 1](cut_, lines, codes, b.scales + at, totals);
      for (size_t line = 0, next = row; line < count; line += digits_) {
        if (b.zero_points != nullptr || b.float_zero_points != nullptr)
          correct_zero_points(b, cut_, lines + line * routines_.run_bytes, count * routines_.run_bytes, at,
                              totals[line]);
        finish_row(totals + line, next++, group * kLowBitGroup);
      }
    }
  }

 private:
  size_t lines_from(size_t row) const { return std::min(tile_rows_, product_.rows - row) * digits_; }

  TENREC_INLINE void finish_row(const F32x4 (*totals)[kVectors], size_t row, size_t column) const {
    const Epilogue epilogue = product_.epilogue.from(row, 0);
    for (size_t v = 0; v < kVectors && column < product_.b.columns; ++v, column += kLanes) {
      F32x4 total[] = {totals[0][v]};
      for (size_t digit = 1; digit < digits_; ++digit) total[0] += totals[digit][v];
      if (epilogue.bias != nullptr) total[0] += load(epilogue.bias + column);
      if (epilogue.residual != nullptr) total[0] += load(epilogue.residual + column);
      store_up_to(product_.c + row * product_.c_stride + column, total[0], product_.b.columns - column);
    }
  }

  const LowBitGemm& product_;
  const Routines& routines_;
  Cut cut_;
  size_t digits_;
  size_t tile_rows_;
  size_t group_words_;
  size_t group_blocks_;
  std::byte* scratch_;
};

}  // namespace

size_t digits_size(const LowBitGemm& product) { return DigitProduct(product, nullptr).scratch_size(); }

bool multiply_as_digits(const LowBitGemm& product, std::byte* scratch) {
  const DigitProduct work(product, scratch);
  std::atomic<bool> fits = true;
  parallel_for(product.rows, work.cost(1), [&](size_t begin, size_t end, size_t) {
    for (size_t row = begin; row < end; ++row) {
      if (!work.write_row(row)) fits.store(false, std::memory_order_relaxed);
    }
  });
  if (!fits.load(std::memory_order_relaxed)) return false;

  static_assert(kRowMultiple % kMostLines == 0);
  constexpr size_t kMostGroups = 32;
  const size_t height = block_rows(product.rows, work.row_bytes() / sizeof(float));
  const size_t groups = product.b.groups();
  parallel_for(divide_up(product.rows, height) * groups, work.cost(height), [&](size_t begin, size_t end, size_t) {
    while (begin < end) {
      const size_t row = begin / groups * height;
      const size_t rows = std::min(height, product.rows - row);
      const size_t first = begin % groups;
      const size_t count = std::min({end - begin, groups - first, kMostGroups});
      for (size_t group = first; group < first + count; ++group) work.multiply_group(group, row, row + rows);
      const size_t column = first * kLowBitGroup;
      apply_to_rows(product.epilogue.activation, product.c + row * product.c_stride + column, product.c_stride, rows,
                    std::min(count * kLowBitGroup, product.b.columns - column));
      begin += count;
    }
  });
  return true;
}

}  // namespace tenrec::kernels
