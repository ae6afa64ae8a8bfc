#include "formats/convert/message_file.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "tensor/encoding.h"

namespace tenrec {
namespace {

constexpr size_t kBytesInPiece = 1 << 18;

Tensor encoded(const Tensor& tensor) {
  const Ints shape{static_cast<int64_t>(encoded_size(tensor.type(), tensor.count()))};
  if (tensor.storage() == Storage::File) return tensor.view(ElementType::Uint8, shape);
  const Tensor stored = tensor.loaded();
  if (is_stored_as_encoded(tensor.type())) return stored.view(ElementType::Uint8, shape);
  Tensor bytes = Tensor::uninitialized(ElementType::Uint8, shape);
  encode_elements(tensor.type(), stored.data(), bytes.data(), tensor.count());
  return bytes;
}

class MessageFile {
 public:
  explicit MessageFile(const MessageWriter& message) {
    uint64_t end = 0;
    message.for_each_part(
        [&](std::string_view bytes) {
          parts_.push_back({.start = end, .bytes = std::string(bytes)});
          end += bytes.size();
        },
        [&](const Tensor& tensor) {
          parts_.push_back({.start = end, .tensor = tensor});
          end += encoded_size(tensor.type(), tensor.count());
        });
  }

  void read(uint64_t offset, std::span<std::byte> target) {
    while (!target.empty()) {
      // Of parts that start at one offset, all but the last are empty.
      const Part& part = *(std::ranges::upper_bound(parts_, offset, {}, &Part::start) - 1);
      const size_t count = copy(part, static_cast<size_t>(offset - part.start), target);
      offset += count;
      target = target.subspan(count);
    }
  }

 private:
  struct Part {
    uint64_t start;
    std::string bytes{};
    Tensor tensor{};
  };

  size_t copy(const Part& part, size_t offset, std::span<std::byte> target) {
    if (part.tensor.is_none()) return part.bytes.copy(reinterpret_cast<char*>(target.data()), target.size(), offset);
    if (current_ != &part) {
      current_ = nullptr;
      encoded_.clear();
      encoded_ = encoded(part.tensor);
      current_ = &part;
    }
    const size_t count = std::min({target.size(), encoded_.count() - offset, kBytesInPiece});
    const Tensor piece = encoded_.view(ElementType::Uint8, {static_cast<int64_t>(count)}, offset).loaded();
    std::memcpy(target.data(), piece.data(), count);
    return count;
  }

  std::vector<Part> parts_;
  const Part* current_ = nullptr;
  Tensor encoded_;
};

}  // namespace

std::shared_ptr<ByteSource> as_file(const MessageWriter& message, const std::string& name) {
  auto file = std::make_shared<ByteSource>();
  file->name = name;
  file->size = message.size();
  file->fill = [parts = std::make_shared<MessageFile>(message)](uint64_t offset, std::span<std::byte> target) {
    parts->read(offset, target);
    return true;
  };
  return file;
}

}  // namespace tenrec
