#include "kernels/reduce/top_k.h"

#include <cstring>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/reduce/order_key.h"
#include "kernels/reduce/rank_heap.h"
#include "kernels/simd/simd.h"

namespace tenrec::kernels {
namespace {

using NarrowRank = uint64_t;
using WideRank = unsigned __int128;

// Leaves the best `k` in `heap`, best first. `next_contender(index, worst)` may skip what can't beat element `worst`.
template <class Rank, class RankAt, class NextContender>
TENREC_INLINE void select(const TopK& selection, Rank* heap, RankAt rank_at, NextContender next_contender) {
  const size_t k = selection.k;
  for (size_t index = k; index-- > 0;) sift_down(heap, k, index, rank_at(index));
  for (size_t index = k; (index = next_contender(index, index_of(heap[0]))) < selection.length; ++index) {
    const Rank rank = rank_at(index);
    if (rank > heap[0]) sift_down(heap, k, 0, rank);
  }
  for (size_t size = k - 1; size > 0; --size) {
    const Rank worst = heap[0];
    sift_down(heap, size, 0, heap[size]);
    heap[size] = worst;
  }
}

[[gnu::noinline]] void select_dense_float32(const TopK& selection, const float* x, float* values, int64_t* indices,
                                            NarrowRank* heap) {
  const uint32_t flip = selection.largest ? 0 : ~0U;
  const F32x4 sign = splat(selection.largest ? 1 : -1);
  const size_t length = selection.length;
  select(
      selection, heap,
      [&](size_t index) { return rank_of<NarrowRank>(float_order_key<uint32_t>(x[index]) ^ flip, index); },
      [&](size_t index, size_t worst) {
        const F32x4 bound = splat(x[worst]) * sign;
        for (; index < length; index += kLanes) {
          const unsigned losers = lane_bits(load(x + index) * sign <= bound);
          if (losers != 0b1111) return index + std::countr_one(losers);
        }
        return index;
      });
  for (size_t place = 0; place < selection.k; ++place) {
    indices[place] = static_cast<int64_t>(index_of(heap[place]));
    values[place] = x[index_of(heap[place])];
  }
}

[[gnu::noinline]] void select_any(const TopK& selection, const std::byte* x, std::byte* values, int64_t* indices,
                                  WideRank* heap) {
  const uint64_t flip = selection.largest ? 0 : ~uint64_t{0};
  const size_t stride = selection.inner;
  const size_t size = element_size(selection.type);
  select(
      selection, heap,
      [&](size_t index) { return rank_of<WideRank>(order_key(selection.type, x, index * stride) ^ flip, index); },
      [](size_t index, size_t) { return index; });
  for (size_t place = 0; place < selection.k; ++place) {
    indices[place * stride] = static_cast<int64_t>(index_of(heap[place]));
    std::memcpy(values + place * stride * size, x + index_of(heap[place]) * stride * size, size);
  }
}

size_t heap_bytes(const TopK& selection) { return checked_size(selection.k + 1, sizeof(WideRank)); }

}  // namespace

size_t top_k_scratch_bytes(const TopK& selection) { return checked_size(heap_bytes(selection), thread_count()); }

void top_k(const TopK& selection, const std::byte* x, std::byte* values, int64_t* indices, std::byte* scratch) {
  if (selection.k == 0) return;
  const size_t size = element_size(selection.type);
  const size_t thread_bytes = heap_bytes(selection);
  const uint64_t cost = selection.length + uint64_t{selection.k} * 200;
  parallel_for(selection.outer * selection.inner, cost, [&](size_t begin, size_t end, size_t thread) {
    std::byte* heap = scratch + thread * thread_bytes;
    for (size_t line = begin; line < end; ++line) {
      const size_t inner = line % selection.inner;
      const std::byte* from = x + ((line - inner) * selection.length + inner) * size;
      const size_t to = (line - inner) * selection.k + inner;
      if (selection.type == ElementType::Float32 && selection.inner == 1) {
        select_dense_float32(selection, reinterpret_cast<const float*>(from), reinterpret_cast<float*>(values) + to,
                             indices + to, reinterpret_cast<NarrowRank*>(heap));
      } else {
        select_any(selection, from, values + to * size, indices + to, reinterpret_cast<WideRank*>(heap));
      }
    }
  });
}

}  // namespace tenrec::kernels
