#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/small_vector.h"

namespace tenrec::kernels {

// Copies a box of elements between two strided arrays that don't overlap. Transposing, slicing, broadcasting, tiling,
// padding and concatenating are all this.
class StridedCopy {
 public:
  // Strides are in elements. Those of the source may be zero or negative.
  StridedCopy(std::span<const int64_t> shape, std::span<const int64_t> from_strides,
              std::span<const int64_t> to_strides, size_t element_size);

  // Whether it is one run of bytes on both sides, so that a view would do.
  bool is_contiguous() const;

  void run(const std::byte* from, std::byte* to) const;

  // In bytes.
  struct Axis {
    size_t length;
    ptrdiff_t from;
    ptrdiff_t to;
  };
  // Copies items of `item_size` bytes along two axes.
  using Plane = void (*)(const std::byte* from, std::byte* to, Axis rows, Axis columns, size_t item_size);

 private:
  void run_bands(const std::byte* from, std::byte* to, size_t begin, size_t end) const;

  SmallVector<Axis, 2> outer_;
  Axis rows_{};
  Axis columns_{};
  size_t item_size_;
  Plane plane_ = nullptr;
  // The unit of work is a band of rows of one plane.
  size_t band_rows_ = 1;
  size_t bands_per_plane_ = 1;
  size_t band_count_ = 0;
};

// Copies `count` runs of `run_size` bytes that start `offsets[i] * unit` bytes into the side that isn't dense.
void gather_runs(const std::byte* from, const uint32_t* offsets, size_t unit, size_t count, size_t run_size,
                 std::byte* to);
void scatter_runs(const std::byte* from, const uint32_t* offsets, size_t unit, size_t count, size_t run_size,
                  std::byte* to);

}  // namespace tenrec::kernels
