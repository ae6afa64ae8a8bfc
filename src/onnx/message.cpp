#include "onnx/message.h"

#include <algorithm>

namespace tenrec {

using protozero::pbf_wire_type;

void Message::finish_field() {
  if (unread_ && reader_.wire_type() == pbf_wire_type::length_delimited) bytes();
  if (unread_) reader_.skip();
  unread_ = false;
}

bool Message::next() {
  finish_field();
  field_start_ = end_ - reader_.length();
  unread_ = reader_.next();
  field_ = reader_.tag();
  return unread_;
}

std::string_view Message::whole() {
  finish_field();
  return {field_start_, end_ - reader_.length()};
}

void Message::take(pbf_wire_type expected) {
  if (reader_.wire_type() != expected) throw protozero::unknown_pbf_wire_type_exception();
  unread_ = false;
}

int64_t Message::integer() {
  take(pbf_wire_type::varint);
  return reader_.get_int64();
}

float Message::real() {
  take(pbf_wire_type::fixed32);
  return reader_.get_float();
}

std::string_view Message::bytes() {
  take(pbf_wire_type::length_delimited);
  const protozero::data_view view = reader_.get_view();
  // protozero's own check adds the length to a pointer, which can wrap in 32 bits.
  if (view.size() > static_cast<size_t>(end_ - view.data())) throw protozero::end_of_buffer_exception();
  return {view.data(), view.size()};
}

void Message::append_integers(Ints& values) {
  if (reader_.wire_type() == pbf_wire_type::varint) return values.push_back(integer());
  const std::string_view packed = bytes();
  const char* const end = packed.data() + packed.size();
  for (const char* next = packed.data(); next != end;) {
    values.push_back(static_cast<int64_t>(protozero::decode_varint(&next, end)));
  }
}

void Message::append_fixed(size_t width, std::string& little_endian) {
  if (reader_.wire_type() == pbf_wire_type::length_delimited) {
    const std::string_view packed = bytes();
    if (packed.size() % width != 0) throw protozero::exception();
    little_endian += packed;
    return;
  }
  take(width == 4 ? pbf_wire_type::fixed32 : pbf_wire_type::fixed64);
  const uint64_t bits = width == 4 ? reader_.get_fixed32() : reader_.get_fixed64();
  little_endian.append(reinterpret_cast<const char*>(&bits), width);
}

std::string_view find_bytes(std::string_view message, uint32_t field) {
  std::string_view found;
  for (Message fields(message); fields.next();) {
    if (fields.field() == field) found = fields.bytes();
  }
  return found;
}

int64_t find_integer(std::string_view message, uint32_t field, int64_t fallback) {
  for (Message fields(message); fields.next();) {
    if (fields.field() == field) fallback = fields.integer();
  }
  return fallback;
}

std::string select_fields(std::string_view message, uint64_t set) {
  std::string selected;
  for (Message fields(message); fields.next();) {
    if ((set & field_set(std::min(fields.field(), 63U))) != 0) selected += fields.whole();
  }
  return selected;
}

}  // namespace tenrec
