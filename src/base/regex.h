#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "base/regex_program.h"

namespace tenrec {

// Matches UTF-8 text by following all of an automaton's paths at once, so that time is linear in the text. It keeps its
// working memory between calls, and so serves one thread.
class Regex {
 public:
  struct Match {
    size_t begin;
    size_t end;
  };

  explicit Regex(std::string_view pattern);

  bool matches_all_of(std::string_view text) const;
  // The longest of the matches that start first, at `from` or later.
  std::optional<Match> find(std::string_view text, size_t from) const { return search(text, from, text.size()); }

 private:
  std::optional<Match> search(std::string_view text, size_t from, size_t last_start) const;
  bool accepts(const RegexProgram::Instruction& instruction, char32_t character) const;

  RegexProgram program_;
  // Paths are pairs of an instruction and the position where they began, the earliest first.
  mutable Ints paths_[2];
  mutable Ints pending_;
  mutable Ints visited_in_round_;
  mutable int64_t round_ = 0;
};

}  // namespace tenrec
