#include "onnx/message_writer.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "onnx/fields.h"
#include "onnx/message.h"
#include "tensor/encoding.h"

namespace tenrec {
namespace {

using protozero::pbf_wire_type;

// A multiple of four, so that packed elements are cut between bytes.
constexpr size_t kElementsInPiece = 1 << 16;

uint64_t key(uint32_t field, pbf_wire_type type) { return field << 3 | std::to_underlying(type); }

void write_elements(const Tensor& tensor, FunctionRef<void(std::string_view)> sink) {
  const ElementType type = tensor.type();
  for (size_t first = 0, count = 0; first < tensor.count(); first += count) {
    count = std::min(kElementsInPiece, tensor.count() - first);
    const Ints shape{static_cast<int64_t>(encoded_size(type, count))};
    Tensor piece;
    if (tensor.storage() == Storage::File) {
      piece = tensor.view(ElementType::Uint8, shape, static_cast<size_t>(encoded_size(type, first))).loaded();
    } else {
      piece = Tensor::uninitialized(ElementType::Uint8, shape);
      encode_elements(type, tensor.data() + first * element_size(type), piece.data(), count);
    }
    sink({piece.as<char>(), piece.count()});
  }
}

}  // namespace

MessageWriter::MessageWriter() = default;
MessageWriter::MessageWriter(const MessageWriter& other) = default;
MessageWriter::~MessageWriter() = default;

void MessageWriter::varint(uint64_t value) { protozero::write_varint(std::back_inserter(bytes_), value); }

void MessageWriter::integer(uint32_t field, int64_t value) {
  varint(key(field, pbf_wire_type::varint));
  varint(value);
}

void MessageWriter::real(uint32_t field, float value) {
  varint(key(field, pbf_wire_type::fixed32));
  append({reinterpret_cast<const char*>(&value), sizeof value});
}

void MessageWriter::bytes(uint32_t field, std::string_view value) {
  varint(key(field, pbf_wire_type::length_delimited));
  varint(value.size());
  append(value);
}

void MessageWriter::bytes_unless_empty(uint32_t field, std::string_view value) {
  if (!value.empty()) bytes(field, value);
}

void MessageWriter::message(uint32_t field, const MessageWriter& inner) {
  varint(key(field, pbf_wire_type::length_delimited));
  varint(inner.size());
  append(inner);
}

void MessageWriter::entry(uint32_t field, std::string_view key, std::string_view value) {
  MessageWriter pair;
  pair.bytes(fields::pair::kFirst, key);
  pair.bytes(fields::pair::kSecond, value);
  message(field, pair);
}

void MessageWriter::append(const MessageWriter& other) {
  for (size_t index = 0; index < other.tensors_.size(); ++index) {
    append_elements(other.tensors_[index]);
    positions_.back() += other.positions_[index];
  }
  append(other.bytes_);
}

void MessageWriter::append_elements(const Tensor& tensor) {
  tensors_.push_back(tensor);
  positions_.push_back(std::ssize(bytes_));
  element_bytes_ += encoded_size(tensor.type(), tensor.count());
}

void MessageWriter::write(FunctionRef<void(std::string_view)> sink) const {
  for_each_part(sink, [&](const Tensor& tensor) { write_elements(tensor, sink); });
}

void MessageWriter::for_each_part(FunctionRef<void(std::string_view)> on_bytes,
                                  FunctionRef<void(const Tensor&)> on_tensor) const {
  const char* next = bytes_.data();
  for (size_t index = 0; index < tensors_.size(); ++index) {
    const char* const end = bytes_.data() + positions_[index];
    on_bytes({std::exchange(next, end), end});
    on_tensor(tensors_[index]);
  }
  on_bytes({next, bytes_.data() + bytes_.size()});
}

}  // namespace tenrec
