#include "base/checked.h"

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"

namespace tenrec {

int64_t checked_add(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) fail(ErrorCode::Limit, "the size {} + {} overflows", a, b);
  return sum;
}

int64_t checked_multiply(int64_t a, int64_t b) {
  // WebAssembly has no overflow flag, so the general test calls a 128-bit multiplication.
  if (a == static_cast<int32_t>(a) && b == static_cast<int32_t>(b)) return a * b;
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) fail(ErrorCode::Limit, "the size {} * {} overflows", a, b);
  return product;
}

size_t checked_size(std::span<const int64_t> factors) {
  // Saturates, since a later factor of zero still makes the product small.
  constexpr uint64_t kTooLarge = kMaxAllocationBytes + 1;
  uint64_t product = 1;
  for (const int64_t factor : factors) {
    require(factor >= 0, "the size {} has a negative dimension", factors);
    product = std::min(product * std::min(static_cast<uint64_t>(factor), kTooLarge), kTooLarge);
  }
  if (product == kTooLarge) fail(ErrorCode::Limit, "a size of {} is beyond the limit of 4 GiB", factors);
  return static_cast<size_t>(product);
}

}  // namespace tenrec
