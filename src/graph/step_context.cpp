#include "graph/step_context.h"

#include "base/buffer.h"
#include "base/error.h"

namespace tenrec {

// The tensor may still be deferred, so that a caller can read it in parts.
Tensor PackContext::consume(size_t input) {
  consumed_.push_back(input);
  return node.input(input)->initializer;
}

size_t StepContext::request_scratch(size_t bytes) {
  const size_t offset = round_up(requests.scratch_bytes, kBufferAlignment);
  requests.scratch_bytes = checked_size(uint64_t{offset} + bytes);
  return offset;
}

Step StepContext::view(size_t input, size_t offset, size_t output) {
  requests.views.push_back({output, input, offset});
  return {};
}

const Tensor& DynamicContext::input(size_t index) const {
  require(has(index) && !inputs[index]->is_none(), "input {} is missing", index);
  require(inputs[index]->container() == Container::Tensor, "input {} must be a tensor", index);
  return *inputs[index];
}

const Tensor& DynamicContext::allocate(size_t output, ElementType type, const Ints& shape) {
  outputs[output].renew(type, shape);
  return outputs[output];
}

}  // namespace tenrec
