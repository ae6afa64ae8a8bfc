#pragma once

#include <optional>

#include "graph/node.h"

// Reshapes, as the passes reason about them.
namespace tenrec {

// `node` may be null.
bool is_reshape(const Node* node);

// The attributes of a Regroup; see Builder::regroup.
struct Regrouping {
  Ints factors;
  Ints sources;
};

// How a tensor of shape `from` becomes one of shape `to`, if that can be said without computing a shape.
std::optional<Regrouping> find_regrouping(const Dims& from, const Dims& to);

// A reshape cuts both shapes into runs of axes that hold the same elements. These are each axis's run, numbered in
// order, or -1 for an axis of size 1, which could be in any.
struct AxisGroups {
  Ints from;
  Ints to;
};
std::optional<AxisGroups> group_axes(const Dims& from, const Dims& to);

}  // namespace tenrec
