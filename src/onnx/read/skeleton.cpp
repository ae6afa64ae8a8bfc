#include "onnx/read/skeleton.h"

#include <algorithm>
#include <iterator>
#include <optional>

#include "base/checked.h"
#include "base/error.h"
#include "base/limits.h"
#include "onnx/fields.h"
#include "onnx/message.h"

namespace tenrec {
namespace {

// A field up to this size is copied as it is.
constexpr uint64_t kLargestCopied = 1024;
constexpr uint64_t kWindowSize = 16 << 10;

// The messages on the way from a model to a tensor.
enum class Part : uint8_t { Model, Function, Graph, Node, Attribute, Tensor };

std::optional<Part> child_of(Part parent, uint64_t field) {
  if (parent == Part::Model && field == fields::model::kGraph) return Part::Graph;
  if (parent == Part::Model && field == fields::model::kFunctions) return Part::Function;
  if (parent == Part::Function && field == fields::function::kNode) return Part::Node;
  if (parent == Part::Graph && field == fields::graph::kNode) return Part::Node;
  if (parent == Part::Graph && field == fields::graph::kInitializer) return Part::Tensor;
  if (parent == Part::Node && field == fields::node::kAttribute) return Part::Attribute;
  if (parent == Part::Attribute && field == fields::attribute::kTensor) return Part::Tensor;
  if (parent == Part::Attribute && field == fields::attribute::kGraph) return Part::Graph;
  return std::nullopt;
}

class SkeletonReader {
 public:
  explicit SkeletonReader(const ByteSource& file) : file_(file) {}

  // Appends the message from the current position up to `end`. Its parent goes on until `outer_end`.
  void copy_message(std::string& copy, Part part, uint64_t end, uint64_t outer_end, size_t depth) {
    if (depth > 3 * kMaxNesting + 4) fail(ErrorCode::Limit, "subgraphs are nested more than {} deep", kMaxNesting);
    size_t open_groups = 0;
    while (position_ < end) {
      const uint64_t start = position_;
      const uint64_t key = varint();
      const uint64_t length = payload_length(key);
      if (position_ > end || length > end - position_) overrun(part, length);

      const uint64_t field = key >> 3;
      if ((key & 7) == kGroupStart) ++open_groups;
      if ((key & 7) == kGroupEnd && open_groups-- == 0) throw protozero::exception();
      // The fields of a group are not its parent's.
      const std::optional<Part> child = open_groups > 0 ? std::nullopt : child_of(part, field);
      // Packed floats have the bytes of raw data.
      const bool elements = part == Part::Tensor && open_groups == 0 &&
                            (field == fields::tensor::kRawData || field == fields::tensor::kFloatData);
      if (length > kLargestCopied && child) {
        const size_t child_start = copy.size();
        copy_message(copy, *child, position_ + length, end, depth + 1);
        std::string header;
        for (const uint64_t number : {key, uint64_t{copy.size() - child_start}})
          protozero::write_varint(std::back_inserter(header), number);
        copy.insert(child_start, header);
      } else if (length > kLargestCopied && elements) {
        std::string range;
        protozero::pbf_writer pair(range);
        pair.add_uint64(fields::pair::kFirst, position_);
        pair.add_uint64(fields::pair::kSecond, length);
        using namespace fields::tensor;
        protozero::pbf_writer(copy).add_message(field == kRawData ? kRawDataInFile : kFloatDataInFile, range);
        position_ += length;
      } else {
        // An attribute that is a list leads to no tensor, and a forest's lists have millions of fields.
        const bool is_list = part == Part::Attribute && open_groups == 0 && field >= fields::attribute::kFloats &&
                             field <= fields::attribute::kStrings;
        position_ = is_list ? end : position_ + length;
        // Its node's other lists are likely to follow.
        if (is_list) make_room(copy, outer_end - start);
        for (uint64_t piece = start; piece < position_; piece += kWindowSize)
          copy += bytes_at(piece, std::min(kWindowSize, position_ - piece));
      }
    }
  }

 private:
  // With some to spare, since a string that overflows doubles.
  static void make_room(std::string& copy, uint64_t bytes) {
    if (copy.size() + bytes > copy.capacity())
      copy.reserve(checked_size(2 * uint64_t{copy.size()} + bytes + bytes / 8));
  }

  // `length` is at most kWindowSize.
  std::string_view bytes_at(uint64_t offset, uint64_t length) {
    if (offset < window_start_ || offset + length > window_start_ + window_.size()) {
      window_start_ = offset;
      window_.resize(checked_size(std::min(kWindowSize, file_.size - offset)));
      file_.read(offset, std::as_writable_bytes(std::span(window_)));
    }
    return std::string_view(window_).substr(static_cast<size_t>(offset - window_start_), static_cast<size_t>(length));
  }

  uint64_t varint() {
    const std::string_view bytes =
        bytes_at(position_, std::min<uint64_t>(protozero::max_varint_length, file_.size - position_));
    const char* next = bytes.data();
    try {
      const uint64_t value = protozero::decode_varint(&next, bytes.data() + bytes.size());
      position_ += next - bytes.data();
      return value;
    } catch (const protozero::end_of_buffer_exception&) {
      overrun(Part::Model, bytes.size() + 1);
    }
  }

  // Moves past a field's key and length, and past the whole of a varint.
  uint64_t payload_length(uint64_t key) {
    if (key >> 3 == 0) throw protozero::exception();
    if ((key & 7) == kGroupStart || (key & 7) == kGroupEnd) return 0;
    switch (static_cast<protozero::pbf_wire_type>(key & 7)) {
      case protozero::pbf_wire_type::varint: varint(); return 0;
      case protozero::pbf_wire_type::fixed64: return 8;
      case protozero::pbf_wire_type::length_delimited: return varint();
      case protozero::pbf_wire_type::fixed32: return 4;
      default: throw protozero::unknown_pbf_wire_type_exception();
    }
  }

  [[noreturn]] void overrun(Part part, uint64_t length) const {
    if (part != Part::Model) throw protozero::end_of_buffer_exception();
    fail(ErrorCode::InvalidModel, "{} is cut short: it has {} bytes of at least {}. Download it again", file_.name,
         file_.size, position_ + length);
  }

  const ByteSource& file_;
  uint64_t position_ = 0;
  uint64_t window_start_ = 0;
  std::string window_;
};

}  // namespace

std::string read_skeleton(const ByteSource& file) {
  std::string skeleton;
  SkeletonReader(file).copy_message(skeleton, Part::Model, file.size, file.size, 0);
  return skeleton;
}

}  // namespace tenrec
