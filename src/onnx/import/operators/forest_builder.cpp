#include "onnx/import/operators/forest_builder.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/checked.h"
#include "kernels/elementwise/convert.h"
#include "kernels/reduce/order_key.h"

namespace tenrec {
namespace {

// Keys wrap around: NaN's comes last, just before 0, which is no number's key.
constexpr uint64_t kNanKey = UINT64_MAX;
constexpr uint64_t kUnusedKey = 0;

constexpr int64_t kNodeFields = sizeof(kernels::TreeNode<uint8_t>);
constexpr size_t kWordSize = sizeof(uint32_t);
constexpr size_t kWordsOfFourTests = sizeof(kernels::FourTests) / kWordSize;

}  // namespace

ForestBuilder::ForestBuilder(Expr x, size_t node_count, size_t feature_count, size_t vote_count, int64_t targets,
                             kernels::Aggregate aggregate)
    : x_(x),
      is_float64_(x->element() == ElementType::Float64),
      targets_(targets),
      aggregate_(aggregate),
      entries_(node_count),
      votes_(Tensor::zeros(ElementType::Uint8, {static_cast<int64_t>(vote_count) + 1, sizeof(kernels::TreeVote)})),
      column_places_(feature_count) {
  require(targets > 0 && targets <= INT32_MAX, "it can't have {} targets", targets);
}

uint64_t ForestBuilder::key_of(double number) const {
  return is_float64_ ? kernels::float_order_key<uint64_t>(number)
                     : kernels::float_order_key<uint32_t>(static_cast<float>(number));
}

size_t ForestBuilder::column_of(int64_t feature) {
  require(feature >= 0, "a node reads feature {}", feature);
  int64_t& place = column_places_.at(feature);
  if (place == KeyTable::kAbsent) {
    place = std::ssize(columns_);
    columns_.push_back(feature);
  }
  return place;
}

void ForestBuilder::set_branch(size_t node, const Branch& branch) {
  const size_t column = column_of(branch.feature);
  const bool negated = branch.test == Test::NotEqual;
  const size_t inside = negated ? branch.if_failed : branch.if_passed;
  size_t outside = negated ? branch.if_passed : branch.if_failed;
  // NaN differs from everything, so it always passes NotEqual.
  const bool holds_nan = branch.nan_passes && !negated;

  // What one range can't say becomes a chain of them, which is built from its end.
  bool has_range = false;
  const auto add_range = [&](uint64_t low, uint64_t high) {
    if (std::exchange(has_range, true)) {
      outside = entries_.size();
      entries_.push_back(entries_[node]);
    }
    entries_[node] = {low, high - low, column, {inside, outside}};
  };
  if (branch.test < Test::Equal && !std::isnan(branch.operands[0])) {
    const uint64_t key = key_of(branch.operands[0]);
    const int strict = branch.test == Test::Less || branch.test == Test::Greater ? 1 : 0;
    if (branch.test <= Test::Less) return add_range(holds_nan ? kNanKey : kUnusedKey, key - strict);
    return add_range(key + strict, holds_nan ? kNanKey : kNanKey - 1);
  }
  if (holds_nan) add_range(kNanKey, kNanKey);
  for (const double member : branch.operands) {
    if (!std::isnan(member)) add_range(key_of(member), key_of(member));
  }
  if (!has_range) add_range(kUnusedKey, kUnusedKey);
}

void ForestBuilder::add_vote(size_t leaf, int64_t target, double weight) {
  require(target >= 0 && target < targets_, "a leaf votes for target {}, but there are {}", target, targets_);
  Entry& entry = entries_[leaf];
  // Old converters also gave weights to branches, where no walk ends.
  if (!entry.is_leaf() || (weight == 0 && aggregate_ == kernels::Aggregate::Sum)) return;
  votes_.as<kernels::TreeVote>()[vote_count_] = {weight, static_cast<uint32_t>(target),
                                                 static_cast<uint32_t>(entry.low)};
  entry.low = vote_count_++;
}

// Takes away nodes that have no parent left, which those of a cycle always have.
void ForestBuilder::require_no_cycle() const {
  SmallVector<size_t> parents(entries_.size());
  for (const Entry& entry : entries_) {
    if (entry.is_leaf()) continue;
    for (const size_t child : entry.children) ++parents[child];
  }
  SmallVector<size_t> freed;
  for (size_t node = 0; node < entries_.size(); ++node) {
    if (parents[node] == 0) freed.push_back(node);
  }
  for (size_t index = 0; index < freed.size(); ++index) {
    const Entry& entry = entries_[freed[index]];
    if (entry.is_leaf()) continue;
    for (const size_t child : entry.children) {
      if (--parents[child] == 0) freed.push_back(child);
    }
  }
  require(freed.size() == entries_.size(), "a tree has a cycle");
}

Tensor ForestBuilder::linked_nodes(const Ints& roots) const {
  // Siblings lie side by side, so a node with several parents is written once for each. Its children are shared.
  Ints order = roots;
  Ints first_child(entries_.size());
  for (size_t node = 0; node < entries_.size(); ++node) {
    if (entries_[node].is_leaf()) continue;
    first_child[node] = std::ssize(order);
    for (const size_t child : entries_[node].children) order.push_back(child);
  }
  const ElementType key_type = is_float64_ ? ElementType::Uint64 : ElementType::Uint32;
  const size_t key_size = element_size(key_type);
  const size_t node_size = kNodeFields * key_size;
  const Tensor nodes = Tensor::uninitialized(key_type, {std::ssize(order), kNodeFields});
  for (size_t slot = 0; slot < order.size(); ++slot) {
    const Entry& entry = entries_[order[slot]];
    const kernels::TreeNode<uint64_t> node{
        .low = entry.low,
        .span = entry.span,
        .feature = entry.column * kernels::kForestLanes * key_size,
        .children = (entry.is_leaf() ? slot : static_cast<size_t>(first_child[order[slot]])) * node_size};
    kernels::convert(ElementType::Uint64, &node, key_type, nodes.data() + slot * node_size, kNodeFields);
  }
  return nodes;
}

Tensor ForestBuilder::oblivious_nodes(const Ints& roots) const {
  using Words = SmallVector<size_t>;
  // The trees and their tests, which the leaves will follow.
  Words words(roots.size() * kNodeFields);
  Words leaves;
  for (size_t tree = 0; tree < roots.size(); ++tree) {
    words[tree * kNodeFields] = words.size() * kWordSize;
    words[tree * kNodeFields + 2] = leaves.size() * kWordSize;
    // The nodes at one depth, in the order of the numbers that the tests above them make.
    Words level(1, static_cast<size_t>(roots[tree]));
    for (size_t depth = 0;; ++depth) {
      const size_t width = level.size();
      const Entry& first = entries_[level[0]];
      // Trees that share nodes may have far more paths than nodes.
      if (leaves.size() + width > 2 * entries_.size()) return {};
      for (size_t place = 0; place < width; ++place) {
        const Entry& entry = entries_[level[place]];
        if (entry.is_leaf() != first.is_leaf()) return {};
        if (entry.is_leaf()) {
          leaves.push_back(entry.low);
          continue;
        }
        if (entry.low != first.low || entry.span != first.span || entry.column != first.column) return {};
        level[place] = entry.children[0];
        level.push_back(entry.children[1]);
      }
      if (first.is_leaf()) break;
      if (depth % 4 == 0) {
        for (const uint32_t filler : {0U, UINT32_MAX, 0U}) words.resize(words.size() + 4, filler);
      }
      size_t* const test = words.end() - kWordsOfFourTests + depth % 4;
      test[0] = first.low;
      test[4] = first.span;
      test[8] = first.column * kernels::kForestLanes * kWordSize;
    }
    words[tree * kNodeFields + 1] = words.size() * kWordSize;
  }
  for (size_t tree = 0; tree < roots.size(); ++tree) words[tree * kNodeFields + 2] += words.size() * kWordSize;
  words.append(leaves);
  const Tensor nodes = Tensor::uninitialized(ElementType::Uint32, {std::ssize(words)});
  std::copy(words.begin(), words.end(), nodes.as<uint32_t>());
  return nodes;
}

Expr ForestBuilder::emit(const Ints& roots) const {
  require_no_cycle();
  Tensor nodes = is_float64_ ? Tensor() : oblivious_nodes(roots);
  const bool is_oblivious = !nodes.is_none();
  if (!is_oblivious) nodes = linked_nodes(roots);
  Builder& builder = *x_.builder;
  return builder.emit("TreeEnsemble", {x_, builder.constant(nodes), builder.constant(votes_)},
                      {{"columns", columns_},
                       {"oblivious", is_oblivious},
                       {"trees", roots.size()},
                       {"targets", targets_},
                       {"aggregate", static_cast<int>(aggregate_)}});
}

}  // namespace tenrec
