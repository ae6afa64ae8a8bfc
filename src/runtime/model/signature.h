#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "graph/graph.h"
#include "onnx/import/host_operators.h"
#include "passes/placement.h"
#include "runtime/model/host_value.h"

namespace tenrec {

// An output, and the input that it feeds.
using NamedFeedbacks = std::vector<std::pair<std::string, std::string>>;

struct LoadOptions {
  bool optimize = true;
  std::vector<std::pair<std::string, int64_t>> dims;
  bool ignore_unknown_dims = false;
  std::vector<std::string> outputs;  // Empty for the graph's own.
  std::vector<std::string> overridable;
  NamedFeedbacks state;
  NamedFeedbacks caches;         // Those that the host feeds back itself. They too may be held so as to grow in place.
  std::string last_position_of;  // An output of which no other position is wanted.
  HostOperators* host_operators = nullptr;
  Placement placement{};
};

// An input or output of a loaded model.
struct Port {
  std::string name;
  ValueType type;
  Tensor fallback{};  // The initializer of an overridable input.
  bool is_state = false;
  bool is_needed = true;
  // Of a cache that grows in place: the order in which the engine holds its axes, as in Transpose.
  Ints held_order{};
  Backend* backend = nullptr;  // Of state that stays in a back end's memory.
  // Of a state's input: the axes along which the model provably makes it longer.
  SmallVector<size_t, 2> lengthened_axes{};

  bool grows() const { return !held_order.empty(); }
  bool is_held_as_declared() const { return !grows() && backend == nullptr; }
  Ints declared_shape(const Tensor& held) const;
  Tensor as_held(const Tensor& declared) const;
  // For a tensor in the heap.
  Tensor as_declared(const Tensor& held) const;
  bool may_be_left_out() const { return !is_needed || is_state || type.optional || !fallback.is_none(); }
};

// What the caller sees of a model: the graph's inputs and outputs, as the options change them.
struct Signature {
  // Throws `invalid-input` for an option that names what the graph doesn't have.
  Signature(const Graph& source, const LoadOptions& options);

  // Improves an output's declared type with the one that was inferred, since a file's may be stale or missing.
  void refine_output(size_t index, const ValueType& inferred);

  // Throws `invalid-input`, with what was expected and what came.
  void check_input(size_t index, const HostValue& value) const;
  // For a run that failed: names the inputs in `error`, if they give one named dimension two sizes.
  void blame_named_dims(std::span<const Tensor* const> values, Error& error) const;

  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Feedback> feedbacks;
  std::vector<Feedback> caches;
};

// An `invalid-input` error about one of the model's inputs.
[[noreturn]] void refuse_input(const Port& input, const std::string& fault);

}  // namespace tenrec
