#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "graph/graph.h"
#include "runtime/model/packing.h"
#include "runtime/plan/segment.h"

namespace tenrec {

// An imported graph made ready to run: its weights packed, and its nodes cut into segments. A run keeps its place here
// and not on the stack, so that it can stop between any two steps, however deep in subgraphs.
class Program {
 public:
  // The graph must outlive it. The packer has taken all its steps.
  Program(Graph& graph, Packer& packer);
  ~Program();

  // The outputs will share storage that the next run uses again, if they have been let go by then.
  void start(std::span<const Tensor* const> inputs, std::span<Tensor> outputs);
  // Runs on. False if it stopped early: for `workspace.host_call` if that is set, and else as its time was up.
  bool resume(Workspace& workspace);
  // Lets go of what a run that won't be finished has computed.
  void abandon();
  // Frees the plans and the storage that are kept from run to run.
  void forget_runs();

 private:
  struct Stage;

  bool resume_dynamic(Stage& stage, Workspace& workspace);
  bool make_calls(Stage& stage, Workspace& workspace);
  const Tensor& tensor_of(const Value& value) const;

  Values inputs_;
  Values outputs_;
  std::vector<Stage> stages_;
  // The values that cross between stages, by id. Each is cleared after its last use.
  std::vector<Tensor> registers_;

  std::span<Tensor> results_;
  size_t next_stage_ = 0;
  bool is_stage_begun_ = false;
  // Of a dynamic stage that is begun.
  SmallVector<const Tensor*, 16> arguments_;
  std::optional<DynamicContext> context_;
  bool is_call_begun_ = false;
};

}  // namespace tenrec
