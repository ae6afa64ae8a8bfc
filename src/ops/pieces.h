#pragma once

#include <span>

#include "graph/dim.h"
#include "tensor/tensor.h"

// Cutting tensors up and putting them together, for loops and sequences, whose pieces no plan can foresee.
namespace tenrec {

// `length` positions along an axis, as a view where they are one run of bytes.
Tensor piece_of(const Tensor& whole, size_t axis, size_t start, size_t length);
// One position, without the axis.
Tensor slice_of(const Tensor& whole, size_t axis, size_t position);

// There must be at least one piece.
Tensor concatenated(std::span<const Tensor> pieces, int64_t axis);

// Gathers tensors of one shape along a new axis, in amortised linear time.
class Stack {
 public:
  // Space for `expected` layers is made at once.
  explicit Stack(size_t expected = 1) : expected_(expected) {}

  size_t size() const { return size_; }
  void push(const Tensor& layer);
  // There must be at least one layer.
  Tensor finish(int64_t axis = 0, bool reversed = false) const;

 private:
  size_t expected_;
  size_t size_ = 0;
  Tensor layer_;  // An outline.
  Tensor layers_;
};

// Keeps the numbers, and makes each other dimension one that equals nothing else, unless it is among `lasting`.
Dims without_symbols(Dims dims, const Dims& lasting = {});

}  // namespace tenrec
