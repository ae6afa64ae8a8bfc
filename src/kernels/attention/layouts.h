#pragma once

#include <cstddef>

#include "kernels/attention/attention.h"
#include "kernels/simd/basics.h"

// How attention's two drivers divide their scratch. Sizes are in floats.
namespace tenrec::kernels {

// Fewer queries than this, as when a language model makes one token, don't repay packing the keys and values.
constexpr size_t kLeastPackedQueries = 4;

// One thread's scratch: a block of queries' scores, then one head's packed keys and values.
struct PackedLayout {
  explicit PackedLayout(const Attention& shape);

  size_t height;
  size_t score_stride;
  size_t keys;
  size_t values;
  size_t size;
};

constexpr size_t kLargestTeam = 4;
// This many teams take turns, at a stretch of keys each, because the heads of a cache may be interleaved.
constexpr size_t kMostTeams = 16;
constexpr size_t kWidestValueTile = 4 * kLanes;

// A team is the few queries that share a head of keys and values. Each has its scores, its queries and its totals.
struct StreamLayout {
  explicit StreamLayout(const Attention& shape);

  size_t sharers;
  size_t teams_per_head;
  size_t team_size;
  size_t teams;
  size_t score_stride;
  size_t query_stride;
  size_t total_stride;
  size_t team_floats;
  size_t thread_floats;
};

}  // namespace tenrec::kernels
