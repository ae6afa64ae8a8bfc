#pragma once

#include <cstddef>

namespace tenrec::kernels {

// For each token, a head's state S [key_size, value_size] has its rows multiplied by `decay`, gains the outer product
// of k and u, and gives q times S. u is v, or with `beta` the correction beta * (v - k times S).
struct LinearAttention {
  struct Operands {
    const float* q;      // [batches, tokens, heads, queries_per_head, key_size]
    const float* k;      // [batches, tokens, heads, key_size]
    const float* v;      // [batches, tokens, heads, value_size]
    const float* decay;  // [batches, tokens, heads, key_size or 1], or null.
    const float* beta;   // [batches, tokens, heads or 1], or null.
    float* state;        // [batches, heads, key_size, value_size], updated in place.
    float* y;            // [batches, tokens, heads, queries_per_head, value_size]
  };

  void run(const Operands& io) const;

  size_t batches = 0;
  size_t tokens = 0;
  size_t heads = 0;
  size_t queries_per_head = 1;  // At least one.
  size_t key_size = 0;
  size_t value_size = 0;
  bool decay_varies_by_row = false;
  bool beta_varies_by_head = false;
};

}  // namespace tenrec::kernels
