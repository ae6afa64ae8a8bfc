#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/function.h"
#include "base/small_vector.h"

namespace tenrec::kernels {

constexpr size_t kMaxBroadcastInputs = 8;

// One operand of a block. It has an element for each of the block's or, if they are all the same, `kRun` copies of
// that one. So one loop serves both kinds: it takes a run at a time, and doesn't advance in a repeated stream.
struct Stream {
  static constexpr size_t kRun = 16;

  template <class T>
  const T* as() const {
    return static_cast<const T*>(data);
  }
  // How far to advance for `count` elements.
  size_t step(size_t count) const { return repeated ? 0 : count; }

  const void* data;
  bool repeated;
};

// Walks an output in blocks that fit the first-level cache, and presents each broadcast input as a flat stream.
// Short rows are gathered into one block. An input that broadcasts inside a block is expanded into scratch, and that
// is reused for as long as the blocks read the same part of it.
class Broadcast {
 public:
  struct Input {
    std::span<const int64_t> shape;
    size_t element_size;
  };

  struct Block {
    // One of the spare buffers. Each holds a block, and at least a run, of the widest elements.
    std::byte* spare(size_t index) const { return spares + index * spare_bytes; }

    size_t offset;  // In the output's elements.
    size_t count;
    std::array<Stream, kMaxBroadcastInputs> inputs;
    std::byte* spares;
    size_t spare_bytes;
  };

  struct Work {
    size_t widest_element = sizeof(float);
    size_t spare_buffers = 0;
    size_t cycles_per_vector = 2;
  };

  // `shape` is what the inputs' shapes broadcast to.
  Broadcast(std::span<const int64_t> shape, std::span<const Input> inputs, const Work& work);

  size_t scratch_bytes() const;
  // Shares the blocks between threads.
  void run(const std::byte* const* inputs, std::byte* scratch, FunctionRef<void(const Block&)> body) const;

 private:
  enum class Access : uint8_t { Direct, Repeated, Expanded };

  struct Axis {
    size_t length;
    std::array<size_t, kMaxBroadcastInputs> strides;  // In bytes.
  };

  void coalesce(std::span<const int64_t> shape, std::span<const Input> inputs);
  Access choose_access(size_t input) const;
  void run_blocks(const std::byte* const* inputs, std::byte* scratch, size_t begin, size_t end,
                  FunctionRef<void(const Block&)> body) const;
  std::byte* expand(size_t input, size_t axis, size_t length, const std::byte* from, std::byte* to) const;

  // Innermost first. A block is `block_rows_` positions of axis `split_`, with all of the axes inside it.
  SmallVector<Axis, 3> axes_;
  size_t split_ = 0;
  size_t row_size_ = 1;
  size_t block_rows_ = 1;
  size_t blocks_per_split_ = 1;
  size_t block_count_ = 0;
  size_t block_cost_ = 0;

  size_t input_count_;
  std::array<uint8_t, kMaxBroadcastInputs> element_sizes_{};
  std::array<Access, kMaxBroadcastInputs> access_{};
  size_t buffer_bytes_ = 0;
  size_t thread_bytes_ = 0;
};

}  // namespace tenrec::kernels
