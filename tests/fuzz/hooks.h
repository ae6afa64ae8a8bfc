#pragma once

#include <cstddef>

namespace tenrec::fuzz {

// One mutation in so many is libFuzzer's own. Each target defines it.
extern const size_t kOddsOfByteMutation;

}  // namespace tenrec::fuzz
