#pragma once

#include <cstdint>
#include <exception>
#include <string>

#include "base/text.h"

namespace tenrec {

enum class ErrorCode : uint8_t {
  InvalidModel,
  Unsupported,
  InvalidInput,
  InvalidGraph,
  Limit,
  OutOfMemory,
  EngineFailed
};

// The code as JavaScript sees it, such as "invalid-model".
const char* code_name(ErrorCode code);

// The one exception that the engine throws, besides std::bad_alloc. Callers add context on the way up.
struct Error : std::exception {
  Error(ErrorCode code, std::string message) : code(code), message(std::move(message)) {}
  const char* what() const noexcept override { return message.c_str(); }

  ErrorCode code;
  std::string message;
  std::string node;   // The node at fault, if any.
  std::string input;  // The model's input at fault, if any.
};

[[noreturn]] void throw_error(ErrorCode code, const char* pattern, std::initializer_list<TextArgument> arguments);

// Messages are lower-case clauses without a full stop, so that context can go in front of them.
template <class... Arguments>
[[noreturn]] void fail(ErrorCode code, const char* pattern, const Arguments&... arguments) {
  throw_error(code, pattern, {arguments...});
}

// States something that a valid model guarantees. If it fails only once a run's shapes or data are known, the
// runtime reports it as invalid input.
template <class... Arguments>
[[gnu::always_inline]] inline void require(bool condition, const char* pattern, const Arguments&... arguments) {
  if (!condition) [[unlikely]] {
    throw_error(ErrorCode::InvalidModel, pattern, {arguments...});
  }
}

}  // namespace tenrec
