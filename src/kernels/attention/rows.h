#pragma once

#include <algorithm>
#include <span>

#include "kernels/attention/attention.h"

// What attention's two drivers share.
namespace tenrec::kernels {

struct KeyRange {
  size_t begin;
  size_t end;
};

// One query of one head.
struct Query {
  const float* q;
  const float* mask;
  const float* sink;
  float* y;
  KeyRange visible;
  float* scores;  // One for each key, with room for a vector more.
  float greatest;
  float sum;
};

inline size_t used_keys(const Attention& shape, const Attention::Operands& io, size_t batch) {
  return io.lengths != nullptr ? static_cast<size_t>(io.lengths[batch]) : shape.keys;
}

Query find_query(const Attention& shape, const Attention::Operands& io, size_t batch, size_t head, size_t index,
                 float* scores);

// Turns products into weights that are still to be divided by each query's `sum`, with zeros for the rest of `range`.
void weigh_scores(const Attention& shape, std::span<Query> queries, KeyRange range);

// The driver for a few queries, which reads keys and values where they lie.
void stream_attention(const Attention& shape, const Attention::Operands& io, float* scratch);

}  // namespace tenrec::kernels
