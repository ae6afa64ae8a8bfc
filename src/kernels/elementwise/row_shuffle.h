#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace tenrec::kernels {

// Takes the same short runs from each of many rows, as a shuffle of channels does. Each vector of a result is put
// together from a few vectors of its row.
class RowShuffle {
 public:
  static constexpr size_t kVectorBytes = 16;
  static constexpr size_t kMostSources = 4;

  struct Vector {
    size_t to;
    size_t sources;
    size_t from[kMostSources];
    uint8_t picks[kMostSources][kVectorBytes];  // With the top bit set where a byte is another source's.
  };

  // The runs start `offsets[i] * unit` bytes into a row.
  RowShuffle(std::span<const uint32_t> offsets, size_t unit, size_t run_bytes);

  // False if a result is too short or too long, or its runs are too scattered.
  bool is_usable() const { return !vectors_.empty(); }
  // Strides are in bytes.
  void run(const std::byte* from, size_t from_stride, std::byte* to, size_t to_stride, size_t rows) const;

 private:
  std::vector<Vector> vectors_;
};

}  // namespace tenrec::kernels
