#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "base/function.h"

namespace tenrec {

// A file that stays outside the heap. The engine pulls in only the range that it is working on.
struct ByteSource {
  std::string name;
  uint64_t size = 0;
  Function<bool(uint64_t offset, std::span<std::byte> target)> fill;  // Empty for a file that was never supplied.

  // Each throws `invalid-model` for a range that the file doesn't have.
  void check_range(uint64_t offset, uint64_t length) const;
  void read(uint64_t offset, std::span<std::byte> target) const;
};

}  // namespace tenrec
