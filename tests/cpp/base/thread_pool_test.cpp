#include "base/thread_pool.h"

#include <doctest/doctest.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

namespace tenrec {
namespace {

constexpr uint64_t kCostly = 100'000;

// Lends the pool its workers for as long as it lives.
struct Workers {
  explicit Workers(size_t count) {
    set_thread_count(count);
    for (size_t thread = 1; thread < count; ++thread) threads.emplace_back(serve_pool, thread);
  }
  ~Workers() {
    stop_pool();
    for (std::thread& thread : threads) thread.join();
    set_thread_count(1);
  }
  std::vector<std::thread> threads;
};

TEST_CASE("parallel_for visits every item once, on a thread whose number is its own") {
  const Workers workers(3);
  for (size_t count = 0; count < 200; count += 7) {
    std::vector<int> visits(count);
    std::array<std::atomic<int>, 3> inside{};
    std::atomic<bool> overlapped = false;
    parallel_for(count, kCostly, [&](size_t begin, size_t end, size_t thread) {
      if (inside.at(thread)++ != 0) overlapped = true;
      for (size_t item = begin; item < end; ++item) ++visits[item];
      --inside.at(thread);
    });
    CHECK(visits == std::vector<int>(count, 1));
    CHECK_FALSE(overlapped.load());
  }
}

TEST_CASE("parallel_for finishes on the calling thread when no worker has started") {
  set_thread_count(4);
  size_t done = 0;
  parallel_for(100, kCostly, [&](size_t begin, size_t end, size_t thread) { done += thread == 0 ? end - begin : 0; });
  set_thread_count(1);
  CHECK(done == 100);
  CHECK(pool_wants_threads());
}

TEST_CASE("small work and nested calls are not split") {
  const Workers workers(2);
  std::atomic<int> calls = 0;
  parallel_for(100, 1, [&](size_t, size_t, size_t) { ++calls; });
  CHECK(calls == 1);

  std::atomic<size_t> whole = 0;
  parallel_for(8, kCostly, [&](size_t begin, size_t end, size_t) {
    parallel_for(50, kCostly, [&](size_t from, size_t to, size_t) { whole += to - from == 50 ? end - begin : 0; });
  });
  CHECK(whole == 8);
}

TEST_CASE("after a worker has kept the caller waiting, it works alone for a while, and then shares again") {
  const Workers workers(2);
  std::atomic<bool> has_joined = false;
  const auto hold_up = [&](size_t, size_t, size_t thread) {
    if (thread == 0) return has_joined.wait(false);
    has_joined = true;
    has_joined.notify_all();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  };
  const auto is_split = [] {
    std::atomic<int> calls = 0;
    parallel_for(64, 10 * kCostly, [&](size_t, size_t, size_t) { ++calls; });
    return calls > 1;
  };
  CHECK(is_split());
  // However slowly the caller polls, enough delays overdraw its account.
  size_t calls = 2;
  for (int attempt = 0; attempt < 200 && calls > 1; ++attempt) {
    has_joined = false;
    std::atomic<size_t> chunks = 0;
    parallel_for(2, kCostly, [&](size_t begin, size_t end, size_t thread) {
      ++chunks;
      if (end - begin == 1) hold_up(begin, end, thread);
    });
    calls = chunks;
  }
  CHECK(calls == 1);
  int jobs_alone = 0;
  while (jobs_alone < 100 && !is_split()) ++jobs_alone;
  CHECK(jobs_alone < 100);
}

}  // namespace
}  // namespace tenrec
