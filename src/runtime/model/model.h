#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "onnx/onnx_model.h"
#include "runtime/model/signature.h"
#include "runtime/model/state.h"
#include "runtime/plan/program.h"

namespace tenrec {

// A model that a Loader has made. The host binds inputs, writes their elements, runs it and reads the outputs.
class Model {
 public:
  const Metadata& metadata() const { return metadata_; }
  const Signature& signature() const { return signature_; }
  const Graph& graph() const { return graph_; }
  size_t weight_bytes() const { return weight_bytes_; }
  size_t arena_bytes() const { return workspace_.heap_arena.size(); }

  // A binding holds until the next, and runs leave its elements as they are.
  const HostValue& bind_input(size_t index, HostValue value);
  // The same for what `retained` gave.
  void bind_retained(size_t index, const Tensor& value);
  void unbind_input(size_t index);

  enum class Progress : uint8_t {
    Unchanged = 1,  // Done, and every output has the type, shape and address that it had after the last run.
    Done,
    Overdue,
    AwaitsHost,
    AwaitsBackend,
  };

  // It leaves `state` as it is; see `advance`.
  Progress run(State& state, Pacer pacer = Pacer(), Profiler::Clock profiler_clock = nullptr);
  // Goes on with a run that stopped. Until it ends or is abandoned, inputs stay bound.
  Progress resume(Pacer pacer);
  void abandon();
  // Also frees all that earlier runs have left for later ones: plans, the arena and the storage of outputs.
  void forget_runs();
  // Frees what a run that is done or awaits the host can go on without: the arena, and the function's last results.
  void free_idle_memory();
  // Moves the state on after a run that is done and had no profiler. The host takes the outputs first, which may fail.
  void advance(State& state) { state.advance(results_); }
  // Good until the next run. Null while a back end is sending it: the host then waits, and asks again.
  const HostValue* output(size_t index);
  // The shape of an output of a run that is done, if `input` can take it as the engine holds it and that is likely to
  // pay: it is the first value of a cache, or the one that was fed and more rows.
  std::optional<Ints> retainable_shape(size_t output, size_t input) const;
  // Such an output, in storage that no later run changes.
  Tensor retained(size_t output) const;
  // Good until the next call or run.
  const HostValue& read_retained(size_t input, const Tensor& value);
  // Of a run with a profiler.
  const std::vector<ProfileEntry>& profile() const { return workspace_.profiler->entries; }

  // What a run that awaits the host asks of it.
  size_t host_function() const { return workspace_.host_call->callee; }
  const std::vector<HostValue>& host_arguments() const { return host_arguments_; }
  // The host fills in the elements afterwards.
  const HostValue& answer(size_t output, HostValue value) { return host_results_.at(output) = std::move(value); }

  // Which feedback feeds an input; throws if none does.
  size_t feedback_of(size_t input) const;
  // Good until the next call or run, and null as for `output`.
  const HostValue* read_state(State& state, size_t input);

 private:
  friend class Loader;

  Model(const OnnxModel& source, const LoadOptions& options);

  void gather_inputs(State& state);
  bool run_program();
  Progress stop();
  bool download(const Port& port, const State* state, const Tensor& held);
  bool encode_as_declared(const Port& port, const State* state, const Tensor& held, HostValue& encoded);
  void drop_download();

  Metadata metadata_;
  Signature signature_;
  Graph graph_;
  std::unique_ptr<Program> program_;
  Workspace workspace_;
  size_t weight_bytes_ = 0;
  size_t constant_strings_ = 0;

  std::vector<std::optional<HostValue>> bound_;
  std::vector<Tensor> bound_as_held_;
  std::vector<const Tensor*> arguments_;
  std::vector<Tensor> held_;  // Arguments that would not last: those that the engine holds in its own way, and state.
  std::vector<Tensor> results_;
  std::vector<HostValue> outputs_;
  HostValue state_read_;
  // The state that the host has asked a back end for.
  struct Download {
    const Port* port;
    const State* state;
    Tensor target;
  };
  std::optional<Download> download_;
  std::vector<HostValue> host_arguments_;
  std::vector<HostValue> host_results_;
  bool is_program_done_ = false;
  bool outputs_are_known_ = false;   // To the host, from the last run.
  bool outputs_were_known_ = false;  // When this run began.
};

}  // namespace tenrec
