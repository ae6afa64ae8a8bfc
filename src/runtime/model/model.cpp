#include "runtime/model/model.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "tensor/strings.h"

namespace tenrec {

Model::Model(const OnnxModel& source, const LoadOptions& options)
    : metadata_(source.metadata),
      signature_(source.graph, options),
      bound_(signature_.inputs.size()),
      bound_as_held_(signature_.inputs.size()),
      arguments_(signature_.inputs.size()),
      held_(signature_.inputs.size()),
      results_(signature_.outputs.size()),
      outputs_(signature_.outputs.size()) {
  workspace_.backend = options.placement.backend;
}

const HostValue& Model::bind_input(size_t index, HostValue value) {
  std::optional<HostValue>& binding = bound_.at(index);
  signature_.check_input(index, value);
  bound_as_held_[index].clear();
  return binding.emplace(std::move(value));
}

void Model::bind_retained(size_t index, const Tensor& value) {
  unbind_input(index);
  bound_as_held_[index] = value;
}

void Model::unbind_input(size_t index) {
  bound_.at(index).reset();
  bound_as_held_[index].clear();
  held_[index].clear();
}

size_t Model::feedback_of(size_t input) const {
  for (size_t feedback = 0; feedback < signature_.feedbacks.size(); ++feedback) {
    if (signature_.feedbacks[feedback].input == input) return feedback;
  }
  refuse_input(signature_.inputs.at(input), "is not part of the state");
}

void Model::gather_inputs(State& state) {
  for (size_t index = 0; index < bound_.size(); ++index) {
    const Port& input = signature_.inputs[index];
    std::optional<HostValue>& binding = bound_[index];
    arguments_[index] = &bound_as_held_[index];
    if (!bound_as_held_[index].is_none()) continue;
    if (!binding && !input.may_be_left_out()) refuse_input(input, "is missing");
    arguments_[index] = binding ? &binding->decode() : input.is_state ? nullptr : &input.fallback;
    if (binding && !input.is_held_as_declared())
      arguments_[index] = &(held_[index] = input.as_held(*arguments_[index]));
  }
  for (size_t feedback = 0; feedback < signature_.feedbacks.size(); ++feedback) {
    const Tensor*& argument = arguments_[signature_.feedbacks[feedback].input];
    if (argument == nullptr) argument = &state.value(feedback, arguments_);
  }
}

Model::Progress Model::run(State& state, Pacer pacer, Profiler::Clock profiler_clock) {
  outputs_were_known_ = std::exchange(outputs_are_known_, false);
  for (HostValue& output : outputs_) output.release();
  state_read_.release();
  for (Tensor& result : results_) result.clear();
  forget_strings_after(constant_strings_);
  workspace_.profiler = profiler_clock == nullptr ? nullptr : std::make_unique<Profiler>(profiler_clock);
  workspace_.host_call = nullptr;
  is_program_done_ = false;
  drop_download();
  gather_inputs(state);
  program_->start(arguments_, results_);
  return resume(pacer);
}

bool Model::run_program() {
  try {
    for (size_t index = 0; workspace_.host_call != nullptr && index < host_results_.size(); ++index)
      workspace_.host_call->outputs[index] = host_results_[index].decode();
    host_arguments_.clear();
    host_results_.clear();
    if (workspace_.awaits_backend && !workspace_.run_backend()) return false;
    if (is_program_done_) return true;
    is_program_done_ = program_->resume(workspace_);
    // What only makes state hasn't been waited for, and may yet fail.
    return is_program_done_ && workspace_.run_backend();
  } catch (Error& error) {
    // The model passed every check that didn't depend on this run's inputs.
    if (error.code == ErrorCode::InvalidModel) {
      error.code = ErrorCode::InvalidInput;
      signature_.blame_named_dims(arguments_, error);
    }
    throw;
  }
}

Model::Progress Model::stop() {
  // The host may reset the state meanwhile.
  for (const auto [output, input] : signature_.feedbacks) arguments_[input] = &(held_[input] = *arguments_[input]);
  if (workspace_.awaits_backend) return Progress::AwaitsBackend;
  const DynamicContext::Call* call = workspace_.host_call;
  if (call == nullptr) return Progress::Overdue;
  host_arguments_.resize(call->inputs.size());
  host_results_.resize(call->outputs.size());
  for (size_t index = 0; index < call->inputs.size(); ++index) {
    if (call->inputs[index] != nullptr) host_arguments_[index].encode(*call->inputs[index]);
  }
  return Progress::AwaitsHost;
}

Model::Progress Model::resume(Pacer pacer) {
  workspace_.pacer = pacer;
  if (!run_program()) return stop();
  for (const auto [output, input] : signature_.feedbacks) held_[input].clear();
  if (workspace_.profiler != nullptr) return Progress::Done;
  bool unchanged = outputs_were_known_;
  for (size_t index = 0; index < outputs_.size(); ++index)
    unchanged = signature_.outputs[index].is_held_as_declared() && outputs_[index].encode(results_[index]) && unchanged;
  outputs_are_known_ = true;
  return unchanged ? Progress::Unchanged : Progress::Done;
}

void Model::drop_download() {
  if (workspace_.backend == nullptr) return;
  workspace_.backend->abandon();
  workspace_.awaits_backend = false;
  download_.reset();
}

void Model::abandon() {
  drop_download();
  program_->abandon();
  workspace_.host_call = nullptr;
  host_arguments_.clear();
  host_results_.clear();
  for (Tensor& argument : held_) argument.clear();
}

void Model::forget_runs() {
  abandon();
  program_->forget_runs();
  workspace_.heap_arena = Buffer();
  workspace_.backend_arena.clear();
  workspace_.profiler.reset();
  outputs_are_known_ = false;
  for (HostValue& output : outputs_) output = HostValue();
  state_read_ = HostValue();
  for (Tensor& result : results_) result.clear();
}

void Model::free_idle_memory() {
  workspace_.heap_arena = Buffer();
  if (workspace_.host_call == nullptr) return;
  for (Tensor& result : workspace_.host_call->outputs) result.clear();
}

// False until it has arrived.
bool Model::download(const Port& port, const State* state, const Tensor& held) {
  try {
    if (download_ && (download_->port != &port || download_->state != state)) {
      if (!port.backend->run()) return false;
      download_.reset();
    }
    if (!download_) {
      download_.emplace(&port, state, Tensor::uninitialized(held.type(), held.shape()));
      port.backend->download({held.type(), held.count(), held.address(), download_->target.data()});
    }
    return port.backend->run();
  } catch (...) {
    drop_download();
    throw;
  }
}

// State is downloaded, and a cache put in order, only for a host that asks for it.
bool Model::encode_as_declared(const Port& port, const State* state, const Tensor& held, HostValue& encoded) {
  if (port.backend != nullptr && !download(port, state, held)) return false;
  encoded.encode(port.as_declared(port.backend == nullptr ? held : std::exchange(download_, {})->target));
  return true;
}

const HostValue* Model::output(size_t index) {
  const Port& port = signature_.outputs.at(index);
  const bool is_ready =
      port.is_held_as_declared() || encode_as_declared(port, nullptr, results_[index], outputs_[index]);
  return is_ready ? &outputs_[index] : nullptr;
}

std::optional<Ints> Model::retainable_shape(size_t output, size_t input) const {
  const Port& port = signature_.inputs.at(input);
  const Tensor& result = results_.at(output);
  const Tensor& fed = *arguments_[input];
  if (!result.is_in_heap() || result.count() == 0 || result.type() != port.type.element) return std::nullopt;
  const Ints shape = port.declared_shape(result);
  if (port.type.dims && conflicts(to_dims(shape), *port.type.dims)) return std::nullopt;
  const bool pays =
      fed.count() == 0 || (port.grows() && std::ranges::equal(result.shape().slice(1), fed.shape().slice(1)) &&
                           result.count() > fed.count() &&
                           (result.data() == fed.data() || std::memcmp(result.data(), fed.data(), fed.bytes()) == 0));
  return pays ? std::optional(shape) : std::nullopt;
}

Tensor Model::retained(size_t output) const {
  const Tensor& result = results_[output];
  if (result.is_growable()) return result;
  // It may be a view of an input, which the host writes again.
  const Tensor copy = (signature_.outputs[output].grows() ? Tensor::growable : Tensor::uninitialized)(
      result.type(), result.shape(), nullptr);
  std::memcpy(copy.data(), result.data(), result.bytes());
  return copy;
}

const HostValue& Model::read_retained(size_t input, const Tensor& value) {
  state_read_.encode(signature_.inputs.at(input).as_declared(value));
  return state_read_;
}

const HostValue* Model::read_state(State& state, size_t input) {
  const Tensor& held = state.value(feedback_of(input), {});
  return encode_as_declared(signature_.inputs[input], &state, held, state_read_) ? &state_read_ : nullptr;
}

}  // namespace tenrec
