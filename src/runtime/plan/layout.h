#pragma once

#include <vector>

#include "runtime/memory/location.h"
#include "runtime/plan/preparation.h"

namespace tenrec {

// The other half of a plan: the steps in order, and where each operand lies.
class Layout {
 public:
  struct Entry {
    const Instruction* instruction;
    const std::shared_ptr<const Work>* work;  // In the preparation, which may replace it.
    Operands operands;
    size_t scratch;               // Its number among the locations. Those of the inputs and outputs follow.
    size_t bytes;                 // Of its largest operand, as a measure of its work.
    bool awaits_backend = false;  // It is the last of some downloads.
  };
  // A result that starts with the elements of an input, and may grow where that lies.
  struct Cache {
    size_t base;
    size_t input;
    TensorId id;
  };

  // Whether no location has to move for a loose instruction whose work has replaced `before`.
  bool has_room_for(const Preparation& preparation, size_t instruction, const Work& before) const;

  // Turns the locations into the addresses of the entries' operands. It asks for the constants' bases only the first
  // time, and after `unbind`. It allocates nothing.
  void bind(FunctionRef<std::byte*(const Base&)> address_of);
  void unbind() { is_bound_ = false; }

  std::vector<Entry> entries;
  SmallVector<Base> bases;
  SmallVector<size_t> moving_bases;  // Those that may have another address on each run.
  SmallVector<Location> outputs;
  SmallVector<Cache> caches;

 private:
  friend class LayoutBuilder;

  SmallVector<Location> locations_;
  SmallVector<size_t> tensor_room_;   // By id, in bytes.
  SmallVector<size_t> scratch_room_;  // By instruction.
  SmallVector<std::byte*> base_addresses_;
  SmallVector<std::byte*> addresses_;
  bool is_bound_ = false;
};

}  // namespace tenrec
