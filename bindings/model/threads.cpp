// What a host needs to lend the pool its threads. A worker instantiates the bare module on the model's memory, without
// Emscripten's JavaScript, and calls `enter_pool` through the function table. That is enough because kernels neither
// allocate, throw nor call out, and it is why the same code can serve with shared and unshared memory.
#include "bindings/model/threads.h"

#include <emscripten/bind.h>

#include "base/thread_pool.h"
#include "bindings/conversions.h"

extern "C" void _emscripten_stack_restore(std::byte* top);  // NOLINT(bugprone-reserved-identifier)

namespace tenrec::bindings {
namespace {

constexpr size_t kStackBytes = 256 << 10;  // web/engine/heap.ts allows for them.

std::byte* stacks = nullptr;

// It starts on the main thread's stack, so it must have no frame of its own.
void enter_pool(size_t thread) {
  _emscripten_stack_restore(stacks + thread * kStackBytes);
  [[clang::noinline]] serve_pool(thread);
}

val prepare_workers() {
  val entries;
  guard([&] {
    entries = val::object();
    entries.set("enter", reinterpret_cast<uintptr_t>(&enter_pool));
    entries.set("abandon", reinterpret_cast<uintptr_t>(&abandon_pool));
  });
  return entries;
}

}  // namespace

void prepare_threads(size_t count) {
  set_thread_count(count);
  stacks = static_cast<std::byte*>(operator new((count - 1) * kStackBytes, std::align_val_t{16}));
}

EMSCRIPTEN_BINDINGS(threads) {
  emscripten::function("wantsThreads", &pool_wants_threads);
  emscripten::function("prepareWorkers", &prepare_workers);
  emscripten::function("stopWorkers", &stop_pool);
}

}  // namespace tenrec::bindings
