#include "editing/memory_reserve.h"

#include <cstdlib>
#include <new>
#include <utility>

namespace tenrec {
namespace {

// The handler takes no arguments.
void* reserve = nullptr;
size_t reserved_bytes = 0;

void spend_reserve() {
  std::free(std::exchange(reserve, nullptr));
  reserved_bytes = 0;
  std::set_new_handler(nullptr);
}

}  // namespace

void keep_in_reserve(size_t bytes) {
  if (reserved_bytes >= bytes && reserved_bytes / 4 <= bytes) return;
  spend_reserve();
  // With some to spare, since an edit asks for a little more at each step.
  bytes += bytes / 4;
  reserve = std::malloc(bytes);
  if (reserve == nullptr) throw std::bad_alloc();
  reserved_bytes = bytes;
  std::set_new_handler(spend_reserve);
}

}  // namespace tenrec
