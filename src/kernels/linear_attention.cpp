#include "kernels/linear_attention.h"

#include "base/thread_pool.h"
#include "kernels/simd.h"

namespace tenrec::kernels {
namespace {

// y = keep * y + gain * x
[[gnu::noinline]] void blend(float* y, float keep, const float* x, float gain, size_t count) {
  for (size_t index = 0; index < count; index += kLanes) {
    store_up_to(y + index, multiply_add(load(x + index), splat(gain), load(y + index) * keep), count - index);
  }
}

// `slot` numbers the triples of a batch, a token and a head.
void take_token(const LinearAttention& shape, const LinearAttention::Operands& io, size_t slot, float* state) {
  const size_t rows = shape.key_size;
  const size_t width = shape.value_size;
  const float* k = io.k + slot * rows;
  float* y = io.y + slot * shape.queries_per_head * width;
  const auto decay = [&](size_t row) {
    return io.decay == nullptr ? 1 : io.decay[shape.decay_varies_by_row ? slot * rows + row : slot];
  };

  // The output has room for u until it is due.
  std::memcpy(y, io.v + slot * width, width * sizeof(float));
  float rate = 1;
  if (io.beta != nullptr) {
    rate = io.beta[shape.beta_varies_by_head ? slot : slot / shape.heads];
    for (size_t row = 0; row < rows; ++row) blend(y, 1, state + row * width, -k[row] * decay(row), width);
  }
  for (size_t row = 0; row < rows; ++row) blend(state + row * width, decay(row), y, rate * k[row], width);

  std::memset(y, 0, shape.queries_per_head * width * sizeof(float));
  const float* q = io.q + slot * shape.queries_per_head * rows;
  for (size_t query = 0; query < shape.queries_per_head; ++query) {
    for (size_t row = 0; row < rows; ++row) blend(y + query * width, 1, state + row * width, *q++, width);
  }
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
