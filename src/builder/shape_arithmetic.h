#pragma once

#include <optional>

#include "graph/node.h"

namespace tenrec {

// The elements of a core node's one output as expressions, if it is a small integer value that follows from shapes.
// This is how `Reshape(x, Concat(Gather(Shape(x), 0), ...))` comes to have known dimensions.
std::optional<Dims> symbolic_contents(const Node& node);

}  // namespace tenrec
