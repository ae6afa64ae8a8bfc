#include "kernels/attention/rotary.h"

#include <algorithm>

#include "base/thread_pool.h"
#include "kernels/simd/simd.h"

namespace tenrec::kernels {
namespace {

[[gnu::noinline]] void rotate_halves(const Rotary& shape, const float* x, const float* cosines, const float* sines,
                                     float* y) {
  const size_t pairs = shape.pairs;
  const size_t second = shape.second_entries;
  for (size_t i = 0; i < pairs; i += kLanes) {
    const F32x4 a = load(x + i);
    const F32x4 b = load(x + pairs + i);
    store_up_to(y + i, a * load(cosines + i) - b * load(sines + i), pairs - i);
    store_up_to(y + pairs + i, b * load(cosines + second + i) + a * load(sines + second + i), pairs - i);
  }
}

[[gnu::noinline]] void rotate_neighbours(const Rotary& shape, const float* x, const float* cosines, const float* sines,
                                         float* y) {
  const size_t width = 2 * shape.pairs;
  for (size_t i = 0; i < width; i += kLanes) {
    const F32x4 points = load(x + i);
    const F32x4 cosine = load(cosines + i / 2);
    const F32x4 sine = load(sines + i / 2);
    store_up_to(
        y + i,
        points * __builtin_shufflevector(cosine, cosine, 0, 0, 1, 1) +
            __builtin_shufflevector(points, points, 1, 0, 3, 2) * __builtin_shufflevector(-sine, sine, 0, 4, 1, 5),
        width - i);
  }
}

}  // namespace

void rotate(const Rotary& shape, const float* x, const float* cosines, const float* sines, float* y) {
  const size_t width = 2 * shape.pairs;
  const size_t run = shape.rows[2] * shape.row_size;
  parallel_for(shape.rows[0] * shape.rows[1], run + 1, [&](size_t begin, size_t end, size_t) {
    for (size_t item = begin; item < end; ++item) {
      const auto start = [&](const size_t* strides) {
        return item / shape.rows[1] * strides[0] + item % shape.rows[1] * strides[1];
      };
      const float* from = x + start(shape.x_strides);
      size_t entry = start(shape.table_strides);
      for (float* to = y + item * run; to != y + (item + 1) * run; to += shape.row_size) {
        (shape.interleaved ? rotate_neighbours : rotate_halves)(shape, from, cosines + entry, sines + entry, to);
        if (from != to && width < shape.row_size) std::copy(from + width, from + shape.row_size, to + width);
        from += shape.x_strides[2];
        entry += shape.table_strides[2];
      }
    }
  });
}

}  // namespace tenrec::kernels
