#pragma once

#include "builder/folding.h"
#include "graph/graph.h"

namespace tenrec {

// Runs the passes on an imported graph and its subgraphs. Without `optimize`, it only removes dead code and corrects
// atan2.
class Pipeline {
 public:
  struct Options {
    bool optimize = true;
    bool keeps_codes = false;  // Leaves `unpack_weights` to `place`.
  };

  Pipeline(Graph& graph, const Folding& folding, Options options);

  // Runs one pass on one graph. False if that was the last.
  bool step();

 private:
  void list_graphs(Graph& graph);

  SmallVector<Graph*> graphs_;  // Each after its subgraphs, which its passes may remove.
  Folding folding_;
  bool keeps_codes_;
  size_t pass_count_;
  size_t done_ = 0;
};

}  // namespace tenrec
