#pragma once

#include <array>
#include <cstddef>
#include <limits>

#include "kernels/convolution/winograd_scheme.h"
#include "kernels/gemm/row_blocks.h"

// The first axis with several taps, the rows, is cut into bands of a few outputs, and the input of each band is
// transformed. What is left at each point is a convolution along the columns, if there are any. That is computed
// directly, with any taps and stride, or is nested: transformed in the same way, tile by tile. A filter longer than
// the transform's is cut into chunks, which add up as if they were more channels.
namespace tenrec::kernels {

class WinogradPlan : WinogradScheme {
 public:
  WinogradPlan(const WinogradScheme& scheme, const Convolution& convolution);

  size_t scratch_size() const;
  void operator()(const ConvolutionOperands& operands) const;

 private:
  static constexpr size_t kColumnsAtOnce = 48;
  static constexpr size_t kMostColumns = kColumnsAtOnce + kWidestPanel;
  static constexpr size_t kBetweenStride = (kMostWinogradPoints - 1) * kMostColumns;

  // Neighbouring items of one band. An item is a tile if the scheme is nested, and else one column.
  struct Strip {
    size_t input_pixel;  // Of the image, or `kPadding`.
    size_t output_pixel;
    size_t row;
    size_t column;
    size_t items;
  };

  // The items that a thread has transformed last, which it may be asked for more columns of.
  struct Block {
    size_t index = std::numeric_limits<size_t>::max();
    RowBlock rows{Runs{}};
    size_t strip_count = 0;
    std::array<Strip, kMostBlockRows> strips;
  };

  size_t input_columns(size_t items) const {
    return (items * item_outputs_ - 1) * columns_.stride + (columns_.taps - 1) * columns_.dilation + 1;
  }

  Strip strip_at(size_t item, size_t end) const;
  void transform_block(const float* x, size_t index, Block& block, float* scratch) const;
  void finish_block(const ConvolutionOperands& operands, Block& block, ColumnRange range, float* scratch) const;
  void transform_rows(const float* x, const float* zeros, const Strip& strip, size_t chunk, float* to,
                      size_t to_stride) const;
  void transform_columns(const float* from, size_t tiles, float* to) const;
  void write_strip(const ConvolutionOperands& operands, const Strip& strip, ColumnRange range, const float* products,
                   float* between) const;

  ConvolutionLines images_;
  ConvolutionAxis columns_;
  size_t item_outputs_;
  size_t band_items_;
  size_t bands_ = 0;  // In each image.
  size_t items_ = 0;
  size_t height_ = 0;  // The items in a block.
  size_t strip_items_ = 0;

  // A thread's scratch is its Block, a strip's worth of zeros, the transformed inputs and the products, both by point,
  // room for what lies between two nested transforms, and for one point of a panel of late weights.
  size_t strip_stride_ = 0;
  size_t input_stride_ = 0;
  size_t product_stride_ = 0;
  size_t zeros_at_ = 0;
  size_t inputs_at_ = 0;
  size_t products_at_ = 0;
  size_t between_at_ = 0;
  size_t panel_at_ = 0;
  size_t thread_scratch_ = 0;

  WinogradTransform::Factors factors_ = transform.weight_factors();
  size_t runs_ = 0;
  SmallVector<size_t> run_offsets_;  // For each point in turn.
};

}  // namespace tenrec::kernels
