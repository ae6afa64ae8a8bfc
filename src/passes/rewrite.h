#pragma once

#include <span>
#include <string_view>

#include "builder/builder.h"
#include "passes/pattern.h"

namespace tenrec {

// One match of a rule's pattern, and a builder for its replacement.
class Match : public Builder {
 public:
  Match(Node& root, const Folding& folding, const Bindings& bindings)
      : Builder(root.graph(), folding, root.origin, &root), root(root), bindings_(bindings) {}

  // Null if the pattern has no such name.
  Expr operator[](std::string_view name);
  // The producer of a named operator's output.
  const Node& node(std::string_view name) { return *(*this)[name]->producer(); }
  double number(std::string_view name) const { return bindings_.find(name)->number; }
  Value& result() const { return *root.output(); }

  // A node like `original`, whose name it takes in errors and profiles, with other inputs and perhaps other parameters.
  Expr rebuild(const Node& original, const Values& inputs);
  Expr rebuild(const Node& original, const Values& inputs, const OpParametersView& parameters);

  const Node& root;

 private:
  const Bindings& bindings_;
};

struct Rule {
  enum Flag : uint8_t {
    // For every element type, and not only for those stored as float32.
    kAnyType = 1 << 0,
    // It repeats no work, so the values inside the match may have other readers.
    kShared = 1 << 1,
  };

  std::string_view pattern;  // See Pattern.
  // Returns what replaces the root's output, or null to decline.
  Value* (*rewrite)(Match&);
  uint8_t flags = 0;
};

// Goes through the graph once, trying the rules in order on each node and again on the nodes that they make. The
// driver alone sees to safety: nothing inside a match is read elsewhere, is an output, is captured or has a control
// edge, and a replacement has the type and rank of what it replaces.
void apply_rules(Graph& graph, const Folding& folding, std::initializer_list<std::span<const Rule>> rule_sets);

// Makes the readers of `old` read `replacement`, which takes on whatever was known of the shape.
void replace_value(Value& old, Value& replacement);

}  // namespace tenrec
