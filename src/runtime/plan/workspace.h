#pragma once

#include <memory>
#include <vector>

#include "base/buffer.h"
#include "graph/backend.h"
#include "graph/dynamic_context.h"
#include "runtime/memory/location.h"
#include "runtime/plan/pacer.h"
#include "runtime/plan/profiler.h"

namespace tenrec {

// What the segments of a model and of its subgraphs share. One arena in each memory serves them all, since nothing in
// it outlives a segment and segments never overlap.
struct Workspace {
  Buffer& arena(const Base& base) { return base.memory == nullptr ? heap_arena : backend_arena[base.index]; }

  void reserve_arena(const Base& base) {
    if (base.memory != nullptr && base.index >= backend_arena.size()) backend_arena.resize(base.index + 1);
    Buffer& buffer = arena(base);
    if (buffer.data() != nullptr && buffer.size() >= base.bytes) return;
    buffer = Buffer();  // So that the new one can take the place of the old.
    buffer = Buffer(base.bytes, base.memory);
  }

  // False if the run has to stop and wait.
  bool run_backend() {
    awaits_backend = backend != nullptr && !backend->run();
    return !awaits_backend;
  }

  Backend* backend = nullptr;  // The one besides the CPU.
  Buffer heap_arena;
  std::vector<Buffer> backend_arena;
  Pacer pacer;
  std::unique_ptr<Profiler> profiler;
  // What the run has stopped for, if not for time.
  const DynamicContext::Call* host_call = nullptr;
  bool awaits_backend = false;
};

}  // namespace tenrec
