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
  explicit Segment(SegmentCode code) : code_(std::move(code)) {}
  Segment(Segment&&) = default;

  const SegmentCode& code() const { return code_; }

  // It reads its inputs from `registers`, which go by value id, and writes its outputs there.
  void start(std::span<const Tensor> registers, Workspace& workspace);
  // False if its time was up before the end.
  bool resume(std::span<Tensor> registers, Workspace& workspace);
  void forget_runs();

 private:
  Plan& plan_for(std::span<const Tensor> registers);
  const Tensor& base(const Plan& plan, std::span<const Tensor> registers, size_t number) const;
  void allocate(const Plan& plan, std::span<const Tensor> registers, Workspace& workspace);
  void bind(Plan& plan, std::span<const Tensor> registers, const Workspace& workspace) const;
  bool run_entries(const Plan& plan, Workspace& workspace);

  SegmentCode code_;
  std::vector<std::unique_ptr<Plan>> plans_;  // The most recently used first.
  // The storage of outputs. It is used again on the next run, unless something still shares it.
  std::vector<Tensor> kept_;
  const Plan::Entry* next_entry_ = nullptr;
};

}  // namespace tenrec
