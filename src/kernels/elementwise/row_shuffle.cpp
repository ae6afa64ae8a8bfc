#include "kernels/elementwise/row_shuffle.h"

#include <algorithm>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/simd/simd.h"

namespace tenrec::kernels {
namespace {

// A band of rows stays in the first-level cache while the vectors pass.
constexpr size_t kBandRows = 48;

struct Band {
  const std::byte* from;
  size_t from_stride;
  std::byte* to;
  size_t to_stride;
  size_t rows;
};

template <size_t kSources>
TENREC_INLINE void shuffle_down(const RowShuffle::Vector& vector, const Band band) {
  I8x16 picks[kSources];
  const std::byte* from[kSources];
  TENREC_UNROLL for (size_t s = 0; s < kSources; ++s) {
    picks[s] = load_as<I8x16>(vector.picks[s]);
    from[s] = band.from + vector.from[s];
  }
  std::byte* to = band.to + vector.to;
  std::byte* const end = to + band.rows * band.to_stride;
  do {
    I8x16 bytes = {};
    TENREC_UNROLL for (size_t s = 0; s < kSources; ++s) {
      bytes |= pick_bytes(load_as<I8x16>(from[s]), picks[s]);
      advance(from[s], band.from_stride);
    }
    store_as(to, bytes);
    advance(to, band.to_stride);
  } while (to != end);
}

[[gnu::noinline]] void shuffle_band(std::span<const RowShuffle::Vector> vectors, const Band& band) {
  for (const RowShuffle::Vector& vector : vectors) {
    if (vector.sources <= 2) {
      shuffle_down<2>(vector, band);
    } else {
      shuffle_down<RowShuffle::kMostSources>(vector, band);
    }
  }
}

}  // namespace

void RowShuffle::run(const std::byte* from, size_t from_stride, std::byte* to, size_t to_stride, size_t rows) const {
  parallel_for(divide_up(rows, kBandRows), 2 * kBandRows * vectors_.size(), [&](size_t begin, size_t end, size_t) {
    for (size_t row = begin * kBandRows; row < std::min(rows, end * kBandRows); row += kBandRows) {
      shuffle_band(vectors_, {from + row * from_stride, from_stride, to + row * to_stride, to_stride,
                              std::min(kBandRows, rows - row)});
    }
  });
}

}  // namespace tenrec::kernels
