#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/instruction.h"

namespace tenrec {

// A segment specialised to one set of input shapes: a flat list of steps.
struct Plan {
  // `offset` bytes from a base. The bases are: null, the arena, the segment's inputs, `constants`, and kept storage.
  struct Address {
    static constexpr size_t kNull = 0;
    static constexpr size_t kArena = 1;
    static constexpr size_t kFirstInput = 2;

    size_t base = kNull;
    size_t offset = 0;
  };
  struct Entry {
    Step step;
    Operands operands;
    const Node* node;
    size_t first_address;  // Its scratch; its inputs and outputs follow.
  };
  struct Output {
    Tensor outline;
    Address address;
  };

  // For each input of the segment: its outline, or a copy if its elements matter.
  std::vector<Tensor> key;
  std::vector<Entry> entries;
  std::vector<Output> outputs;
  std::vector<Tensor> constants;  // The model's, and those computed while planning.
  std::vector<size_t> kept_bytes;
  size_t arena_bytes = 0;

  std::vector<Address> addresses;
  // The addresses as pointers, and the bases that they were worked out for.
  std::vector<std::byte*> pointers;
  std::vector<std::byte*> bases;

  std::vector<std::string> shapes;  // Of each entry, in a plan that was made for the profiler.
};

// `registers` holds the graph's values by id.
std::unique_ptr<Plan> make_plan(const SegmentCode& code, std::span<const Tensor> registers, bool describe_steps);

}  // namespace tenrec
