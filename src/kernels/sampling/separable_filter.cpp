#include "kernels/sampling/separable_filter.h"

#include <algorithm>

#include "base/thread_pool.h"
#include "kernels/sampling/filter_sweep.h"

namespace tenrec::kernels {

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
