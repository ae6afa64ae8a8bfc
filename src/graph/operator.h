#pragma once

#include <cstdint>
#include <string_view>

#include "graph/dynamic_context.h"
#include "graph/shape_context.h"
#include "graph/step_context.h"

namespace tenrec {

// What a core operator means, on any back end.
struct OpDef {
  enum Flag : uint8_t {
    // Each output element depends on the same position of the broadcast inputs alone, so any layout will do.
    kElementwise = 1 << 0,
    // Its results differ between runs, so it is never folded or merged with its like.
    kImpure = 1 << 1,
    // It reads its input's shape and none of the elements.
    kShapeOnly = 1 << 2,
    // It stays though nothing reads its results.
    kEssential = 1 << 3,
    // Its output is always its first input, with another shape.
    kView = 1 << 4,
    // Its outputs are those of whichever subgraph it runs, untouched.
    kBranches = 1 << 5,
  };

  std::string_view name;
  // The struct that its nodes store, as `&kParameterType<Conv>`. Without one, they have attributes.
  const ParameterType* parameters = nullptr;
  uint8_t flags = 0;
  // A bit for each input whose elements `infer` or `prepare` reads; see `slots`.
  uint32_t shape_inputs = 0;
  // A bit for each input that output 0 may overwrite, if the two are of one size.
  uint32_t in_place_inputs = 0;

  // The one shape rule: symbolic at load, concrete for each plan. It also checks the inputs, for `prepare`'s sake.
  void (*infer)(ShapeContext&) = nullptr;
  // Optional. Adds the aliases that depend on shapes.
  void (*alias)(const ConcreteNode&, Aliases&) = nullptr;

  // The CPU's step, for an operator that no other back end is expected to run. The others have theirs in src/cpu.
  // Optional. Runs once for each node, to pack weights or to build tables that all plans share.
  void (*pack)(PackContext&) = nullptr;
  // What `pack` will keep, if that may be much more than its weights. It may throw as `pack` would.
  size_t (*packed_bytes)(const Node&) = nullptr;
  // Picks the algorithm for concrete shapes. It isn't called when all outputs are empty or views.
  Step (*prepare)(StepContext&) = nullptr;
  // In place of `prepare`, for an operator whose output shapes depend on data, or that handles sequences, maps,
  // optionals or subgraphs. It ends a segment of the plan. `infer` then runs at load only, so this checks its inputs.
  void (*evaluate)(DynamicContext&) = nullptr;

  bool has(Flag flag) const { return (flags & flag) != 0; }
  bool reads_elements_of(size_t slot) const { return slot < 32 && (shape_inputs >> slot & 1) != 0; }
};

constexpr uint32_t kAllSlots = UINT32_MAX;

template <class... Slots>
constexpr uint32_t slots(Slots... slot) {
  return ((1U << slot) | ...);
}

}  // namespace tenrec
