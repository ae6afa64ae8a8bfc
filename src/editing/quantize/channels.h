#pragma once

#include <span>
#include <vector>

#include "tensor/shape.h"
#include "tensor/tensor.h"

namespace tenrec {

// Some elements of a tensor of floats, in the heap. Of one that is in a file, no others are read.
Tensor read_run(const Tensor& floats, size_t first, size_t count);

// The slices of a tensor of floats along one axis. Of one that is in a file, only a few megabytes are held at a time.
class Channels {
 public:
  Channels(const Tensor& floats, size_t axis) : layout(around_axis(floats.shape(), axis)), floats_(floats) {}

  size_t count() const { return layout.length; }
  size_t depth() const { return layout.outer * layout.inner; }
  // Where element `index` of a channel is in the tensor.
  size_t position(size_t channel, size_t index) const {
    return (index / layout.inner * layout.length + channel) * layout.inner + index % layout.inner;
  }
  // Good until the next call. Ask for the channels in their order.
  std::span<const float> operator[](size_t channel);

  const AroundAxis layout;

 private:
  void read_from(size_t channel);

  Tensor floats_;
  std::vector<float> held_;
  size_t first_held_ = 0;
  size_t held_count_ = 0;
};

}  // namespace tenrec
