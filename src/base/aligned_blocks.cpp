#include "base/aligned_blocks.h"

#include <cstdint>
#include <cstdlib>
#include <utility>

#include "base/buffer.h"
#include "base/checked.h"

namespace tenrec {
namespace {

constexpr size_t kLargeBytes = 1 << 20;

bool must_leave_room = false;
// It keeps the hole from joining the blocks above it.
void* volatile fence = nullptr;

void leave_room() {
  void* volatile const room = std::malloc(kLargeBytes);
  std::free(fence);
  fence = std::malloc(kLargeBytes);
  std::free(room);
}

}  // namespace

std::byte* allocate_block(size_t bytes) {
  if (bytes < kLargeBytes)
    return static_cast<std::byte*>(std::aligned_alloc(kBufferAlignment, round_up(bytes, kBufferAlignment)));
  if (std::exchange(must_leave_room, false)) leave_room();
  // `aligned_alloc` would give back the sliver in front, for a small allocation to take. The last byte of that has its
  // size.
  auto* const start = static_cast<std::byte*>(std::malloc(bytes + kBufferAlignment));
  if (start == nullptr) return nullptr;
  const size_t sliver = kBufferAlignment - reinterpret_cast<uintptr_t>(start) % kBufferAlignment;
  start[sliver - 1] = static_cast<std::byte>(sliver);
  return start + sliver;
}

void free_block(std::byte* block, size_t bytes) {
  std::free(bytes < kLargeBytes ? block : block - std::to_integer<size_t>(block[-1]));
}

void leave_room_before_next_large_block() { must_leave_room = true; }

}  // namespace tenrec
