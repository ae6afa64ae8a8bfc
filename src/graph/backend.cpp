#include "graph/backend.h"

namespace tenrec {

Tensor uploaded(const Tensor& tensor, Backend& backend) {
  const Tensor copy = Tensor::uninitialized(tensor.type(), tensor.shape(), backend.memory());
  backend.upload({tensor.type(), tensor.count(), tensor.data(), copy.address()});
  return copy;
}

}  // namespace tenrec
