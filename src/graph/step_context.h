#pragma once

#include <cstddef>

#include "base/checked.h"
#include "base/function.h"
#include "graph/aliases.h"
#include "graph/concrete_node.h"
#include "graph/pack_context.h"

namespace tenrec {

// The addresses that one step works on, in its back end's memory. An absent input is null, and so is one that `pack`
// consumed.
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
  const Origin* origin = nullptr;  // What to blame for an error that comes after the step has returned.
};

// One node's work for one set of shapes. It allocates nothing, and may throw for bad data, such as an index.
using Step = Function<void(const Operands&)>;

// What a step asks of the memory plan, and promises it.
struct StepNeeds {
  size_t scratch_bytes = 0;
  bool accepts_row_stride = false;
  bool works_in_place = true;  // Where its operator does.
};

// For `prepare`.
class StepContext : public ConcreteNode {
 public:
  StepContext(const ConcreteNode& node, const Packed* packed, const Aliases& aliases)
      : ConcreteNode(node), packed_(packed), aliases_(aliases) {}

  // Null if `pack` left nothing.
  template <class T>
  const T* packed() const {
    return static_cast<const T*>(packed_);
  }
  // The step must leave such an output alone.
  bool is_view(size_t output) const;

  // Adds to the step's scratch, which is uninitialised. Returns where this part starts in it, in bytes; that is
  // aligned.
  size_t request_scratch(size_t bytes);
  // Promises that the step honours Operands::row_stride, so that it can write straight into a Concat.
  void allow_row_stride() { needs.accepts_row_stride = true; }

  StepNeeds needs;

 private:
  const Packed* packed_;
  const Aliases& aliases_;
};

}  // namespace tenrec
