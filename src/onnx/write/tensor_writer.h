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

  // A tensor `is_in_node` if it is an attribute or a subgraph's. onnxruntime-web can't find those in external files, so
  // they stay in the model for as long as that can hold them.
  MessageWriter write(const Tensor& tensor, std::string_view name, bool is_in_node);
  // Starts again, with those external too. False if that would change nothing.
  bool restart_with_all_external();
  // A SparseTensorProto of the elements that have any bit set.
  static MessageWriter write_sparse(const Tensor& dense, std::string_view name);

  const std::vector<MessageWriter>& files() const { return files_; }
  // The location itself, and then with "_1", "_2" and so on.
  std::string location_of(size_t file) const;

 private:
  std::string location_;
  uint64_t threshold_;
  bool is_all_external_ = false;
  std::vector<MessageWriter> files_;
};

}  // namespace tenrec
