#include "kernels/attention.h"

#include <algorithm>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/gemm_tiles.h"
#include "kernels/simd_math.h"
#include "kernels/softmax.h"

namespace tenrec::kernels {
namespace {

// Fewer queries than this, as when a language model makes one token, don't repay packing the keys and values.
constexpr size_t kLeastPackedQueries = 4;

// One thread's scratch: a block of queries' scores, then one head's packed keys and values.
struct Layout {
  explicit Layout(const Attention& shape)
      : packs(shape.queries >= kLeastPackedQueries),
        height(block_rows(shape.queries, shape.keys)),
        score_stride(round_up(shape.keys, kLanes) + kLanes),
        keys(checked_size(height, score_stride)),
        values(checked_size(checked_add(keys, packs ? packed_size(shape.key_size, shape.keys) : 0))),
        size(checked_size(checked_add(values, packs ? packed_size(shape.keys, shape.value_size) : 0))) {}

  bool packs;
  size_t height;
  size_t score_stride;
  size_t keys;
  size_t values;
  size_t size;
};

[[gnu::noinline]] void clear_masked_scores(float* scores, size_t count, const float* mask, float shift) {
  for (size_t i = 0; i < count; i += kLanes) {
    const F32x4 penalty = mask != nullptr ? load(mask + i) : splat(shift);
    store(scores + i, penalty == 0 ? load(scores + i) : splat(0));
  }
}

// Scales and masks the first `count` scores, which have room for a whole last vector, and returns the greatest.
[[gnu::noinline]] float adjust_scores(float* scores, size_t count, float scale, const float* mask, float shift) {
  const F32x4 factor = splat(scale);
  const F32x4 nothing = splat(-kInfinity);
  const auto adjusted = [&](size_t i) {
    return multiply_add(load(scores + i), factor, mask != nullptr ? load(mask + i) : splat(shift));
  };
  F32x4 greatest = nothing;
  size_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const F32x4 score = adjusted(i);
    store(scores + i, score);
    greatest = at_least(greatest, score);
  }
  if (i < count) {
    const F32x4 score = I32x4{0, 1, 2, 3} < static_cast<int32_t>(count - i) ? adjusted(i) : nothing;
    store(scores + i, score);
    greatest = at_least(greatest, score);
  }
  return std::max(std::max(greatest[0], greatest[1]), std::max(greatest[2], greatest[3]));
}

// One head's operands.
struct Head {
  const float* q;
  const float* k;
  const float* v;
  const float* mask;
  float* y;
};

size_t visible_keys(const Attention& shape, size_t query) {
  return shape.causal ? shape.keys - std::min(shape.keys, shape.queries - 1 - query) : shape.keys;
}

// The first `columns` columns of a packed product, over the first `depth` of its depth.
void multiply_part(const Gemm& product, size_t columns, size_t depth) {
  RowBlock block({.length = depth});
  block.add_rows(product.rows, product.a, product.a_stride, 0, 1);
  multiply_blocks({&block, 1}, product, {.begin = 0, .end = columns});
}

[[gnu::noinline]] void attend_block(const Attention& shape, const Layout& layout, const Head& head, size_t first,
                                    float* scratch) {
  const size_t rows = std::min(layout.height, shape.queries - first);
  const size_t keys = visible_keys(shape, first + rows - 1);
  const float* q = head.q + first * shape.q.row;
  if (layout.packs) {
    multiply_part({.rows = rows,
                   .columns = shape.keys,
                   .depth = shape.key_size,
                   .a = q,
                   .a_stride = shape.q.row,
                   .packed_b = scratch + layout.keys,
                   .c = scratch,
                   .c_stride = layout.score_stride},
                  keys, shape.key_size);
  } else {
    // A single column is its own packed form.
    for (size_t row = 0; row < rows; ++row) {
      gemm({.rows = keys,
            .columns = 1,
            .depth = shape.key_size,
            .a = head.k,
            .a_stride = shape.k.row,
            .packed_b = q + row * shape.q.row,
            .c = scratch + row * layout.score_stride,
            .c_stride = 1});
    }
  }

  // A pass over a row must wait for the one before it, so all rows take each pass in turn.
  float maxima[kMostBlockRows];
  for (size_t row = 0; row < rows; ++row) {
    const float* mask = head.mask != nullptr ? head.mask + (first + row) * shape.mask.row : nullptr;
    const float shift = mask != nullptr && !shape.mask_varies_by_key ? *mask : 0;
    if (!shape.mask_varies_by_key) mask = nullptr;
    float* scores = scratch + row * layout.score_stride;
    const size_t count = visible_keys(shape, first + row);
    if (shape.mask_replaces) clear_masked_scores(scores, count, mask, shift);
    maxima[row] = adjust_scores(scores, count, shape.scale, mask, shift);
  }
  float sums[kMostBlockRows];
  for (size_t row = 0; row < rows; ++row) {
    float* scores = scratch + row * layout.score_stride;
    const size_t count = visible_keys(shape, first + row);
    const bool masked = shape.zero_masked_rows && maxima[row] == -kInfinity &&
                        std::all_of(scores, scores + count, [](float score) { return score == -kInfinity; });
    // Without keys the product is an empty sum, not a division by zero.
    sums[row] = shape.keys == 0 ? 1 : exp_and_sum(scores, maxima[row], scores, count);
    const bool silenced = (masked || shape.zero_nan_rows) && !(sums[row] > 0);
    if (silenced) sums[row] = 1;
    const size_t kept = silenced ? 0 : count;
    zero_vectors(scores + kept, keys - kept);
  }

  Gemm weighted{.rows = rows,
                .columns = shape.value_size,
                .depth = shape.keys,
                .a = scratch,
                .a_stride = layout.score_stride,
                .packed_b = scratch + layout.values,
                .c = head.y + first * shape.y.row,
                .c_stride = shape.y.row};
  if (layout.packs) {
    multiply_part(weighted, shape.value_size, keys);
  } else {
    weighted.plain_b = head.v;
    weighted.b_stride = shape.v.row;
    gemm(weighted);
  }
  for (size_t row = 0; row < rows; ++row) {
    float* y = weighted.c + row * shape.y.row;
    scale_row(y, 1 / sums[row], y, shape.value_size);
  }
}

}  // namespace

size_t scratch_size(const Attention& shape) { return checked_size(thread_count(), Layout(shape).size); }

void attention(const Attention& shape, const float* q, const float* k, const float* v, const float* mask, float* y,
               float* scratch) {
  const Layout layout(shape);
  const size_t blocks = divide_up(shape.queries, layout.height);
  const uint64_t cost = uint64_t{layout.height} * shape.keys * (shape.key_size + shape.value_size) / kProductsPerCycle;
  parallel_for(shape.batches * shape.heads * blocks, cost + 1, [&](size_t begin, size_t end, size_t thread) {
    float* own = scratch + thread * layout.size;
    Head packed{};
    for (size_t item = begin; item < end; ++item) {
      const size_t batch = item / blocks / shape.heads;
      const size_t index = item / blocks % shape.heads;
      const size_t key_index = index / shape.heads_per_key;
      const Head head{.q = q + batch * shape.q.batch + index * shape.q.head,
                      .k = k + batch * shape.k.batch + key_index * shape.k.head,
                      .v = v + batch * shape.v.batch + key_index * shape.v.head,
                      .mask = mask != nullptr ? mask + batch * shape.mask.batch + index * shape.mask.head : nullptr,
                      .y = y + batch * shape.y.batch + index * shape.y.head};
      if (layout.packs && (head.k != packed.k || head.v != packed.v)) {
        pack_right({head.k, shape.key_size, shape.keys, 1, shape.k.row}, own + layout.keys);
        pack_right({head.v, shape.keys, shape.value_size, shape.v.row, 1}, own + layout.values);
        packed = head;
      }
      attend_block(shape, layout, head, item % blocks * layout.height, own);
    }
  });
}

}  // namespace tenrec::kernels
