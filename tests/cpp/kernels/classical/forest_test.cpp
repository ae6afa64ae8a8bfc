#include "kernels/classical/forest.h"

#include "kernels/guarded_floats.h"
#include "kernels/reduce/order_key.h"

namespace tenrec::kernels {
namespace {

// Tree t gives target 0 a vote of t + 1 if column 1 is at most its threshold, and else gives that to target 1.
template <class Key, class Float>
void check_stumps(size_t trees, size_t rows) {
  constexpr Key kNodeSize = sizeof(TreeNode<Key>);
  const auto threshold = [](size_t tree) { return static_cast<Float>(tree) / 8 - 1; };
  std::vector<TreeNode<Key>> nodes(trees);
  std::vector<TreeVote> votes(1);
  for (size_t tree = 0; tree < trees; ++tree) {
    nodes[tree] = {0, float_order_key<Key>(threshold(tree)), 0, static_cast<Key>(nodes.size() * kNodeSize)};
    for (const uint32_t target : {0U, 1U}) {
      nodes.push_back({static_cast<Key>(votes.size()), ~Key{0}, 0, static_cast<Key>(nodes.size() * kNodeSize)});
      votes.push_back({static_cast<double>(tree + 1), target, 0});
    }
  }
  const int64_t column = 1;
  const Forest forest{.is_float64 = sizeof(Float) == sizeof(double),
                      .aggregate = Aggregate::Sum,
                      .trees = trees,
                      .targets = 2,
                      .row_length = 3,
                      .column_count = 1,
                      .columns = &column,
                      .nodes = reinterpret_cast<const std::byte*>(nodes.data()),
                      .votes = votes.data()};
  auto x = GuardedFloats<Float>::random(rows * 3);
  std::vector<double> expected(rows * 2);
  for (size_t row = 0; row < rows; ++row) {
    for (size_t tree = 0; tree < trees; ++tree) {
      expected[row * 2 + (x[row * 3 + column] <= threshold(tree) ? 0 : 1)] += static_cast<double>(tree + 1);
    }
  }
  const Buffer scratch(forest_scratch_bytes(forest));
  GuardedFloats<Float> scores(expected.size());
  score_forest(forest, x.bytes(), rows, scores.bytes(), scratch.data());
  scores.check(expected, 0);
}

TEST_CASE("a forest counts each tree once for each row, however they fill the lanes") {
  for (const size_t trees : {0, 1, 7, 8, 17}) {
    for (const size_t rows : {0, 1, 7, 8, 9, 128, 267}) {
      check_stumps<uint32_t, float>(trees, rows);
      check_stumps<uint64_t, double>(trees, rows);
    }
  }
}

}  // namespace
}  // namespace tenrec::kernels
