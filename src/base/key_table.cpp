#include "base/key_table.h"

#include "base/checked.h"

namespace tenrec {
namespace {

constexpr size_t kSlotSize = 3;

}  // namespace

// At least half of the slots stay empty, so every search ends soon.
KeyTable::KeyTable(size_t capacity)
    : slots_(checked_size(2 * uint64_t{capacity} + 1, kSlotSize, sizeof(int64_t)) / sizeof(int64_t), kAbsent) {}

int64_t& KeyTable::at(int64_t key, int64_t scope) {
  const size_t slot = slot_of(key, scope);
  slots_[slot] = key;
  slots_[slot + 1] = scope;
  return slots_[slot + 2];
}

size_t KeyTable::slot_of(int64_t key, int64_t scope) const {
  constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  const uint64_t mixed = static_cast<uint64_t>(key) + static_cast<uint64_t>(scope) * kGoldenRatio;
  const uint64_t hash = (mixed ^ mixed >> 32) * kGoldenRatio >> 32;
  size_t slot = static_cast<size_t>(hash * (slots_.size() / kSlotSize) >> 32) * kSlotSize;
  while (slots_[slot + 2] != kAbsent && (slots_[slot] != key || slots_[slot + 1] != scope)) {
    slot = (slot + kSlotSize) % slots_.size();
  }
  return slot;
}

}  // namespace tenrec
