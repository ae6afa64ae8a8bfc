#include "base/text.h"

#include <array>
#include <cstdio>

namespace tenrec {

void append_text(std::string& out, std::string_view value) { out += value; }

void append_text(std::string& out, double value) {
  std::array<char, 32> digits{};
  std::snprintf(digits.data(), digits.size(), "%g", value);
  out += digits.data();
}

void append_text(std::string& out, std::span<const int64_t> values) { append_list(out, values); }

void append_integer(std::string& out, int64_t value) { out += std::to_string(value); }

std::string fill_pattern(const char* pattern, std::initializer_list<TextArgument> arguments) {
  std::string out;
  const TextArgument* next = arguments.begin();
  for (; *pattern != '\0'; ++pattern) {
    if (pattern[0] == '{' && pattern[1] == '}' && next != arguments.end()) {
      (next++)->append_to(out);
      ++pattern;
    } else {
      out += *pattern;
    }
  }
  return out;
}

}  // namespace tenrec
