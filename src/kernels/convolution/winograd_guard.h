#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/convolution/winograd_scheme.h"

namespace tenrec::kernels {

// Winograd's outputs take rounding errors from their whole tile, and a NaN spreads over it. This finds the outputs for
// which that matters: those near a pixel that is far larger than all in their own window.
class WinogradGuard {
 public:
  enum Verdict : uint8_t { kSound, kWindowOfZeros, kSuspect };
  // The pixels that one vector judges.
  static constexpr size_t kAtOnce = 16;

  WinogradGuard(const WinogradScheme& scheme, const Convolution& convolution);

  size_t scratch_bytes() const { return scratch_bytes_; }
  // Fills the start of the scratch with a verdict for each output pixel, by image, row and column, and then sixteen
  // that are sound. Returns how many are not.
  size_t judge(const float* x, uint8_t* scratch) const;

 private:
  // Element i of a filter's result is the largest of `count` that lie `step` apart, from i + `first` on.
  struct Span {
    int64_t first;
    int64_t step;
    size_t count;
  };
  struct Area {
    Span rows;
    Span columns;
  };

  size_t unstrided_columns() const { return (columns_.output - 1) * columns_.stride + 1; }
  void find_largest(const uint8_t* image, const Area& area, uint8_t* between, uint8_t* largest) const;

  ConvolutionLines images_;
  ConvolutionAxis columns_;
  size_t channels_;
  size_t input_pixels_;
  Area window_{};
  Area reach_{};  // What may share a tile with the window.

  // The scratch has the verdicts, each input pixel's exponent, and three planes for one image.
  size_t exponents_at_ = 0;
  size_t planes_at_ = 0;
  size_t plane_bytes_ = 0;
  size_t scratch_bytes_ = 0;
};

}  // namespace tenrec::kernels
