#include "base/buffer.h"

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <cstring>
#include <utility>

#include "base/aligned_blocks.h"
#include "base/error.h"
#include "base/limits.h"

namespace tenrec {
namespace {

size_t bytes_in_use = 0;
size_t bytes_allowed = SIZE_MAX;

// Stray bits in the slack could be subnormal floats, which are slow even in lanes that are thrown away. Checked builds
// put a pattern there, since zeros would hide a stray write of zeros.
#ifdef NDEBUG
constexpr std::byte kSlackFill{0};
#else
constexpr std::byte kSlackFill{0xA5};
#endif

}  // namespace

Buffer::Buffer(size_t bytes, Allocator* allocator) : size_(bytes), allocator_(allocator) {
  if (bytes > kMaxAllocationBytes) fail(ErrorCode::Limit, "{} bytes are beyond the limit of 4 GiB", bytes);
  if (allocator != nullptr) {
    data_ = allocator->allocate(bytes);
    return;
  }
  if (uint64_t{bytes_in_use} + bytes > bytes_allowed && bytes_allowed != SIZE_MAX) {
    fail(ErrorCode::OutOfMemory, "{} more bytes are needed, with {} in use and maxMemory at {}", bytes, bytes_in_use,
         bytes_allowed);
  }
  data_ = allocate_block(bytes + kBufferSlack);
  if (data_ == nullptr) fail(ErrorCode::OutOfMemory, "there is no memory for {} more bytes", bytes);
  std::memset(data_ + bytes, std::to_integer<int>(kSlackFill), kBufferSlack);
  bytes_in_use += bytes;
}

Buffer::Buffer(Buffer&& other) noexcept { *this = std::move(other); }

Buffer& Buffer::operator=(Buffer&& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  std::swap(allocator_, other.allocator_);
  return *this;
}

Buffer::~Buffer() {
  if (allocator_ != nullptr) {
    allocator_->release(data_);
    return;
  }
  assert(data_ == nullptr || std::count(data_ + size_, data_ + size_ + kBufferSlack, kSlackFill) == kBufferSlack);
  bytes_in_use -= size_;
  free_block(data_, size_ + kBufferSlack);
}

size_t Buffer::total_bytes() { return bytes_in_use; }

void Buffer::limit_total_bytes(size_t bytes) { bytes_allowed = bytes; }

}  // namespace tenrec
