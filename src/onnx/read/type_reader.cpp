#include "onnx/read/type_reader.h"

#include "onnx/fields.h"
#include "onnx/read/reader_parts.h"

namespace tenrec {
namespace {

using fields::pair::kFirst;
using fields::pair::kSecond;

Dims read_dims(std::string_view shape) {
  check_repeats(shape, kFirst, kMaxRank, "axes in a declared shape");
  Dims dims;
  for (Message list(shape); list.next();) {
    if (list.field() != kFirst) continue;
    const std::string_view dimension = list.bytes();
    const int64_t size = find_integer(dimension, kFirst, -1);
    const std::string_view name = find_bytes(dimension, kSecond);
    dims.push_back(size >= 0 ? size : name.empty() || name == "?" ? Dim::unknown() : Dim::symbol(name));
  }
  return dims;
}

ValueType read_type(std::string_view message, size_t depth) {
  check_nesting(depth);
  using namespace fields::type;
  uint32_t kind = 0;
  for (Message choice(message); choice.next();) {
    const uint32_t field = choice.field();
    if (field == kTensor || field == kSparseTensor || field == kOptional || field == kSequence || field == kMap)
      kind = field;
  }
  ValueType type;
  const Submessage chosen(message, kind);
  if (kind == kTensor || kind == kSparseTensor) {
    if (const int64_t number = find_integer(chosen, kFirst); number != 0) type.element = element_type_numbered(number);
    if (!select_fields(chosen, field_set(kSecond)).empty()) type.dims = read_dims(Submessage(chosen, kSecond));
  } else if (kind != 0) {
    type = read_type(Submessage(chosen, kind == kMap ? kSecond : kFirst), depth + 1);
    if (kind == kOptional) {
      type.optional = true;
    } else {
      if (type.container != Container::Tensor) type = {};
      type.container = kind == kMap ? Container::Map : Container::Sequence;
    }
  }
  return type;
}

}  // namespace

ValueType read_value_type(std::string_view message) {
  try {
    return read_type(message, 0);
  } catch (const protozero::exception&) {
    fail(ErrorCode::InvalidModel, "a type is not valid protobuf");
  }
}

ValueType read_declared_type(std::string_view message) {
  try {
    return read_value_type(message);
  } catch (const Error& error) {
    if (error.code != ErrorCode::Unsupported) throw;
    return {};
  }
}

}  // namespace tenrec
