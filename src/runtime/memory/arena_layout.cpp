#include "runtime/memory/arena_layout.h"

#include <algorithm>
#include <cstdint>

#include "base/buffer.h"
#include "base/checked.h"
#include "base/function.h"

namespace tenrec {
namespace {

class FreeList {
 public:
  size_t size() const { return size_; }

  size_t take(size_t bytes) {
    size_t best = gaps_.size();
    for (size_t index = 0; index < gaps_.size(); ++index) {
      if (gaps_[index].bytes >= bytes && (best == gaps_.size() || gaps_[index].bytes < gaps_[best].bytes)) best = index;
      if (gaps_[index].bytes == bytes) break;
    }
    if (best == gaps_.size()) {
      if (gaps_.empty() || gaps_.back().end() != size_) gaps_.push_back({size_, 0});
      best = gaps_.size() - 1;
      size_ = checked_size(uint64_t{gaps_[best].offset} + bytes);
      gaps_[best].bytes = bytes;
    }
    const size_t offset = gaps_[best].offset;
    gaps_[best] = {offset + bytes, gaps_[best].bytes - bytes};
    if (gaps_[best].bytes == 0) gaps_.erase(best);
    return offset;
  }

  void give_back(size_t offset, size_t bytes) {
    const auto is_before = [](const Gap& gap, size_t position) { return gap.offset < position; };
    const size_t index = std::lower_bound(gaps_.begin(), gaps_.end(), offset, is_before) - gaps_.begin();
    gaps_.insert(index, {offset, bytes});
    merge_with_next(index);
    if (index > 0) merge_with_next(index - 1);
  }

 private:
  struct Gap {
    size_t offset;
    size_t bytes;
    size_t end() const { return offset + bytes; }
  };

  void merge_with_next(size_t index) {
    if (index + 1 == gaps_.size() || gaps_[index].end() != gaps_[index + 1].offset) return;
    gaps_[index].bytes += gaps_[index + 1].bytes;
    gaps_.erase(index + 1);
  }

  SmallVector<Gap, 16> gaps_;  // In order, and never touching.
  size_t size_ = 0;
};

size_t padded_size(const LiveRange& range) { return round_up(std::max<size_t>(range.bytes, 1), kBufferAlignment); }

// Goes through the ranges in order of time.
void sweep(std::span<LiveRange*> ranges, FunctionRef<void(LiveRange&)> begin, FunctionRef<void(LiveRange&)> finish) {
  // Heaps serve for both orders, since std::sort is many times their size.
  const auto starts_later = [](const LiveRange* a, const LiveRange* b) {
    return a->first != b->first ? a->first > b->first : a->bytes < b->bytes;
  };
  const auto ends_later = [](const LiveRange* a, const LiveRange* b) { return a->last > b->last; };
  std::make_heap(ranges.begin(), ranges.end(), starts_later);
  SmallVector<LiveRange*, 16> live;
  for (auto end = ranges.end(); end != ranges.begin(); --end) {
    std::pop_heap(ranges.begin(), end, starts_later);
    LiveRange& range = **(end - 1);
    for (; !live.empty() && live[0]->last < range.first; live.pop_back()) {
      finish(*live[0]);
      std::pop_heap(live.begin(), live.end(), ends_later);
    }
    begin(range);
    live.push_back(&range);
    std::push_heap(live.begin(), live.end(), ends_later);
  }
}

// So that small tensors can grow for a long time in the buffers that they have.
constexpr size_t kLeastBuffer = 16 << 10;

class BufferList {
 public:
  size_t take(size_t bytes) {
    // A small tensor in a large buffer would soon call for a second large one.
    const uint64_t largest = 4 * uint64_t{bytes} + (64 << 10);
    size_t best = free_.size();
    const auto misfit = [&](size_t index) {
      const uint64_t size = sizes[free_[index]];
      return size >= bytes ? size - bytes : largest + bytes - size;
    };
    for (size_t index = 0; index < free_.size(); ++index) {
      if (sizes[free_[index]] <= largest && (best == free_.size() || misfit(index) < misfit(best))) best = index;
    }
    if (best == free_.size()) {
      free_.push_back(sizes.size());
      sizes.push_back(0);
    }
    const size_t buffer = free_[best];
    free_.erase(best);
    sizes[buffer] = std::max({sizes[buffer], bytes, kLeastBuffer});
    return buffer;
  }

  void give_back(size_t buffer) { free_.push_back(buffer); }

  SmallVector<size_t> sizes;

 private:
  SmallVector<size_t> free_;
};

}  // namespace

size_t lay_out_arena(std::span<LiveRange*> ranges) {
  FreeList memory;
  sweep(
      ranges, [&](LiveRange& range) { range.offset = memory.take(padded_size(range)); },
      [&](LiveRange& range) { memory.give_back(range.offset, padded_size(range)); });
  return memory.size();
}

SmallVector<size_t> lay_out_buffers(std::span<LiveRange*> ranges) {
  BufferList buffers;
  sweep(
      ranges, [&](LiveRange& range) { range.offset = buffers.take(padded_size(range)); },
      [&](LiveRange& range) { buffers.give_back(range.offset); });
  return buffers.sizes;
}

}  // namespace tenrec
