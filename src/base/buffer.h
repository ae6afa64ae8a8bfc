#pragma once

#include <cstddef>

namespace tenrec {

constexpr size_t kBufferAlignment = 64;

// Kernels may read, and never write, this many bytes past the end of any operand, which spares them tail loads.
constexpr size_t kBufferSlack = 64;

// Hands out memory outside the heap, such as a GPU's. Its addresses may be offset and compared, but only their owner
// knows how to read or write them.
class Allocator {
 public:
  // Never null, also for no bytes. Throws `out-of-memory`.
  virtual std::byte* allocate(size_t bytes) = 0;
  virtual void release(std::byte* address) = 0;

 protected:
  ~Allocator() = default;
};

// Uninitialised memory for tensors, packed weights and the arena. In the heap it is aligned, and followed by the slack.
class Buffer {
 public:
  Buffer() = default;
  // Without an allocator, it is in the heap.
  explicit Buffer(size_t bytes, Allocator* allocator = nullptr);
  Buffer(Buffer&& other) noexcept;
  Buffer& operator=(Buffer&& other) noexcept;
  ~Buffer();

  size_t size() const { return size_; }
  Allocator* allocator() const { return allocator_; }
  std::byte* data() const { return data_; }
  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(data_);
  }

  // The bytes that all buffers in the heap hold now.
  static size_t total_bytes();
  // Past `bytes` in total, making a buffer throws `out-of-memory`.
  static void limit_total_bytes(size_t bytes);

 private:
  std::byte* data_ = nullptr;
  size_t size_ = 0;
  Allocator* allocator_ = nullptr;
};

}  // namespace tenrec
