#pragma once

#include <string>

#include "graph/value.h"

namespace tenrec {

// The value's TypeProto, or nothing if its type is unknown. That is the one that its file declared, with all that a
// ValueType can't hold, for as long as it agrees with what is inferred. With `trusts_declaration`, it may also say
// more.
std::string write_type(const Value& value, bool trusts_declaration);

}  // namespace tenrec
