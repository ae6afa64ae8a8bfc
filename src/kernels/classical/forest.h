#pragma once

#include <cstddef>
#include <cstdint>

// Ensembles of decision trees. Features are turned into order keys (order_key.h), on which every comparison, together
// with the way that NaN goes, is one test of a range that may wrap around. So a walk has no branch to mispredict.
namespace tenrec::kernels {

// Walks that are under way at once, so that one's loads hide behind another's.
constexpr size_t kForestLanes = 8;

// `Key` is as wide as the features. A leaf's range holds every key, and it leads to itself.
template <class Key>
struct TreeNode {
  Key low;       // In a leaf, its first vote.
  Key span;      // The range is low to low + span.
  Key feature;   // Its place among the forest's `columns`, times kForestLanes keys, in bytes.
  Key children;  // The byte offset of the node for keys in the range. The node for the others follows that one.
};

// An oblivious tree, such as CatBoost grows, makes one test at each depth, so no load waits for an earlier test. It
// stands in the place of a root, and its fields are byte offsets among the nodes.
struct ObliviousTree {
  uint32_t tests;  // A run of FourTests.
  uint32_t tests_end;
  uint32_t leaves;  // Each one's first vote. Bit d of a leaf's number is 1 for a key outside the range at depth d.
};

// A TreeNode's fields at four depths. Past the tree's last, a range holds every key.
struct FourTests {
  uint32_t low[4];
  uint32_t span[4];
  uint32_t feature[4];
};

// Vote 0 stands for the end of a leaf's list.
struct TreeVote {
  double weight;
  uint32_t target;
  uint32_t next;
};

enum class Aggregate : uint8_t { Sum, Min, Max };

struct Forest {
  bool is_float64;    // Both features and scores, or else they are float32.
  bool is_oblivious;  // Every tree is, and the features are float32.
  Aggregate aggregate;
  size_t trees;
  size_t targets;
  size_t row_length;
  size_t column_count;
  const int64_t* columns;  // Those that some tree reads.
  const std::byte* nodes;  // The roots come first.
  const TreeVote* votes;
};

size_t forest_scratch_bytes(const Forest& forest);

// Votes are combined in double precision, in the order of the trees. A target without any scores 0.
void score_forest(const Forest& forest, const std::byte* x, size_t rows, std::byte* scores, std::byte* scratch);

}  // namespace tenrec::kernels
