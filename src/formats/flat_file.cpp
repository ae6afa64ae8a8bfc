#include "formats/flat_file.h"

#include <algorithm>
#include <utility>

#include "base/checked.h"
#include "base/error.h"
#include "formats/library.h"
#include "tensor/encoding.h"

namespace tenrec {
namespace {

using flatbuffers::ReadScalar;
using flatbuffers::soffset_t;
using flatbuffers::uoffset_t;
using flatbuffers::voffset_t;

constexpr size_t kPage = 4096;
constexpr uint64_t kLargestBuffer = FLATBUFFERS_MAX_BUFFER_SIZE - 1;

constexpr uint64_t kFreeBytes = 16 << 20;
constexpr uint64_t kFreeWeightBytes = 64 << 20;
// Readers come back to a table, and layers share their weights.
constexpr uint64_t kUsesOfByte = 64;
constexpr uint64_t kCostOfTable = 32;

// The budget stands in for its limits, so it has no state to keep.
flatbuffers::Verifier verifier_of(const Buffer& image) { return {image.as<uint8_t>(), image.size()}; }

}  // namespace

FlatFile::FlatFile(std::shared_ptr<const ByteSource> source)
    : source_(std::move(source)),
      image_(static_cast<size_t>(std::min(source_->size, kLargestBuffer))),
      has_page_(divide_up(image_.size(), kPage)),
      budget_(kFreeBytes),
      weight_budget_(kFreeWeightBytes + kUsesOfByte * source_->size) {}

FlatTable FlatFile::root() { return {*this, follow(0)}; }

Tensor FlatFile::tensor(ElementType type, const Ints& shape, FileRange range) {
  require(type != ElementType::Undefined && type != ElementType::String, "a tensor of type {} can't be raw bytes",
          type);
  require(std::ranges::all_of(shape, [](int64_t size) { return size >= 0; }), "a constant has shape {}", shape);
  source_->check_range(range.offset, range.size);
  // In floating point, so that a damaged shape is refused as such and not as a limit.
  double bits = static_cast<double>(encoded_bits(type));
  for (const int64_t size : shape) bits *= static_cast<double>(size);
  require(bits <= 8 * static_cast<double>(range.size), "a {} tensor of shape {} has only {} bytes", type, shape,
          range.size);
  Tensor stored = Tensor::in_file(type, shape, source_, range.offset);
  spend_on_weights(encoded_size(type, stored.count()));
  return stored;
}

void FlatFile::spend_on_weights(uint64_t bytes) {
  require(bytes <= weight_budget_, "{} is damaged: it claims far more weights than it holds", source_->name);
  weight_budget_ -= bytes;
}

void FlatFile::spend(uint64_t bytes) {
  require(bytes <= budget_, "{} is damaged: it describes far more than it holds", source_->name);
  budget_ -= bytes;
}

void FlatFile::check(bool is_sound) const {
  require(is_sound, "{} is damaged or cut short: it is not a valid FlatBuffer", source_->name);
}

const uint8_t* FlatFile::fetch(size_t position, size_t size) {
  check(verifier_of(image_).Verify(position, size));
  for (size_t page = position / kPage; page * kPage < position + size; ++page) {
    if (has_page_[page]) continue;
    const size_t start = page * kPage;
    source_->read(start, {image_.data() + start, std::min(kPage, image_.size() - start)});
    has_page_[page] = true;
    budget_ += kUsesOfByte * kPage;
  }
  return image_.as<uint8_t>() + position;
}

size_t FlatFile::follow(size_t position) {
  fetch(position, sizeof(uoffset_t));
  const size_t offset = verifier_of(image_).VerifyOffset(position);
  check(offset != 0);
  return position + offset;
}

FileRange FlatFile::vector_at(size_t position, size_t element_size) {
  size_t end = 0;
  check(verifier_of(image_).VerifyVectorOrString(fetch(position, sizeof(uoffset_t)), element_size, &end));
  const size_t start = position + sizeof(uoffset_t);
  return {start, end - start};
}

std::string_view FlatFile::text_of(FileRange range) {
  const auto size = static_cast<size_t>(range.size);
  const uint8_t* start = fetch(static_cast<size_t>(range.offset), size);
  spend(size);
  return {reinterpret_cast<const char*>(start), size};
}

FlatTable::FlatTable(FlatFile& file, size_t position) : file_(&file), position_(position) {
  file.spend(kCostOfTable);
  flatbuffers::Verifier verifier = verifier_of(file.image_);
  file.check(verifier.Verify<soffset_t>(position));
  const uint8_t* table = file.fetch(position, sizeof(soffset_t));
  const size_t vtable = position - static_cast<size_t>(ReadScalar<soffset_t>(table));
  const uint8_t* vtable_size = file.fetch(vtable, sizeof(voffset_t));
  file.check(verifier.VerifyTableStart(table));
  file.fetch(vtable, ReadScalar<voffset_t>(vtable_size));
}

size_t FlatTable::position_of(int field, size_t size) const {
  if (file_ == nullptr) return 0;
  const auto* table = reinterpret_cast<const flatbuffers::Table*>(file_->image_.data() + position_);
  // The vtable starts with its own size and the table's.
  const voffset_t offset = table->GetOptionalFieldOffset(static_cast<voffset_t>((field + 2) * sizeof(voffset_t)));
  if (offset == 0) return 0;
  file_->fetch(position_ + offset, size);
  return position_ + offset;
}

size_t FlatTable::target_of(int field) const {
  const size_t position = position_of(field, 0);
  return position == 0 ? 0 : file_->follow(position);
}

void FlatTable::copy_scalar(int field, void* target, size_t size) const {
  if (const size_t position = position_of(field, size)) std::memcpy(target, file_->image_.data() + position, size);
}

std::string_view FlatTable::string(int field) const { return bytes(field); }

FlatTable FlatTable::table(int field) const {
  const size_t target = target_of(field);
  return target == 0 ? FlatTable() : FlatTable(*file_, target);
}

FlatList FlatTable::list(int field) const {
  const FileRange offsets = range(field, sizeof(uoffset_t));
  FlatList list;
  list.file_ = file_;
  list.start_ = static_cast<size_t>(offsets.offset);
  list.size_ = static_cast<size_t>(offsets.size / sizeof(uoffset_t));
  return list;
}

std::string_view FlatTable::bytes(int field, size_t element_size) const {
  const FileRange elements = range(field, element_size);
  return elements.size == 0 ? std::string_view() : file_->text_of(elements);
}

FileRange FlatTable::range(int field, size_t element_size) const {
  const size_t target = target_of(field);
  return target == 0 ? FileRange() : file_->vector_at(target, element_size);
}

size_t FlatList::target_of(int64_t index) const {
  require(index >= 0 && std::cmp_less(index, size_), "the model is damaged: it names item {} of a list of {}", index,
          size_);
  return file_->follow(start_ + static_cast<size_t>(index) * sizeof(uoffset_t));
}

FlatTable FlatList::operator[](int64_t index) const {
  const size_t target = target_of(index);
  return {*file_, target};
}

std::string_view FlatList::string(int64_t index) const {
  const size_t target = target_of(index);
  file_->spend(kCostOfTable);
  return file_->text_of(file_->vector_at(target, 1));
}

}  // namespace tenrec
