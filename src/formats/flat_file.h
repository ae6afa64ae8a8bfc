#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/buffer.h"
#include "tensor/tensor.h"

// A FlatBuffer's tables by field number, without generated code. Fields count from 0 in the schema's order, and a union
// takes two: its tag, then its table. Each access is verified as it is made, and throws `invalid-model` if the file is
// damaged. An absent table has no fields, and an absent list or string is empty.
namespace tenrec {

class FlatFile;
class FlatList;

struct FileRange {
  uint64_t offset = 0;
  uint64_t size = 0;
};

// It must not outlive its file.
class FlatTable {
 public:
  FlatTable() = default;

  explicit operator bool() const { return file_ != nullptr; }
  bool has(int field) const { return position_of(field, 0) != 0; }

  template <class T>
  T scalar(int field, T fallback = {}) const {
    if constexpr (std::is_same_v<T, bool>) {
      return scalar<uint8_t>(field, fallback ? 1 : 0) != 0;
    } else {
      copy_scalar(field, &fallback, sizeof(T));
      return fallback;
    }
  }
  std::string_view string(int field) const;
  FlatTable table(int field) const;
  // Of tables or of strings.
  FlatList list(int field) const;

  // A copy of a vector of scalars or structs.
  template <class T>
  std::vector<T> numbers(int field) const {
    const std::string_view stored = bytes(field, sizeof(T));
    std::vector<T> copy(stored.size() / sizeof(T));
    if (!copy.empty()) std::memcpy(copy.data(), stored.data(), stored.size());
    return copy;
  }
  // The same, widened from `T`.
  template <class T>
  Ints ints(int field) const {
    Ints widened;
    for (const T number : numbers<T>(field)) widened.push_back(static_cast<int64_t>(number));
    return widened;
  }
  std::string_view bytes(int field, size_t element_size = 1) const;
  // Where a vector's elements lie. They aren't read.
  FileRange range(int field, size_t element_size = 1) const;

 private:
  friend class FlatFile;
  friend class FlatList;

  FlatTable(FlatFile& file, size_t position);
  // These give 0 for an absent field.
  size_t position_of(int field, size_t size) const;
  size_t target_of(int field) const;
  void copy_scalar(int field, void* target, size_t size) const;

  FlatFile* file_ = nullptr;
  size_t position_ = 0;
};

class FlatList {
 public:
  struct Iterator {
    FlatTable operator*() const { return (*list)[index]; }
    void operator++() { ++index; }
    bool operator==(const Iterator&) const = default;

    const FlatList* list;
    int64_t index;
  };

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  // Both take an index that came from the file, and throw `invalid-model` if it is out of range.
  FlatTable operator[](int64_t index) const;
  std::string_view string(int64_t index) const;

  Iterator begin() const { return {this, 0}; }
  Iterator end() const { return {this, static_cast<int64_t>(size_)}; }

 private:
  friend class FlatTable;

  size_t target_of(int64_t index) const;

  FlatFile* file_ = nullptr;
  size_t start_ = 0;
  size_t size_ = 0;
};

// Only the pages that a reader touches come into the heap, so weights stay in the file. Offsets may share their
// targets, by which a small file could stand for a vast model: so reading is paid for from a budget in proportion to
// those pages.
class FlatFile {
 public:
  explicit FlatFile(std::shared_ptr<const ByteSource> source);
  FlatFile(const FlatFile&) = delete;
  FlatFile& operator=(const FlatFile&) = delete;

  const ByteSource& source() const { return *source_; }
  FlatTable root();

  // A tensor that stays in the file, as ONNX's raw_data. The range may lie after the FlatBuffer, and must hold it.
  Tensor tensor(ElementType type, const Ints& shape, FileRange range);
  // Call this before making weights that are larger than they are in the file, such as sparse ones.
  void spend_on_weights(uint64_t bytes);
  // Call this before any other work or allocation that reading the file doesn't bound.
  void spend(uint64_t bytes);

 private:
  friend class FlatTable;
  friend class FlatList;

  void check(bool is_sound) const;
  const uint8_t* fetch(size_t position, size_t size);
  size_t follow(size_t position);
  FileRange vector_at(size_t position, size_t element_size);
  std::string_view text_of(FileRange range);

  std::shared_ptr<const ByteSource> source_;
  Buffer image_;
  std::vector<bool> has_page_;
  uint64_t budget_;
  uint64_t weight_budget_;
};

}  // namespace tenrec
