#pragma once

#include <cstddef>

#include "kernels/convolution/winograd_guard.h"
#include "kernels/gemm/row_blocks.h"

namespace tenrec::kernels {

// Computes again, by the direct method, the outputs of a Winograd convolution that the guard distrusts. The plain
// weights aren't kept: it works them out from the transformed ones, a panel at a time.
class WinogradRepair : WinogradScheme {
 public:
  WinogradRepair(const WinogradScheme& scheme, const Convolution& convolution);

  // In floats, for all threads.
  size_t scratch_size() const { return scratch_size_; }
  void operator()(const ConvolutionOperands& operands) const;

 private:
  static constexpr size_t kWindowsAtOnce = kRowMultiple;

  void restore_panel(const float* packed, size_t column, float* panel) const;
  void copy_window(const float* x, size_t image_pixel, size_t row, size_t column, float* to) const;
  void repair_pixels(const ConvolutionOperands& operands, size_t first_column, size_t begin, size_t end,
                     float* scratch) const;

  WinogradGuard guard_;
  ConvolutionLines images_;
  ConvolutionAxis columns_;
  size_t pixels_;
  size_t plain_depth_;
  size_t window_stride_;
  // After the guard's scratch, each thread has a panel and then the windows of a block of rows.
  size_t threads_at_;
  size_t windows_at_;
  size_t thread_scratch_;
  size_t scratch_size_;
};

}  // namespace tenrec::kernels
