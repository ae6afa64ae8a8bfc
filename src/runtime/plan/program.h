#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "graph/graph.h"
#include "runtime/plan/segment.h"

namespace tenrec {

// An imported graph cut into segments. A run keeps its place here
// and not on the stack, so that it can stop between any two steps, however deep in subgraphs.
class Program {
 public:
  // The graph must outlive it.
  explicit Program(const Graph& graph);
  ~Program();

  // Adds the instructions, which must be packed before the first run: its own, and then those of its subgraphs.
  void list_instructions(SmallVector<Instruction*>& instructions);

  // The outputs will share storage that the next run uses again, if they have been let go by then.
  void start(std::span<const Tensor* const> inputs, std::span<Tensor> outputs);
  // Runs on. False if it stopped early; `workspace` says for what.
  bool resume(Workspace& workspace);
  // Lets go of what a run that won't be finished has computed.
  void abandon();
  // Frees the plans and the storage that stay from run to run.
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
