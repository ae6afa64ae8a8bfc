#pragma once

#include <cstddef>

namespace tenrec {

// How many values the graphs of this engine have, with those that were removed. It stands for their size.
size_t count_all_values();

}  // namespace tenrec
