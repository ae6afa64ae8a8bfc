#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "graph/graph.h"
#include "onnx/external_file.h"

namespace tenrec {

// Only for editing does the reader look at value_info, and keep in `unread_fields` what it takes to save a model whole:
// - A model's, a graph's, a function body's and a node's are the fields of its own message.
// - A value's are those of its ValueInfoProto and of its TensorProto, whose numbers differ, and GraphProto's
//   `sparse_initializer` as a flag.
// - An attribute that is a reference or was a sparse tensor has its AttributeType in `ints`.
enum class Purpose : uint8_t { Running, Editing };

// ONNX's own domain is "".
struct Opset {
  std::string domain;
  int64_t version = 0;
};

struct Metadata {
  int64_t ir_version = 0;
  int64_t model_version = 0;
  std::string producer_name;
  std::string producer_version;
  std::string domain;
  std::string description;
  std::string graph_name;
  std::vector<Opset> opsets;
  std::vector<std::pair<std::string, std::string>> properties;
};

// A model-local function. An overload's name follows the function's after a colon, here and in the nodes that call it.
struct OnnxFunction {
  std::string domain;
  std::string name;
  Attributes defaults;
  Graph body;
};

// A model as its file has it. Values have the types that the file declares for them, if any.
struct OnnxModel {
  Metadata metadata;
  Graph graph;
  std::vector<std::unique_ptr<OnnxFunction>> functions;
  ExternalFiles external_files;
  std::string unread_fields;  // As a Graph has them.
  uint64_t file_size = 0;

  uint64_t size_with_external_data() const {
    uint64_t size = file_size;
    for (const auto& file : external_files) size += file->size;
    return size;
  }
};

}  // namespace tenrec
