#pragma once

#include <array>
#include <cstddef>
#include <limits>

#include "base/limits.h"
#include "kernels/convolution/convolution.h"

namespace tenrec::kernels {

// A convolution seen as lines along its last axis, which lets one loop serve any number of axes.
class ConvolutionLines {
 public:
  static constexpr size_t kPadding = std::numeric_limits<size_t>::max();

  struct Line {
    size_t output_pixel = 0;
    bool reads_padding = false;           // Along the outer axes.
    std::array<size_t, kMaxRank> origin;  // The input position of the first tap, along each outer axis.
  };

  // Drops and merges the axes that make no difference, so that lines are as long as they can be.
  explicit ConvolutionLines(const Convolution& convolution);

  Line line(size_t index) const;
  // The first pixel of the input line that a combination of the outer axes' taps reads, or `kPadding`.
  size_t input_pixel(const Line& line, size_t outer_tap) const;
  // The pixels from the first tap's input line to another's.
  size_t pixel_offset(size_t outer_tap) const;

  SmallVector<ConvolutionAxis, 3> outer;
  ConvolutionAxis inner;
  size_t count = 1;
  size_t outer_taps = 1;
  // The outputs of a line that read no padding along it.
  size_t interior_begin = 0;
  size_t interior_end = 0;
};

}  // namespace tenrec::kernels
