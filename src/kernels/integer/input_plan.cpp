#include "base/buffer.h"
#include "base/checked.h"
#include "kernels/integer/input.h"

namespace tenrec::kernels {
namespace {

// Changes `convolution` into one that reads the copy, and returns the one that makes it.
Convolution take_padding(Convolution& convolution) {
  Convolution copy = convolution;
  size_t pixels = 1;
  for (size_t a = copy.axes.size(); a-- > 0;) {
    ConvolutionAxis& reader = convolution.axes[a];
    reader.input =
        checked_size(uint64_t{reader.output - 1} * reader.stride + uint64_t{reader.taps - 1} * reader.dilation + 1);
    reader.input_step = pixels;
    reader.pad_before = 0;
    ConvolutionAxis& axis = copy.axes[a];
    axis.taps = axis.stride = axis.dilation = 1;
    axis.output = reader.input;
    axis.output_step = pixels;
    pixels = checked_size(pixels, axis.output);
  }
  return copy;
}

}  // namespace

WidenedInput::WidenedInput(Convolution convolution)
    : channels_(convolution.input_channels()),
      copy_(take_padding(convolution)),
      windows_(convolution),
      bytes_(checked_size(round_up<uint64_t>(
          checked_size(copy_.count, copy_.inner.output, channels_, sizeof(int16_t)) + uint64_t{kBufferSlack},
          kBufferAlignment))) {}

}  // namespace tenrec::kernels
