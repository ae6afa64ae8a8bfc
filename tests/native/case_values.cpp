#include "case_values.h"

#include "base/text.h"
#include "files.h"
#include "onnx/message.h"
#include "onnx/read/tensor_reader.h"
#include "onnx/write/tensor_writer.h"

namespace tenrec {
namespace {

// The fields of SequenceProto and OptionalProto, which number them alike.
constexpr uint32_t kTensorField = 3;
constexpr uint32_t kSequenceField = 5;

Tensor read_value(std::string_view message, ValueType type) {
  ExternalFiles external_files;
  const auto read_tensor = [&](std::string_view tensor) { return TensorReader(nullptr, external_files).read(tensor); };
  const bool is_tensor = type.container == Container::Tensor;
  if (type.optional) {
    message = find_bytes(message, is_tensor ? kTensorField : kSequenceField);
    if (message.empty()) return {};
  }
  if (is_tensor) return read_tensor(message).loaded();
  std::vector<Tensor> items;
  for (Message sequence(message); sequence.next();) {
    if (sequence.field() == kTensorField) items.push_back(read_tensor(sequence.bytes()).loaded());
  }
  return Tensor::sequence(type.element, std::move(items));
}

}  // namespace

// The engine's own strings last for one run only, so they are spelled out first.
HostValue read_input(const std::string& data_set, size_t index, const ValueType& type) {
  const Tensor value = read_value(read_file(text("{}/input_{}.pb", data_set, index)).value(), type);
  HostValue host;
  if (!value.is_none()) host.encode(value);
  return host;
}

MessageWriter write_value(const Tensor& value, bool is_optional) {
  MessageWriter message;
  if (is_optional) {
    const uint32_t field = value.container() == Container::Tensor ? kTensorField : kSequenceField;
    if (!value.is_none()) message.message(field, write_value(value, false));
  } else if (value.container() == Container::Tensor) {
    return TensorWriter({}, 0).write(value, {}, false);
  } else {
    for (const Tensor& item : value.items()) message.message(kTensorField, write_value(item, false));
  }
  return message;
}

}  // namespace tenrec
