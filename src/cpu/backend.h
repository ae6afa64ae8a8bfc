#pragma once

#include "graph/backend.h"

namespace tenrec {

// It supports every node, works in the heap, and queues nothing.
Backend& cpu_backend();

inline Backend& backend_of(const Node& node) { return node.backend == nullptr ? cpu_backend() : *node.backend; }

}  // namespace tenrec
