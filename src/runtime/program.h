#pragma once

#include <memory>
#include <span>
#include <vector>

#include "graph/graph.h"
#include "runtime/packing.h"
#include "runtime/segment.h"

namespace tenrec {

// An imported graph made ready to run: its weights packed, and its nodes cut into segments.
class Program {
 public:
  // The graph must outlive it.
  Program(Graph& graph, Packer& packer);
  ~Program();

  // The outputs share storage that the next run will use again, if they have been let go by then.
  void run(std::span<const Tensor* const> inputs, std::span<Tensor> outputs, Workspace& workspace);

 private:
  struct Stage;

  void evaluate(Stage& stage, Workspace& workspace);
  const Tensor& tensor_of(const Value& value) const;

  Values inputs_;
  Values outputs_;
  std::vector<Stage> stages_;
  // The values that cross between stages, by id. Each is cleared after its last use.
  std::vector<Tensor> registers_;
};

}  // namespace tenrec
