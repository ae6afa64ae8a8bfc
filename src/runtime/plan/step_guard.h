#pragma once

#include <array>

#include "base/buffer.h"
#include "runtime/plan/plan.h"

namespace tenrec {

// To AddressSanitizer the arena is one allocation. While this lives, it reports any access there that isn't to the
// step's own operands or their slack, and a write into that slack ends the process. Outputs and scratch start as
// garbage that differs each time, so that a result can't depend on them unnoticed. Other builds compile it away.
class StepGuard {
 public:
#if __has_feature(address_sanitizer)
  StepGuard(const Plan& plan, const Layout::Entry& entry, const Buffer& arena);
  ~StepGuard();

 private:
  struct Written {
    std::byte* start;
    std::byte* end;
    std::array<std::byte, kBufferSlack> slack;
  };

  void allow(std::byte* start, size_t bytes, bool is_written);

  const Node& node_;
  const Buffer& arena_;
  SmallVector<Written> written_;
#else
  [[gnu::always_inline]] StepGuard(const Plan& /*plan*/, const Layout::Entry& /*entry*/, const Buffer& /*arena*/) {}
#endif
};

}  // namespace tenrec
