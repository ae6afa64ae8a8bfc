#include "tensor/tensor.h"

#include <algorithm>
#include <cstring>

#include "base/buffer.h"
#include "base/checked.h"
#include "base/error.h"
#include "base/limits.h"
#include "tensor/encoding.h"
#include "tensor/memory.h"
#include "tensor/strings.h"

namespace tenrec {
namespace {

constexpr int64_t kLeastRoom = 8 << 10;

}  // namespace

struct Tensor::Block {
  Buffer buffer;
  std::vector<Tensor> items;
  std::shared_ptr<const ByteSource> file;
  uint64_t file_offset = 0;
  std::shared_ptr<const Recipe> recipe;
  std::byte* taken_until = nullptr;  // Of growable storage: the end of the longest tensor in it.
};

Tensor::Tensor() = default;
Tensor::Tensor(const Tensor& other) = default;
Tensor& Tensor::operator=(const Tensor& other) = default;
Tensor::~Tensor() = default;

Tensor Tensor::outline(ElementType type, const Ints& shape, const Memory* memory) {
  if (shape.size() > kMaxRank) fail(ErrorCode::Limit, "rank {} is beyond the limit of {}", shape.size(), kMaxRank);
  Tensor tensor;
  tensor.type_ = type;
  tensor.shape_ = shape;
  tensor.count_ = checked_size(shape);
  // Beside a 0 the other dimensions still make strides and the bounds of loops, so they too must fit in 32 bits.
  uint64_t bytes = memory == nullptr ? element_size(type) : memory->element_size(storage_type(type));
  tensor.element_bytes_ = static_cast<uint8_t>(bytes);
  for (const int64_t size : shape) {
    bytes *= std::clamp<uint64_t>(size, 1, kMaxAllocationBytes + 1);
    if (bytes > kMaxAllocationBytes)
      fail(ErrorCode::Limit, "a {} tensor of shape {} is beyond the limit of 4 GiB", type, shape);
  }
  return tensor;
}

Tensor::Block& Tensor::add_block(Storage storage) {
  block_ = std::make_shared<Block>();
  storage_ = storage;
  return *block_;
}

void Tensor::allocate(Memory* memory) {
  Buffer buffer(bytes(), memory);
  Block& block = add_block(memory == nullptr ? Storage::Heap : Storage::Backend);
  block.buffer = std::move(buffer);
  address_ = block.buffer.data();
}

const Recipe& Tensor::recipe() const { return *block_->recipe; }

Memory* Tensor::memory() const {
  return storage_ == Storage::Backend ? static_cast<Memory*>(block_->buffer.allocator()) : nullptr;
}

Tensor Tensor::uninitialized(ElementType type, const Ints& shape, Memory* memory) {
  Tensor tensor = outline(type, shape, memory);
  tensor.allocate(memory);
  return tensor;
}

Tensor Tensor::zeros(ElementType type, const Ints& shape) {
  const Tensor tensor = uninitialized(type, shape);
  std::memset(tensor.address_, 0, tensor.bytes());
  return tensor;
}

Tensor Tensor::in_file(ElementType type, const Ints& shape, std::shared_ptr<const ByteSource> file, uint64_t offset) {
  Tensor tensor = outline(type, shape);
  Block& block = tensor.add_block(Storage::File);
  block.file = std::move(file);
  block.file_offset = offset;
  return tensor;
}

Tensor Tensor::from_recipe(ElementType type, const Ints& shape, std::shared_ptr<const Recipe> recipe) {
  Tensor tensor = outline(type, shape);
  tensor.add_block(Storage::Recipe).recipe = std::move(recipe);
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
  tensor.item_count_ = items.size();
  tensor.add_block(Storage::None).items = std::move(items);
  return tensor;
}

Tensor Tensor::map(const Tensor& keys, const Tensor& values) {
  Tensor tensor = sequence(values.type(), {keys, values});
  tensor.container_ = Container::Map;
  return tensor;
}

std::span<const Tensor> Tensor::items() const {
  require(container_ != Container::Tensor, "a tensor stands where a sequence or a map should");
  return {block_->items.data(), item_count_};
}

Tensor Tensor::appended(const Tensor& item) const {
  const std::span<const Tensor> own = items();
  Tensor longer = own.size() == block_->items.size() ? *this : sequence(type_, {own.begin(), own.end()});
  longer.block_->items.push_back(item);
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
    std::memcpy(&bits, source.address_ + index * size, size);
    values[index] = static_cast<int64_t>(bits << unused_bits) >> unused_bits;
  }
  return values;
}

Tensor Tensor::growable(ElementType type, const Ints& shape, Memory* memory) {
  // Each element is copied about four times as the tensor grows, and a quarter of the memory is spare at most.
  const auto bytes = static_cast<int64_t>(outline(type, shape, memory).bytes());
  // A back end has more to make anew for storage that has moved, so there it moves less often.
  const int64_t spare = memory == nullptr ? bytes / 4 + kLeastRoom : bytes / 2 + 32 * kLeastRoom;
  Tensor room = outline(ElementType::Uint8, {bytes + spare});
  room.allocate(memory);
  room.block_->taken_until = room.address_ + bytes;
  return room.view(type, shape);
}

bool Tensor::is_growable() const { return block_ != nullptr && block_->taken_until != nullptr; }

void Tensor::free_room_after() {
  if (is_growable() && !is_shared()) block_->taken_until = address_ + bytes();
}

Tensor Tensor::extended(ElementType type, const Ints& shape) const {
  const Tensor longer = view(type, shape);
  if (!is_growable() || block_->taken_until != address_ + bytes() ||
      longer.bytes() > block_->buffer.size() - (address_ - block_->buffer.data())) {
    return growable(type, shape, memory());
  }
  block_->taken_until = address_ + longer.bytes();
  return longer;
}

Tensor Tensor::loaded() const {
  if (storage_ == Storage::Recipe) return recipe().compute().view(type_, shape_);
  if (storage_ != Storage::File) return *this;
  const auto size = static_cast<size_t>(encoded_size(type_, count_));
  block_->file->check_range(block_->file_offset, size);
  const Tensor tensor = uninitialized(type_, shape_);
  block_->file->read(block_->file_offset, {tensor.address_, size});
  decode_elements(type_, tensor.address_, tensor.address_, count_);
  return tensor;
}

Tensor Tensor::view(ElementType type, const Ints& shape, size_t offset) const {
  if (offset != 0 && storage_ == Storage::File) return in_file(type, shape, block_->file, block_->file_offset + offset);
  assert(offset == 0 || storage_ != Storage::Recipe);
  Tensor tensor = outline(type, shape, memory());
  tensor.share(*this, offset);
  return tensor;
}

void Tensor::share(const Tensor& owner, size_t offset) {
  block_ = owner.block_;
  storage_ = owner.storage_;
  address_ = owner.address_ == nullptr ? nullptr : owner.address_ + offset;
}

void Tensor::clear() {
  type_ = ElementType::Undefined;
  container_ = Container::Tensor;
  storage_ = Storage::None;
  count_ = 0;
  address_ = nullptr;
  block_.reset();
  shape_.clear();
}

bool Tensor::can_reuse(size_t bytes, const Memory* memory) const {
  if (address_ == nullptr || is_shared() || block_->buffer.allocator() != memory) return false;
  const size_t held = block_->buffer.size();
  return bytes <= held && held / 4 <= bytes + kBufferSlack;
}

void Tensor::renew(ElementType type, const Ints& shape) {
  if (is_in_heap() && !is_shared() && type == type_ && shape == shape_) return;
  if (can_reuse(outline(type, shape).bytes(), nullptr)) {
    address_ = block_->buffer.data();
    *this = view(type, shape);
    return;
  }
  clear();  // So that the new storage can take the place of the old.
  *this = uninitialized(type, shape);
}

void Tensor::renew_bytes(size_t bytes, Memory* memory) {
  if (!is_growable() && can_reuse(bytes, memory)) return;
  *this = outline(ElementType::Uint8, {static_cast<int64_t>(bytes)});
  allocate(memory);
}

bool identical(const Tensor& a, const Tensor& b) {
  return a.type() == b.type() && a.shape() == b.shape() &&
         (a.count() == 0 || std::memcmp(a.data(), b.data(), a.bytes()) == 0);
}

}  // namespace tenrec
