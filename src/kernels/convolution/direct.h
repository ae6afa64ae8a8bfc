#pragma once

#include <cstddef>

#include "kernels/convolution/lines.h"
#include "kernels/gemm/row_blocks.h"

// A convolution as a matrix product whose rows are windows. The tiles read a window where it lies in the input, as
// runs of neighbouring taps. Only windows that hang over the edge are copied out, with their zeros,
// unless the input is so small that it is quicker to pad all of it.
namespace tenrec::kernels {

class DirectPlan {
 public:
  explicit DirectPlan(const Convolution& convolution);

  size_t scratch_size() const;
  void operator()(const ConvolutionOperands& operands) const;

 private:
  Gemm group_product(const ConvolutionOperands& operands, size_t group) const;
  void run_as_product(const ConvolutionOperands& operands, size_t group) const;
  void run_block(const ConvolutionOperands& operands, size_t index, size_t group, ColumnRange range,
                 size_t thread) const;
  // Each copy is followed by a vector's worth of floats that may be overwritten.
  void copy_windows(const float* x, const ConvolutionLines::Line& line, size_t begin, size_t end, float* copies) const;

  ConvolutionLines lines_;
  size_t groups_;
  size_t group_inputs_;
  size_t group_outputs_;
  size_t channels_;
  size_t depth_;
  size_t group_weights_;
  size_t pixels_;
  size_t height_;
  bool taps_adjoin_;  // Whether the taps along a line are one run.
  size_t run_length_;
  SmallVector<size_t> run_offsets_;
  size_t thread_scratch_ = 0;
  bool is_product_ = false;  // Whether the windows are the rows of a plain matrix.
};

// Writes up to three floats too many.
void copy_with_padding(const ConvolutionLines& lines, size_t channels, const float* x, float* to);

}  // namespace tenrec::kernels
