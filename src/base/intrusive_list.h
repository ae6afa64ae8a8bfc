#pragma once

#include <cstddef>

namespace tenrec {

// An item's place in one list.
template <class T>
struct ListLink {
  T* previous = nullptr;
  T* next = nullptr;
  bool linked = false;
};

// A doubly linked list through a member of its items, which it doesn't own. Any item may be unlinked during iteration,
// provided that it stays alive: it keeps its way back, and the iteration goes on from the nearest earlier item that is
// still linked. So every item that is inserted after that one is visited.
template <class T, ListLink<T> T::* kLink>
class IntrusiveList {
 public:
  class Iterator {
   public:
    Iterator(const IntrusiveList* list, T* item) : list_(list), item_(item) {}
    T& operator*() const { return *item_; }
    bool operator==(const Iterator&) const = default;
    Iterator& operator++() {
      while (item_ != nullptr && !(item_->*kLink).linked) item_ = (item_->*kLink).previous;
      item_ = item_ == nullptr ? list_->first_ : (item_->*kLink).next;
      return *this;
    }

   private:
    const IntrusiveList* list_;
    T* item_;
  };

  Iterator begin() const { return {this, first_}; }
  Iterator end() const { return {this, nullptr}; }
  T* first() const { return first_; }
  T* last() const { return last_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  // At the end, if `before` is null.
  void insert(T& item, T* before = nullptr) {
    T*& previous = before == nullptr ? last_ : (before->*kLink).previous;
    item.*kLink = {previous, before, true};
    (previous == nullptr ? first_ : (previous->*kLink).next) = &item;
    previous = &item;
    ++size_;
  }

  void unlink(T& item) {
    ListLink<T>& link = item.*kLink;
    (link.previous == nullptr ? first_ : (link.previous->*kLink).next) = link.next;
    (link.next == nullptr ? last_ : (link.next->*kLink).previous) = link.previous;
    link.linked = false;
    --size_;
  }

 private:
  T* first_ = nullptr;
  T* last_ = nullptr;
  size_t size_ = 0;
};

}  // namespace tenrec
