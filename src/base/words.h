#pragma once

#include <algorithm>
#include <string_view>

// Lists of names with spaces between them, which take less room than arrays of strings.
namespace tenrec {

// Takes the first word off the list.
inline std::string_view take_word(std::string_view& words) {
  const std::string_view word = words.substr(0, words.find(' '));
  words.remove_prefix(std::min(word.size() + 1, words.size()));
  return word;
}

inline bool has_word(std::string_view words, std::string_view word) {
  while (!words.empty()) {
    if (take_word(words) == word) return true;
  }
  return false;
}

}  // namespace tenrec
