#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/convolution/lines.h"
#include "kernels/integer/integer_product.h"

namespace tenrec::kernels {

// A copy of a convolution's input as the tiles want it: 16-bit, without its zero point, and with all its padding.
class WidenedInput {
 public:
  explicit WidenedInput(Convolution convolution);

  // Aligned, and with slack.
  size_t bytes() const { return bytes_; }
  void fill(const std::byte* x, const ByteMeaning& meaning, int16_t* widened) const;

  // Where the windows of `count` outputs start. The last is repeated to fill its tile.
  void find_windows(const int16_t* widened, size_t first, size_t count, const int16_t** starts) const;
  // From the start of a window.
  size_t tap_offset(size_t tap) const;

 private:
  size_t channels_;
  ConvolutionLines copy_;
  ConvolutionLines windows_;
  size_t bytes_;
};

}  // namespace tenrec::kernels
