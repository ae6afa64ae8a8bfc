#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <span>
#include <type_traits>

namespace tenrec {

// A vector of plain values that keeps its first few in place, so that shapes cost no allocation.
template <class T, size_t kInline = 6>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;

  SmallVector() = default;
  explicit SmallVector(size_t size, T fill = T()) { resize(size, fill); }
  explicit SmallVector(std::span<const T> items) { append(items); }
  SmallVector(std::initializer_list<T> items) { append(items); }
  SmallVector(const SmallVector& other) { append(other); }
  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) {
      size_ = 0;
      append(other);
    }
    return *this;
  }
  ~SmallVector() { release(); }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  // Sanitizers can't see an index that is out of range but within the capacity, hence the assertions.
  T& operator[](size_t index) {
    assert(index < size_);
    return data_[index];
  }
  const T& operator[](size_t index) const {
    assert(index < size_);
    return data_[index];
  }
  T& back() { return (*this)[size_ - 1]; }
  const T& back() const { return (*this)[size_ - 1]; }

  // The items from `from` up to, but without, `to`.
  std::span<const T> slice(size_t from, size_t to) const {
    assert(from <= to && to <= size_);
    return {data_ + from, data_ + to};
  }
  std::span<const T> slice(size_t from) const { return slice(from, size_); }
  bool contains(const T& item) const { return std::find(begin(), end(), item) != end(); }

  void clear() { size_ = 0; }
  void pop_back() {
    assert(size_ > 0);
    --size_;
  }
  void push_back(T item) {
    reserve(size_ + 1);
    data_[size_++] = item;
  }
  // `items` must not point into this vector.
  void append(std::span<const T> items) {
    reserve(size_ + items.size());
    for (const T& item : items) data_[size_++] = item;
  }
  void resize(size_t size, T fill = T()) {
    reserve(size);
    for (size_t index = size_; index < size; ++index) data_[index] = fill;
    size_ = size;
  }
  void insert(size_t index, T item) {
    push_back(item);
    std::copy_backward(begin() + index, end() - 1, end());
    (*this)[index] = item;
  }
  void erase(size_t index) {
    assert(index < size_);
    std::copy(begin() + index + 1, end(), begin() + index);
    --size_;
  }

  friend bool operator==(const SmallVector& a, const SmallVector& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }

 private:
  void reserve(size_t capacity) {
    if (capacity > capacity_) [[unlikely]] {
      grow(std::max(capacity, 2 * capacity_));
    }
  }
  [[gnu::noinline]] void grow(size_t capacity) {
    T* larger = new T[capacity];
    std::copy(begin(), end(), larger);
    release();
    data_ = larger;
    capacity_ = capacity;
  }
  void release() {
    if (capacity_ > kInline) delete[] data_;
  }

  alignas(T) std::byte inline_[kInline * sizeof(T)];
  T* data_ = reinterpret_cast<T*>(inline_);
  size_t size_ = 0;
  size_t capacity_ = kInline;
};

using Ints = SmallVector<int64_t>;

}  // namespace tenrec
