#pragma once

#include <cstddef>

#include "base/checked.h"
#include "kernels/convolution/lines.h"
#include "kernels/simd/basics.h"

// A tile is a few neighbouring outputs of a line, four channels at a time. For each row of taps it loads the weights
// and each input once. It finds its inputs in a small table, where padding points to zeros, so one loop serves edges,
// dilation and any number of axes.
//
// A group of four outputs is one vector, so it may have several inputs. Each in turn is spread over the lanes.
//
// The packed weights are a pixel of zeros and then [vector of channels, input, tap, lane]. If the channels aren't a
// multiple of four, the last vector overlaps the one before.
namespace tenrec::kernels {

constexpr size_t kWidestSpan = 16;

struct TapRow {
  size_t weight_offset;
  const float* inputs[kWidestSpan];
};

// Consecutive tiles of a line. They share one table, so only a lone tile may read padding.
struct TileRun {
  const TapRow* rows;
  const TapRow* rows_end;
  size_t outputs;
  size_t input_advance;  // Floats from one tile to the next.
  size_t channels;
  size_t group_inputs;
  const float* weights;
  size_t vector_weights;  // Floats for one vector of channels and one input.
  float* y;
  size_t y_stride;
  Epilogue epilogue;
};

inline bool spreads_inputs(const Convolution& convolution) { return convolution.group_inputs > 1; }

// The floats of an input pixel, as tiles read it.
inline size_t depthwise_pixel(const Convolution& convolution) {
  return spreads_inputs(convolution) ? convolution.input_channels() : convolution.output_channels();
}

struct DepthwiseTile {
  bool spreads;
  size_t taps;
  size_t stride;
  size_t width;
  void (*run)(const TileRun&);

  size_t span() const { return (width - 1) * stride + taps; }
  // Roughly, in multiplications, with one more output's worth for starting each tile.
  size_t cost(size_t outputs) const { return divide_up(outputs, width) * (width + 1); }
};

class DepthwisePlan {
 public:
  explicit DepthwisePlan(const Convolution& convolution);

  size_t scratch_size() const;
  void operator()(ConvolutionOperands operands) const;

 private:
  static const DepthwiseTile kSharingTiles[9];
  // Every tap is a row of its own, and nothing is shared.
  static const DepthwiseTile kGeneralTiles[2];

  void run_segment(const ConvolutionOperands& operands, size_t line_index, size_t begin, TapRow* table) const;
  TapRow* fill_table(const ConvolutionOperands& operands, const ConvolutionLines::Line& line, size_t output,
                     TapRow* row) const;

  ConvolutionLines lines_;
  size_t channels_;
  size_t pixel_floats_;
  size_t group_inputs_;
  size_t group_outputs_;
  size_t taps_;
  DepthwiseTile tile_;
  size_t input_gap_;  // Positions between the inputs of a row of taps.
  size_t output_gap_ = 1;
  size_t segment_ = 0;  // The outputs in one piece of work.
  size_t table_size_ = 0;
  size_t repeated_size_ = 0;  // Of the input with each channel repeated for each output that it has, if it is.
};

}  // namespace tenrec::kernels
