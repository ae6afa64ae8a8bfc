#pragma once

#include <cstddef>

namespace tenrec::bindings {

// Sets the pool's size, and puts aside a stack for each worker. Made later, those would lie above the arena for good.
void prepare_threads(size_t count);

}  // namespace tenrec::bindings
