#pragma once

#include <string_view>
#include <vector>

#include "base/function.h"
#include "graph/graph.h"

namespace tenrec {

// What a pattern's names stand for in one match.
struct Bindings {
  struct Entry {
    std::string_view name;
    Value* value;
    double number;  // Of a `$` name.
  };

  const Entry* find(std::string_view name) const;

  SmallVector<Entry, 8> entries;
  SmallVector<const Node*, 8> nodes;  // The root first.
};

// A tree of core operators, written as in "Mul(x, Sigmoid(x))":
//
//   x             any value; a name that comes twice is the same value
//   #w            a constant
//   $c            a constant with one element
//   0.5           such a constant with exactly that value
//   Op(a, b)      output 0 of such a node, whatever further inputs it has; Add and Mul match either way round
//   name:Op(a)    the same, with a name for the output
//   Scale(x, c)   Mul(x, c) or Div(x, 1 / c), for a `c` with one element
//   *(a)          any operator
class Pattern {
 public:
  // `source` must outlive it.
  explicit Pattern(std::string_view source);

  // Offers each way in which `root` matches to `accept`, until that returns true.
  bool match(const Node& root, FunctionRef<bool(const Bindings&)> accept) const;

 private:
  struct Term {
    enum class Kind : uint8_t { Any, Constant, Scalar, Number, Operator };
    Kind kind = Kind::Any;
    std::string_view name;
    std::string_view op;
    double number = 0;
    size_t first_operand = 0;  // Terms are numbered in the order written, so 0 means none.
    size_t next_sibling = 0;
  };
  class Search;

  size_t parse(std::string_view& source);
  static bool fits(const Term& term, const Node& node);

  SmallVector<Term, 1> terms_;
};

}  // namespace tenrec
