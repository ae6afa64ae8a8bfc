#include "kernels/sampling/separable_filter.h"

#include <algorithm>

#include "base/buffer.h"
#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/sampling/filter_sweep.h"

namespace tenrec::kernels {
namespace {

// Below this, the last axis spends its time between pixels rather than on them, so it should see as few as it can.
constexpr size_t kNarrowPixelBytes = 96;

// A full cache starts afresh, and filters again the slices that it still needs; room for several windows makes that
// rare.
constexpr size_t kCachedWindows = 4;

size_t item_count(const FilterAxis& axis) { return axis.outer * axis.outputs.size(); }

}  // namespace

[[clang::minsize]] FilterPlan::FilterPlan(Filter filter) : filter_(std::move(filter)), stages_(filter_.axes.size()) {
  const size_t pixel_bytes = filter_.channels * filter_.element_size;
  size_t input_slice_bytes = pixel_bytes;
  size_t output_slice_pixels = 1;
  for (size_t level = stages_.size(); level-- > 0;) {
    const FilterAxis& axis = filter_.axes[level];
    Stage& stage = stages_[level];
    stage.input_slice_bytes = input_slice_bytes;
    stage.output_slice_pixels = output_slice_pixels;
    stage.weights.assign(axis.weights.begin(), axis.weights.end());
    size_t most_taps = 1;
    for (const Taps& taps : axis.outputs) most_taps = std::max<size_t>(most_taps, taps.count);

    if (level + 1 < stages_.size()) {
      if (axis.outputs.size() > axis.input && axis.dilation == 1 && pixel_bytes < kNarrowPixelBytes) {
        stage.cached_slices = most_taps == 1 ? 1 : std::min(most_taps * kCachedWindows, axis.input);
      }
      const size_t bytes = stage.cached_slices == 0
                               ? input_slice_bytes
                               : checked_size(stage.cached_slices, output_slice_pixels, pixel_bytes);
      stage.scratch_offset = thread_scratch_bytes_;
      thread_scratch_bytes_ =
          checked_size(checked_add(thread_scratch_bytes_, round_up(bytes, kBufferAlignment) + kBufferSlack));
    }
    slice_cost_ =
        (slice_cost_ + input_slice_bytes * uint64_t{most_taps + 1} / 16 + 8) * (level == 0 ? 1 : item_count(axis));
    input_slice_bytes *= axis.outer * axis.input;
    output_slice_pixels *= item_count(axis);
  }
}

size_t FilterPlan::scratch_bytes() const { return checked_size(thread_scratch_bytes_, thread_count()); }

bool FilterPlan::accepts_pixel_stride() const {
  return std::all_of(stages_.begin(), stages_.end(), [](const Stage& stage) { return stage.cached_slices == 0; });
}

void FilterPlan::run(const std::byte* x, std::byte* y, size_t pixel_stride, std::byte* scratch) const {
  parallel_for(item_count(filter_.axes[0]), slice_cost_, [&](size_t begin, size_t end, size_t thread) {
    run_stage(0, x, {y, pixel_stride * filter_.element_size}, begin, end, scratch + thread * thread_scratch_bytes_);
  });
}

// Computes the output slices from `begin` to `end`, counted over the axis and the untouched ones before it.
[[gnu::noinline]] void FilterPlan::run_stage(size_t level, const std::byte* x, Destination y, size_t begin, size_t end,
                                             std::byte* scratch) const {
  const Stage& stage = stages_[level];
  const size_t length = filter_.axes[level].outputs.size();
  for (size_t start = begin - begin % length; start < end; start += length) {
    run_line(level, x + start / length * filter_.axes[level].input * stage.input_slice_bytes,
             {y.data + start * stage.output_slice_pixels * y.pixel_bytes, y.pixel_bytes},
             std::max(begin, start) - start, std::min(end - start, length), scratch);
  }
}

// Computes the output slices from `begin` to `end` of one run along the axis.
void FilterPlan::run_line(size_t level, const std::byte* x, Destination y, size_t begin, size_t end,
                          std::byte* scratch) const {
  const FilterAxis& axis = filter_.axes[level];
  const Stage& stage = stages_[level];
  const size_t output_slice_bytes = stage.output_slice_pixels * y.pixel_bytes;
  Sweep sweep{
      .weights = stage.weights.data(), .x = x, .slice_bytes = stage.input_slice_bytes, .dilation = axis.dilation};
  if (filter_.element_size == sizeof(double)) sweep.weights = axis.weights.data();
  if (level + 1 == stages_.size()) {
    sweep.outputs = {axis.outputs.data() + begin, end - begin};
    sweep.y = y.data + begin * output_slice_bytes;
    sweep.y_stride = output_slice_bytes;
    return run_sweep(filter_, sweep);
  }

  std::byte* const buffer = scratch + stage.scratch_offset;
  const auto filter_later_axes = [&](const std::byte* from, std::byte* to) {
    run_stage(level + 1, from, {to, y.pixel_bytes}, 0, item_count(filter_.axes[level + 1]), scratch);
  };
  size_t cached_end = 0;
  for (size_t output = begin; output < end; ++output) {
    const Taps& taps = axis.outputs[output];
    std::byte* const to = y.data + output * output_slice_bytes;
    sweep.outputs = {&taps, 1};
    if (stage.cached_slices != 0) {
      const size_t taps_end = taps.first + taps.count;
      if (taps.first < sweep.x_first || taps.first > cached_end || taps_end - sweep.x_first > stage.cached_slices) {
        sweep.x_first = cached_end = taps.first;
      }
      for (; cached_end < taps_end; ++cached_end) {
        filter_later_axes(x + cached_end * stage.input_slice_bytes,
                          buffer + (cached_end - sweep.x_first) * output_slice_bytes);
      }
      sweep.x = buffer;
      sweep.slice_bytes = output_slice_bytes;
      sweep.y = to;
      run_sweep(filter_, sweep);
    } else if (filter_.combine == Combine::Copy && taps.count == 1) {
      filter_later_axes(x + taps.first * stage.input_slice_bytes, to);
    } else {
      sweep.y = buffer;
      run_sweep(filter_, sweep);
      filter_later_axes(buffer, to);
    }
  }
}

}  // namespace tenrec::kernels
