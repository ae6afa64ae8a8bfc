#include "graph/pack_context.h"

namespace tenrec {

// The tensor may still be deferred, so that a caller can read it in parts.
Tensor PackContext::consume(size_t input) {
  consumed_.push_back(input);
  return node.input(input)->initializer;
}

}  // namespace tenrec
