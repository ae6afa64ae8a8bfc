#pragma once

#include <optional>
#include <string>

#include "graph/dim.h"
#include "tensor/tensor.h"

namespace tenrec {

// What is known of a value before it is computed. For a sequence or a map, `element` and `dims` describe the tensors
// in it, as far as they are all alike.
struct ValueType {
  ElementType element = ElementType::Undefined;
  std::optional<Dims> dims;  // Nothing if even the rank is unknown.
  Container container = Container::Tensor;
  bool optional = false;
};

ValueType type_of(const Tensor& tensor);

// What holds for a value that is of either type, as the output of an If is.
ValueType common_type(const ValueType& a, const ValueType& b);

// Such as "float32[batch, 3]".
void append_text(std::string& out, const ValueType& type);

}  // namespace tenrec
