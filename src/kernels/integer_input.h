#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/convolution_lines.h"
#include "kernels/integer_product.h"

namespace tenrec::kernels {

// A copy of a convolution's input as the tiles want it: 16-bit, without its zero point, and with all its padding.
class WidenedInput {
 public:
  // Changes `convolution` into one that reads the copy.
  explicit WidenedInput(Convolution& convolution);

  // Aligned, and with slack.
  size_t bytes() const { return bytes_; }
  void fill(const std::byte* x, const ByteMeaning& meaning, int16_t* widened) const;

 private:
  size_t channels_;
  ConvolutionLines lines_;
  size_t bytes_;
};

}  // namespace tenrec::kernels
