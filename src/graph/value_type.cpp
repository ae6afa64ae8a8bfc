#include "graph/value_type.h"

#include "base/error.h"

namespace tenrec {

ValueType type_of(const Tensor& tensor) {
  ValueType type{.element = tensor.type(), .container = tensor.container(), .optional = tensor.is_none()};
  if (type.container == Container::Tensor && !type.optional) type.dims = to_dims(tensor.shape());
  return type;
}

ValueType common_type(const ValueType& a, const ValueType& b) {
  const bool both_known = a.element != ElementType::Undefined && b.element != ElementType::Undefined;
  require(!both_known || (a.element == b.element && a.container == b.container), "the types {} and {} don't agree", a,
          b);
  ValueType common = a.element == ElementType::Undefined ? b : a;
  common.optional = a.optional || b.optional;
  common.has_no_items = a.has_no_items && b.has_no_items;
  common.dims = a.has_no_items ? b.dims : b.has_no_items ? a.dims : std::nullopt;
  if (a.dims && b.dims && a.dims->size() == b.dims->size()) {
    Dims dims = *a.dims;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (dims[axis] != (*b.dims)[axis]) dims[axis] = Dim::unknown();
    }
    common.dims = dims;
  }
  return common;
}

ValueType with_declared(const ValueType& inferred, const ValueType& declared, bool prefers_names) {
  ValueType type = inferred.element == ElementType::Undefined ? declared : inferred;
  if (!type.dims) type.dims = declared.dims;
  if (!declared.dims || !type.dims || declared.dims->size() != type.dims->size()) return type;
  for (size_t axis = 0; axis < type.dims->size(); ++axis) {
    Dim& dim = (*type.dims)[axis];
    const Dim named = (*declared.dims)[axis];
    if (dim.is_number() || !named.is_named()) continue;
    if ((prefers_names && !named.is_number()) || !dim.is_named()) dim = named;
  }
  return type;
}

bool fix_dims(ValueType& type, std::string_view name, int64_t size) {
  const Dim symbol = Dim::symbol(name);
  if (!type.dims || !type.dims->contains(symbol)) return false;
  for (Dim& dim : *type.dims) dim = dim == symbol ? size : dim;
  return true;
}

void append_text(std::string& out, const ValueType& type) {
  if (type.optional) out += "optional ";
  if (type.container == Container::Sequence) out += "sequence of ";
  if (type.container == Container::Map) out += "map to ";
  append_text(out, type.element);
  if (type.dims) append_text(out, *type.dims);
}

}  // namespace tenrec
