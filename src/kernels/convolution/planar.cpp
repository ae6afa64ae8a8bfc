#include "kernels/convolution/planar.h"

#include <algorithm>
#include <utility>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/convolution/planes.h"
#include "kernels/gemm/tiles.h"

namespace tenrec::kernels {
namespace {

// Some output channels of one group, along a piece of a line.
struct Strip {
  std::span<const PlanarRun> runs;
  const float* weights;
  size_t weight_stride;  // From one input channel to the next, as is `plane_stride`.
  const float* planes;
  size_t plane_stride;
  size_t inputs;
  size_t length;
  const float* bias;
  float* results;
  size_t result_stride;
};

template <size_t kRows>
[[gnu::noinline]] void convolve_strip(const Strip& strip) {
  constexpr size_t kVectors = kPlanarWidths[kRows - 1] / kLanes;
  const size_t weight_stride = strip.weight_stride;
  const size_t plane_stride = strip.plane_stride;
  const size_t run_floats = strip.inputs * weight_stride;
  for (size_t first = 0; first < strip.length; first += kVectors * kLanes) {
    F32x4 sums[kRows][kVectors];
    TENREC_UNROLL for (size_t r = 0; r < kRows; ++r) {
      const F32x4 bias = splat(strip.bias != nullptr ? strip.bias[r] : 0);
      TENREC_UNROLL for (F32x4& sum : sums[r]) sum = bias;
    }
    const float* const weights = strip.weights;
    const float* const planes = strip.planes + first;
    for (const PlanarRun run : strip.runs) {
      const float* weight = weights + run.weights;
      const float* plane = planes + run.planes;
      const float* const end = weight + run_floats;
      do {
        F32x4 pixels[kVectors];
        TENREC_UNROLL for (size_t v = 0; v < kVectors; ++v) pixels[v] = load(plane + v * kLanes);
        TENREC_UNROLL for (size_t r = 0; r < kRows; ++r) {
          const F32x4 factor = splat(weight[r]);
          TENREC_UNROLL for (size_t v = 0; v < kVectors; ++v) sums[r][v] = multiply_add(factor, pixels[v], sums[r][v]);
        }
        advance(weight, weight_stride);
        advance(plane, plane_stride);
      } while (weight != end);
    }
    float* to = strip.results + first;
    TENREC_UNROLL for (const auto& row : sums) {
      TENREC_UNROLL for (size_t v = 0; v < kVectors; ++v) store(to + v * kLanes, row[v]);
      to += strip.result_stride;
    }
  }
}

constexpr void (*kStrips[kMostPlanarRows])(const Strip&) = {convolve_strip<1>, convolve_strip<2>, convolve_strip<3>,
                                                            convolve_strip<4>};

}  // namespace

void PlanarPlan::operator()(const ConvolutionOperands& operands) const {
  const size_t length = lines_.inner.output;
  const size_t pieces = divide_up(length, piece_length_);
  const uint64_t cost = uint64_t{piece_groups_} * piece_length_ * outputs_ * (taps_ * inputs_ / kProductsPerCycle + 1);
  parallel_for(
      divide_up(groups_, piece_groups_) * pieces * lines_.count, cost, [&](size_t begin, size_t end, size_t thread) {
        float* const scratch = operands.scratch + thread * thread_scratch_;
        for (size_t item = begin; item < end; ++item) {
          const size_t turn = item % lines_.count;
          const size_t group = item / lines_.count / pieces * piece_groups_;
          const size_t first = item / lines_.count % pieces * piece_length_;
          if (item == begin || turn == 0)
            std::fill_n(reinterpret_cast<size_t*>(scratch), lines_.outer_taps, ConvolutionLines::kPadding);
          run_piece(operands, line_in_turn(turn),
                    {group, std::min(piece_groups_, groups_ - group), first, std::min(piece_length_, length - first)},
                    scratch);
        }
      });
}

// Taps that read a line of padding have no run.
[[gnu::noinline]] size_t PlanarPlan::find_runs(const float* x, const ConvolutionLines::Line& line, const Piece& piece,
                                               float* scratch) const {
  const ConvolutionAxis& inner = lines_.inner;
  auto* const held = reinterpret_cast<size_t*>(scratch);
  auto* const runs = reinterpret_cast<PlanarRun*>(scratch + runs_at_);
  const size_t tap_step = taps_share_planes_ ? inner.dilation : piece_groups_ * inputs_ * plane_stride_;
  // Each set of lines along the last outer axis is a ring, in which the next output's window finds all but one.
  const ConvolutionAxis ring = lines_.outer.empty() ? ConvolutionAxis{} : lines_.outer.back();
  const size_t turn =
      lines_.outer.empty() ? 0 : (line.origin[lines_.outer.size() - 1] + ring.pad_before) / ring.dilation;
  size_t count = 0;
  for (size_t outer_tap = 0; outer_tap < lines_.outer_taps; ++outer_tap) {
    const size_t start = lines_.input_pixel(line, outer_tap);
    if (start == ConvolutionLines::kPadding) continue;
    const size_t place = outer_tap - outer_tap % ring.taps + (outer_tap + turn) % ring.taps;
    if (std::exchange(held[place], start) != start) {
      copy_line(x + (start * groups_ + piece.first_group) * inputs_, piece,
                scratch + planes_at_ + place * line_floats_);
    }
    for (size_t tap = 0; tap < inner.taps; ++tap) {
      runs[count++] = {(outer_tap * inner.taps + tap) * inputs_ * outputs_, place * line_floats_ + tap * tap_step};
    }
  }
  return count;
}

[[gnu::noinline]] void PlanarPlan::copy_line(const float* x, const Piece& piece, float* planes) const {
  const ConvolutionAxis& inner = lines_.inner;
  const size_t channels = piece.groups * inputs_;
  const size_t pixel_floats = groups_ * inputs_;
  const int64_t length = taps_share_planes_ ? piece.count + (inner.taps - 1) * inner.dilation : piece.count;
  const int64_t stride = inner.stride;
  for (size_t tap = 0; tap < (taps_share_planes_ ? 1 : inner.taps); ++tap) {
    const int64_t first = static_cast<ptrdiff_t>(inner.input_position(piece.begin, tap));
    const auto places_before = [&](int64_t position) {
      return static_cast<size_t>(std::clamp<int64_t>((position - first + stride - 1) / stride, 0, length));
    };
    const size_t begin = places_before(0);
    const size_t end = places_before(static_cast<int64_t>(inner.input));
    for (size_t channel = 0; channel < channels; ++channel) zero_vectors(planes + channel * plane_stride_, begin);
    if (begin < end) {
      Planes{planes + begin, plane_stride_, channels, end - begin}.fill(
          x + inner.input_position(piece.begin + begin, tap) * pixel_floats, inner.stride * pixel_floats);
    }
    for (size_t channel = 0; channel < channels; ++channel)
      zero_vectors(planes + channel * plane_stride_ + end, plane_stride_ - kLanes - end);
    planes += piece_groups_ * inputs_ * plane_stride_;
  }
}

[[gnu::noinline]] void PlanarPlan::run_piece(const ConvolutionOperands& operands, size_t line_index, const Piece& piece,
                                             float* scratch) const {
  const ConvolutionLines::Line line = lines_.line(line_index);
  const size_t step = lines_.inner.output_step;
  const size_t pixel = line.output_pixel + piece.begin * step;
  Epilogue epilogue = operands.epilogue.from(pixel, piece.first_group * outputs_);
  epilogue.residual_stride *= step;
  const Planes results{scratch + results_at_, result_stride_, piece.groups * outputs_, piece.count};
  Strip strip{.runs = {reinterpret_cast<PlanarRun*>(scratch + runs_at_), find_runs(operands.x, line, piece, scratch)},
              .weight_stride = outputs_,
              .plane_stride = plane_stride_,
              .inputs = inputs_,
              .length = piece.count,
              .result_stride = result_stride_};
  for (size_t group = 0; group < piece.groups; ++group) {
    strip.planes = scratch + planes_at_ + group * inputs_ * plane_stride_;
    for (size_t output = 0, rows = 0; output < outputs_; output += rows) {
      rows = planar_rows(outputs_ - output);
      strip.weights = operands.packed + (piece.first_group + group) * taps_ * inputs_ * outputs_ + output;
      strip.bias = epilogue.from(0, group * outputs_ + output).bias;
      strip.results = results.data + (group * outputs_ + output) * result_stride_;
      kStrips[rows - 1](strip);
    }
  }
  results.finish(epilogue, operands.y + pixel * operands.y_stride + piece.first_group * outputs_,
                 step * operands.y_stride);
}

}  // namespace tenrec::kernels
