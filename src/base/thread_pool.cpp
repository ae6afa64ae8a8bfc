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

// On busy cores the caller waits for workers that aren't being scheduled, and would be faster alone. So it keeps an
// account, in cycles, of the work that they take off it less the time that it waits for them. While that is overdrawn
// it works alone, which pays back a little, so that it tries again now and then.
constexpr int64_t kMostCredit = 30'000'000;
constexpr int64_t kMostDebt = 24'000'000;
constexpr uint64_t kCyclesAlonePerCredit = 32;
constexpr int64_t kCyclesPerPoll = 2;

using Body = FunctionRef<void(size_t, size_t, size_t)>;
using Signal = std::atomic<int32_t>;

struct Pool {
  size_t threads = 1;
  bool wants_threads = false;
  int64_t credit = kMostCredit;
  std::atomic<bool> stopping{false};
  std::atomic<bool> abandoned{false};
  // The job, which stays as it is while any of its items is unfinished. A thread reads it only with some in hand.
  const Body* body = nullptr;
  size_t count = 0;
  std::atomic<size_t> least_chunk{0};
  alignas(64) Signal generation{0};
  std::atomic<int> sleepers{0};
  alignas(64) std::atomic<size_t> untaken{0};
  alignas(64) std::atomic<size_t> unfinished{0};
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

// Chunks shrink as the job runs out, so that the threads finish together even if one joined late. Returns the items
// done.
size_t take_chunks(size_t thread) {
  size_t done = 0;
  for (size_t left = pool.untaken.load(); left > 0;) {
    const size_t taken = std::min(left, std::max(pool.least_chunk.load(), left / (2 * pool.threads)));
    if (!pool.untaken.compare_exchange_weak(left, left - taken)) continue;
    (*pool.body)(pool.count - left, pool.count - left + taken, thread);
    pool.unfinished -= taken;
    done += taken;
    left = pool.untaken.load();
  }
  return done;
}

void await_generation_after(int32_t seen) {
  for (int poll = 0; poll < kPollsBeforeSleep; ++poll) {
    if (pool.generation.load() != seen) return;
  }
  ++pool.sleepers;
  sleep_while(pool.generation, seen);
  --pool.sleepers;
}

// A page's main thread may not sleep, and the others are at most one chunk from done. Returns the polls that it took.
uint64_t await_chunks(uint64_t cost) {
  const uint64_t patience = kLeastPatience + kPatiencePerCycle * cost;
  uint64_t polls = 0;
  for (; pool.unfinished.load() != 0; ++polls) {
    if (polls == patience || pool.abandoned) __builtin_trap();
  }
  return polls;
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
  pool.credit = kMostCredit;
}

void parallel_for(size_t count, uint64_t item_cost, Body body) {
  if (count == 0) return;
  const uint64_t cost = count * item_cost;
  // A job is still posted during a call from inside it.
  if (pool.threads == 1 || count == 1 || cost < kLeastSharedCost || pool.body != nullptr) return body(0, count, 0);
  pool.wants_threads = true;
  if (pool.credit < 0) {
    pool.credit += static_cast<int64_t>(cost / kCyclesAlonePerCredit);
    return body(0, count, 0);
  }
  pool.body = &body;
  pool.count = count;
  pool.least_chunk = static_cast<size_t>(kLeastChunkCost / item_cost) + 1;
  pool.unfinished = count;
  pool.untaken = count;
  announce();
  const auto saved = static_cast<int64_t>((count - take_chunks(0)) * item_cost);
  const auto waited = static_cast<int64_t>(await_chunks(cost)) * kCyclesPerPoll;
  pool.body = nullptr;
  pool.credit = std::clamp(pool.credit + saved - waited, -kMostDebt, kMostCredit);
}

bool pool_wants_threads() { return pool.wants_threads; }

void serve_pool(size_t thread) {
  for (int32_t seen = pool.generation.load(); !pool.stopping; seen = pool.generation.load()) {
    take_chunks(thread);
    await_generation_after(seen);
  }
}

void abandon_pool() { pool.abandoned = true; }

void stop_pool() {
  pool.stopping = true;
  announce();
}

}  // namespace tenrec
