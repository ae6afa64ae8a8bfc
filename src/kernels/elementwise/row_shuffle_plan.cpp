#include <algorithm>
#include <cstring>

#include "kernels/elementwise/row_shuffle.h"

namespace tenrec::kernels {

RowShuffle::RowShuffle(std::span<const uint32_t> offsets, size_t unit, size_t run_bytes) {
  constexpr uint64_t kLongestRow = 16 << 10;
  constexpr uint8_t kNotHere = 0x80;
  const uint64_t row_bytes = uint64_t{offsets.size()} * run_bytes;
  if (run_bytes >= kVectorBytes || row_bytes < kVectorBytes || row_bytes > kLongestRow) return;
  for (size_t next = 0; next < row_bytes; next += kVectorBytes) {
    // The last vector may overlap the one before.
    Vector vector{.to = std::min<size_t>(next, row_bytes - kVectorBytes)};
    std::memset(vector.picks, kNotHere, sizeof vector.picks);
    size_t places[kVectorBytes];
    for (size_t at = 0; at < kVectorBytes; ++at)
      places[at] = offsets[(vector.to + at) / run_bytes] * unit + (vector.to + at) % run_bytes;
    for (size_t lowest = 0; (lowest = *std::ranges::min_element(places)) != SIZE_MAX; ++vector.sources) {
      if (vector.sources == kMostSources) {
        vectors_.clear();
        return;
      }
      vector.from[vector.sources] = lowest;
      for (size_t at = 0; at < kVectorBytes; ++at) {
        if (places[at] - lowest >= kVectorBytes) continue;
        vector.picks[vector.sources][at] = places[at] - lowest;
        places[at] = SIZE_MAX;
      }
    }
    vectors_.push_back(vector);
  }
}

}  // namespace tenrec::kernels
