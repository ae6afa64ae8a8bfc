#include "kernels/attention/linear_attention.h"

#include "kernels/padded.h"

namespace tenrec::kernels {
namespace {

using padded::Padded;

Padded<float> fractions(size_t count) { return padded::random_values<float>(count, -4, 4, 0.25F); }

// Each column of a state is a recurrence of its own.
void follow_column(const LinearAttention& shape, const LinearAttention::Operands& io, size_t slot, size_t column,
                   double* state, double* y) {
  const size_t rows = shape.key_size;
  const size_t width = shape.value_size;
  const auto dot = [&](const float* vector) {
    double sum = 0;
    for (size_t row = 0; row < rows; ++row) sum += vector[row] * state[row * width + column];
    return sum;
  };
  for (size_t row = 0; row < rows && io.decay != nullptr; ++row) {
    state[row * width + column] *= io.decay[shape.decay_varies_by_row ? slot * rows + row : slot];
  }
  double update = io.v[slot * width + column];
  if (io.beta != nullptr) {
    update = io.beta[shape.beta_varies_by_head ? slot : slot / shape.heads] * (update - dot(io.k + slot * rows));
  }
  for (size_t row = 0; row < rows; ++row) state[row * width + column] += io.k[slot * rows + row] * update;
  for (size_t query = slot * shape.queries_per_head; query < (slot + 1) * shape.queries_per_head; ++query) {
    y[query * width + column] = dot(io.q + query * rows);
  }
}

void check_attention(const LinearAttention& shape, bool has_decay, bool has_beta) {
  const size_t slots = shape.batches * shape.tokens * shape.heads;
  const size_t state_size = shape.key_size * shape.value_size;
  Padded<float> q = fractions(slots * shape.queries_per_head * shape.key_size);
  Padded<float> k = fractions(slots * shape.key_size);
  Padded<float> v = fractions(slots * shape.value_size);
  Padded<float> decay = fractions(slots * (shape.decay_varies_by_row ? shape.key_size : 1));
  Padded<float> beta = fractions(shape.beta_varies_by_head ? slots : slots / shape.heads);
  Padded<float> state = fractions(shape.batches * shape.heads * state_size);
  Padded<float> y(slots * shape.queries_per_head * shape.value_size);
  const LinearAttention::Operands io{
      q.data(),     k.data(), v.data(), has_decay ? decay.data() : nullptr, has_beta ? beta.data() : nullptr,
      state.data(), y.data()};

  std::vector<double> expected_state(state.data(), state.data() + state.size());
  std::vector<double> expected_y(y.size());
  for (size_t slot = 0; slot < slots; ++slot) {
    const size_t head = slot / (shape.tokens * shape.heads) * shape.heads + slot % shape.heads;
    for (size_t column = 0; column < shape.value_size; ++column) {
      follow_column(shape, io, slot, column, expected_state.data() + head * state_size, expected_y.data());
    }
  }
  shape.run(io);
  padded::check_close(y.values(), expected_y, 1e-5, 1e-5);
  padded::check_close(state.values(), expected_state, 1e-5, 1e-5);
}

TEST_CASE("linear attention follows each update rule, whatever the tail") {
  for (size_t width = 0; width <= 37; ++width) {
    for (unsigned options = 0; options < 16; ++options) {
      check_attention({.batches = 2,
                       .tokens = (width + 1) % 4,
                       .heads = 2,
                       .queries_per_head = 1 + width % 2,
                       .key_size = 3,
                       .value_size = width,
                       .decay_varies_by_row = (options & 1) != 0,
                       .beta_varies_by_head = (options & 2) != 0},
                      (options & 4) != 0, (options & 8) != 0);
    }
  }
}

}  // namespace
}  // namespace tenrec::kernels
