#include <algorithm>
#include <utility>

#include "base/buffer.h"
#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/sampling/filter_sweep.h"
#include "kernels/sampling/separable_filter.h"

namespace tenrec::kernels {
namespace {

// Below this, the last axis spends its time between pixels rather than on them, so it should see as few as it can.
constexpr size_t kNarrowPixelBytes = 96;

// A full cache starts afresh, and filters again the slices that it still needs; room for several windows makes that
// rare.
constexpr size_t kCachedWindows = 4;

}  // namespace

FilterPlan::FilterPlan(Filter filter) : filter_(std::move(filter)), stages_(filter_.axes.size()) {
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

}  // namespace tenrec::kernels
