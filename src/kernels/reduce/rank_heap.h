#pragma once

#include <cstddef>
#include <cstdint>

namespace tenrec::kernels {

// A rank is an element's order key above the complement of its index, so the larger of two ranks is the better.
constexpr int kIndexBits = 32;

template <class Rank>
Rank rank_of(Rank key, size_t index) {
  return key << kIndexBits | ~static_cast<uint32_t>(index);
}

template <class Rank>
size_t index_of(Rank rank) {
  return ~static_cast<uint32_t>(rank);
}

// Puts `rank` at `hole` or below it, in a heap with the lowest on top. It may read one place past `size`.
template <class Rank>
[[gnu::noinline]] void sift_down(Rank* heap, size_t size, size_t hole, Rank rank) {
  for (size_t child = 2 * hole + 1; child < size; child = 2 * hole + 1) {
    // Without a branch, which would be unpredictable.
    child += static_cast<size_t>(child + 1 < size) & static_cast<size_t>(heap[child + 1] < heap[child]);
    if (rank < heap[child]) break;
    heap[hole] = heap[child];
    hole = child;
  }
  heap[hole] = rank;
}

}  // namespace tenrec::kernels
