#include "base/unicode.h"

#include <bit>
#include <cstdint>
#include <cwctype>

namespace tenrec {
namespace {

constexpr char32_t kReplacement = 0xFFFD;

bool is_continuation(char byte) { return (byte & 0xC0) == 0x80; }

}  // namespace

char32_t read_utf8(std::string_view text, size_t& position) {
  const auto lead = static_cast<uint8_t>(text[position++]);
  if (lead < 0x80) return lead;
  const int length = std::countl_one(lead);
  if (length < 2 || length > 4) return kReplacement;
  char32_t character = lead & 0x7F >> length;
  for (int index = 1; index < length; ++index) {
    if (position == text.size() || !is_continuation(text[position])) return kReplacement;
    character = character << 6 | (text[position++] & 0x3F);
  }
  return character <= kLastCodePoint ? character : kReplacement;
}

void append_utf8(std::string& text, char32_t character) {
  int following = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
  text += static_cast<char>((following == 0 ? 0 : 0xFF80 >> following) | character >> 6 * following);
  while (following-- > 0) text += static_cast<char>(0x80 | (character >> 6 * following & 0x3F));
}

size_t count_characters(std::string_view text) {
  size_t count = 0;
  for (size_t position = 0; position < text.size(); ++count) read_utf8(text, position);
  return count;
}

// Emscripten's C library knows the cases of Unicode 12's letters, whatever the locale.
char32_t to_lower(char32_t character) { return std::towlower(character); }

// The library pairs ß with ẞ, which Unicode does in one direction only.
char32_t to_upper(char32_t character) { return character == U'ß' ? character : std::towupper(character); }

// Only Turkic languages take İ and ı for forms of i.
char32_t fold_case(char32_t character) {
  return character == U'İ' || character == U'ı' ? character : to_lower(to_upper(character));
}

}  // namespace tenrec
