#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "onnx/onnx_model.h"
#include "runtime/program.h"
#include "runtime/signature.h"
#include "runtime/state.h"

namespace tenrec {

// A loaded model. The host binds inputs, writes their elements, runs it and reads the outputs.
class Model {
 public:
  // Imports, optimises and packs. `source` is let go as soon as it is imported, and its files once this returns.
  Model(std::unique_ptr<OnnxModel> source, const LoadOptions& options);

  const Metadata& metadata() const { return metadata_; }
  const Signature& signature() const { return signature_; }
  size_t weight_bytes() const { return weight_bytes_; }
  size_t arena_bytes() const { return workspace_.arena.size(); }

  // A binding holds until the next, and runs leave its elements as they are.
  const HostValue& bind_input(size_t index, HostValue value);
  void unbind_input(size_t index) { bound_.at(index).reset(); }

  // `state` moves on only if the run succeeds. Returns whether every output has the type, shape and address that it
  // had after the last run.
  bool run(State& state);
  // Good until the next run.
  const HostValue& output(size_t index);
  std::vector<ProfileEntry> profile(State& state, FunctionRef<double()> clock);

  // Which feedback feeds an input; throws if none does.
  size_t feedback_of(size_t input) const;
  // Good until the next call or run.
  const HostValue& read_state(State& state, size_t input);

 private:
  void import(const OnnxModel& source, bool is_cut);
  void grow_caches_in_place();
  void gather_inputs(State& state);
  void execute(State& state);

  Metadata metadata_;
  Signature signature_;
  Graph graph_;
  std::unique_ptr<Program> program_;
  Workspace workspace_;
  size_t weight_bytes_ = 0;
  size_t constant_strings_ = 0;

  std::vector<std::optional<HostValue>> bound_;
  std::vector<const Tensor*> arguments_;
  std::vector<Tensor> held_;  // Caches that the host fed itself, in the engine's order.
  std::vector<Tensor> results_;
  std::vector<HostValue> outputs_;
  HostValue state_read_;
  bool outputs_are_known_ = false;  // To the host, from the last run.
};

}  // namespace tenrec
