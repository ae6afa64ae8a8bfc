#pragma once

#include <cstdint>
#include <string_view>

#include "base/small_vector.h"

namespace tenrec {

// A regular expression as a nondeterministic automaton, which has matched when it steps past its last instruction.
struct RegexProgram {
  enum class Op : uint8_t { Character, Jump, Fork, Assert };
  // What an Assert may ask of a position.
  enum Place : uint8_t {
    kTextStart = 1 << 0,
    kTextEnd = 1 << 1,
    kLineStart = 1 << 2,
    kLineEnd = 1 << 3,
    kWordBoundary = 1 << 4,
    kNoWordBoundary = 1 << 5,
  };

  struct Instruction {
    Op op;
    bool negated = false;
    bool ignores_case = false;
    // A Character's first bound, an Assert's Place, or the distance of a Jump or of a Fork, which also goes straight
    // on.
    int32_t operand = 0;
    int32_t last_bound = 0;  // Exclusive.
  };

  SmallVector<Instruction> instructions;
  Ints bounds;  // The lowest and highest character of each range.
};

// Takes RE2's syntax. Throws `invalid-model` for a malformed pattern, and `unsupported` for \C.
RegexProgram compile_regex(std::string_view pattern);

bool is_word_character(char32_t character);

}  // namespace tenrec
