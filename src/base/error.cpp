#include "base/error.h"

#include <utility>

namespace tenrec {

const char* code_name(ErrorCode code) {
  switch (code) {
    case ErrorCode::InvalidModel: return "invalid-model";
    case ErrorCode::Unsupported: return "unsupported";
    case ErrorCode::InvalidInput: return "invalid-input";
    case ErrorCode::InvalidGraph: return "invalid-graph";
    case ErrorCode::Limit: return "limit";
    case ErrorCode::OutOfMemory: return "out-of-memory";
    case ErrorCode::EngineFailed: return "engine-failed";
  }
  std::unreachable();
}

void throw_error(ErrorCode code, const char* pattern, std::initializer_list<TextArgument> arguments) {
  throw Error(code, fill_pattern(pattern, arguments));
}

}  // namespace tenrec
