#include "base/regex_program.h"

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "base/unicode.h"
#include "base/unicode_classes.h"

namespace tenrec {
namespace {

using Op = RegexProgram::Op;
using Instruction = RegexProgram::Instruction;
using namespace std::string_view_literals;

constexpr size_t kMaxInstructions = 100'000;
// A count of zero throws instructions away, and ignoring case goes through each character of a range.
constexpr size_t kMaxCompilingSteps = 100 * kMaxInstructions;
// Matching goes through a class's ranges, so each weighs as much as an instruction.
constexpr size_t kStepsOfRange = kMaxCompilingSteps / kMaxInstructions;
constexpr int kMaxRepeats = 1000;
constexpr int kUnbounded = -1;
constexpr char32_t kFirstBeyondAscii = 0x80;
constexpr char32_t kLastCased = 0x1E943;

// Classes of ASCII characters, as the two ends of each range.
constexpr std::string_view kDigits = "09";
constexpr std::string_view kSpaces = "\t\n\f\r  ";
constexpr std::string_view kWord = "09AZaz__";
constexpr std::string_view kPosixClasses[][2] = {{"alnum:]", "09AZaz"},
                                                 {"alpha:]", "AZaz"},
                                                 {"ascii:]", "\0\x7F"sv},
                                                 {"blank:]", "\t\t  "},
                                                 {"cntrl:]", "\0\x1F\x7F\x7F"sv},
                                                 {"digit:]", kDigits},
                                                 {"graph:]", "!~"},
                                                 {"lower:]", "az"},
                                                 {"print:]", " ~"},
                                                 {"punct:]", "!/:@[`{~"},
                                                 {"space:]", "\t\r  "},
                                                 {"upper:]", "AZ"},
                                                 {"word:]", kWord},
                                                 {"xdigit:]", "09AFaf"}};

bool is_in(std::string_view ranges, char32_t character) {
  for (size_t index = 0; index < ranges.size(); index += 2) {
    if (character >= static_cast<char32_t>(ranges[index]) && character <= static_cast<char32_t>(ranges[index + 1])) {
      return true;
    }
  }
  return false;
}

// Jumps are relative, so a finished piece of the program may be moved and copied.
class Compiler {
 public:
  explicit Compiler(std::string_view pattern) : pattern_(pattern) {
    alternatives(0);
    expect(at_end(), "a ) closes nothing");
  }

  RegexProgram program;

 private:
  // In the order of "imsU". Greed changes neither whether a text matches nor which match is longest.
  enum Flag : uint8_t { kIgnoreCase = 1, kMultiline = 2, kDotMatchesNewline = 4 };

  void expect(bool condition, const char* fault) const {
    require(condition, "the pattern \"{}\" is malformed: {}", pattern_, fault);
  }
  bool at_end() const { return position_ == pattern_.size(); }
  char peek() const { return at_end() ? '\0' : pattern_[position_]; }
  bool take(std::string_view prefix) {
    if (!pattern_.substr(position_).starts_with(prefix)) return false;
    position_ += prefix.size();
    return true;
  }
  char32_t next() {
    expect(!at_end(), "it ends too soon");
    return read_utf8(pattern_, position_);
  }
  // -1 if there is no digit. Saturates above the last code point.
  int number(size_t base, size_t most_digits) {
    int value = -1;
    for (; most_digits > 0; --most_digits, ++position_) {
      const size_t digit = "0123456789abcdef"sv.find(static_cast<char>(peek() >= 'A' ? peek() | ' ' : peek()));
      if (digit >= base) break;
      value = static_cast<int>(std::min<size_t>(std::max(value, 0) * base + digit, kLastCodePoint + 1));
    }
    return value;
  }

  int32_t here() const { return static_cast<int32_t>(program.instructions.size()); }
  void count_step(size_t weight = 1) {
    steps_ += weight;
    if (program.instructions.size() >= kMaxInstructions || steps_ > kMaxCompilingSteps)
      fail(ErrorCode::Limit, "the pattern is too large");
  }

  void emit(Instruction instruction) {
    count_step();
    program.instructions.push_back(instruction);
  }
  void emit(Op op, int32_t operand) { emit({.op = op, .operand = operand}); }
  // Consumes a character from the ranges that were added since the last such instruction.
  void emit_character(bool negated = false) {
    const auto end = static_cast<int32_t>(program.bounds.size());
    emit({Op::Character, negated, (flags_ & kIgnoreCase) != 0, first_bound_, end});
    first_bound_ = end;
  }

  void add_bounds(char32_t low, char32_t high) {
    program.bounds.push_back(low);
    program.bounds.push_back(high);
  }
  void add_range(char32_t low, char32_t high) {
    add_bounds(low, high);
    if ((flags_ & kIgnoreCase) == 0) return;
    for (char32_t character = low; character <= std::min(high, kLastCased); ++character) {
      count_step();
      const char32_t folded = fold_case(character);
      if (folded < low || folded > high) add_bounds(folded, folded);
    }
  }
  void add_ascii_class(std::string_view ranges, bool negated) {
    const auto belongs = [&](char32_t character) {
      return negated !=
             (is_in(ranges, character) || ((flags_ & kIgnoreCase) != 0 && is_in(ranges, to_upper(character))));
    };
    for (char32_t character = 0; character < kFirstBeyondAscii; ++character) {
      const char32_t low = character;
      while (character < kFirstBeyondAscii && belongs(character)) ++character;
      if (character > low) add_bounds(low, character - 1);
    }
    if (negated) add_bounds(kFirstBeyondAscii, kLastCodePoint);
  }

  // \pL, \p{Greek}, and their opposites \PL and \p{^Greek}.
  bool named_class() {
    constexpr size_t kLongestName = 32;
    bool negated = take("\\P");
    if (!negated && !take("\\p")) return false;
    const bool braced = take("{");
    if (braced && take("^")) negated = !negated;
    const size_t start = position_;
    do expect(is_word_character(next()) && position_ - start <= kLongestName, "a class has a bad name");
    while (braced && peek() != '}');
    Ints bounds = unicode_class(pattern_.substr(start, position_ - start), (flags_ & kIgnoreCase) != 0);
    expect(!bounds.empty(), "a class has an unknown name");
    if (braced) ++position_;
    if (negated) {
      bounds.insert(0, 0);
      bounds.push_back(kLastCodePoint + 1);
    }
    for (size_t index = 0; index < bounds.size(); index += 2) {
      count_step(kStepsOfRange);
      if (bounds[index] < bounds[index + 1]) add_bounds(bounds[index], bounds[index + 1] - 1);
    }
    return true;
  }

  bool perl_class() {
    const size_t start = position_;
    const size_t kind = take("\\") ? "dDsSwW"sv.find(peek()) : std::string_view::npos;
    position_ = start;
    if (kind == std::string_view::npos) return false;
    position_ += 2;
    add_ascii_class(kind < 2 ? kDigits : kind < 4 ? kSpaces : kWord, kind % 2 == 1);
    return true;
  }

  bool posix_class() {
    if (pattern_.find(":]", position_ + 2) == std::string_view::npos || !take("[:")) return false;
    const bool negated = take("^");
    const auto* found = std::find_if(std::begin(kPosixClasses), std::end(kPosixClasses),
                                     [&](const auto& named) { return take(named[0]); });
    expect(found != std::end(kPosixClasses), "a class has an unknown name");
    add_ascii_class((*found)[1], negated);
    return true;
  }

  char32_t literal() {
    if (!take("\\")) return next();
    const size_t start = position_;
    // One digit other than 0 would be a backreference.
    if (const int octal = number(8, 3); octal == 0 || position_ > start + 1) return octal;
    position_ = start;
    if (take("x")) {
      const bool braced = take("{");
      const int value = number(16, braced ? SIZE_MAX : 2);
      expect(static_cast<char32_t>(value) <= kLastCodePoint && (braced ? take("}") : position_ == start + 3),
             "a \\x has no valid number");
      return value;
    }
    const char letter = peek();
    if (letter == 'C') fail(ErrorCode::Unsupported, "\\C in the pattern \"{}\" is not supported", pattern_);
    const char32_t escaped = next();
    if (const size_t control = "afnrtv"sv.find(letter); control != std::string_view::npos)
      return "\a\f\n\r\t\v"[control];
    expect(escaped < kFirstBeyondAscii && (escaped == '_' || !is_word_character(escaped)), "an escape is unknown");
    return escaped;
  }

  void bracketed_class() {
    const bool negated = take("^");
    do {
      if (posix_class() || perl_class() || named_class()) continue;
      const char32_t low = literal();
      const char32_t high = !pattern_.substr(position_).starts_with("-]") && take("-") ? literal() : low;
      expect(low <= high, "a range runs backwards");
      add_range(low, high);
    } while (!take("]"));
    emit_character(negated);
  }

  // False if it only sets flags.
  bool group(size_t depth) {
    const uint8_t outer_flags = flags_;
    if (take("?P<") || take("?<")) {
      do expect(is_word_character(next()), "a group has a bad name");
      while (!take(">"));
    } else if (take("?")) {
      for (bool clears = false; !take(":");) {
        if (take(")")) return false;
        if (!clears && take("-")) clears = true;
        const size_t flag = "imsU"sv.find(peek());
        expect(flag != std::string_view::npos, "RE2 has no such group or flag");
        flags_ = clears ? flags_ & ~(1 << flag) : flags_ | 1 << flag;
        ++position_;
      }
    }
    if (depth == kMaxNesting) fail(ErrorCode::Limit, "the pattern nests more than {} groups", depth);
    alternatives(depth + 1);
    expect(take(")"), "a ( is never closed");
    flags_ = outer_flags;
    return true;
  }

  // 0 if none comes next.
  int32_t assertion() {
    using enum RegexProgram::Place;
    const bool multiline = (flags_ & kMultiline) != 0;
    if (take("^")) return multiline ? kLineStart : kTextStart;
    if (take("$")) return multiline ? kLineEnd : kTextEnd;
    if (take("\\A")) return kTextStart;
    if (take("\\z")) return kTextEnd;
    if (take("\\b")) return kWordBoundary;
    return take("\\B") ? kNoWordBoundary : 0;
  }

  void emit_literal(char32_t character) {
    add_range(character, character);
    emit_character();
  }

  // Moves `repeatable` to the start of what a quantifier would now apply to.
  void atom(size_t depth, int32_t& repeatable) {
    const int32_t start = here();
    if (take("\\Q")) {
      while (!at_end() && !take("\\E")) {
        repeatable = here();
        emit_literal(next());
      }
      return;
    }
    if (take("(")) {
      if (!group(depth)) return;
    } else if (take("[")) {
      bracketed_class();
    } else if (take(".")) {
      if ((flags_ & kDotMatchesNewline) == 0) add_bounds('\n', '\n');
      emit_character(true);
    } else if (const int32_t place = assertion()) {
      emit(Op::Assert, place);
    } else if (perl_class() || named_class()) {
      emit_character();
    } else {
      emit_literal(literal());
    }
    repeatable = start;
  }

  // -1 also for a leading zero.
  int repeat_count() { return take("0") ? 0 : number(10, SIZE_MAX); }

  // A brace that opens no well-formed count is an ordinary character.
  bool quantifier(int& least, int& most) {
    const size_t start = position_;
    least = peek() == '+' ? 1 : 0;
    most = peek() == '?' ? 1 : kUnbounded;
    if (take("*") || take("+") || take("?")) return true;
    if (take("{")) {
      least = repeat_count();
      most = take(",") ? repeat_count() : least;
      if (least >= 0 && take("}")) return true;
    }
    position_ = start;
    return false;
  }

  void repeat(int32_t start, int least, int most) {
    expect(std::max(least, most) <= kMaxRepeats && (most == kUnbounded || least <= most), "a count is out of range");
    const SmallVector<Instruction> body(program.instructions.slice(start));
    const int32_t length = here() - start;
    const int copies = most == kUnbounded ? std::max(least, 1) : most;
    program.instructions.resize(start);
    for (int copy = 0; copy < copies; ++copy) {
      if (copy >= least) emit(Op::Fork, (copies - copy) * (length + 1));
      for (const Instruction& instruction : body) emit(instruction);
    }
    if (most == kUnbounded) emit(Op::Fork, -length);
  }

  void sequence(size_t depth) {
    int32_t repeatable = -1;
    while (!at_end() && peek() != '|' && peek() != ')') {
      int least = 0;
      int most = 0;
      if (!quantifier(least, most)) {
        atom(depth, repeatable);
        continue;
      }
      expect(repeatable >= 0, "a quantifier has nothing to repeat");
      take("?");
      repeat(repeatable, least, most);
      repeatable = -1;
    }
  }

  void alternatives(size_t depth) {
    Ints exits;
    for (;;) {
      const int32_t start = here();
      sequence(depth);
      if (!take("|")) break;
      program.instructions.insert(start, {.op = Op::Fork, .operand = here() - start + 2});
      exits.push_back(here());
      emit(Op::Jump, 0);
    }
    for (const int64_t exit : exits) program.instructions[exit].operand = static_cast<int32_t>(here() - exit);
  }

  std::string_view pattern_;
  size_t position_ = 0;
  size_t steps_ = 0;
  int32_t first_bound_ = 0;
  uint8_t flags_ = 0;
};

}  // namespace

RegexProgram compile_regex(std::string_view pattern) { return Compiler(pattern).program; }

bool is_word_character(char32_t character) { return is_in(kWord, character); }

}  // namespace tenrec
