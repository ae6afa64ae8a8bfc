#pragma once

#include <cstddef>
#include <cstdint>

namespace tenrec::kernels {

struct BoxSuppression {
  size_t boxes = 0;
  bool centred = false;  // Whether a box is a centre and a size, rather than two opposite corners in either order.
  size_t limit = 0;      // The most boxes to keep, at most `boxes`.
  float overlap_threshold = 0;
  bool has_score_threshold = false;
  float score_threshold = 0;
};

size_t box_suppression_scratch_bytes(const BoxSuppression& suppression);

// Takes the boxes whose score is above its threshold, best first, and keeps each unless its intersection over union
// with one kept earlier is above that threshold. Writes their indices to `kept`, and returns how many there are.
size_t suppress_boxes(const BoxSuppression& suppression, const float* boxes, const float* scores, uint32_t* kept,
                      std::byte* scratch);

}  // namespace tenrec::kernels
