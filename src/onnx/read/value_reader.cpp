#include "onnx/read/value_reader.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/limits.h"
#include "onnx/fields.h"
#include "onnx/message.h"
#include "onnx/read/tensor_reader.h"

namespace tenrec {
namespace {

using Kind = StoredValue::Kind;

// The field numbers of onnx-data.proto. SequenceProto and OptionalProto have the same ones.
enum ItemField : uint8_t { kTensorItem = 3, kSparseTensorItem = 4, kSequenceItem = 5, kMapItem = 6, kOptionalItem = 7 };
enum MapField : uint8_t { kIntegerKeys = 3, kStringKeys = 4, kValues = 5 };

std::string contents_of(const ByteSource& file) {
  std::string bytes(checked_size(file.size), '\0');
  file.read(0, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

[[noreturn]] void refuse_damage() { fail(ErrorCode::InvalidInput, "it is cut short, or is not protobuf"); }

Tensor read_tensor(const std::shared_ptr<const ByteSource>& file, std::string_view message) {
  if (message.empty()) fail(ErrorCode::InvalidInput, "it is empty");
  ExternalFiles external_files;
  try {
    const Tensor tensor = TensorReader(file, external_files).read_alone(message);
    require(external_files.empty(), "its elements are in another file");
    return tensor;
  } catch (const Error& error) {
    if (error.code != ErrorCode::InvalidModel && error.code != ErrorCode::Unsupported) throw;
    fail(ErrorCode::InvalidInput, "it is not a sound TensorProto: {}", error.message);
  }
}

StoredValue read_value(const std::shared_ptr<const ByteSource>& file, std::string_view message, Kind kind,
                       size_t depth);

std::vector<StoredValue> read_items(const std::shared_ptr<const ByteSource>& file, std::string_view message,
                                    size_t depth) {
  if (depth > kMaxNesting) fail(ErrorCode::Limit, "its values are nested more than {} deep", kMaxNesting);
  std::vector<StoredValue> items;
  for (Message reader(message); reader.next();) {
    const auto add = [&](Kind kind) { items.push_back(read_value(file, reader.bytes(), kind, depth + 1)); };
    switch (reader.field()) {
      case kTensorItem: add(Kind::Tensor); break;
      case kSequenceItem: add(Kind::Sequence); break;
      case kMapItem: add(Kind::Map); break;
      case kOptionalItem: add(Kind::Optional); break;
      case kSparseTensorItem: fail(ErrorCode::Unsupported, "it has a sparse tensor, which a run can't take");
      default: break;
    }
  }
  return items;
}

Tensor read_keys(std::string_view map) {
  Ints integers;
  std::vector<std::string> strings;
  for (Message reader(map); reader.next();) {
    if (reader.field() == kIntegerKeys) reader.append_integers(integers);
    if (reader.field() == kStringKeys) strings.emplace_back(reader.bytes());
  }
  if (!integers.empty() && !strings.empty()) fail(ErrorCode::InvalidInput, "its map has keys of two types");
  return strings.empty() ? Tensor::of_ints(integers) : Tensor::of_strings(strings);
}

StoredValue read_value(const std::shared_ptr<const ByteSource>& file, std::string_view message, Kind kind,
                       size_t depth) {
  if (kind == Kind::Tensor) return {kind, read_tensor(file, message)};
  if (kind != Kind::Map) return {kind, {}, read_items(file, message, depth)};
  StoredValue map{kind, read_keys(message), read_items(file, Submessage(message, kValues), depth)};
  uint64_t count = 0;
  for (const StoredValue& item : map.items) count += item.kind == Kind::Tensor ? item.tensor.count() : 0;
  if (count != map.tensor.count())
    fail(ErrorCode::InvalidInput, "its map has {} keys and {} values", map.tensor.count(), count);
  return map;
}

}  // namespace

StoredValue read_stored_value(const std::shared_ptr<const ByteSource>& file, Kind kind) {
  try {
    return read_value(file, contents_of(*file), kind, 0);
  } catch (const protozero::exception&) {
    refuse_damage();
  }
}

std::string read_tensor_name(const ByteSource& file) {
  try {
    return std::string(find_bytes(contents_of(file), fields::tensor::kName));
  } catch (const protozero::exception&) {
    refuse_damage();
  }
}

}  // namespace tenrec
