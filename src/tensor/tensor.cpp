#include "tensor/tensor.h"

#include <algorithm>
#include <cstring>

#include "base/buffer.h"
#include "base/checked.h"
#include "base/error.h"
#include "base/limits.h"
#include "tensor/computed_source.h"
#include "tensor/encoding.h"
#include "tensor/strings.h"

namespace tenrec {
namespace {

constexpr int64_t kLeastRoom = 8 << 10;

}  // namespace

struct Tensor::Storage {
  Buffer buffer;
  std::vector<Tensor> items;
  std::shared_ptr<const ByteSource> file;
  uint64_t file_offset = 0;
  std::byte* taken_until = nullptr;  // Of growable storage: the end of the longest tensor in it.
};

Tensor::Tensor() = default;
Tensor::Tensor(const Tensor& other) = default;
Tensor& Tensor::operator=(const Tensor& other) = default;
Tensor::~Tensor() = default;

Tensor Tensor::outline(ElementType type, const Ints& shape) {
  if (shape.size() > kMaxRank) fail(ErrorCode::Limit, "rank {} is beyond the limit of {}", shape.size(), kMaxRank);
  Tensor tensor;
  tensor.type_ = type;
  tensor.shape_ = shape;
  tensor.count_ = checked_size(shape);
  // Beside a 0 the other dimensions still make strides and the bounds of loops, so they too must fit in 32 bits.
  uint64_t bytes = element_size(type);
  for (const int64_t size : shape) {
    bytes *= std::clamp<uint64_t>(size, 1, kMaxAllocationBytes + 1);
    if (bytes > kMaxAllocationBytes)
      fail(ErrorCode::Limit, "a {} tensor of shape {} is beyond the limit of 4 GiB", type, shape);
  }
  return tensor;
}

Tensor Tensor::uninitialized(ElementType type, const Ints& shape) {
  Tensor tensor = outline(type, shape);
  tensor.storage_ = std::make_shared<Storage>();
  tensor.storage_->buffer = Buffer(tensor.bytes());
  tensor.data_ = tensor.storage_->buffer.data();
  return tensor;
}

Tensor Tensor::zeros(ElementType type, const Ints& shape) {
  const Tensor tensor = uninitialized(type, shape);
  std::memset(tensor.data_, 0, tensor.bytes());
  return tensor;
}

Tensor Tensor::deferred(ElementType type, const Ints& shape, std::shared_ptr<const ByteSource> file, uint64_t offset) {
  Tensor tensor = outline(type, shape);
  tensor.storage_ = std::make_shared<Storage>();
  tensor.storage_->file = std::move(file);
  tensor.storage_->file_offset = offset;
  return tensor;
}

Tensor Tensor::of_ints(std::span<const int64_t> values) {
  const Tensor tensor = uninitialized(ElementType::Int64, {std::ssize(values)});
  std::copy(values.begin(), values.end(), tensor.as<int64_t>());
  return tensor;
}

Tensor Tensor::of_floats(std::span<const float> values) {
  const Tensor tensor = uninitialized(ElementType::Float32, {std::ssize(values)});
  std::copy(values.begin(), values.end(), tensor.as<float>());
  return tensor;
}

Tensor Tensor::of_strings(std::span<const std::string> values) {
  const Tensor tensor = uninitialized(ElementType::String, {std::ssize(values)});
  std::transform(values.begin(), values.end(), tensor.as<StringHandle>(), intern);
  return tensor;
}

Tensor Tensor::sequence(ElementType type, std::vector<Tensor> items) {
  Tensor tensor;
  tensor.type_ = type;
  tensor.container_ = Container::Sequence;
  tensor.storage_ = std::make_shared<Storage>();
  tensor.item_count_ = items.size();
  tensor.storage_->items = std::move(items);
  return tensor;
}

Tensor Tensor::map(const Tensor& keys, const Tensor& values) {
  Tensor tensor = sequence(values.type(), {keys, values});
  tensor.container_ = Container::Map;
  return tensor;
}

std::span<const Tensor> Tensor::items() const {
  require(container_ != Container::Tensor, "a tensor stands where a sequence or a map should");
  return {storage_->items.data(), item_count_};
}

Tensor Tensor::appended(const Tensor& item) const {
  const std::span<const Tensor> own = items();
  Tensor longer = own.size() == storage_->items.size() ? *this : sequence(type_, {own.begin(), own.end()});
  longer.storage_->items.push_back(item);
  longer.type_ = item.type_;
  ++longer.item_count_;
  return longer;
}

Ints Tensor::to_ints() const {
  require(is_integer(type_) || type_ == ElementType::Bool, "{} values stand where integers should", type_);
  const Tensor source = loaded();
  const size_t size = element_size(type_);
  const size_t unused_bits = is_signed_integer(type_) ? 64 - 8 * size : 0;
  Ints values(count_);
  for (size_t index = 0; index < count_; ++index) {
    uint64_t bits = 0;
    std::memcpy(&bits, source.data_ + index * size, size);
    values[index] = static_cast<int64_t>(bits << unused_bits) >> unused_bits;
  }
  return values;
}

Tensor Tensor::growable(ElementType type, const Ints& shape) {
  // Each element is copied about four times as the tensor grows, and a quarter of the memory is spare at most.
  const auto bytes = static_cast<int64_t>(outline(type, shape).bytes());
  const Tensor tensor = uninitialized(ElementType::Uint8, {bytes + bytes / 4 + kLeastRoom}).view(type, shape);
  tensor.storage_->taken_until = tensor.data_ + bytes;
  return tensor;
}

bool Tensor::is_growable() const { return storage_ != nullptr && storage_->taken_until != nullptr; }

Tensor Tensor::extended(ElementType type, const Ints& shape) const {
  const Tensor longer = view(type, shape);
  if (!is_growable() || storage_->taken_until != data_ + bytes() ||
      longer.bytes() > storage_->buffer.size() - (data_ - storage_->buffer.data())) {
    return growable(type, shape);
  }
  storage_->taken_until = data_ + longer.bytes();
  return longer;
}

Tensor Tensor::loaded() const {
  if (storage_ == nullptr || storage_->file == nullptr) return *this;
  const bool is_computed = storage_->file->size == kComputedSourceSize;
  const auto size = is_computed ? bytes() : static_cast<size_t>(encoded_size(type_, count_));
  storage_->file->check_range(storage_->file_offset, size);
  const Tensor tensor = uninitialized(type_, shape_);
  storage_->file->read(storage_->file_offset, {tensor.data_, size});
  if (!is_computed) decode_elements(type_, tensor.data_, tensor.data_, count_);
  return tensor;
}

Tensor Tensor::view(ElementType type, const Ints& shape, size_t offset) const {
  if (offset != 0 && storage_ != nullptr && storage_->file != nullptr)
    return deferred(type, shape, storage_->file, storage_->file_offset + offset);
  Tensor tensor = outline(type, shape);
  tensor.share(*this, offset);
  return tensor;
}

void Tensor::share(const Tensor& owner, size_t offset) {
  storage_ = owner.storage_;
  data_ = owner.data_ == nullptr ? nullptr : owner.data_ + offset;
}

void Tensor::clear() {
  type_ = ElementType::Undefined;
  container_ = Container::Tensor;
  count_ = 0;
  data_ = nullptr;
  storage_.reset();
  shape_.clear();
}

void Tensor::renew(ElementType type, const Ints& shape) {
  if (data_ != nullptr && !is_shared()) {
    if (type == type_ && shape == shape_) return;
    const size_t needed = outline(type, shape).bytes();
    const size_t held = storage_->buffer.size();
    if (needed <= held && held / 4 <= needed + kBufferSlack) {
      data_ = storage_->buffer.data();
      *this = view(type, shape);
      return;
    }
  }
  clear();  // So that the new storage can take the place of the old.
  *this = uninitialized(type, shape);
}

bool identical(const Tensor& a, const Tensor& b) {
  return a.type() == b.type() && a.shape() == b.shape() &&
         (a.count() == 0 || std::memcmp(a.data(), b.data(), a.bytes()) == 0);
}

}  // namespace tenrec
