#include "kernels/classical/forest.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/reduce/order_key.h"
#include "kernels/simd/simd.h"

namespace tenrec::kernels {
namespace {

// The rows that pass through a tree while it is in the cache.
constexpr size_t kBlockRows = 16 * kForestLanes;
constexpr uint64_t kCyclesPerWalk = 30;

using Lanes = std::array<uint32_t, kForestLanes>;

// Takes each lane from the node at its offset down to a leaf, and leaves that leaf's first vote in its place.
template <class Key>
[[gnu::noinline]] void walk(const std::byte* nodes, const std::byte* keys, Lanes& lanes) {
  Lanes at = lanes;
  const auto node_at = [nodes](uint32_t offset) { return reinterpret_cast<const TreeNode<Key>*>(nodes + offset); };
  for (Key common_span = 0; common_span != ~Key{0};) {
    TENREC_UNROLL
    for (size_t lane = 0; lane < kForestLanes; ++lane) {
      const TreeNode<Key>* node = node_at(at[lane]);
      const Key key = reinterpret_cast<const Key*>(opaque(keys + node->feature))[lane];
      const uint32_t outside = opaque<uint32_t>(key - node->low > node->span);
      at[lane] = static_cast<uint32_t>(node->children + outside * sizeof(TreeNode<Key>));
      common_span = lane == 0 ? node->span : common_span & node->span;
    }
  }
  TENREC_UNROLL
  for (size_t lane = 0; lane < kForestLanes; ++lane) lanes[lane] = static_cast<uint32_t>(node_at(at[lane])->low);
}

// As `walk`, for oblivious trees.
[[gnu::noinline]] void walk_oblivious(const std::byte* nodes, const std::byte* keys, Lanes& lanes) {
  for (uint32_t& lane : lanes) {
    const auto tree = load_as<ObliviousTree>(nodes + lane);
    const auto key_at = [keys](uint32_t feature) { return load_as<uint32_t>(keys + feature); };
    uint32_t leaf = 0;
    for (uint32_t offset = tree.tests, depth = 0; offset != tree.tests_end; offset += sizeof(FourTests), depth += 4) {
      const auto& [low, span, feature] = *reinterpret_cast<const FourTests*>(nodes + offset);
      const U32x4 key{key_at(feature[0]), key_at(feature[1]), key_at(feature[2]), key_at(feature[3])};
      leaf |= lane_bits(settled(key - load_as<U32x4>(low) > load_as<U32x4>(span))) << depth;
    }
    lane = reinterpret_cast<const uint32_t*>(nodes + tree.leaves)[leaf];
    keys += sizeof(uint32_t);
  }
}

// The totals of one lane lie `stride` after the last one's. For Min and Max, NaN means that there is no vote yet.
[[gnu::noinline]] void count_votes(const Forest& forest, const Lanes& lanes, size_t count, double* totals,
                                   size_t stride) {
  const TreeVote* votes = forest.votes;
  const Aggregate aggregate = forest.aggregate;
  // A lone total stays in a register, or each vote would wait for the last one's store.
  if (stride == 0 && forest.targets == 1 && aggregate == Aggregate::Sum) {
    double total = *totals;
    for (size_t lane = 0; lane < count; ++lane) {
      for (uint32_t index = lanes[lane]; index != 0; index = votes[index].next) total += votes[index].weight;
    }
    *totals = total;
    return;
  }
  for (size_t lane = 0; lane < count; ++lane, totals += stride) {
    for (uint32_t index = lanes[lane]; index != 0; index = votes[index].next) {
      const double weight = votes[index].weight;
      double& total = totals[votes[index].target];
      if (aggregate == Aggregate::Sum) [[likely]] {
        total += weight;
      } else if (!(aggregate == Aggregate::Min ? total <= weight : total >= weight)) {
        total = weight;
      }
    }
  }
}

// Writes a column's keys side by side, one for each lane, from rows that are `stride` apart.
template <class Key, class Float>
[[gnu::noinline]] void gather_keys(const Forest& forest, const Float* x, size_t stride, Key* keys) {
  for (size_t column = 0; column < forest.column_count; ++column, keys += kForestLanes) {
    const Float* feature = x + forest.columns[column];
    if (stride == 0) {
      std::fill_n(keys, kForestLanes, float_order_key<Key>(*feature));
    } else {
      for (size_t lane = 0; lane < kForestLanes; ++lane) keys[lane] = float_order_key<Key>(feature[lane * stride]);
    }
  }
}

// Whole groups of rows share a tree among the lanes. Each row that is left over has them walk different trees.
template <class Key, class Float>
[[gnu::noinline]] void score_block(const Forest& forest, const Float* x, size_t rows, Float* scores, double* totals) {
  const size_t targets = forest.targets;
  const bool sums = forest.aggregate == Aggregate::Sum;
  Key* const keys = reinterpret_cast<Key*>(totals + kBlockRows * targets);
  const size_t grouped = rows - rows % kForestLanes;
  const auto walk_rows = [&](size_t row, Lanes& lanes) {
    const auto* row_keys = reinterpret_cast<const std::byte*>(keys + row * forest.column_count);
    if (sizeof(Key) == sizeof(uint32_t) && forest.is_oblivious) return walk_oblivious(forest.nodes, row_keys, lanes);
    walk<Key>(forest.nodes, row_keys, lanes);
  };
  std::fill_n(totals, rows * targets, sums ? 0 : NAN);

  Lanes lanes;
  for (size_t row = 0; row < grouped; row += kForestLanes) {
    gather_keys(forest, x + row * forest.row_length, forest.row_length, keys + row * forest.column_count);
  }
  for (size_t tree = 0; grouped > 0 && tree < forest.trees; ++tree) {
    for (size_t row = 0; row < grouped; row += kForestLanes) {
      lanes.fill(tree * sizeof(TreeNode<Key>));
      walk_rows(row, lanes);
      count_votes(forest, lanes, kForestLanes, totals + row * targets, targets);
    }
  }
  for (size_t row = grouped; row < rows; ++row) {
    gather_keys(forest, x + row * forest.row_length, 0, keys);
    for (size_t tree = 0; tree < forest.trees; tree += kForestLanes) {
      for (size_t lane = 0; lane < kForestLanes; ++lane) {
        lanes[lane] = std::min(tree + lane, forest.trees - 1) * sizeof(TreeNode<Key>);
      }
      walk_rows(0, lanes);
      count_votes(forest, lanes, std::min(kForestLanes, forest.trees - tree), totals + row * targets, 0);
    }
  }
  for (size_t index = 0; index < rows * targets; ++index) {
    scores[index] = static_cast<Float>(!sums && std::isnan(totals[index]) ? 0 : totals[index]);
  }
}

// A block's totals and keys. A leaf reads the first column's keys even where there is none.
size_t thread_scratch_bytes(const Forest& forest) {
  return checked_size(kBlockRows, uint64_t{forest.targets} + forest.column_count + 1, sizeof(double));
}

}  // namespace

size_t forest_scratch_bytes(const Forest& forest) { return checked_size(thread_scratch_bytes(forest), thread_count()); }

void score_forest(const Forest& forest, const std::byte* x, size_t rows, std::byte* scores, std::byte* scratch) {
  const size_t scratch_bytes = thread_scratch_bytes(forest);
  const uint64_t group_cost = kCyclesPerWalk * kForestLanes * forest.trees;
  parallel_for(divide_up(rows, kForestLanes), group_cost, [&](size_t begin, size_t end, size_t thread) {
    auto* totals = reinterpret_cast<double*>(scratch + thread * scratch_bytes);
    const size_t last = std::min(rows, end * kForestLanes);
    for (size_t row = begin * kForestLanes; row < last; row += kBlockRows) {
      const auto score = [&]<class Key, class Float>(Key, Float) {
        score_block<Key>(forest, reinterpret_cast<const Float*>(x) + row * forest.row_length,
                         std::min(kBlockRows, last - row), reinterpret_cast<Float*>(scores) + row * forest.targets,
                         totals);
      };
      forest.is_float64 ? score(uint64_t{}, double{}) : score(uint32_t{}, float{});
    }
  });
}

}  // namespace tenrec::kernels
