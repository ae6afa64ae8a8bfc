#include "kernels/convolution/convolution.h"

#include "kernels/convolution/lines.h"

namespace tenrec::kernels {

void convolve_doubles(const Convolution& convolution, const double* x, const double* weights,
                      const WeightLayout& layout, const double* bias, double* y) {
  const ConvolutionLines lines(convolution);
  const ConvolutionAxis& inner = lines.inner;
  for (size_t pixel = 0; pixel < convolution.output_pixels(); ++pixel) {
    const ConvolutionLines::Line line = lines.line(pixel / inner.output);
    double* out = y + (line.output_pixel + pixel % inner.output * inner.output_step) * convolution.output_channels();
    for (size_t m = 0; m < convolution.output_channels(); ++m) out[m] = bias != nullptr ? bias[m] : 0;
    for (size_t tap = 0; tap < layout.tap_offsets.size(); ++tap) {
      const size_t start = lines.input_pixel(line, tap / inner.taps);
      const size_t position = inner.input_position(pixel % inner.output, tap % inner.taps);
      if (start == ConvolutionLines::kPadding || position >= inner.input) continue;
      for (size_t m = 0; m < convolution.output_channels(); ++m) {
        const size_t group = m / convolution.group_outputs;
        const double* in = x + (start + position) * convolution.input_channels() + group * convolution.group_inputs;
        const double* filter = weights + layout.tap_offsets[tap] + group * layout.group_stride +
                               m % convolution.group_outputs * layout.output_stride;
        for (size_t c = 0; c < convolution.group_inputs; ++c) out[m] += in[c] * filter[c * layout.input_stride];
      }
    }
  }
}

}  // namespace tenrec::kernels
