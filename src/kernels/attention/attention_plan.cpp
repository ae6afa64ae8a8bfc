#include <algorithm>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/attention/layouts.h"
#include "kernels/gemm/row_blocks.h"

namespace tenrec::kernels {
namespace {

// A block is multiplied by all the keys that its last query sees, so a low one wastes less.
constexpr size_t kCausalRows = 2 * kRowMultiple;

}  // namespace

PackedLayout::PackedLayout(const Attention& shape)
    : height(std::min(block_rows(shape.queries, shape.keys), shape.causal ? kCausalRows : kMostBlockRows)),
      score_stride(round_up(shape.keys, kLanes) + kLanes),
      keys(checked_size(height, score_stride)),
      values(checked_size(checked_add(keys, packed_size(shape.key_size, shape.keys)))),
      size(checked_size(checked_add(values, packed_size(shape.keys, shape.value_size)))) {}

StreamLayout::StreamLayout(const Attention& shape)
    : sharers(shape.heads_per_key * shape.queries),
      teams_per_head(divide_up(sharers, kLargestTeam)),
      team_size(divide_up(sharers, teams_per_head)),
      teams(shape.batches * (shape.heads / shape.heads_per_key) * teams_per_head),
      score_stride(round_up(shape.keys, kLanes) + kLanes),
      query_stride(round_up(shape.key_size, kLanes)),
      total_stride(round_up(shape.value_size, kWidestValueTile)),
      team_floats(checked_size(team_size, checked_add(checked_add(score_stride, query_stride), total_stride))),
      thread_floats(checked_size(std::min(teams, kMostTeams), team_floats)) {}

size_t scratch_size(const Attention& shape) {
  const bool streams = shape.queries < kLeastPackedQueries;
  return checked_size(thread_count(), streams ? StreamLayout(shape).thread_floats : PackedLayout(shape).size);
}

}  // namespace tenrec::kernels
