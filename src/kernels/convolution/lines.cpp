#include "kernels/convolution/lines.h"

namespace tenrec::kernels {

ConvolutionLines::Line ConvolutionLines::line(size_t index) const {
  Line line;
  for (size_t a = outer.size(); a-- > 0;) {
    const ConvolutionAxis& axis = outer[a];
    const size_t position = index % axis.output;
    index /= axis.output;
    line.output_pixel += position * axis.output_step;
    line.origin[a] = axis.input_position(position, 0);
    line.reads_padding |= line.origin[a] >= axis.input || axis.input_position(position, axis.taps - 1) >= axis.input;
  }
  return line;
}

size_t ConvolutionLines::input_pixel(const Line& line, size_t outer_tap) const {
  size_t pixel = 0;
  for (size_t a = outer.size(); a-- > 0;) {
    const ConvolutionAxis& axis = outer[a];
    const size_t position = line.origin[a] + outer_tap % axis.taps * axis.dilation;
    if (position >= axis.input) return kPadding;
    outer_tap /= axis.taps;
    pixel += position * axis.input_step;
  }
  return pixel;
}

}  // namespace tenrec::kernels
