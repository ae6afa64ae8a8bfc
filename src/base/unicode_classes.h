#pragma once

#include <string_view>

#include "base/small_vector.h"

namespace tenrec {

// The characters of a general category or a script, by RE2's name for it: in order, the first of each range and the
// one after its last. With `ignores_case`, it has their other cases too. Empty if the name is unknown.
//
// The tables would swell the download, so they are JavaScript's. A native build has none, and throws `unsupported`.
Ints unicode_class(std::string_view name, bool ignores_case);

}  // namespace tenrec
