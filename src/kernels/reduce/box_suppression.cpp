#include "kernels/reduce/box_suppression.h"

#include <algorithm>

#include "base/checked.h"
#include "kernels/reduce/order_key.h"
#include "kernels/reduce/rank_heap.h"
#include "kernels/simd/simd.h"

namespace tenrec::kernels {
namespace {

// Four boxes, one in each lane.
struct Boxes {
  F32x4 area() const { return (bottom - top) * (right - left); }

  F32x4 top;
  F32x4 left;
  F32x4 bottom;
  F32x4 right;
};

// Overlaps don't depend on which axis is which.
Boxes in_all_lanes(const float* box, bool centred) {
  if (centred)
    return {splat(box[0] - box[2] / 2), splat(box[1] - box[3] / 2), splat(box[0] + box[2] / 2),
            splat(box[1] + box[3] / 2)};
  return {splat(std::min(box[0], box[2])), splat(std::min(box[1], box[3])), splat(std::max(box[0], box[2])),
          splat(std::max(box[1], box[3]))};
}

[[gnu::noinline]] bool overlaps_any(const Boxes& box, const Boxes* others, size_t count, float threshold) {
  for (size_t group = 0; group < divide_up(count, kLanes); ++group) {
    const Boxes& other = others[group];
    const F32x4 height = at_most(box.bottom, other.bottom) - at_least(box.top, other.top);
    const F32x4 width = at_most(box.right, other.right) - at_least(box.left, other.left);
    const F32x4 shared = height * width;
    if (any_lane((height > 0) & (width > 0) & (shared / (box.area() + other.area() - shared) > threshold))) return true;
  }
  return false;
}

size_t kept_bytes(const BoxSuppression& suppression) {
  return checked_size(divide_up(suppression.limit, kLanes), sizeof(Boxes));
}

}  // namespace

size_t box_suppression_scratch_bytes(const BoxSuppression& suppression) {
  return checked_size(uint64_t{kept_bytes(suppression)} + checked_size(suppression.boxes + 1, sizeof(uint64_t)));
}

size_t suppress_boxes(const BoxSuppression& suppression, const float* boxes, const float* scores, uint32_t* kept,
                      std::byte* scratch) {
  auto* const kept_boxes = reinterpret_cast<Boxes*>(scratch);
  // The ranks are inverted, to have the best on top. Only as many are sorted as it takes to reach the limit.
  auto* const heap = reinterpret_cast<uint64_t*>(scratch + kept_bytes(suppression));
  size_t waiting = 0;
  for (size_t index = 0; index < suppression.boxes; ++index) {
    if (!suppression.has_score_threshold || scores[index] > suppression.score_threshold) {
      heap[waiting++] = ~rank_of<uint64_t>(float_order_key<uint32_t>(scores[index]), index);
    }
  }
  for (size_t place = waiting / 2; place-- > 0;) sift_down(heap, waiting, place, heap[place]);

  size_t count = 0;
  while (waiting > 0 && count < suppression.limit) {
    const size_t index = index_of(~heap[0]);
    --waiting;
    sift_down(heap, waiting, 0, heap[waiting]);
    const Boxes box = in_all_lanes(boxes + 4 * index, suppression.centred);
    if (overlaps_any(box, kept_boxes, count, suppression.overlap_threshold)) continue;

    // It fills the lanes after its own too, so that none is ever unset.
    const I32x4 taken = I32x4{0, 1, 2, 3} < static_cast<int32_t>(count % kLanes);
    Boxes& group = kept_boxes[count / kLanes];
    group = {taken ? group.top : box.top, taken ? group.left : box.left, taken ? group.bottom : box.bottom,
             taken ? group.right : box.right};
    kept[count++] = static_cast<uint32_t>(index);
  }
  return count;
}

}  // namespace tenrec::kernels
