#pragma once

#include "base/error.h"
#include "graph/value.h"

namespace tenrec {

// What Value::dims throws. Import catches it, and tries the node again for each rank.
struct UnknownRank : Error {
  explicit UnknownRank(const Value& value)
      : Error(ErrorCode::Unsupported, "the rank of its input must be known when the model is loaded"), value(&value) {}

  const Value* value;
};

}  // namespace tenrec
