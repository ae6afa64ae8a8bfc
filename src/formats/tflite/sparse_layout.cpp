#include "formats/tflite/sparse_layout.h"

#include <algorithm>
#include <cstring>

#include "base/checked.h"
#include "base/error.h"
#include "formats/tflite/schema.h"
#include "tensor/shape.h"

namespace tenrec::tflite {
namespace {

template <class T>
std::vector<uint32_t> widened(const FlatTable& table) {
  const std::vector<T> numbers = table.numbers<T>(0);
  return {numbers.begin(), numbers.end()};
}

// A union of vectors of 32, 16 and 8 bits.
std::vector<uint32_t> read_indices(const FlatTable& level, int tag_field) {
  const auto tag = level.scalar<uint8_t>(tag_field);
  const FlatTable table = level.table(tag_field + 1);
  return tag == 1 ? widened<uint32_t>(table) : tag == 2 ? widened<uint16_t>(table) : widened<uint8_t>(table);
}

}  // namespace

SparseLayout::SparseLayout(const FlatTable& sparsity, const TensorInfo& info) : shape_(info.shape) {
  using namespace fields::sparsity;
  using namespace fields::sparse_level;
  const auto check = [&](bool is_sound) { require(is_sound, "sparse tensor \"{}\" is damaged", info.name); };
  const Ints order = sparsity.ints<int32_t>(kTraversalOrder);
  const Ints blocked_axes = sparsity.ints<int32_t>(kBlockMap);
  const FlatList levels = sparsity.list(kLevels);
  const size_t rank = shape_.size();
  check(blocked_axes.size() <= rank && order.size() == rank + blocked_axes.size() && levels.size() == order.size());
  check(std::ranges::is_permutation(order, axis_range(0, order.size())));

  Ints sizes = shape_;
  Ints strides = dense_strides(shape_);
  const Ints level_of = inverse_permutation(order);
  for (const int64_t axis : blocked_axes) {
    const int64_t block = levels[level_of[sizes.size()]].scalar<int32_t>(kDenseSize);
    check(axis >= 0 && axis < std::ssize(shape_) && block > 0 && sizes[axis] % block == 0);
    sizes.push_back(block);
    strides.push_back(strides[axis]);
    sizes[axis] /= block;
    strides[axis] *= block;
  }

  for (const FlatTable table : levels) {
    const int64_t axis = order[levels_.size()];
    Level& level = levels_.emplace_back(sizes[axis], strides[axis]);
    if (!table.scalar<bool>(kIsCompressed)) {
      stored_count_ = checked_multiply(stored_count_, level.size);
      continue;
    }
    level.segments = read_indices(table, kSegmentsTag);
    level.indices = read_indices(table, kIndicesTag);
    check(std::ssize(level.segments) > stored_count_ && std::ranges::is_sorted(level.segments) &&
          level.segments.back() <= level.indices.size() &&
          std::ranges::all_of(level.indices, [&](uint32_t index) { return index < level.size; }));
    stored_count_ = level.segments[static_cast<size_t>(stored_count_)];
  }
}

Tensor SparseLayout::spread(const Tensor& stored) const {
  Tensor dense = Tensor::zeros(stored.type(), shape_);
  spread(0, 0, 0, stored, dense);
  return dense;
}

void SparseLayout::spread(size_t depth, size_t parent, size_t offset, const Tensor& stored, const Tensor& dense) const {
  if (depth == levels_.size()) {
    const size_t size = dense.element_bytes();
    std::memcpy(dense.data() + offset * size, stored.data() + parent * size, size);
    return;
  }
  const Level& level = levels_[depth];
  const bool is_dense = level.segments.empty();
  const auto size = static_cast<size_t>(level.size);
  const size_t first = is_dense ? parent * size : level.segments[parent];
  const size_t end = is_dense ? first + size : level.segments[parent + 1];
  for (size_t child = first; child < end; ++child) {
    const size_t position = is_dense ? child - first : level.indices[child];
    spread(depth + 1, child, offset + position * static_cast<size_t>(level.stride), stored, dense);
  }
}

}  // namespace tenrec::tflite
