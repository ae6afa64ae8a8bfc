#include "editing/quantize/channels.h"

#include <algorithm>

#include "tensor/encoding.h"

namespace tenrec {
namespace {

constexpr size_t kElementsHeld = 1 << 18;
// Channels that are columns take a read of the file for each row, which must be worth its call.
constexpr size_t kShortestRead = 128;

}  // namespace

Tensor read_run(const Tensor& floats, size_t first, size_t count) {
  const uint64_t offset = floats.is_in_heap() ? first * sizeof(float) : encoded_size(floats.type(), first);
  return floats.view(floats.type(), {static_cast<int64_t>(count)}, static_cast<size_t>(offset)).loaded();
}

std::span<const float> Channels::operator[](size_t channel) {
  if (channel < first_held_ || channel >= first_held_ + held_count_) read_from(channel);
  return std::span(held_).subspan((channel - first_held_) * depth(), depth());
}

void Channels::read_from(size_t channel) {
  const size_t length = depth();
  const size_t inner = layout.inner;
  first_held_ = channel;
  held_count_ = std::min(count() - channel, std::max({size_t{1}, kElementsHeld / length, kShortestRead / inner}));
  held_.resize(held_count_ * length);
  for (size_t outer = 0; outer < layout.outer; ++outer) {
    const Tensor run = read_run(floats_, position(channel, outer * inner), held_count_ * inner);
    const float* from = run.as<float>();
    float* to = held_.data() + outer * inner;
    for (size_t left = held_count_; left > 0; --left, to += length) {
      for (size_t index = 0; index < inner; ++index) to[index] = *from++;
    }
  }
}

}  // namespace tenrec
