#pragma once

#include <cstddef>

namespace tenrec::kernels {

// softmax(scale * q times k transposed + mask) times v, for each batch and head.
struct Attention {
  // In floats, and 0 along an axis that broadcasts. A row is one query or one key, and is contiguous.
  struct Strides {
    size_t batch = 0;
    size_t head = 0;
    size_t row = 0;
  };

  size_t batches = 0;
  size_t heads = 0;
  size_t heads_per_key = 1;  // Neighbouring heads that share one head of keys and values.
  size_t queries = 0;
  size_t keys = 0;
  size_t key_size = 0;
  size_t value_size = 0;
  float scale = 1;
  bool causal = false;            // The last query sees all keys, and each one before it a key less.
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

// `mask` may be null. A query for which every key is masked by minus infinity gives NaN.
void attention(const Attention& shape, const float* q, const float* k, const float* v, const float* mask, float* y,
               float* scratch);

}  // namespace tenrec::kernels
