#pragma once

#include <string>
#include <vector>

#include "tensor/tensor.h"

namespace tenrec {

// A value in the form that the host writes and reads: elements encoded as in ONNX's raw_data, and strings spelled out.
// For the common types, that is the engine's own tensor.
class HostValue {
 public:
  // An empty optional.
  HostValue() = default;
  // Room for a tensor's elements, which the host then writes at `address()`.
  HostValue(ElementType type, const Ints& shape);
  HostValue(std::vector<std::string> strings, const Ints& shape);
  HostValue(Container container, std::vector<HostValue> items);

  // The value as the host last wrote it.
  const Tensor& decode();
  // Takes on an engine's value. False if it now has another type, shape or address, or isn't a tensor of numbers.
  bool encode(const Tensor& value);
  // Lets go of the engine's storage, and remembers where it was.
  void release() { stored_.clear(); }

  Container container() const { return container_; }
  ElementType type() const { return type_; }
  const Ints& shape() const { return shape_; }
  std::byte* address() const { return address_; }
  size_t byte_length() const;
  const std::vector<std::string>& strings() const { return strings_; }
  const std::vector<HostValue>& items() const { return items_; }

 private:
  Container container_ = Container::Tensor;
  ElementType type_ = ElementType::Undefined;
  Ints shape_;
  std::byte* address_ = nullptr;
  Tensor stored_;
  Tensor encoded_;  // Bytes, for a type that isn't stored as it is encoded.
  std::vector<std::string> strings_;
  std::vector<HostValue> items_;
};

}  // namespace tenrec
