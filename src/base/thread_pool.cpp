#include "base/thread_pool.h"

#include <algorithm>
#include <atomic>

namespace tenrec {
namespace {

// Handing work over costs about a microsecond, and moves its operands between the cores' caches.
constexpr uint64_t kLeastSharedCost = 60'000;
constexpr uint64_t kLeastChunkCost = 8'000;
// A worker polls through the gaps between one run's steps, since waking it takes tens of microseconds.
constexpr int kPollsBeforeSleep = 1'500'000;
// A worker that its host ends in the middle of a chunk leaves no sign. The caller gives it up after some seconds, and
// many times what the whole job should take. It counts polls and not time, since a process may be suspended.
constexpr uint64_t kLeastPatience = uint64_t{1} << 33;
constexpr uint64_t kPatiencePerCycle = 64;

using Body = FunctionRef<void(size_t, size_t, size_t)>;
using Signal = std::atomic<int32_t>;

struct Job {
  Body body;
  size_t count;
  size_t least_chunk;
  std::atomic<size_t> next{0};
};

struct Pool {
  size_t threads = 1;
  bool wants_threads = false;
  std::atomic<Job*> job{nullptr};
  std::atomic<bool> stopping{false};
  std::atomic<bool> abandoned{false};
  alignas(64) Signal generation{0};
  alignas(64) std::atomic<int> visitors{0};  // Workers that may be reading `job`.
  std::atomic<int> sleepers{0};
};

Pool pool;

#if defined(__wasm__) && defined(__wasm_atomics__)
void sleep_while(Signal& signal, int32_t value) {
  __builtin_wasm_memory_atomic_wait32(reinterpret_cast<int32_t*>(&signal), value, -1);
}
void wake_all(Signal& signal) { __builtin_wasm_memory_atomic_notify(reinterpret_cast<int32_t*>(&signal), UINT32_MAX); }
#elif defined(__wasm__)
void sleep_while(Signal& /*signal*/, int32_t /*value*/) {}
void wake_all(Signal& /*signal*/) {}
#else
void sleep_while(Signal& signal, int32_t value) { signal.wait(value); }
void wake_all(Signal& signal) { signal.notify_all(); }
#endif

// Chunks shrink as the job runs out, so that the threads finish together even if one joined late.
void work_on(Job& job, size_t thread) {
  size_t begin = job.next.load();
  while (begin < job.count) {
    const size_t left = job.count - begin;
    const size_t end = begin + std::min(left, std::max(job.least_chunk, left / (2 * pool.threads)));
    if (job.next.compare_exchange_weak(begin, end)) {
      job.body(begin, end, thread);
      begin = job.next.load();
    }
  }
}

void await_generation_after(int32_t seen) {
  for (int poll = 0; poll < kPollsBeforeSleep; ++poll) {
    if (pool.generation.load() != seen) return;
  }
  ++pool.sleepers;
  sleep_while(pool.generation, seen);
  --pool.sleepers;
}

void await_visitors(uint64_t cost) {
  for (uint64_t polls = kLeastPatience + kPatiencePerCycle * cost; pool.visitors.load() != 0; --polls) {
    if (polls == 0) __builtin_trap();
  }
}

void announce() {
  ++pool.generation;
  if (pool.sleepers.load() > 0) wake_all(pool.generation);
}

}  // namespace

size_t thread_count() { return pool.threads; }

void set_thread_count(size_t count) {
  pool.threads = std::max<size_t>(count, 1);
  pool.stopping = false;
}

void parallel_for(size_t count, uint64_t item_cost, Body body) {
  if (count == 0) return;
  if (pool.threads == 1 || count == 1 || count * item_cost < kLeastSharedCost || pool.job.load() != nullptr) {
    body(0, count, 0);
    return;
  }
  pool.wants_threads = true;
  Job job{.body = body, .count = count, .least_chunk = static_cast<size_t>(kLeastChunkCost / item_cost) + 1};
  pool.job = &job;
  announce();
  work_on(job, 0);
  // A page's main thread may not sleep, and the others are at most one chunk from done. The job stays posted until
  // then, because that is how a nested call knows to stay on its thread.
  await_visitors(count * item_cost);
  pool.job = nullptr;
  await_visitors(count * item_cost);
  if (pool.abandoned) __builtin_trap();
}

bool pool_wants_threads() { return pool.wants_threads; }

void serve_pool(size_t thread) {
  for (int32_t seen = pool.generation.load(); !pool.stopping; seen = pool.generation.load()) {
    ++pool.visitors;
    if (Job* job = pool.job.load()) work_on(*job, thread);
    --pool.visitors;
    await_generation_after(seen);
  }
}

void abandon_pool() {
  pool.abandoned = true;
  --pool.visitors;
}

void stop_pool() {
  pool.stopping = true;
  announce();
}

}  // namespace tenrec
