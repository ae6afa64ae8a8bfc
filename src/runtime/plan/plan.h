#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/plan/instruction.h"

namespace tenrec {

// A segment specialised to one set of input shapes: a flat list of steps.
struct Plan {
  struct Slot {
    // An outline, unless the elements are the same on every run or matter to the plan.
    Tensor tensor;
    size_t room = 0;  // The bytes set aside for it.
  };
  // Twins share one.
  struct Work {
    Step step;
    MemoryRequests requests;
  };
  // What became of one instruction.
  struct Prepared {
    std::shared_ptr<const Work> work;  // Null if its results were computed while planning.
    // Its shapes have been seen to change. It shares memory with no other step and has room to spare, so that it can be
    // prepared again without moving anything.
    bool is_loose = false;
    size_t scratch_room = 0;
  };

  // `offset` bytes from a base. The bases are: null, the arena, the segment's inputs, `constants`, and `kept`.
  struct Address {
    static constexpr size_t kNull = 0;
    static constexpr size_t kArena = 1;
    static constexpr size_t kFirstInput = 2;

    size_t base = kNull;
    size_t offset = 0;
  };
  struct Entry {
    const Prepared* prepared;
    Operands operands;
    const Instruction* instruction;
    size_t first_address;  // Its scratch; its inputs and outputs follow.
    size_t bytes;          // Of its largest operand, as a measure of its work.
  };
  // Storage that outlives the segment.
  struct Kept {
    size_t bytes = 0;
    // If not null, the base of an input that the tensor in `slot` starts with.
    size_t extended = Address::kNull;
    size_t slot = 0;
  };
  struct Layout {
    std::vector<Entry> entries;
    std::vector<Address> addresses;
    std::vector<Address> outputs;
    std::vector<size_t> constants;  // Slots: the model's constants, and those computed while planning.
    std::vector<Kept> kept;
    size_t arena_bytes = 0;
    bool extends_inputs = false;
    // The addresses as pointers.
    std::vector<std::byte*> pointers;
  };

  std::vector<Slot> slots;
  std::vector<Prepared> prepared;
  Layout layout;
  std::vector<std::byte*> bases;  // Those that the pointers were worked out for.
};

// Whether the plan is for these inputs. `registers` holds the graph's values by id.
bool fits(const Plan& plan, const SegmentCode& code, std::span<const Tensor> registers);

// Makes an empty plan, or one for other inputs, fit these. Only what they change is worked out again, which for a
// language model's next token is little. If this throws, the plan is of no further use.
void update_plan(Plan& plan, const SegmentCode& code, std::span<const Tensor> registers);

}  // namespace tenrec
