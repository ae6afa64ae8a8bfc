#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/function.h"
#include "tensor/tensor.h"

namespace tenrec {

// A protobuf message, or a file of external data, that is being put together. It only refers to the elements of its
// tensors, so it may be far larger than the heap.
class MessageWriter {
 public:
  MessageWriter();
  MessageWriter(const MessageWriter& other);
  ~MessageWriter();

  void integer(uint32_t field, int64_t value);
  void real(uint32_t field, float value);
  void bytes(uint32_t field, std::string_view value);
  void bytes_unless_empty(uint32_t field, std::string_view value);
  void message(uint32_t field, const MessageWriter& inner);
  // A StringStringEntryProto.
  void entry(uint32_t field, std::string_view key, std::string_view value);
  // These add no key and no length.
  void append(std::string_view encoded) { bytes_ += encoded; }
  void append(const MessageWriter& other);
  void append_elements(const Tensor& tensor);

  uint64_t size() const { return bytes_.size() + element_bytes_; }
  // Only if it has no elements of tensors.
  const std::string& encoded() const { return bytes_; }
  // All of it in order, with tensors a piece at a time.
  void write(FunctionRef<void(std::string_view)> sink) const;
  // The same, with each tensor left as it is.
  void for_each_part(FunctionRef<void(std::string_view)> on_bytes, FunctionRef<void(const Tensor&)> on_tensor) const;

 private:
  void varint(uint64_t value);

  std::string bytes_;
  std::vector<Tensor> tensors_;
  Ints positions_;  // Of each tensor in `bytes_`.
  uint64_t element_bytes_ = 0;
};

}  // namespace tenrec
