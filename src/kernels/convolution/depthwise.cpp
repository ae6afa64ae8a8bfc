#include "kernels/convolution/depthwise.h"

#include <algorithm>

#include "base/thread_pool.h"
#include "kernels/gemm/tiles.h"

namespace tenrec::kernels {
namespace {

template <bool kSpreads, size_t kTaps, size_t kStride, size_t kWidth>
[[gnu::noinline]] void convolve_tiles(const TileRun& run) {
  static_assert((kWidth - 1) * kStride + kTaps <= kWidestSpan);
  const TileActivation activation(run.epilogue.activation, run.epilogue.slopes);
  for (size_t first = 0, shift = 0; first < run.outputs; first += kWidth, shift += run.input_advance) {
    const float* weights = run.weights;
    for (size_t next = 0; next < run.channels; next += kLanes) {
      const size_t channel = std::min(next, run.channels - kLanes);
      const F32x4 bias = run.epilogue.bias != nullptr ? load(run.epilogue.bias + channel) : F32x4{};
      F32x4 sums[kWidth];
      TENREC_UNROLL for (F32x4& sum : sums) sum = bias;
      size_t offset = opaque(shift + (kSpreads ? channel / kLanes * run.group_inputs : channel));
      const size_t end = offset + run.group_inputs;
      do {
        for (const TapRow* row = run.rows; row != run.rows_end; advance(row, 1)) {
          F32x4 taps[kTaps];
          TENREC_UNROLL for (size_t t = 0; t < kTaps; ++t) taps[t] = load(weights + row->weight_offset + t * kLanes);
          TENREC_UNROLL for (size_t i = 0; i < kWidth; ++i) {
            TENREC_UNROLL for (size_t t = 0; t < kTaps; ++t) {
              const float* const input = row->inputs[i * kStride + t] + offset;
              sums[i] = multiply_add(kSpreads ? splat(*input) : load(input), taps[t], sums[i]);
            }
          }
        }
        weights += run.vector_weights;
      } while (kSpreads && ++offset != end);
      const size_t count = run.outputs - first;
      if (const Epilogue& epilogue = run.epilogue; epilogue.residual != nullptr) {
        add_residual(sums, epilogue.residual + first * epilogue.residual_stride + channel, epilogue.residual_stride,
                     count);
      }
      activation.apply(sums, channel);
      store_strided(sums, run.y + first * run.y_stride + channel, run.y_stride, count);
    }
  }
}

// Writes up to three floats too many.
[[gnu::noinline]] void repeat_each(const float* from, size_t count, size_t times, float* to) {
  for (const float* end = from + count; from != end; ++from, to += times) {
    for (size_t i = 0; i < times; i += kLanes) store(to + i, splat(*from));
  }
}

template <size_t kTaps, size_t kStride, size_t kWidth, bool kSpreads = false>
constexpr DepthwiseTile kTile{kSpreads, kTaps, kStride, kWidth, convolve_tiles<kSpreads, kTaps, kStride, kWidth>};

}  // namespace

// Seven divides or nearly divides the sizes of most feature maps.
const DepthwiseTile DepthwisePlan::kSharingTiles[] = {kTile<3, 1, 7>,       kTile<3, 1, 9>,       kTile<3, 2, 7>,
                                                      kTile<5, 1, 7>,       kTile<5, 2, 5>,       kTile<7, 1, 7>,
                                                      kTile<3, 1, 7, true>, kTile<3, 1, 8, true>, kTile<3, 2, 7, true>};
const DepthwiseTile DepthwisePlan::kGeneralTiles[] = {kTile<1, 1, 7>, kTile<1, 1, 7, true>};

void DepthwisePlan::operator()(ConvolutionOperands operands) const {
  if (repeated_size_ > 0) {
    float* repeated = operands.scratch + thread_count() * table_size_;
    repeat_each(operands.x, repeated_size_ / group_outputs_, group_outputs_, repeated);
    operands.x = repeated;
  }
  const size_t segments = divide_up(lines_.inner.output, segment_);
  const uint64_t cost = uint64_t{segment_} * channels_ * (taps_ * group_inputs_ + 3) / kLanes + 1;
  parallel_for(lines_.count * segments, cost, [&](size_t begin, size_t end, size_t thread) {
    auto* table = reinterpret_cast<TapRow*>(operands.scratch + thread * table_size_);
    for (size_t i = begin; i < end; ++i) run_segment(operands, i / segments, i % segments * segment_, table);
  });
}

[[gnu::noinline]] void DepthwisePlan::run_segment(const ConvolutionOperands& operands, size_t line_index, size_t begin,
                                                  TapRow* table) const {
  const ConvolutionAxis& inner = lines_.inner;
  const ConvolutionLines::Line line = lines_.line(line_index);
  const size_t end = begin + std::min(segment_, inner.output - begin);
  const size_t interior_end = std::min(end, lines_.interior_end);
  const size_t tile_extent = tile_.width * output_gap_;
  const size_t output_step = output_gap_ * inner.output_step;

  for (size_t phase = begin; phase < std::min(end, begin + output_gap_); ++phase) {
    for (size_t output = phase; output < end;) {
      const bool inside = output >= lines_.interior_begin && output < interior_end;
      const size_t inside_tiles = inside ? (interior_end - output + output_gap_ - 1) / tile_extent : 0;
      const size_t outputs =
          inside_tiles > 0 ? inside_tiles * tile_.width : std::min(tile_.width, divide_up(end - output, output_gap_));
      const size_t pixel = line.output_pixel + output * inner.output_step;
      TileRun run{.rows = table,
                  .rows_end = fill_table(operands, line, output, table),
                  .outputs = outputs,
                  .input_advance = tile_extent * inner.stride * pixel_floats_,
                  .channels = channels_,
                  .group_inputs = group_inputs_,
                  .weights = operands.packed + pixel_floats_,
                  .vector_weights = taps_ * kLanes,
                  .y = operands.y + pixel * operands.y_stride,
                  .y_stride = output_step * operands.y_stride,
                  .epilogue = operands.epilogue.from(pixel, 0)};
      run.epilogue.residual_stride *= output_step;
      tile_.run(run);
      output += outputs * output_gap_;
    }
  }
  if (!runs_afterwards(operands.epilogue.activation)) return;
  apply_to_rows(operands.epilogue.activation,
                operands.y + (line.output_pixel + begin * inner.output_step) * operands.y_stride,
                inner.output_step * operands.y_stride, end - begin, channels_);
}

// For the tile that starts at `output`. Rows of taps that read nothing but padding are left out.
TapRow* DepthwisePlan::fill_table(const ConvolutionOperands& operands, const ConvolutionLines::Line& line,
                                  size_t output, TapRow* row) const {
  const ConvolutionAxis inner = lines_.inner;
  const size_t span = tile_.span();
  for (size_t outer_tap = 0; outer_tap < lines_.outer_taps; ++outer_tap) {
    const size_t start = lines_.input_pixel(line, outer_tap);
    if (start == ConvolutionLines::kPadding) continue;
    for (size_t tap = 0; tap < inner.taps; tap += tile_.taps, ++row) {
      row->weight_offset = (outer_tap * inner.taps + tap) * kLanes;
      size_t position = inner.input_position(output, tap);
      for (size_t i = 0; i < span; ++i, position += input_gap_) {
        row->inputs[i] = position < inner.input ? operands.x + (start + position) * pixel_floats_ : operands.packed;
      }
    }
  }
  return row;
}

}  // namespace tenrec::kernels
