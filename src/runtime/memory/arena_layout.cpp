#include "runtime/memory/arena_layout.h"

#include <algorithm>
#include <cstdint>

#include "base/buffer.h"
#include "base/checked.h"
#include "base/small_vector.h"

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

}  // namespace

size_t lay_out_arena(std::span<LiveRange*> ranges) {
  // Heaps serve for both orders, since std::sort is many times their size.
  const auto starts_later = [](const LiveRange* a, const LiveRange* b) {
    return a->first != b->first ? a->first > b->first : a->bytes < b->bytes;
  };
  const auto ends_later = [](const LiveRange* a, const LiveRange* b) { return a->last > b->last; };
  std::make_heap(ranges.begin(), ranges.end(), starts_later);
  FreeList memory;
  SmallVector<LiveRange*, 16> live;
  for (auto end = ranges.end(); end != ranges.begin(); --end) {
    std::pop_heap(ranges.begin(), end, starts_later);
    LiveRange& range = **(end - 1);
    for (; !live.empty() && live[0]->last < range.first; live.pop_back()) {
      memory.give_back(live[0]->offset, padded_size(*live[0]));
      std::pop_heap(live.begin(), live.end(), ends_later);
    }
    range.offset = memory.take(padded_size(range));
    live.push_back(&range);
    std::push_heap(live.begin(), live.end(), ends_later);
  }
  return memory.size();
}

}  // namespace tenrec
