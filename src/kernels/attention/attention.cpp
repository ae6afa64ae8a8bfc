#include "kernels/attention/attention.h"

#include <algorithm>
#include <cmath>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/attention/layouts.h"
#include "kernels/attention/rows.h"
#include "kernels/gemm/tiles.h"
#include "kernels/reduce/softmax.h"
#include "kernels/simd/simd_math.h"

namespace tenrec::kernels {
namespace {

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

// The first `columns` columns of a packed product, over the first `depth` of its depth.
void multiply_part(const Gemm& product, size_t columns, size_t depth) {
  RowBlock block({.length = depth});
  block.add_rows(product.rows, product.a, product.a_stride, 0, 1);
  multiply_blocks({&block, 1}, product, {.begin = 0, .end = columns});
}

[[gnu::noinline]] void attend_block(const Attention& shape, const PackedLayout& layout, std::span<Query> queries,
                                    size_t packed_keys, float* scratch) {
  const size_t keys = queries.back().visible.end;
  multiply_part({.rows = queries.size(),
                 .columns = packed_keys,
                 .depth = shape.key_size,
                 .a = queries[0].q,
                 .a_stride = shape.q.row,
                 .packed_b = scratch + layout.keys,
                 .c = scratch,
                 .c_stride = layout.score_stride},
                keys, shape.key_size);
  weigh_scores(shape, queries, {0, keys});
  multiply_part({.rows = queries.size(),
                 .columns = shape.value_size,
                 .depth = packed_keys,
                 .a = scratch,
                 .a_stride = layout.score_stride,
                 .packed_b = scratch + layout.values,
                 .c = queries[0].y,
                 .c_stride = shape.y.row},
                shape.value_size, keys);
  for (const Query& query : queries) scale_row(query.y, 1 / query.sum, query.y, shape.value_size);
}

}  // namespace

[[gnu::noinline]] Query find_query(const Attention& shape, const Attention::Operands& io, size_t batch, size_t head,
                                   size_t index, float* scores) {
  const auto offset = [&](const Attention::Strides& strides) {
    return batch * strides.batch + head * strides.head + index * strides.row;
  };
  size_t end = used_keys(shape, io, batch);
  if (shape.causal) {
    const bool padded = io.lengths != nullptr && end < shape.queries;
    end = padded ? std::min(end, index + 1) : end - std::min(end, shape.queries - 1 - index);
  }
  return {.q = io.q + offset(shape.q),
          .mask = io.mask != nullptr ? io.mask + offset(shape.mask) : nullptr,
          .sink = io.sinks != nullptr ? io.sinks + head : nullptr,
          .y = io.y + offset(shape.y),
          .visible = {shape.window > 0 ? end - std::min(end, shape.window) : 0, end},
          .scores = scores};
}

// A pass over a row must wait for the one before it, so all rows take each pass in turn.
[[gnu::noinline]] void weigh_scores(const Attention& shape, std::span<Query> queries, KeyRange range) {
  for (Query& query : queries) {
    const auto [begin, end] = query.visible;
    float* scores = query.scores + begin;
    const bool has_row = query.mask != nullptr && shape.mask_varies_by_key;
    const float* mask = has_row ? query.mask + begin : nullptr;
    const float shift = query.mask != nullptr && !has_row ? *query.mask : 0;
    if (shape.cap > 0) {
      scale_row(scores, shape.scale / shape.cap, scores, end - begin);
      apply_to_rows({.op = UnaryOp::Tanh}, scores, 0, 1, end - begin);
    }
    if (shape.mask_replaces) clear_masked_scores(scores, end - begin, mask, shift);
    query.greatest = adjust_scores(scores, end - begin, shape.cap > 0 ? shape.cap : shape.scale, mask, shift);
    if (query.sink != nullptr) query.greatest = std::max(query.greatest, *query.sink);
  }
  for (Query& query : queries) {
    const auto [begin, end] = query.visible;
    float* scores = query.scores;
    const bool masked = shape.zero_masked_rows && query.greatest == -kInfinity &&
                        std::all_of(scores + begin, scores + end, [](float score) { return score == -kInfinity; });
    // Without keys the product is an empty sum, not a division by zero.
    query.sum = shape.keys == 0 ? 1 : exp_and_sum(scores + begin, query.greatest, scores + begin, end - begin);
    if (query.sink != nullptr) query.sum += std::exp(*query.sink - query.greatest);
    const bool silenced = (masked || shape.zero_nan_rows) && !(query.sum > 0);
    if (silenced) query.sum = 1;
    const size_t kept = silenced ? begin : end;
    if (begin > range.begin) std::fill(scores + range.begin, scores + begin, 0.0F);
    zero_vectors(scores + kept, range.end - kept);
  }
}

void attention(const Attention& shape, const Attention::Operands& io, float* scratch) {
  if (shape.queries < kLeastPackedQueries) return stream_attention(shape, io, scratch);
  const PackedLayout layout(shape);
  const size_t blocks = divide_up(shape.queries, layout.height);
  const uint64_t cost = uint64_t{layout.height} * shape.keys * (shape.key_size + shape.value_size) / kProductsPerCycle;
  parallel_for(shape.batches * shape.heads * blocks, cost + 1, [&](size_t begin, size_t end, size_t thread) {
    float* own = scratch + thread * layout.size;
    for (size_t item = begin; item < end; ++item) {
      const size_t batch = item / blocks / shape.heads;
      const size_t head = item / blocks % shape.heads;
      const size_t keys = used_keys(shape, io, batch);
      if (item == begin || item % (blocks * shape.heads_per_key) == 0) {
        const size_t key_head = head / shape.heads_per_key;
        const float* k = io.k + batch * shape.k.batch + key_head * shape.k.head;
        const float* v = io.v + batch * shape.v.batch + key_head * shape.v.head;
        pack_right({k, shape.key_size, keys, 1, shape.k.row}, own + layout.keys);
        pack_right({v, keys, shape.value_size, shape.v.row, 1}, own + layout.values);
      }
      const size_t first = item % blocks * layout.height;
      const size_t rows = std::min(layout.height, shape.queries - first);
      Query queries[kMostBlockRows];
      for (size_t row = 0; row < rows; ++row) {
        queries[row] = find_query(shape, io, batch, head, first + row, own + row * layout.score_stride);
      }
      attend_block(shape, layout, {queries, rows}, keys, own);
    }
  });
}

}  // namespace tenrec::kernels
