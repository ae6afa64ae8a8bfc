#pragma once

#include <cstddef>
#include <cstdint>

namespace tenrec {

// Tells a run when to stop and let its host breathe. It asks the host only now and then, and a short run not at all.
class Pacer {
 public:
  // Whether the host wants its thread back. Null for a run that never stops for time.
  using Overdue = bool (*)();

  explicit Pacer(Overdue is_overdue = nullptr) : is_overdue_(is_overdue) {}

  // `bytes` is a rough measure of the next step's work. The first step always runs, so that a run gets on.
  [[gnu::always_inline]] bool must_stop_before(size_t bytes) {
    if (is_overdue_ == nullptr) return false;
    const bool is_first = work_ == 0;
    work_ += uint64_t{bytes} + kWorkOfAnyStep;
    if (work_ < kWorkBetweenQuestions) return false;
    work_ = 1;
    return is_overdue_() && !is_first;
  }

 private:
  static constexpr uint64_t kWorkOfAnyStep = 512;
  static constexpr uint64_t kWorkBetweenQuestions = 256 << 10;

  Overdue is_overdue_;
  uint64_t work_ = 0;
};

}  // namespace tenrec
