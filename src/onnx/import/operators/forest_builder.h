#pragma once

#include <span>

#include "base/key_table.h"
#include "builder/builder.h"
#include "kernels/classical/forest.h"

namespace tenrec {

// Checks decision trees and lays them out for the core operator TreeEnsemble. Nodes are numbered from 0, and each is a
// leaf until `set_branch` says otherwise.
class ForestBuilder {
 public:
  // Numbered as in ONNX's TreeEnsemble.
  enum class Test : uint8_t { LessOrEqual, Less, GreaterOrEqual, Greater, Equal, NotEqual, Member };

  struct Branch {
    int64_t feature;
    Test test;
    std::span<const double> operands;  // One threshold, or a set's members.
    bool nan_passes;
    size_t if_passed;
    size_t if_failed;
  };

  // `x` is a matrix of float64 or of a type stored as float32, which must hold every operand exactly. Branches read
  // at most `feature_count` different features.
  ForestBuilder(Expr x, size_t node_count, size_t feature_count, size_t vote_count, int64_t targets,
                kernels::Aggregate aggregate);

  void set_branch(size_t node, const Branch& branch);
  void add_vote(size_t leaf, int64_t target, double weight);
  // The scores, as [rows, targets]. Throws if some node leads back to itself.
  Expr emit(const Ints& roots) const;

 private:
  static constexpr size_t kNoChild = SIZE_MAX;

  struct Entry {
    uint64_t low = 0;
    uint64_t span = UINT64_MAX;
    size_t column = 0;
    size_t children[2] = {kNoChild, kNoChild};

    bool is_leaf() const { return children[0] == kNoChild; }
  };

  uint64_t key_of(double number) const;
  size_t column_of(int64_t feature);
  void require_no_cycle() const;
  Tensor linked_nodes(const Ints& roots) const;
  // None unless every tree is oblivious.
  Tensor oblivious_nodes(const Ints& roots) const;

  Expr x_;
  bool is_float64_;
  int64_t targets_;
  kernels::Aggregate aggregate_;
  SmallVector<Entry, 1> entries_;
  Tensor votes_;
  uint32_t vote_count_ = 1;
  Ints columns_;
  KeyTable column_places_;
};

}  // namespace tenrec
