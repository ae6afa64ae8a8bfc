#include "onnx/message.h"

#include <algorithm>

#include "base/limits.h"

namespace tenrec {

using protozero::pbf_wire_type;

namespace {

// Moves past a group that starts at `next`, with those inside it. protozero knows none.
const char* past_group(const char* next, const char* end) {
  SmallVector<uint64_t> open;
  do {
    const char* const start = next;
    const uint64_t key = protozero::decode_varint(&next, end);
    if ((key & 7) == kGroupStart && key >> 3 != 0 && open.size() < kMaxNesting) {
      open.push_back(key);
    } else if ((key & 7) == kGroupEnd && key - 1 == open.back()) {
      open.pop_back();
    } else {
      if ((key & 7) == kGroupStart) throw protozero::exception();
      Message field({start, end});
      field.next();
      next = start + field.whole().size();
    }
  } while (!open.empty());
  return next;
}

}  // namespace

void Message::finish_field() {
  if (unread_ && reader_.wire_type() == pbf_wire_type::length_delimited) bytes();
  if (unread_) reader_.skip();
  unread_ = false;
}

bool Message::next() {
  finish_field();
  field_start_ = end_ - reader_.length();
  // ONNX has no groups, so any is an unknown field.
  while (field_start_ != end_ && (*field_start_ & 7) == kGroupStart) {
    field_start_ = past_group(field_start_, end_);
    reader_ = protozero::pbf_reader(field_start_, end_ - field_start_);
  }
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

Submessage::Submessage(std::string_view parent, uint32_t field) {
  for (Message fields(parent); fields.next();) {
    if (fields.field() != field) continue;
    const std::string_view part = fields.bytes();
    if (bytes_.empty()) {
      bytes_ = part;
    } else {
      if (joined_.empty()) joined_ = bytes_;
      bytes_ = joined_ += part;
    }
  }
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
