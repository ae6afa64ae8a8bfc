#pragma once

#include <cstddef>
#include <cstdint>

namespace tenrec::kernels {

// softmax(scale * q times k transposed + mask) times v, for each batch and head.
struct Attention {
  // In floats, and 0 along an axis that broadcasts. A row is one query or one key, and is contiguous.
  struct Strides {
    size_t batch = 0;
    size_t head = 0;
    size_t row = 0;
  };

  struct Operands {
    const float* q = nullptr;
    const float* k = nullptr;
    const float* v = nullptr;
    const float* mask = nullptr;  // This and the next two may be null.
    // How many keys each batch uses. If that is fewer than its queries, the last of those are padding.
    const int64_t* lengths = nullptr;
    const float* sinks = nullptr;  // For each head, one more score, which has no value.
    float* y = nullptr;
  };

  size_t batches = 0;
  size_t heads = 0;
  size_t heads_per_key = 1;  // Neighbouring heads that share one head of keys and values.
  size_t queries = 0;
  size_t keys = 0;
  size_t key_size = 0;
  size_t value_size = 0;
  float scale = 1;
  float cap = 0;                  // If positive, a scaled score s becomes cap * tanh(s / cap).
  bool causal = false;            // The last query sees all keys, and each one before it a key less.
  size_t window = 0;              // If positive, a query sees only that many of the last keys that it otherwise would.
  bool zero_masked_rows = false;  // A query whose scores are all minus infinity gives zeros, and not NaN.
  bool zero_nan_rows = false;     // So does one whose weights would be NaN for any reason.
  Strides q;
  Strides k;
  Strides v;
  Strides y;
  Strides mask;
  bool mask_varies_by_key = true;  // Otherwise a row of the mask is one float.
  bool mask_replaces = false;      // Where it isn't 0, the mask stands in place of the score, even of a NaN.
};

// In floats. It holds the scores of a few dozen queries for each thread.
size_t scratch_size(const Attention& shape);

// A query for which every key is masked by minus infinity gives NaN.
void attention(const Attention& shape, const Attention::Operands& io, float* scratch);

}  // namespace tenrec::kernels
