#pragma once

#include <cstddef>
#include <cstdint>

#include "base/small_vector.h"

namespace tenrec {

// A hash table from an integer, or a pair of them, to an index.
class KeyTable {
 public:
  static constexpr int64_t kAbsent = -1;

  // It never grows past `capacity` keys.
  explicit KeyTable(size_t capacity = 0);

  int64_t find(int64_t key, int64_t scope = 0) const { return slots_[slot_of(key, scope) + 2]; }
  // The key's index, to be assigned. That of a new key is kAbsent.
  int64_t& at(int64_t key, int64_t scope = 0);

 private:
  size_t slot_of(int64_t key, int64_t scope) const;

  Ints slots_;  // Key, scope and index.
};

}  // namespace tenrec
