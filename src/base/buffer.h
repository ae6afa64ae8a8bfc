#pragma once

#include <cstddef>

namespace tenrec {

constexpr size_t kBufferAlignment = 64;

// Kernels may read, and never write, this many bytes past the end of any operand, which spares them tail loads.
constexpr size_t kBufferSlack = 64;

// Uninitialised memory for tensors, packed weights and the arena: aligned, and followed by the slack.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t bytes);
  Buffer(Buffer&& other) noexcept;
  Buffer& operator=(Buffer&& other) noexcept;
  ~Buffer();

  size_t size() const { return size_; }
  std::byte* data() const { return data_; }
  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(data_);
  }

  // The bytes that all buffers of this engine hold now.
  static size_t total_bytes();
  // Past `bytes` in total, making a buffer throws `out-of-memory`.
  static void limit_total_bytes(size_t bytes);

 private:
  std::byte* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace tenrec
