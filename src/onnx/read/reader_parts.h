#pragma once

#include <string>
#include <string_view>

#include "base/limits.h"
#include "onnx/message.h"
#include "onnx/model_limits.h"

// What the readers of models, graphs and types share.
namespace tenrec {

inline void check_nesting(size_t depth) {
  if (depth > kMaxNesting) fail(ErrorCode::Limit, "subgraphs or types are nested more than {} deep", kMaxNesting);
}

// Returns the count, or 0 for a message that is too short to have too many.
inline size_t check_repeats(std::string_view message, uint32_t field, uint64_t most, const char* things) {
  // A field takes two bytes at least, so most messages need no second look.
  if (message.size() / 2 <= most) return 0;
  uint64_t count = 0;
  for (Message reader(message); reader.next();) {
    if (reader.field() == field) check_count(++count, most, things);
  }
  return static_cast<size_t>(count);
}

inline std::string read_domain(std::string_view domain) { return std::string(domain == "ai.onnx" ? "" : domain); }

inline std::string with_overload(std::string_view name, std::string_view overload) {
  return text(overload.empty() ? "{}" : "{}:{}", name, overload);
}

}  // namespace tenrec
