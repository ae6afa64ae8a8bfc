#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "onnx/message_writer.h"

namespace tenrec {

// Protobuf's limit, and about the longest array that browsers make.
constexpr uint64_t kLargestFile = (uint64_t{1} << 31) - 1;

// Writes the tensors of one model, and gathers the large ones in external files.
class TensorWriter {
 public:
  // Tensors of `threshold` bytes or more go to `location`, unless that is empty.
  TensorWriter(std::string location, uint64_t threshold) : location_(std::move(location)), threshold_(threshold) {}

  MessageWriter write(const Tensor& tensor, std::string_view name);
  // A SparseTensorProto of the elements that have any bit set.
  static MessageWriter write_sparse(const Tensor& dense, std::string_view name);

  const std::vector<MessageWriter>& files() const { return files_; }
  // The location itself, and then with "_1", "_2" and so on.
  std::string location_of(size_t file) const;

 private:
  std::string location_;
  uint64_t threshold_;
  std::vector<MessageWriter> files_;
};

}  // namespace tenrec
