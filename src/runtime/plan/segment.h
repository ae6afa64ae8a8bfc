#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/plan/plan.h"
#include "runtime/plan/workspace.h"

namespace tenrec {

// Runs a segment's code, with a plan for each recent set of input shapes.
class Segment {
 public:
  explicit Segment(SegmentCode code) : code(std::move(code)) {}
  // Only before its first run, as plans refer to the code.
  Segment(Segment&&) = default;

  // It reads its inputs from `registers`, which go by value id, and writes its outputs there.
  void start(std::span<const Tensor> registers, Workspace& workspace);
  // False if it stopped before the end, for time or for the back end.
  bool resume(std::span<Tensor> registers, Workspace& workspace);
  void forget_runs();

  SegmentCode code;

 private:
  Plan& plan_for(std::span<const Tensor> registers);
  const Tensor& tensor_at(const Base& base, std::span<const Tensor> registers) const;
  void allocate(const Plan& plan, std::span<const Tensor> registers, Workspace& workspace);
  bool run_entries(const Plan& plan, Workspace& workspace);

  std::vector<std::unique_ptr<Plan>> plans_;  // The most recently used first.
  // The storage of outputs. It is used again on the next run, unless something still shares it.
  std::vector<Tensor> results_;
  // State on a back end holds on to its result, so those take turns with these.
  std::vector<Tensor> other_results_;
  const Layout::Entry* next_entry_ = nullptr;
};

}  // namespace tenrec
