#include "formats/ort/values.h"

#include <algorithm>

#include "formats/ort/schema.h"
#include "onnx/fields.h"
#include "onnx/message_writer.h"
#include "onnx/read/reader_parts.h"
#include "onnx/read/tensor_reader.h"

namespace tenrec::ort {
namespace {

Ints read_shape(FlatTable table, int field) {
  Ints shape = table.ints<int64_t>(field);
  require(std::ranges::all_of(shape, [](int64_t size) { return size >= 0; }), "a tensor has shape {}", shape);
  return shape;
}

Tensor read_strings(FlatList list, const Ints& shape) {
  std::vector<std::string> strings;
  strings.reserve(list.size());
  for (int64_t index = 0; index < std::ssize(list); ++index) strings.emplace_back(list.string(index));
  require(Tensor::outline(ElementType::String, shape).count() == strings.size(), "a tensor of shape {} has {} strings",
          shape, strings.size());
  return Tensor::of_strings(strings).reshaped(shape);
}

MessageWriter encode_shape(FlatTable shape) {
  using namespace dimension;
  const FlatList dimensions = shape.list(kFirst);
  check_count(dimensions.size(), kMaxRank, "axes in a declared shape");
  MessageWriter message;
  for (const FlatTable entry : dimensions) {
    const FlatTable given = entry.table(kFirst);
    MessageWriter encoded;
    if (given.scalar<Kind>(kKind) == Kind::Size) encoded.integer(fields::pair::kFirst, given.scalar<int64_t>(kSize));
    if (given.scalar<Kind>(kKind) == Kind::Name) encoded.bytes(fields::pair::kSecond, given.string(kName));
    message.message(fields::pair::kFirst, encoded);
  }
  return message;
}

MessageWriter encode_type(FlatTable table, size_t depth) {
  check_nesting(depth);
  const FlatTable details = table.table(type::kDetails);
  MessageWriter inner;
  MessageWriter message;
  switch (table.scalar<type::Kind>(type::kKind)) {
    case type::Kind::None: break;
    case type::Kind::Tensor:
      inner.integer(fields::pair::kFirst, details.scalar<int32_t>(kFirst));
      if (details.has(kSecond)) inner.message(fields::pair::kSecond, encode_shape(details.table(kSecond)));
      message.message(fields::type::kTensor, inner);
      break;
    case type::Kind::Sequence:
      inner.message(fields::pair::kFirst, encode_type(details.table(kFirst), depth + 1));
      message.message(fields::type::kSequence, inner);
      break;
    case type::Kind::Map:
      inner.integer(fields::pair::kFirst, details.scalar<int32_t>(kFirst));
      inner.message(fields::pair::kSecond, encode_type(details.table(kSecond), depth + 1));
      message.message(fields::type::kMap, inner);
      break;
    default: fail(ErrorCode::InvalidModel, "a value is neither a tensor, a sequence nor a map");
  }
  return message;
}

}  // namespace

Tensor read_tensor(FlatFile& file, FlatTable table) {
  require(static_cast<bool>(table), "a tensor is missing");
  const ElementType element = element_type_numbered(table.scalar<int32_t>(tensor::kElement));
  const Ints shape = read_shape(table, tensor::kDims);
  if (element == ElementType::String) return read_strings(table.list(tensor::kStrings), shape);
  return file.tensor(element, shape, table.range(tensor::kRawData));
}

Tensor read_sparse_tensor(FlatFile& file, FlatTable table) {
  using namespace sparse_tensor;
  const Tensor values = read_tensor(file, table.table(kValues)).loaded();
  const Ints shape = read_shape(table, kDims);
  file.spend_on_weights(Tensor::outline(values.type(), shape).bytes());
  if (values.count() == 0) return Tensor::zeros(values.type(), shape);
  return densified(values, read_tensor(file, table.table(kIndices)), shape);
}

std::string encoded_type(FlatTable table) { return encode_type(table, 0).encoded(); }

}  // namespace tenrec::ort
