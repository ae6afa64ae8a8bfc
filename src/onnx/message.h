#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

// protozero asserts on some kinds of damage, such as a field numbered 0.
#define protozero_assert(holds) ((holds) ? void() : throw protozero::exception())  // NOLINT
#include <protozero/exception.hpp>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "base/small_vector.h"

namespace tenrec {

// The wire types that protozero lacks.
constexpr uint8_t kGroupStart = 3;
constexpr uint8_t kGroupEnd = 4;

// A protobuf message, read a field at a time. protozero leaves the wire type to its caller; this checks it. Damage
// throws protozero::exception.
class Message {
 public:
  explicit Message(std::string_view bytes) : reader_(bytes.data(), bytes.size()), end_(bytes.data() + bytes.size()) {}

  // Moves to the next field, past the current one if that wasn't read.
  bool next();
  uint32_t field() const { return field_; }

  int64_t integer();
  float real();
  std::string_view bytes();
  // The field as it is encoded, with its key. It may have been read already.
  std::string_view whole();
  // A repeated field may be packed or not.
  void append_integers(Ints& values);
  void append_fixed(size_t width, std::string& little_endian);

 private:
  void finish_field();
  void take(protozero::pbf_wire_type expected);

  protozero::pbf_reader reader_;
  const char* field_start_ = nullptr;
  const char* end_;
  uint32_t field_ = 0;  // In debug builds protozero forgets it once the field has been read.
  bool unread_ = false;
};

// A field that holds one message, which protobuf merges from all the parts that it comes in. Empty if there is none.
class Submessage {
 public:
  Submessage(std::string_view parent, uint32_t field);
  Submessage(const Submessage&) = delete;
  Submessage& operator=(const Submessage&) = delete;

  operator std::string_view() const { return bytes_; }

 private:
  std::string_view bytes_;
  std::string joined_;
};

// The last occurrence of a field that holds bytes or a string; empty if there is none.
std::string_view find_bytes(std::string_view message, uint32_t field);
int64_t find_integer(std::string_view message, uint32_t field, int64_t fallback = 0);

// A bit for each field number. The last bit stands for all from 63 on.
template <class... Fields>
constexpr uint64_t field_set(Fields... fields) {
  return ((uint64_t{1} << fields) | ...);
}
// The message with only those fields.
std::string select_fields(std::string_view message, uint64_t set);

}  // namespace tenrec
