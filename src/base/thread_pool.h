#pragma once

#include <cstddef>
#include <cstdint>

#include "base/function.h"

// One pool for each instance of the engine. It starts no threads: the host lends it some through `serve_pool`.
namespace tenrec {

// How many threads may work at once, the caller included. Scratch for each thread is sized by it, so it is set
// before anything is planned.
size_t thread_count();
void set_thread_count(size_t count);

// Calls `body(begin, end, thread)` on disjoint ranges that cover [0, count), with `thread < thread_count()`.
// `item_cost` is roughly the cycles that one item takes; work too small to share is one call on this thread,
// and so is any for a while after workers have kept the caller waiting.
// Where the ranges fall varies, so a result must not depend on it. `body` must not throw or allocate. A call from
// inside a body runs on that body's thread and is told thread 0, so it needs scratch of its own.
void parallel_for(size_t count, uint64_t item_cost, FunctionRef<void(size_t begin, size_t end, size_t thread)> body);

// Whether some call had work worth sharing. Hosts start their threads only then.
bool pool_wants_threads();

// Makes the calling thread worker number `thread`, from 1 up, until `stop_pool`. It sleeps while there is no work.
void serve_pool(size_t thread);
void stop_pool();
// For a worker that trapped inside a body. The call that it was helping with then traps too, and doesn't wait for ever.
void abandon_pool();

}  // namespace tenrec
