#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/function.h"
#include "runtime/plan/instruction.h"

namespace tenrec {

// What one instruction does on each run. Twins share one.
struct Work {
  Aliases aliases;
  Step step;  // Empty if all outputs are views.
  StepNeeds needs;
};

// The half of a plan that knows no addresses: the shape of each tensor, and the work of each instruction.
class Preparation {
 public:
  // Told of each instruction that was prepared again, with its work from before.
  using Observer = FunctionRef<void(size_t instruction, const Work* before)>;

  explicit Preparation(const SegmentCode& code);

  // Whether it is for these inputs. `registers` holds the graph's values by id.
  bool fits(std::span<const Tensor> registers) const;
  // Makes it so. Only what they change is prepared again, which for a language model's next token is little. If this
  // throws, it is of no further use.
  void update(std::span<const Tensor> registers, Observer observer);

  const SegmentCode& code;
  // By id. Each is an outline, unless its elements are the same on every run or matter to the plan.
  std::vector<Tensor> tensors;
  // By instruction. Null for one that is *settled*: its results were computed while planning.
  std::vector<std::shared_ptr<const Work>> work;

 private:
  bool has_same_inputs(const Instruction& a, const Instruction& b) const;
  void take_output(TensorId id, const Tensor& output);
  void prepare(size_t number);
  void copy_from_twin(size_t number, size_t twin);

  bool is_new_ = true;
  SmallVector<bool> changed_;  // By id, during an update.
};

}  // namespace tenrec
