#pragma once

#include <vector>

#include "editing/inference.h"

namespace tenrec {

// What holds of a graph's values on every run. The types that users see also rest on what the file declares, which may
// be stale, on the names of dimensions, which files reuse, and on inputs' defaults. A rewrite may rest on none of
// these.
class Proofs {
 public:
  // For a main graph or a function's body.
  Proofs(const OnnxModel& model, const Graph& graph);
  Proofs(Proofs& outer, const Node& owner, const Graph& subgraph);

  // What these return is good until the next `set` or `infer`.
  const ValueType& type(const Value& value) const { return value.is_constant() ? value.type : stored(&value).type; }
  // None unless the value is present and constant.
  const Tensor& elements(const Value* value) const;
  // Whether the value is a small constant whose elements are all `number`.
  bool is_all(const Value* value, double number) const;
  void forget_elements(const Value& value);
  void set(const Value& value, const Facts& facts);

  struct Outcome {
    bool is_imported = false;
    bool is_pure = false;  // The same inputs give the same results.
  };
  // Works out the facts of a node's outputs, once those of its inputs are there.
  Outcome infer(const Node& node, size_t largest_constant = kLargestFollowed);

  // A constant, or an input that is one only because files of IR version 3 had to list their constants as inputs.
  bool is_fixed(const Value& value) const;

 private:
  Facts of(const Value& value) const { return {type(value), stored(&value).contents, elements(&value)}; }
  const Facts& stored(const Value* value) const;

  const OnnxModel& model_;
  ImportSession session_;
  std::vector<Facts> facts_;  // By id.
  const Facts nothing_{};
};

}  // namespace tenrec
