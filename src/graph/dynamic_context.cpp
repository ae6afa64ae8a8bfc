#include "graph/dynamic_context.h"

#include "base/error.h"

namespace tenrec {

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
