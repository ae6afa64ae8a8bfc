#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace tenrec {

constexpr char32_t kLastCodePoint = 0x10FFFF;

// Reads the character at `position`, which must be inside the text, and moves past it. Bytes that aren't UTF-8 read as
// U+FFFD.
char32_t read_utf8(std::string_view text, size_t& position);
void append_utf8(std::string& text, char32_t character);
size_t count_characters(std::string_view text);

// Unicode's simple mappings, of one letter to one.
char32_t to_lower(char32_t character);
char32_t to_upper(char32_t character);
// The same for all characters that differ only in case.
char32_t fold_case(char32_t character);

}  // namespace tenrec
