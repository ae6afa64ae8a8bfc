#pragma once

#include <cstddef>

namespace tenrec {

// Holds back at least `bytes`, or throws std::bad_alloc. The first `new` that finds the heap full frees them and tries
// again. So memory runs out at the next call of this, and not half way through a change or through undoing one.
void keep_in_reserve(size_t bytes);

}  // namespace tenrec
