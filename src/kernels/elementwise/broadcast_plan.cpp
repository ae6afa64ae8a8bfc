#include <algorithm>

#include "base/buffer.h"
#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/elementwise/broadcast.h"
#include "kernels/simd/basics.h"

namespace tenrec::kernels {
namespace {

constexpr size_t kBlockBytes = 4096;

}  // namespace

Broadcast::Broadcast(std::span<const int64_t> shape, std::span<const Input> inputs, const Work& work)
    : input_count_(inputs.size()) {
  if (std::find(shape.begin(), shape.end(), 0) != shape.end()) return;
  for (size_t input = 0; input < input_count_; ++input) element_sizes_[input] = inputs[input].element_size;
  coalesce(shape, inputs);

  const size_t capacity = kBlockBytes / work.widest_element;
  while (split_ + 1 < axes_.size() && row_size_ * axes_[split_].length <= capacity / 2) {
    row_size_ *= axes_[split_++].length;
  }
  block_rows_ = std::min(axes_[split_].length, capacity / row_size_);
  blocks_per_split_ = divide_up(axes_[split_].length, block_rows_);
  block_count_ = blocks_per_split_;
  for (size_t axis = split_ + 1; axis < axes_.size(); ++axis) block_count_ *= axes_[axis].length;
  for (size_t input = 0; input < input_count_; ++input) access_[input] = choose_access(input);

  const size_t block_size = std::max(block_rows_ * row_size_, Stream::kRun);
  block_cost_ = block_size / kLanes * work.cycles_per_vector;
  buffer_bytes_ = round_up(block_size * work.widest_element, kBufferAlignment) + kBufferSlack;
  thread_bytes_ = buffer_bytes_ * (input_count_ + work.spare_buffers);
}

// Drops the axes of length 1, and joins neighbours that every input walks as one.
void Broadcast::coalesce(std::span<const int64_t> shape, std::span<const Input> inputs) {
  std::array<size_t, kMaxBroadcastInputs> dense_strides{};
  std::copy(element_sizes_.begin(), element_sizes_.end(), dense_strides.begin());
  for (size_t depth = 1; depth <= shape.size(); ++depth) {
    Axis axis{.length = static_cast<size_t>(shape[shape.size() - depth]), .strides = {}};
    if (axis.length == 1) continue;
    bool joins = !axes_.empty();
    for (size_t input = 0; input < input_count_; ++input) {
      const std::span<const int64_t> own = inputs[input].shape;
      if (depth <= own.size() && own[own.size() - depth] != 1) {
        axis.strides[input] = dense_strides[input];
        dense_strides[input] *= axis.length;
      }
      joins = joins && axis.strides[input] == axes_.back().strides[input] * axes_.back().length;
    }
    if (joins) {
      axes_.back().length *= axis.length;
    } else {
      axes_.push_back(axis);
    }
  }
  if (axes_.empty()) axes_.push_back({.length = 1, .strides = dense_strides});
}

Broadcast::Access Broadcast::choose_access(size_t input) const {
  size_t broadcast_axes = 0;
  for (size_t axis = 0; axis <= split_; ++axis) broadcast_axes += axes_[axis].strides[input] == 0 ? 1 : 0;
  return broadcast_axes == 0 ? Access::Direct : broadcast_axes > split_ ? Access::Repeated : Access::Expanded;
}

size_t Broadcast::scratch_bytes() const { return thread_bytes_ * (block_count_ > 1 ? thread_count() : 1); }

}  // namespace tenrec::kernels
