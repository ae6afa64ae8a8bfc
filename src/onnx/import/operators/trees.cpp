#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/elementwise/convert.h"
#include "onnx/import/importer_table.h"
#include "onnx/import/operators/forest_builder.h"
#include "onnx/import/operators/tabular.h"

namespace tenrec {
namespace {

using enum ElementType;
using Test = ForestBuilder::Test;

// Numbered as in TreeEnsemble.
enum class Combination : uint8_t { Average, Sum, Min, Max };

kernels::Aggregate aggregate_of(Combination combination) {
  return static_cast<kernels::Aggregate>(std::max(static_cast<int>(combination) - 1, 0));
}

Expr finish_forest(const ForestBuilder& forest, const Ints& roots, Combination combination) {
  const Expr scores = forest.emit(roots);
  return combination == Combination::Average && !roots.empty() ? scores / static_cast<double>(roots.size()) : scores;
}

Tensor as_doubles(const Tensor& list) {
  require(list.type() != String, "strings stand where numbers should");
  const Tensor doubles = Tensor::uninitialized(Float64, {static_cast<int64_t>(list.count())});
  if (list.count() > 0) kernels::convert(list.type(), list.data(), Float64, doubles.data(), list.count());
  return doubles;
}

// Before opset 5, a list of floats may be given as a tensor of doubles instead.
Tensor reals(const ImportContext& node, std::string_view name) {
  return optional_list(node, {name, text("{}_as_tensor", name)});
}

const Ints& ints(const ImportContext& node, std::string_view name, size_t count) {
  require_length(name, node.attributes.ints(name).size(), count);
  return node.attributes.ints(name);
}

// The attributes that say the same of a branch in every opset.
struct Branches {
  Branches(ImportContext& node, const Tensor& splits)
      : count(splits.count()),
        x(as_table(node.input(0), is_stored_as_float32(node.input(0)->element()) && is_stored_as_float32(splits.type())
                                      ? Float32
                                      : Float64)),
        thresholds(as_doubles(splits)),
        features(ints(node, "nodes_featureids", count)),
        if_true(ints(node, "nodes_truenodeids", count)),
        if_false(ints(node, "nodes_falsenodeids", count)),
        nan_passes(node.attributes.ints("nodes_missing_value_tracks_true")) {
    node.ignore({"nodes_hitrates", "nodes_hitrates_as_tensor"});
    if (!nan_passes.empty()) require_length("nodes_missing_value_tracks_true", nan_passes.size(), count);
  }

  ForestBuilder::Branch at(size_t index, Test test, size_t if_passed, size_t if_failed) const {
    return {
        features[index], test,     {thresholds.as<double>() + index, 1}, !nan_passes.empty() && nan_passes[index] != 0,
        if_passed,       if_failed};
  }

  // No fewer than the different features that they read.
  size_t feature_bound() const {
    uint64_t bits = 0;
    for (const int64_t feature : features) bits |= static_cast<uint64_t>(feature);
    return static_cast<size_t>(std::min<uint64_t>(bits, count)) + 1;
  }

  size_t count;
  Expr x;
  Tensor thresholds;
  const Ints& features;
  const Ints& if_true;
  const Ints& if_false;
  const Ints& nan_passes;
};

size_t position_among(int64_t position, size_t count, const char* what) {
  require(position >= 0 && position < static_cast<int64_t>(count), "there is no {} {}", what, position);
  return static_cast<size_t>(position);
}

// The forest's nodes are the branches and then the leaves.
void import_tree_ensemble(ImportContext& node) {
  const Branches branches(node, required_list(node, {"nodes_splits"}));
  const size_t count = branches.count;
  const Ints modes = required_list(node, {"nodes_modes"}).to_ints();
  require_length("nodes_modes", modes.size(), count);
  const Ints& true_is_leaf = ints(node, "nodes_trueleafs", count);
  const Ints& false_is_leaf = ints(node, "nodes_falseleafs", count);
  const Tensor weights = as_doubles(required_list(node, {"leaf_weights"}));
  const size_t leaves = weights.count();
  const Ints& targets = ints(node, "leaf_targetids", leaves);
  const auto combination = static_cast<Combination>(
      position_among(node.attributes.integer("aggregate_function", 1), 4, "aggregate_function"));
  const auto transform =
      static_cast<PostTransform>(position_among(node.attributes.integer("post_transform", 0), 5, "post_transform"));

  ForestBuilder forest(branches.x, count + leaves, branches.feature_bound(), leaves,
                       node.attributes.integer("n_targets"), aggregate_of(combination));
  const auto child = [&](int64_t position, int64_t is_leaf) {
    return is_leaf != 0 ? count + position_among(position, leaves, "leaf") : position_among(position, count, "node");
  };
  const Tensor members = as_doubles(optional_list(node, {"membership_values"}));
  const double* member = members.as<double>();
  const double* const members_end = member + members.count();
  for (size_t index = 0; index < count; ++index) {
    ForestBuilder::Branch branch = branches.at(index, static_cast<Test>(position_among(modes[index], 7, "mode")),
                                               child(branches.if_true[index], true_is_leaf[index]),
                                               child(branches.if_false[index], false_is_leaf[index]));
    if (branch.test == Test::Member) {
      require(member != members_end, "membership_values has no set for node {}", index);
      branch.operands = {member, std::find_if(member, members_end, [](double value) { return std::isnan(value); })};
      member = std::min(member + branch.operands.size() + 1, members_end);
    }
    forest.set_branch(index, branch);
  }
  for (size_t leaf = 0; leaf < leaves; ++leaf) forest.add_vote(count + leaf, targets[leaf], weights.as<double>()[leaf]);
  const Ints& roots = node.attributes.ints("tree_roots");
  for (const int64_t root : roots) position_among(root, count, "node");
  const Expr scores = transformed(node, finish_forest(forest, roots, combination), transform);
  node.set_output(0, node.cast(scores, node.input(0)->element()));
}

// In the order of Test, with LEAF in place of the membership test that these operators lack.
constexpr std::string_view kModes[] = {"BRANCH_LEQ", "BRANCH_LT",  "BRANCH_GTE", "BRANCH_GT",
                                       "BRANCH_EQ",  "BRANCH_NEQ", "LEAF"};

// Finds a node by its tree's id and its own. Converters list a tree's nodes together and number them in order, so only
// those that are elsewhere take room in a table.
class NodeIndex {
 public:
  NodeIndex(const Ints& trees, const Ints& ids) : trees_(trees), ids_(ids), starts_(most_trees()) {
    size_t stray_count = 0;
    for (size_t index = 0; index < ids.size(); ++index) {
      int64_t& start = starts_.at(trees[index]);
      if (start == KeyTable::kAbsent) start = index;
      stray_count += in_order(trees[index], ids[index]) == static_cast<int64_t>(index) ? 0 : 1;
    }
    strays_ = KeyTable(stray_count);
    for (size_t index = 0; index < ids.size() && stray_count > 0; ++index) {
      const int64_t known = find(trees[index], ids[index]);
      if (known == KeyTable::kAbsent) strays_.at(ids[index], trees[index]) = index;
      require(known == KeyTable::kAbsent || known == static_cast<int64_t>(index), "tree {} has node {} twice",
              trees[index], ids[index]);
    }
  }

  size_t most_trees() const {
    size_t count = 1;
    for (size_t index = 1; index < trees_.size(); ++index) count += trees_[index] == trees_[index - 1] ? 0 : 1;
    return count;
  }

  size_t position_of(int64_t tree, int64_t id) const {
    const int64_t position = find(tree, id);
    require(position != KeyTable::kAbsent, "tree {} has no node {}", tree, id);
    return static_cast<size_t>(position);
  }

 private:
  int64_t in_order(int64_t tree, int64_t id) const {
    const uint64_t position = static_cast<uint64_t>(starts_.find(tree)) + static_cast<uint64_t>(id);
    const bool is_there = position < ids_.size() && trees_[position] == tree && ids_[position] == id;
    return is_there ? static_cast<int64_t>(position) : KeyTable::kAbsent;
  }

  int64_t find(int64_t tree, int64_t id) const {
    const int64_t position = in_order(tree, id);
    return position == KeyTable::kAbsent ? strays_.find(id, tree) : position;
  }

  const Ints& trees_;
  const Ints& ids_;
  KeyTable starts_;
  KeyTable strays_;
};

// The float32 scores of the older operators, whose nodes are named by a tree's id and their own. The attributes of the
// votes start with `prefix`.
Expr score_by_ids(ImportContext& node, const char* prefix, int64_t targets, Combination combination) {
  const Branches branches(node, reals(node, "nodes_values"));
  const size_t count = branches.count;
  const Ints& trees = ints(node, "nodes_treeids", count);
  const Ints& ids = ints(node, "nodes_nodeids", count);
  const std::span<const std::string> modes = node.attributes.strings("nodes_modes");
  require_length("nodes_modes", modes.size(), count);
  const Tensor weights = as_doubles(reals(node, text("{}_weights", prefix)));
  const Ints& vote_trees = ints(node, text("{}_treeids", prefix), weights.count());
  const Ints& vote_nodes = ints(node, text("{}_nodeids", prefix), weights.count());
  const Ints& vote_targets = ints(node, text("{}_ids", prefix), weights.count());

  const NodeIndex nodes(trees, ids);
  ForestBuilder forest(branches.x, count, branches.feature_bound(), weights.count(), targets,
                       aggregate_of(combination));
  SmallVector<size_t> has_parent(count);
  for (size_t index = 0; index < count; ++index) {
    const auto* mode = std::find(std::begin(kModes), std::end(kModes), modes[index]);
    require(mode != std::end(kModes), "there is no mode \"{}\"", modes[index]);
    if (*mode == "LEAF") continue;
    const size_t if_passed = nodes.position_of(trees[index], branches.if_true[index]);
    const size_t if_failed = nodes.position_of(trees[index], branches.if_false[index]);
    has_parent[if_passed] = has_parent[if_failed] = 1;
    forest.set_branch(index, branches.at(index, static_cast<Test>(mode - kModes), if_passed, if_failed));
  }
  for (size_t vote = 0; vote < weights.count(); ++vote) {
    forest.add_vote(nodes.position_of(vote_trees[vote], vote_nodes[vote]), vote_targets[vote],
                    weights.as<double>()[vote]);
  }
  // A tree's root is the first of its nodes that has no parent. Pruning may have left others behind.
  Ints roots;
  KeyTable rooted(nodes.most_trees());
  for (size_t index = 0; index < count; ++index) {
    if (has_parent[index] == 0 && std::exchange(rooted.at(trees[index]), 0) == KeyTable::kAbsent)
      roots.push_back(index);
  }

  Expr scores = finish_forest(forest, roots, combination);
  if (const Tensor base = reals(node, "base_values"); base.count() > 0) {
    if (base.count() > 1) require_length("base_values", base.count(), targets);
    scores = scores + node.cast(node.constant(base), scores->element());
  }
  return node.cast(scores, Float32);
}

void import_regressor(ImportContext& node) {
  const size_t choice = node.attributes.choice("aggregate_function", {"SUM", "AVERAGE", "MIN", "MAX"});
  const auto combination = static_cast<Combination>(choice < 2 ? 1 - choice : choice);
  const Expr scores = score_by_ids(node, "target", node.attributes.integer("n_targets", 1), combination);
  node.set_output(0, transformed(node, scores, post_transform_of(node)));
}

// Converters give a binary classifier's votes to one class, mostly number 0, and they are evidence for the second.
// As in ONNX Runtime, they are probabilities if none is negative, and else margins.
void import_classifier(ImportContext& node) {
  const Tensor labels = required_list(node, {"classlabels_int64s", "classlabels_strings"});
  const Ints& voted = node.attributes.ints("class_ids");
  const bool is_binary = labels.count() == 2 && !voted.empty() && voted == Ints(voted.size(), voted[0]);
  const bool one_column = is_binary && voted[0] == 0 && reals(node, "base_values").count() < 2;
  const Expr scores = score_by_ids(node, "class", one_column ? 1 : labels.count(), Combination::Sum);
  if (!is_binary) return finish_classifier(node, labels, best_class(scores), scores);

  const Tensor weights = as_doubles(reals(node, "class_weights"));
  bool are_probabilities = suits_probabilities(post_transform_of(node));
  for (const double weight : weights.span<double>()) are_probabilities = are_probabilities && weight >= 0;
  const Expr classes = class_above(node.slice(scores, 1, voted[0], voted[0] + 1), are_probabilities ? 0.5 : 0);
  finish_classifier(node, labels, classes, one_column ? with_first_class(scores, are_probabilities) : scores);
}

constexpr Importer kImporters[] = {
    {"TreeEnsemble", 5, import_tree_ensemble, kMlDomain},
    {"TreeEnsembleClassifier", 1, import_classifier, kMlDomain},
    {"TreeEnsembleRegressor", 1, import_regressor, kMlDomain},
};

}  // namespace

std::span<const Importer> tree_importers() { return kImporters; }

}  // namespace tenrec
