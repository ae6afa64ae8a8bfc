#pragma once

#include <string_view>

#include "graph/graph.h"
#include "onnx/message_writer.h"

// Control edges in a file, as entries of their nodes' metadata_props. docs/architecture.md has the format.
namespace tenrec {

void write_control_records(const Node& node, MessageWriter& message);

// Gathers those of one graph.
class ControlRecordReader {
 public:
  // Returns whether the entry is one.
  bool read(size_t node_id, std::string_view entry);
  // Throws `invalid-model` unless each label that is referred to belongs to exactly one node.
  void add_edges(Graph& graph) const;

 private:
  struct Mention {
    size_t node_id;
    std::string_view labels;
    bool is_source;
  };

  SmallVector<Mention> mentions_;
};

}  // namespace tenrec
