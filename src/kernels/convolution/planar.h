#pragma once

#include <algorithm>
#include <cstddef>

#include "kernels/convolution/lines.h"

// A convolution with a few channels in each group, whose vectors would be partly idle and whose runs would be short.
// Here they run along a line instead. The lines that a window reads are transposed into planes, one for each channel,
// and a tile is a few output channels of several neighbouring pixels.
//
// The packed weights are [group, tap, input, output].
namespace tenrec::kernels {

constexpr size_t kMostPlanarRows = 4;
// By the number of output channels in a tile, from one.
constexpr size_t kPlanarWidths[kMostPlanarRows] = {24, 16, 12, 8};

// How many of the output channels that are left the next tile takes. A lone one has too few sums to hide their latency.
constexpr size_t planar_rows(size_t left) { return left == kMostPlanarRows + 1 ? 3 : std::min(left, kMostPlanarRows); }

// One tap: where its weights start, and its first plane.
struct PlanarRun {
  size_t weights;
  size_t planes;
};

class PlanarPlan {
 public:
  explicit PlanarPlan(const Convolution& convolution);

  size_t scratch_size() const;
  void operator()(const ConvolutionOperands& operands) const;

 private:
  // A part of a line, for some of the groups.
  struct Piece {
    size_t first_group;
    size_t groups;
    size_t begin;
    size_t count;
  };

  size_t line_in_turn(size_t turn) const;
  size_t find_runs(const float* x, const ConvolutionLines::Line& line, const Piece& piece, float* scratch) const;
  void copy_line(const float* x, const Piece& piece, float* planes) const;
  void run_piece(const ConvolutionOperands& operands, size_t line_index, const Piece& piece, float* scratch) const;

  ConvolutionLines lines_;
  size_t groups_;
  size_t inputs_;
  size_t outputs_;
  size_t taps_;
  size_t piece_groups_;
  size_t piece_length_;
  bool taps_share_planes_;  // Otherwise a line has planes for each of its taps.
  size_t plane_stride_;
  size_t line_floats_;
  size_t result_stride_;

  // A thread's scratch says which input line each of its places holds. Then come the runs, the places and the results.
  size_t runs_at_;
  size_t planes_at_;
  size_t results_at_;
  size_t thread_scratch_;
};

}  // namespace tenrec::kernels
