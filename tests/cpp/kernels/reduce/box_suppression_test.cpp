#include "kernels/reduce/box_suppression.h"

#include <numeric>

#include "kernels/guarded_floats.h"

namespace tenrec::kernels {
namespace {

double overlap(const float* a, const float* b) {
  double shared = 1;
  for (const int axis : {0, 1}) {
    const auto [a_low, a_high] = std::minmax(a[axis], a[axis + 2]);
    const auto [b_low, b_high] = std::minmax(b[axis], b[axis + 2]);
    shared *= std::max(std::min(a_high, b_high) - std::max(a_low, b_low), 0.0F);
  }
  const auto area = [](const float* box) { return std::abs((box[2] - box[0]) * (box[3] - box[1])); };
  return shared / (area(a) + area(b) - shared);
}

TEST_CASE("suppress_boxes keeps what the greedy rule keeps, with ties going to the lower index") {
  for (size_t count = 0; count < 60; ++count) {
    const BoxSuppression suppression{.boxes = count,
                                     .limit = count % 3 == 0 ? count / 4 : count,
                                     .overlap_threshold = 0.1F * (count % 5),
                                     .has_score_threshold = count % 2 == 0,
                                     .score_threshold = -2};
    auto boxes = GuardedFloats<>::random(4 * count);
    auto scores = GuardedFloats<>::random(count, 4);
    for (size_t index = 0; index < count; ++index) scores[index] = std::round(scores[index]);

    std::vector<uint32_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return scores[a] > scores[b]; });
    std::vector<uint32_t> expected;
    for (const size_t index : order) {
      if (expected.size() == suppression.limit || (suppression.has_score_threshold && scores[index] <= -2)) break;
      const auto suppresses = [&](size_t kept) {
        return overlap(&boxes[4 * index], &boxes[4 * kept]) > suppression.overlap_threshold;
      };
      if (std::none_of(expected.begin(), expected.end(), suppresses)) expected.push_back(index);
    }

    std::vector<uint32_t> kept(suppression.limit);
    const Buffer scratch(box_suppression_scratch_bytes(suppression));
    kept.resize(suppress_boxes(suppression, boxes.data(), scores.data(), kept.data(), scratch.data()));
    CHECK(kept == expected);
  }
}

}  // namespace
}  // namespace tenrec::kernels
