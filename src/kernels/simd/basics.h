#pragma once

#include <cstddef>
#include <cstring>

// The part of simd.h that is the same in every engine, and so is open to the files that are compiled once.
namespace tenrec::kernels {

// The floats in a vector.
constexpr size_t kLanes = 4;

// The most vectors that one float accumulator takes, which bounds a sum's rounding error at any length.
constexpr size_t kMostAdditions = 128;

#define TENREC_INLINE [[gnu::always_inline]] inline

template <class T>
TENREC_INLINE T load_as(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
TENREC_INLINE void store_as(void* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

}  // namespace tenrec::kernels
