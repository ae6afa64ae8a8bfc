#pragma once

#include "base/error.h"
#include "graph/value_type.h"

// Inputs that stand for one value. Exporters give them any rank.
namespace tenrec {

inline bool truth_of(const Tensor& condition) {
  if (condition.type() != ElementType::Bool || condition.count() != 1) {
    fail(ErrorCode::InvalidModel, "the condition must be one bool, but is {}", type_of(condition));
  }
  return *condition.as<bool>();
}

inline int64_t integer_of(const Tensor& tensor, const char* what) {
  require(tensor.count() == 1, "{} must be one integer, but has shape {}", what, tensor.shape());
  return tensor.to_ints()[0];
}

}  // namespace tenrec
