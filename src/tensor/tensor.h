#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/small_vector.h"
#include "tensor/byte_source.h"
#include "tensor/element_type.h"

namespace tenrec {

class Memory;
class Tensor;

enum class Container : uint8_t { Tensor, Sequence, Map };

// Where a tensor's elements are.
enum class Storage : uint8_t {
  None,  // An outline has a type and a shape alone. A sequence or a map has items instead.
  Heap,
  File,     // Encoded, until they are loaded.
  Recipe,   // They are computed when they are loaded.
  Backend,  // In a back end's own memory.
};

// How to compute the elements of one tensor.
class Recipe {
 public:
  virtual ~Recipe() = default;
  virtual Tensor compute() const = 0;
};

// What flows along an edge at run time: a dense row-major tensor, or else a sequence of values or a map, which is a
// tensor of keys and one of values. The default is an empty optional. Copies share their storage, which nobody
// changes once it is shared.
class Tensor {
 public:
  Tensor();
  Tensor(const Tensor& other);
  Tensor& operator=(const Tensor& other);
  ~Tensor();

  static Tensor uninitialized(ElementType type, const Ints& shape, Memory* memory = nullptr);
  static Tensor zeros(ElementType type, const Ints& shape);
  // A type and shape with no elements behind them, and the size that they would have in `memory`.
  static Tensor outline(ElementType type, const Ints& shape, const Memory* memory = nullptr);
  static Tensor in_file(ElementType type, const Ints& shape, std::shared_ptr<const ByteSource> file, uint64_t offset);
  static Tensor from_recipe(ElementType type, const Ints& shape, std::shared_ptr<const Recipe> recipe);
  static Tensor of_ints(std::span<const int64_t> values);
  static Tensor of_floats(std::span<const float> values);
  static Tensor of_strings(std::span<const std::string> values);
  static Tensor sequence(ElementType type, std::vector<Tensor> items);
  static Tensor map(const Tensor& keys, const Tensor& values);

  bool is_none() const { return type_ == ElementType::Undefined && container_ == Container::Tensor; }
  Container container() const { return container_; }
  ElementType type() const { return type_; }
  const Ints& shape() const { return shape_; }
  size_t rank() const { return shape_.size(); }
  size_t dim(size_t axis) const { return static_cast<size_t>(shape_[axis]); }
  size_t count() const { return count_; }
  size_t element_bytes() const { return element_bytes_; }
  size_t bytes() const { return count_ * element_bytes_; }
  std::span<const Tensor> items() const;
  // This sequence and one more item, in amortised constant time. Sequences that extend one another share one list.
  Tensor appended(const Tensor& item) const;

  Storage storage() const { return storage_; }
  bool is_in_heap() const { return storage_ == Storage::Heap; }
  bool is_deferred() const { return storage_ == Storage::File || storage_ == Storage::Recipe; }
  // Only for storage of that kind.
  const Recipe& recipe() const;
  // Null unless the elements are in a back end's.
  Memory* memory() const;

  // Where the elements start, in the heap or in a back end's memory. Null for the other kinds of storage.
  std::byte* address() const { return address_; }
  // The same, for reading and writing.
  std::byte* data() const {
    assert(storage_ != Storage::Backend);
    return address_;
  }
  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(data());
  }
  template <class T>
  std::span<T> span() const {
    return {as<T>(), count_};
  }
  // The elements of an integer or bool tensor.
  Ints to_ints() const;

  bool is_shared() const { return block_.use_count() > 1; }
  // The same for tensors that share storage, in memory or deferred.
  const void* storage_id() const { return block_.get(); }

  // A growable tensor has room after its elements. It is what `growable` and `extended` return, and views of that.
  static Tensor growable(ElementType type, const Ints& shape, Memory* memory = nullptr);
  bool is_growable() const;
  // Gives back the room after this growable tensor, unless another may have elements there.
  void free_room_after();
  // A longer growable tensor. It starts with these very elements if there is room that no other has taken, and is
  // otherwise all uninitialised.
  Tensor extended(ElementType type, const Ints& shape) const;

  // This tensor, or a copy in the heap if it is deferred.
  Tensor loaded() const;
  // Some of the same storage, from `offset` bytes on.
  Tensor view(ElementType type, const Ints& shape, size_t offset = 0) const;
  Tensor reshaped(const Ints& shape) const { return view(type_, shape); }
  // Makes this such a view of `owner`, and keeps its type and shape.
  void share(const Tensor& owner, size_t offset);
  // Lets go of the storage, and becomes an empty optional.
  void clear();
  // Like `uninitialized`, but keeps the storage if it is about the right size and nothing else shares it.
  void renew(ElementType type, const Ints& shape);
  // The same for plain bytes, of which other tensors will be views.
  void renew_bytes(size_t bytes, Memory* memory);

 private:
  struct Block;

  Block& add_block(Storage storage);
  void allocate(Memory* memory);
  bool can_reuse(size_t bytes, const Memory* memory) const;

  ElementType type_ = ElementType::Undefined;
  Container container_ = Container::Tensor;
  Storage storage_ = Storage::None;
  uint8_t element_bytes_ = 0;
  size_t count_ = 0;
  size_t item_count_ = 0;
  std::byte* address_ = nullptr;
  std::shared_ptr<Block> block_;
  Ints shape_;
};

// The same type, shape and bits. Both must be in the heap.
bool identical(const Tensor& a, const Tensor& b);

}  // namespace tenrec
