#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "graph/dim.h"
#include "tensor/tensor.h"

namespace tenrec {

// What is known of a value before it is computed. For a sequence or a map, `element` and `dims` describe the tensors
// in it, as far as they are all alike: a dimension that isn't a number may differ from one to the next.
struct ValueType {
  ElementType element = ElementType::Undefined;
  std::optional<Dims> dims;  // Nothing if even the rank is unknown.
  Container container = Container::Tensor;
  bool optional = false;
  bool has_no_items = false;  // A sequence that is known to be empty, and so rules out no shape of item.
};

ValueType type_of(const Tensor& tensor);

// What holds for a value that is of either type, as the output of an If is.
ValueType common_type(const ValueType& a, const ValueType& b);

// An inferred type, with its gaps filled from a declared one that may be stale. With `prefers_names`, a declared name
// also stands in place of an inferred expression.
ValueType with_declared(const ValueType& inferred, const ValueType& declared, bool prefers_names);

// Gives a size to each dimension of that name. False if there is none.
bool fix_dims(ValueType& type, std::string_view name, int64_t size);

// Such as "float32[batch, 3]".
void append_text(std::string& out, const ValueType& type);

}  // namespace tenrec
