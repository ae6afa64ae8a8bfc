#include "ops/pieces.h"

#include <algorithm>
#include <cstring>

#include "base/checked.h"
#include "base/error.h"
#include "graph/value_type.h"
#include "kernels/elementwise/strided_copy.h"
#include "tensor/shape.h"

namespace tenrec {
namespace {

// Reads `source` as `shape` through `strides`, from element `start` on.
Tensor read_strided(const Tensor& source, const Ints& shape, const Ints& strides, int64_t start) {
  if (shape.contains(0)) return Tensor::uninitialized(source.type(), shape);
  const size_t size = element_size(source.type());
  const size_t offset = checked_size(start, size);
  const kernels::StridedCopy copy(shape, strides, dense_strides(shape), size);
  if (copy.is_contiguous()) return source.view(source.type(), shape, offset);
  const Tensor result = Tensor::uninitialized(source.type(), shape);
  copy.run(source.data() + offset, result.data());
  return result;
}

void require_fit(const Tensor& first, const Tensor& next, bool shapes_fit) {
  if (shapes_fit && next.type() == first.type() && next.container() == Container::Tensor && !next.is_none()) return;
  fail(ErrorCode::InvalidModel, "{} and {} can't be joined", type_of(first), type_of(next));
}

}  // namespace

Tensor piece_of(const Tensor& whole, size_t axis, size_t start, size_t length) {
  Ints shape = whole.shape();
  const Ints strides = dense_strides(shape);
  shape[axis] = static_cast<int64_t>(length);
  return read_strided(whole, shape, strides, static_cast<int64_t>(start) * strides[axis]);
}

Tensor slice_of(const Tensor& whole, size_t axis, size_t position) {
  Ints shape = whole.shape();
  shape.erase(axis);
  return piece_of(whole, axis, position, 1).reshaped(shape);
}

Tensor concatenated(std::span<const Tensor> pieces, int64_t axis) {
  Ints shape = pieces[0].shape();
  const size_t along = normalize_axis(axis, shape.size());
  int64_t length = 0;
  for (const Tensor& piece : pieces) {
    if (piece.rank() == shape.size()) shape[along] = piece.shape()[along];
    require_fit(pieces[0], piece, piece.shape() == shape);
    length = checked_add(length, shape[along]);
  }
  shape[along] = length;
  const Tensor whole = Tensor::uninitialized(pieces[0].type(), shape);
  const size_t size = element_size(whole.type());
  const Ints strides = dense_strides(shape);
  std::byte* target = whole.data();
  for (const Tensor& piece : pieces) {
    if (piece.count() == 0) continue;
    kernels::StridedCopy(piece.shape(), dense_strides(piece.shape()), strides, size).run(piece.data(), target);
    target += checked_size(piece.dim(along), strides[along], size);
  }
  return whole;
}

void Stack::push(const Tensor& layer) {
  if (size_ == 0) layer_ = Tensor::outline(layer.type(), layer.shape());
  require_fit(layer_, layer, layer.shape() == layer_.shape());
  const size_t bytes = layer.bytes();
  if (size_ == 0 || size_ == layers_.dim(0)) {
    const int64_t capacity = std::max<int64_t>(static_cast<int64_t>(expected_), 2 * static_cast<int64_t>(size_));
    const Tensor larger = Tensor::uninitialized(layer.type(), {capacity, static_cast<int64_t>(layer.count())});
    if (size_ > 0) std::memcpy(larger.data(), layers_.data(), size_ * bytes);
    layers_ = larger;
  }
  std::memcpy(layers_.data() + size_++ * bytes, layer.data(), bytes);
}

Tensor Stack::finish(int64_t axis, bool reversed) const {
  Ints shape = layer_.shape();
  Ints strides = dense_strides(shape);
  const size_t along = normalize_axis(axis, shape.size() + 1);
  const auto size = static_cast<int64_t>(size_);
  const auto stride = static_cast<int64_t>(layer_.count());
  shape.insert(along, size);
  strides.insert(along, reversed ? -stride : stride);
  return read_strided(layers_, shape, strides, reversed ? (size - 1) * stride : 0);
}

Dims without_symbols(Dims dims, const Dims& lasting) {
  for (Dim& dim : dims) {
    if (!dim.is_number() && !lasting.contains(dim)) dim = Dim::unknown();
  }
  return dims;
}

}  // namespace tenrec
