#include "kernels/attention/linear_attention.h"

#include "base/thread_pool.h"
#include "kernels/simd/simd.h"

namespace tenrec::kernels {
namespace {

constexpr size_t kStripVectors = 4;

// One token of one head.
struct Token {
  const float* q;
  const float* k;
  const float* v;
  const float* decay;
  size_t decay_step;  // From one row to the next.
  const float* beta;
  float* state;
  float* y;
};

// The columns of a state don't depend on each other, so a strip of them keeps its sums in registers. The first query
// reads the rows as they are updated.
template <size_t kVectors>
[[gnu::noinline]] void update_strip(const LinearAttention& shape, const Token& token, size_t column) {
  const size_t rows = shape.key_size;
  const size_t width = shape.value_size;
  const size_t count = kVectors == 1 ? width - column : kLanes;
  F32x4 u[kVectors];
  TENREC_UNROLL for (size_t i = 0; i < kVectors; ++i) u[i] = load(token.v + column + i * kLanes);
  const size_t step = token.decay_step;
  const float* const k_end = token.k + rows;
  if (token.beta != nullptr) {
    const float* cell = token.state + column;
    for (const float *k = token.k, *decay = token.decay; k != k_end; ++k, decay += step, advance(cell, width)) {
      const F32x4 weight = splat(-*k * *decay);
      TENREC_UNROLL for (size_t i = 0; i < kVectors; ++i) u[i] = multiply_add(load(cell + i * kLanes), weight, u[i]);
    }
    TENREC_UNROLL for (size_t i = 0; i < kVectors; ++i) u[i] *= *token.beta;
  }

  const float* q = token.q;
  for (size_t query = 0; query < shape.queries_per_head; ++query) {
    F32x4 sums[kVectors] = {};
    float* cell = token.state + column;
    for (const float *k = token.k, *decay = token.decay; k != k_end; ++k, ++q, decay += step, advance(cell, width)) {
      F32x4 parts[kVectors];
      TENREC_UNROLL for (size_t i = 0; i < kVectors; ++i) parts[i] = load(cell + i * kLanes);
      if (query == 0) {
        const F32x4 key = splat(*k);
        const F32x4 kept = splat(*decay);
        TENREC_UNROLL for (size_t i = 0; i < kVectors; ++i) {
          parts[i] = multiply_add(u[i], key, parts[i] * kept);
          store_up_to(cell + i * kLanes, parts[i], count);
        }
      }
      const F32x4 weight = splat(*q);
      TENREC_UNROLL for (size_t i = 0; i < kVectors; ++i) sums[i] = multiply_add(parts[i], weight, sums[i]);
    }
    TENREC_UNROLL for (size_t i = 0; i < kVectors; ++i) {
      store_up_to(token.y + query * width + column + i * kLanes, sums[i], count);
    }
  }
}

// `slot` numbers the triples of a batch, a token and a head.
void take_token(const LinearAttention& shape, const LinearAttention::Operands& io, size_t slot, float* state) {
  static constexpr float kNoDecay = 1;
  const size_t rows = shape.key_size;
  const size_t width = shape.value_size;
  const bool by_row = io.decay != nullptr && shape.decay_varies_by_row;
  const Token token{
      .q = io.q + slot * shape.queries_per_head * rows,
      .k = io.k + slot * rows,
      .v = io.v + slot * width,
      .decay = io.decay == nullptr ? &kNoDecay : io.decay + (by_row ? slot * rows : slot),
      .decay_step = by_row ? 1U : 0U,
      .beta = io.beta == nullptr ? nullptr : io.beta + (shape.beta_varies_by_head ? slot : slot / shape.heads),
      .state = state,
      .y = io.y + slot * shape.queries_per_head * width};
  size_t column = 0;
  for (; column + kStripVectors * kLanes <= width; column += kStripVectors * kLanes) {
    update_strip<kStripVectors>(shape, token, column);
  }
  for (; column < width; column += kLanes) update_strip<1>(shape, token, column);
}

}  // namespace

void LinearAttention::run(const Operands& io) const {
  const size_t state_size = key_size * value_size;
  const uint64_t cost = uint64_t{tokens} * state_size * (queries_per_head + 2) / 2;
  parallel_for(batches * heads, cost, [&](size_t begin, size_t end, size_t) {
    for (size_t item = begin; item < end; ++item) {
      for (size_t token = 0; token < tokens; ++token) {
        take_token(*this, io, (item / heads * tokens + token) * heads + item % heads, io.state + item * state_size);
      }
    }
  });
}

}  // namespace tenrec::kernels
