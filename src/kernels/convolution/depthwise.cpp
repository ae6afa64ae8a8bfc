#include <algorithm>

#include "base/buffer.h"
#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/convolution/convolution.h"
#include "kernels/convolution/lines.h"
#include "kernels/gemm/tiles.h"

// A tile is a few neighbouring outputs of a line, four channels at a time. For each row of taps it loads the weights
// and each input once. It finds its inputs in a small table, where padding points to zeros, so one loop serves edges,
// dilation and any number of axes.
//
// The packed weights are a pixel of zeros and then [vector of channels, tap, lane]. If the channels aren't a multiple
// of four, the last vector overlaps the one before.
namespace tenrec::kernels {
namespace {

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
  const float* weights;
  size_t vector_weights;  // Floats from one vector of channels to the next.
  float* y;
  size_t y_stride;
  Epilogue epilogue;
};

template <size_t kTaps, size_t kStride, size_t kWidth>
[[gnu::noinline]] void convolve_tiles(const TileRun& run) {
  static_assert((kWidth - 1) * kStride + kTaps <= kWidestSpan);
  const Clamp clamp(run.epilogue.activation);
  for (size_t first = 0, shift = 0; first < run.outputs; first += kWidth, shift += run.input_advance) {
    const float* weights = run.weights;
    for (size_t next = 0; next < run.channels; next += kLanes, weights += run.vector_weights) {
      const size_t channel = std::min(next, run.channels - kLanes);
      const size_t offset = opaque(shift + channel);
      const F32x4 bias = run.epilogue.bias != nullptr ? load(run.epilogue.bias + channel) : F32x4{};
      F32x4 sums[kWidth];
      TENREC_UNROLL for (F32x4& sum : sums) sum = bias;
      for (const TapRow* row = run.rows; row != run.rows_end; advance(row, 1)) {
        F32x4 taps[kTaps];
        TENREC_UNROLL for (size_t t = 0; t < kTaps; ++t) taps[t] = load(weights + row->weight_offset + t * kLanes);
        TENREC_UNROLL for (size_t i = 0; i < kWidth; ++i) {
          TENREC_UNROLL for (size_t t = 0; t < kTaps; ++t) {
            sums[i] = multiply_add(load(row->inputs[i * kStride + t] + offset), taps[t], sums[i]);
          }
        }
      }
      const size_t count = run.outputs - first;
      if (const Epilogue& epilogue = run.epilogue; epilogue.residual != nullptr) {
        add_residual(sums, epilogue.residual + first * epilogue.residual_stride + channel, epilogue.residual_stride,
                     count);
      }
      clamp.apply(sums);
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

struct Tile {
  size_t taps;
  size_t stride;
  size_t width;
  void (*run)(const TileRun&);

  size_t span() const { return (width - 1) * stride + taps; }
  // Roughly, in multiplications, with one more output's worth for starting each tile.
  size_t cost(size_t outputs) const { return divide_up(outputs, width) * (width + 1); }
};

template <size_t kTaps, size_t kStride, size_t kWidth>
constexpr Tile kTile{kTaps, kStride, kWidth, convolve_tiles<kTaps, kStride, kWidth>};

// Seven divides or nearly divides the sizes of most feature maps.
constexpr Tile kSharingTiles[] = {kTile<3, 1, 7>, kTile<3, 1, 9>, kTile<3, 2, 7>,
                                  kTile<5, 1, 7>, kTile<5, 2, 5>, kTile<7, 1, 7>};
// Every tap is a row of its own, and nothing is shared.
constexpr Tile kGeneralTile = kTile<1, 1, 7>;

class DepthwisePlan {
 public:
  [[clang::minsize]] explicit DepthwisePlan(const Convolution& convolution)
      : lines_(convolution),
        channels_(convolution.output_channels()),
        multiplier_(convolution.group_outputs),
        taps_(convolution.taps()),
        input_gap_(lines_.inner.stride) {
    const ConvolutionAxis& inner = lines_.inner;
    for (const Tile& tile : kSharingTiles) {
      // Outputs a dilation apart share their inputs, as long as the stride is one.
      const bool shares = inner.dilation == 1 || (inner.stride == 1 && inner.output / inner.dilation >= tile.width / 2);
      if (tile.taps != inner.taps || tile.stride != inner.stride || !shares) continue;
      const size_t outputs = divide_up(inner.output, inner.dilation);
      if (tile_.taps == tile.taps && tile_.cost(outputs) <= tile.cost(outputs)) continue;
      tile_ = tile;
      output_gap_ = input_gap_ = inner.dilation;
    }
    constexpr size_t kSegmentTiles = 32;
    segment_ = std::min<uint64_t>(uint64_t{output_gap_} * tile_.width * kSegmentTiles, inner.output);
    table_size_ = round_up(checked_size(taps_ / tile_.taps, sizeof(TapRow)), kBufferAlignment) / sizeof(float);
    if (multiplier_ > 1)
      repeated_size_ = checked_size(convolution.axes[0].input, convolution.axes[0].input_step, channels_);
  }

  size_t scratch_size() const {
    return checked_size(checked_add(checked_size(thread_count(), table_size_), uint64_t{repeated_size_} + kLanes));
  }

  void operator()(ConvolutionOperands operands) const {
    if (multiplier_ > 1) {
      float* repeated = operands.scratch + thread_count() * table_size_;
      repeat_each(operands.x, repeated_size_ / multiplier_, multiplier_, repeated);
      operands.x = repeated;
    }
    const size_t segments = divide_up(lines_.inner.output, segment_);
    const uint64_t cost = uint64_t{segment_} * channels_ * (taps_ + 3) / kLanes + 1;
    parallel_for(lines_.count * segments, cost, [&](size_t begin, size_t end, size_t thread) {
      auto* table = reinterpret_cast<TapRow*>(operands.scratch + thread * table_size_);
      for (size_t i = begin; i < end; ++i) run_segment(operands, i / segments, i % segments * segment_, table);
    });
  }

 private:
  [[gnu::noinline]] void run_segment(const ConvolutionOperands& operands, size_t line_index, size_t begin,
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
                    .input_advance = tile_extent * inner.stride * channels_,
                    .channels = channels_,
                    .weights = operands.packed + channels_,
                    .vector_weights = taps_ * kLanes,
                    .y = operands.y + pixel * operands.y_stride,
                    .y_stride = output_step * operands.y_stride,
                    .epilogue = operands.epilogue.from(pixel, 0)};
        run.epilogue.residual_stride *= output_step;
        tile_.run(run);
        output += outputs * output_gap_;
      }
    }
    activate_rows(operands.epilogue.activation,
                  operands.y + (line.output_pixel + begin * inner.output_step) * operands.y_stride,
                  inner.output_step * operands.y_stride, end - begin, channels_);
  }

  // For the tile that starts at `output`. Rows of taps that read nothing but padding are left out.
  TapRow* fill_table(const ConvolutionOperands& operands, const ConvolutionLines::Line& line, size_t output,
                     TapRow* row) const {
    const ConvolutionAxis inner = lines_.inner;
    const size_t span = tile_.span();
    for (size_t outer_tap = 0; outer_tap < lines_.outer_taps; ++outer_tap) {
      const size_t start = lines_.input_pixel(line, outer_tap);
      if (start == ConvolutionLines::kPadding) continue;
      for (size_t tap = 0; tap < inner.taps; tap += tile_.taps, ++row) {
        row->weight_offset = (outer_tap * inner.taps + tap) * kLanes;
        size_t position = inner.input_position(output, tap);
        for (size_t i = 0; i < span; ++i, position += input_gap_) {
          row->inputs[i] = position < inner.input ? operands.x + (start + position) * channels_ : operands.packed;
        }
      }
    }
    return row;
  }

  ConvolutionLines lines_;
  size_t channels_;
  size_t multiplier_;
  size_t taps_;
  Tile tile_ = kGeneralTile;
  size_t input_gap_;  // Positions between the inputs of a row of taps.
  size_t output_gap_ = 1;
  size_t segment_ = 0;  // The outputs in one piece of work.
  size_t table_size_ = 0;
  size_t repeated_size_ = 0;  // Of the input with each channel repeated for each output that it has.
};

class DepthwiseMethod final : public ConvolutionMethod {
 public:
  explicit DepthwiseMethod(const Convolution& convolution)
      : channels_(convolution.output_channels()), multiplier_(convolution.group_outputs), taps_(convolution.taps()) {}

  size_t packed_size() const override { return checked_size(round_up(channels_, kLanes), checked_add(taps_, 1)); }

  [[clang::minsize]] bool pack_piece(const float* weights, const WeightLayout& layout, float* packed,
                                     size_t /*piece*/) const override {
    packed = std::fill_n(packed, channels_, 0.0F);
    for (size_t next = 0; next < channels_; next += kLanes, packed += taps_ * kLanes) {
      for (size_t lane = 0; lane < kLanes; ++lane) {
        const size_t channel = std::min(next, channels_ - kLanes) + lane;
        const float* filter =
            weights + channel / multiplier_ * layout.group_stride + channel % multiplier_ * layout.output_stride;
        for (size_t tap = 0; tap < taps_; ++tap) packed[tap * kLanes + lane] = filter[layout.tap_offsets[tap]];
      }
    }
    return false;
  }

  [[clang::minsize]] ConvolutionPlan plan(const Convolution& convolution) const override {
    const DepthwisePlan plan(convolution);
    return {.scratch_size = plan.scratch_size(), .run = plan};
  }

 private:
  size_t channels_;
  size_t multiplier_;
  size_t taps_;
};

}  // namespace

std::unique_ptr<ConvolutionMethod> depthwise_convolution(const Convolution& convolution) {
  return std::make_unique<DepthwiseMethod>(convolution);
}

}  // namespace tenrec::kernels
