#include "base/regex.h"

#include <utility>

#include "base/unicode.h"

namespace tenrec {
namespace {

int32_t place_of(std::string_view text, size_t position) {
  using enum RegexProgram::Place;
  const char before = position == 0 ? '\n' : text[position - 1];
  const char after = position == text.size() ? '\n' : text[position];
  return (position == 0 ? kTextStart : 0) | (position == text.size() ? kTextEnd : 0) |
         (before == '\n' ? kLineStart : 0) | (after == '\n' ? kLineEnd : 0) |
         (is_word_character(before) != is_word_character(after) ? kWordBoundary : kNoWordBoundary);
}

}  // namespace

Regex::Regex(std::string_view pattern)
    : program_(compile_regex(pattern)), visited_in_round_(program_.instructions.size() + 1) {}

bool Regex::matches_all_of(std::string_view text) const {
  const std::optional<Match> match = search(text, 0, 0);
  return match && match->end == text.size();
}

bool Regex::accepts(const RegexProgram::Instruction& instruction, char32_t character) const {
  if (instruction.ignores_case) character = fold_case(character);
  for (int32_t bound = instruction.operand; bound < instruction.last_bound; bound += 2) {
    if (character >= program_.bounds[bound] && character <= program_.bounds[bound + 1]) return !instruction.negated;
  }
  return instruction.negated;
}

std::optional<Regex::Match> Regex::search(std::string_view text, size_t from, size_t last_start) const {
  using enum RegexProgram::Op;
  std::optional<Match> best;
  Ints* paths = &paths_[0];
  Ints* survivors = &paths_[1];
  paths->clear();
  for (size_t position = from, next = from;; position = next, std::swap(paths, survivors)) {
    if (!best && position <= last_start) paths->append({{0, static_cast<int64_t>(position)}});
    if (paths->empty()) return best;
    const char32_t character = position < text.size() ? read_utf8(text, next) : 0;
    survivors->clear();
    ++round_;
    for (size_t path = 0; path < paths->size(); path += 2) {
      const auto begin = static_cast<size_t>((*paths)[path + 1]);
      if (best && begin > best->begin) break;
      for (pending_.push_back((*paths)[path]); !pending_.empty();) {
        const int64_t at = pending_.back();
        pending_.pop_back();
        if (std::exchange(visited_in_round_[at], round_) == round_) continue;
        if (at == std::ssize(program_.instructions)) {
          best = {begin, position};
          continue;
        }
        const RegexProgram::Instruction& instruction = program_.instructions[at];
        const RegexProgram::Op op = instruction.op;
        if (op == Jump || op == Fork) pending_.push_back(at + instruction.operand);
        if (op == Fork || (op == Assert && (place_of(text, position) & instruction.operand) != 0))
          pending_.push_back(at + 1);
        if (op == Character && accepts(instruction, character))
          survivors->append({{at + 1, static_cast<int64_t>(begin)}});
      }
    }
    if (position == text.size()) return best;
  }
}

}  // namespace tenrec
