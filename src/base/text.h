#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

namespace tenrec {

// A type becomes printable by an overload of `append_text` in its own namespace.
void append_text(std::string& out, std::string_view value);
void append_text(std::string& out, double value);
void append_text(std::string& out, std::span<const int64_t> values);
void append_integer(std::string& out, int64_t value);
void append_text(std::string& out, std::integral auto value) { append_integer(out, static_cast<int64_t>(value)); }

// An argument of `text`, with its type erased so that a call site costs only a few instructions.
class TextArgument {
 public:
  template <class T>
  TextArgument(const T& value)
      : value_(&value),
        append_([](std::string& out, const void* erased) { append_text(out, *static_cast<const T*>(erased)); }) {}
  TextArgument(const char* value)
      : value_(value), append_([](std::string& out, const void* erased) { out += static_cast<const char*>(erased); }) {}

  void append_to(std::string& out) const { append_(out, value_); }

 private:
  const void* value_;
  void (*append_)(std::string&, const void*);
};

std::string fill_pattern(const char* pattern, std::initializer_list<TextArgument> arguments);

// Replaces each `{}` of `pattern` with the next argument. std::format would add a fifth to the download.
template <class... Arguments>
std::string text(const char* pattern, const Arguments&... arguments) {
  return fill_pattern(pattern, {arguments...});
}

// Appends "[a, b, c]".
template <class Range>
void append_list(std::string& out, const Range& items) {
  out += '[';
  const char* separator = "";
  for (const auto& item : items) {
    out += separator;
    append_text(out, item);
    separator = ", ";
  }
  out += ']';
}

}  // namespace tenrec
