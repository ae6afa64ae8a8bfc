#pragma once

#include <memory>
#include <optional>
#include <string>

#include "onnx/message.h"
#include "onnx/onnx_model.h"
#include "onnx/read/tensor_reader.h"

namespace tenrec {

// Reads a model in short steps. Large tensors stay in `file`, so it must stay readable for as long as they are wanted.
// Nodes come out sorted, each with a name, and what a subgraph reads from outside becomes its node's last inputs.
class OnnxReader {
 public:
  OnnxReader(std::shared_ptr<const ByteSource> file, Purpose purpose);

  // Gives the model after the last step, and null before.
  std::unique_ptr<OnnxModel> step();

 private:
  void begin();
  void finish();

  std::shared_ptr<const ByteSource> file_;
  Purpose purpose_;
  std::unique_ptr<OnnxModel> model_;
  TensorReader tensors_;
  std::string skeleton_;
  std::optional<Submessage> graph_;
  Function<bool()> read_graph_;
};

// All the steps at once.
std::unique_ptr<OnnxModel> read_onnx(const std::shared_ptr<const ByteSource>& file, Purpose purpose = Purpose::Running);

}  // namespace tenrec
