#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "base/function.h"
#include "base/small_vector.h"
#include "kernels/convolution/window.h"
#include "kernels/gemm/gemm.h"

namespace tenrec::kernels {

// Positions are computed modulo the range of size_t, so `pad_before` may stand for a negative number, which crops.
struct ConvolutionAxis : WindowAxis {
  // Pixels from one position to the next.
  size_t input_step = 1;
  size_t output_step = 1;

  size_t input_position(size_t position, size_t tap) const { return position * stride + tap * dilation - pad_before; }
};

// A channels-last convolution. Its first axis is the batch, with one tap. The input is dense; the output need not be,
// which is how a transposed convolution is made of plain ones.
struct Convolution {
  size_t groups = 1;
  size_t group_inputs = 0;  // Channels in each group.
  size_t group_outputs = 0;
  SmallVector<ConvolutionAxis, 3> axes;

  size_t input_channels() const { return groups * group_inputs; }
  size_t output_channels() const { return groups * group_outputs; }
  size_t taps() const;
  size_t output_pixels() const;
};

// Where each weight lies, in elements. Taps are in row-major order.
struct WeightLayout {
  size_t group_stride = 0;
  size_t input_stride = 0;
  size_t output_stride = 0;
  std::span<const size_t> tap_offsets;
};

struct ConvolutionOperands {
  const float* x = nullptr;
  const float* packed = nullptr;
  float* y = nullptr;
  size_t y_stride = 0;  // Floats from one pixel to the next.
  Epilogue epilogue;
  float* scratch = nullptr;
};

struct ConvolutionPlan {
  size_t scratch_size = 0;  // In floats, for all threads.
  Function<void(const ConvolutionOperands&)> run;
};

// One way to compute a convolution, and the form in which it wants its weights.
class ConvolutionMethod {
 public:
  virtual ~ConvolutionMethod() = default;

  // In floats.
  virtual size_t packed_size() const = 0;
  // Packing goes in pieces, numbered from 0, so that a load can stop between them. Returns whether there is another.
  virtual bool pack_piece(const float* weights, const WeightLayout& layout, float* packed, size_t piece) const = 0;
  void pack(const float* weights, const WeightLayout& layout, float* packed) const {
    for (size_t piece = 0; pack_piece(weights, layout, packed, piece);) ++piece;
  }
  // `convolution` differs from the one that the method was made for in sizes, steps and padding alone. It has output.
  virtual ConvolutionPlan plan(const Convolution& convolution) const = 0;
};

// Whether weights are packed for many runs, or again for each, or for sums that must round as the direct method's do.
enum class WeightUse : uint8_t { ManyRuns, OneRun, DirectSums };

// Whether some filter was written rather than trained: its weights are equal where they aren't zero, or are short
// binary fractions. Such a one counts, or takes differences, and a model may well compare its result with a whole
// number.
bool has_written_filter(std::span<const float> weights, size_t inputs, size_t outputs, const WeightLayout& layout);

// The fastest method. An axis's `output` is a hint here, and 0 if it isn't known yet.
std::unique_ptr<ConvolutionMethod> choose_convolution_method(const Convolution& convolution, WeightUse use);

// Serves every convolution.
std::unique_ptr<ConvolutionMethod> direct_convolution(const Convolution& convolution);

// For at least four output channels in all. A group has one input channel, or else four outputs.
std::unique_ptr<ConvolutionMethod> depthwise_convolution(const Convolution& convolution);

// For at least one input and one output channel. It suits a few of them in each group.
std::unique_ptr<ConvolutionMethod> planar_convolution(const Convolution& convolution);

// For one group and one tap, without strides or padding, and a dense output. It takes all of the weights, and is null
// unless so many are zero that it is the fastest.
std::unique_ptr<ConvolutionMethod> sparse_convolution(const Convolution& convolution, std::span<const float> weights);

// F(outputs, taps) along `axis`, which has stride one and is the last axis or the one before. No earlier axis has
// several taps. If `nested`, the last axis has the same taps, no stride and no dilation, and is transformed too.
struct WinogradChoice {
  size_t axis = 0;
  size_t outputs = 0;
  size_t taps = 0;
  bool nested = false;
  // The weights stay as small as the filter, and are transformed for each block of outputs. Not with `nested`.
  bool late = false;
};

// For one group. An output's rounding errors are relative to the largest input in its window, and a window of zeros
// gives exactly the bias.
std::unique_ptr<ConvolutionMethod> winograd_convolution(const Convolution& convolution, const WinogradChoice& choice);

// In float64 and without any packing. `bias` may be null.
void convolve_doubles(const Convolution& convolution, const double* x, const double* weights,
                      const WeightLayout& layout, const double* bias, double* y);

}  // namespace tenrec::kernels
