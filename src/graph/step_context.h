#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/checked.h"
#include "base/function.h"
#include "graph/node.h"

// What an operator sees at each stage after its shape rule: packing, preparing and running.
namespace tenrec {

// The addresses that one step works on. An absent input is null, and so is one that `pack` consumed.
struct Operands {
  template <class T = std::byte>
  const T* in(size_t input) const {
    return input < input_count ? reinterpret_cast<const T*>(addresses[input]) : nullptr;
  }
  template <class T = std::byte>
  T* out(size_t output = 0) const {
    return reinterpret_cast<T*>(addresses[input_count + output]);
  }
  template <class T = std::byte>
  T* scratch() const {
    return reinterpret_cast<T*>(scratch_address);
  }
  // After `allow_row_stride`: the elements from one row of output 0 to the next, given the length of its last axis.
  size_t row_stride(size_t dense) const { return wider_row_stride == 0 ? dense : wider_row_stride; }

  std::byte* const* addresses = nullptr;
  size_t input_count = 0;
  std::byte* scratch_address = nullptr;
  size_t wider_row_stride = 0;
};

// One node's work for one set of shapes. It allocates nothing, and may throw for bad data, such as an index.
using Step = Function<void(const Operands&)>;

// What a node keeps from `pack` for as long as the model lives.
struct Packed {
  virtual ~Packed() = default;
};

class PackContext {
 public:
  explicit PackContext(const Node& node) : node(node), attributes(node.attributes) {}

  bool is_constant(size_t input) const { return node.input(input) != nullptr && node.input(input)->is_constant(); }
  // The elements of a constant input that steps won't need. They are freed when no other node needs them either.
  Tensor consume(size_t input);
  bool was_consumed(size_t input) const { return consumed_.contains(input); }

  // Its inputs have symbolic shapes, which the shape rule may not have checked yet. They may guide the packing, but the
  // result also serves nodes that have the same attributes and constants, and other shapes.
  const Node& node;
  const Attributes& attributes;
  std::unique_ptr<Packed> result;
  // Work that is too long for one step of a load. If this is set, `result` is complete once it has returned false.
  Function<bool()> go_on;

 private:
  SmallVector<size_t> consumed_;
};

// What a step asks of the memory plan.
struct MemoryRequests {
  // Output `output` is the bytes of `input` from `offset` on.
  struct View {
    size_t output;
    size_t input;
    size_t offset;

    bool operator==(const View&) const = default;
  };
  // Input `input` would best be computed inside output 0, from `offset` bytes on, with its rows `row_stride` elements
  // apart, or dense if that is 0.
  struct Placement {
    size_t input;
    size_t offset;
    size_t row_stride;
  };

  size_t scratch_bytes = 0;
  bool accepts_row_stride = false;
  bool extends_input = false;
  SmallVector<size_t, 2> overwritable;
  SmallVector<View, 1> views;
  SmallVector<Placement, 1> placements;
};

class StepContext {
 public:
  StepContext(const Node& node, const Packed* packed, std::span<const Tensor* const> inputs,
              std::span<const Tensor> outputs)
      : node(node), attributes(node.attributes), packed_(packed), inputs_(inputs), outputs_(outputs) {}

  size_t input_count() const { return inputs_.size(); }
  size_t output_count() const { return outputs_.size(); }
  bool has(size_t input) const { return input < inputs_.size() && inputs_[input] != nullptr; }
  // Type and shape. `data()` is null unless the elements are the same on every run of this plan, as those of
  // constants and `shape_inputs` are. A step may copy from it, but takes addresses from its Operands alone.
  const Tensor& input(size_t index) const { return *inputs_[index]; }
  const Tensor& output(size_t index = 0) const { return outputs_[index]; }
  // Null if `pack` kept nothing.
  template <class T>
  const T* packed() const {
    return static_cast<const T*>(packed_);
  }

  // Adds to the step's scratch, which is uninitialised. Returns where this part starts in it, in bytes; that is
  // aligned.
  size_t request_scratch(size_t bytes);
  // Lets output 0 take the memory of an input of its size, where nothing else needs that any more.
  void allow_in_place(size_t input) { requests.overwritable.push_back(input); }
  // Promises that the step honours Operands::row_stride, so that it can write straight into a Concat.
  void allow_row_stride() { requests.accepts_row_stride = true; }
  // Says that output 0 starts with the bytes of input 0. The two may then have one address, which spares that copy.
  void allow_extending() { requests.extends_input = true; }
  // Makes an output part of an input, and returns the empty step, which is right when all outputs are views.
  Step view(size_t input = 0, size_t offset = 0, size_t output = 0);

  const Node& node;
  const Attributes& attributes;
  MemoryRequests requests;

 private:
  const Packed* packed_;
  std::span<const Tensor* const> inputs_;
  std::span<const Tensor> outputs_;
};

// For `evaluate`. Inputs own their storage, so an output may keep or share it, but must not change it.
class DynamicContext {
 public:
  // A run of the node's subgraph number `callee`, on its own inputs followed by the captured values; or for a node
  // without subgraphs, of the host's function with that number.
  struct Call {
    size_t callee;
    std::span<const Tensor* const> inputs;
    std::span<Tensor> outputs;
  };

  DynamicContext(const Node& node, const Packed* packed, std::span<const Tensor* const> inputs,
                 std::span<Tensor> outputs)
      : node(node), attributes(node.attributes), inputs(inputs), outputs(outputs), packed_(packed) {}

  bool has(size_t input) const { return input < inputs.size() && inputs[input] != nullptr; }
  // Throws unless the input is there and is a tensor.
  const Tensor& input(size_t index) const;
  // Sets an output to an uninitialised tensor, and returns it.
  const Tensor& allocate(size_t output, ElementType type, const Ints& shape);
  template <class T>
  const T* packed() const {
    return static_cast<const T*>(packed_);
  }

  const Node& node;
  const Attributes& attributes;
  const std::span<const Tensor* const> inputs;
  const std::span<Tensor> outputs;
  // `evaluate` doesn't make calls but asks for one, so that a run can stop anywhere. `after_call` follows each, and may
  // ask for another.
  std::optional<Call> call;
  Function<void()> after_call;

 private:
  const Packed* packed_;
};

}  // namespace tenrec
