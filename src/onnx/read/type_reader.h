#pragma once

#include <string_view>

#include "graph/value_type.h"

namespace tenrec {

// From an encoded TypeProto. Dimensions of one name are one symbol.
ValueType read_value_type(std::string_view message);
// The same, but a type that the engine lacks, such as a complex one, is merely unknown.
ValueType read_declared_type(std::string_view message);

}  // namespace tenrec
