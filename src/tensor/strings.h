#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tenrec {

// String tensors hold handles into one table, so that they move like numbers and need no destructor. Equal strings
// have equal handles, and 0 is the empty string.
using StringHandle = uint32_t;

StringHandle intern(std::string_view string);
// The view stays valid while other strings are interned.
std::string_view string_of(StringHandle handle);

// A model notes the count once it is loaded, and goes back to it before each run.
size_t interned_count();
void forget_strings_after(size_t count);

}  // namespace tenrec
