#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/small_vector.h"
#include "kernels/elementwise/binary.h"
#include "tensor/element_type.h"

namespace tenrec::kernels {

// Combines elements along any set of axes. Each pass takes one run of neighbouring axes, and a long run takes several
// passes, as a tree: that keeps sums accurate, and gives threads work that doesn't depend on how it is shared.
class Reduction {
 public:
  // `op` is Add, Mul, Max or Min. With `average`, a sum is divided by its number of terms. `axes` are not negative.
  Reduction(BinaryOp op, bool average, ElementType type, std::span<const int64_t> shape, const Ints& axes);

  size_t scratch_bytes() const { return 2 * buffer_bytes_; }
  void run(const std::byte* x, std::byte* y, std::byte* scratch) const;

  // From [outer, length, inner] to [outer, groups, inner], where a group is up to `group_size` positions.
  struct Pass {
    size_t outer;
    size_t length;
    size_t inner;
    size_t group_size;
    size_t groups;
  };

 private:
  void add_passes(size_t outer, size_t length, size_t inner);
  double identity() const;
  void run_wide(const std::byte* x, std::byte* y, std::byte* scratch) const;

  BinaryOp op_;
  bool average_;
  ElementType type_;
  size_t input_count_;
  size_t output_count_ = 1;
  size_t terms_ = 1;
  size_t buffer_bytes_ = 0;
  SmallVector<Pass, 2> passes_;
};

}  // namespace tenrec::kernels
