#include "onnx/write/type_writer.h"

#include "graph/node.h"
#include "onnx/fields.h"
#include "onnx/message.h"
#include "onnx/message_writer.h"
#include "onnx/read/type_reader.h"

namespace tenrec {
namespace {

using fields::pair::kFirst;
using fields::pair::kSecond;

std::string field_of(uint32_t field, std::string_view bytes) {
  MessageWriter message;
  message.bytes(field, bytes);
  return message.encoded();
}

// Runtimes take dimensions of one name to be equal, so one that is partly unknown gets none. A given name may have a
// `?`.
std::string name_of(Dim dim) {
  const std::string name = text("{}", dim);
  return name.contains('?') && (name == "?" || dim != Dim::symbol(name)) ? std::string() : name;
}

bool holds(const ValueType& declared, const ValueType& actual, bool trusted) {
  if (actual.element == ElementType::Undefined && actual.container == Container::Tensor) return true;
  if (declared.container != actual.container || (declared.optional != actual.optional && !trusted)) return false;
  if (actual.element == ElementType::Undefined) return true;
  if (declared.element == ElementType::Undefined) return actual.container != Container::Tensor;
  if (declared.element != actual.element) return false;
  if (!declared.dims) return !actual.dims || trusted || actual.container != Container::Tensor;
  if (!actual.dims) return trusted;
  if (declared.dims->size() != actual.dims->size()) return false;
  for (size_t axis = 0; axis < actual.dims->size(); ++axis) {
    const Dim claimed = (*declared.dims)[axis];
    const std::string name = name_of((*actual.dims)[axis]);
    if (name != name_of(claimed) && (!trusted || (claimed.is_number() && !name.empty()))) return false;
  }
  return true;
}

std::string write_tensor_type(const ValueType& type) {
  MessageWriter tensor;
  tensor.integer(kFirst, static_cast<int64_t>(type.element));
  if (type.dims) {
    MessageWriter shape;
    for (const Dim dim : *type.dims) {
      MessageWriter dimension;
      dim.is_number() ? dimension.integer(kFirst, dim.number()) : dimension.bytes_unless_empty(kSecond, name_of(dim));
      shape.message(kFirst, dimension);
    }
    tensor.message(kSecond, shape);
  }
  return field_of(fields::type::kTensor, tensor.encoded());
}

std::string write_zipped_type(const Node& zip_map) {
  const ElementType key = zip_map.attributes.has("classlabels_strings") ? ElementType::String : ElementType::Int64;
  MessageWriter map;
  map.integer(kFirst, static_cast<int64_t>(key));
  map.bytes(kSecond, write_tensor_type({.element = ElementType::Float32}));
  return field_of(fields::type::kSequence, field_of(kFirst, field_of(fields::type::kMap, map.encoded())));
}

}  // namespace

std::string write_type(const Value& value, bool trusts_declaration) {
  const ValueType& type = value.type;
  // The keys of maps, and sequences of anything but tensors, are known only where they come from.
  const Value* source = &value;
  while (true) {
    const Submessage declaration(source->unread_fields, fields::value_info::kType);
    const std::string_view declared = declaration;
    if (!declared.empty() && holds(read_declared_type(declared), type, trusts_declaration))
      return std::string(declared);
    if (const Node* zip_map = produced_by(source, "ZipMap")) return write_zipped_type(*zip_map);
    const Node* identity = produced_by(source, "Identity");
    if (identity == nullptr || identity->input(0) == nullptr || type.container == Container::Tensor) break;
    source = identity->input(0);
  }
  if (type.element == ElementType::Undefined || type.container == Container::Map) return {};
  std::string message = write_tensor_type(type);
  if (type.container == Container::Sequence) message = field_of(fields::type::kSequence, field_of(kFirst, message));
  return type.optional ? field_of(fields::type::kOptional, field_of(kFirst, message)) : message;
}

}  // namespace tenrec
