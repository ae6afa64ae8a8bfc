#include "onnx/read/tensor_reader.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/checked.h"
#include "base/error.h"
#include "graph/value_type.h"
#include "onnx/fields.h"
#include "onnx/message.h"
#include "onnx/model_limits.h"
#include "tensor/encoding.h"

namespace tenrec {
namespace {

uint64_t parse_size(std::string_view digits) {
  require(!digits.empty() && digits.size() < 19 && digits.find_first_not_of("0123456789") == std::string_view::npos,
          "its external data has \"{}\" for an offset or a length", digits);
  uint64_t size = 0;
  for (const char digit : digits) size = size * 10 + (digit - '0');
  return size;
}

void require_length(const Tensor& outline, uint64_t length) {
  const uint64_t expected = encoded_size(outline.type(), outline.count());
  require(length == expected, "it is {}, which takes {} bytes, but has {}", type_of(outline), expected, length);
}

}  // namespace

std::string normalize_location(std::string_view given) {
  std::string path(given);
  std::replace(path.begin(), path.end(), '\\', '/');
  bool escapes = path.starts_with('/') || path.contains(':') || path.contains('\0');
  std::string location;
  for (size_t start = 0, end = 0; start <= path.size(); start = end + 1) {
    end = std::min(path.find('/', start), path.size());
    const std::string_view part = std::string_view(path).substr(start, end - start);
    if (part == "..") {
      escapes = escapes || location.empty();
      location.resize(location.contains('/') ? location.rfind('/') : 0);
    } else if (!part.empty() && part != ".") {
      location += text(location.empty() ? "{}" : "/{}", part);
    }
  }
  require(!escapes, "its external data is at \"{}\", which leaves the model's folder", given);
  require(!location.empty(), "its external data has no location");
  return location;
}

Tensor keeping_nans(const Tensor& decoded, std::string_view encoded) {
  if (!is_float(decoded.type()) || is_stored_as_encoded(decoded.type())) return decoded;
  const std::span<const float> numbers = decoded.span<const float>();
  if (std::none_of(numbers.begin(), numbers.end(), [](float number) { return std::isnan(number); })) return decoded;
  const auto copy = std::make_shared<ByteSource>();
  copy->size = encoded.size();
  copy->fill = [bytes = std::string(encoded)](uint64_t offset, std::span<std::byte> target) {
    std::memcpy(target.data(), bytes.data() + offset, target.size());
    return true;
  };
  return Tensor::in_file(decoded.type(), decoded.shape(), copy, 0);
}

struct TensorReader::Fields {
  // Encoded elements: some that are still in the file, and then some that are here.
  struct Elements {
    uint64_t offset_in_file = 0;
    uint64_t length_in_file = 0;
    std::string bytes;

    uint64_t size() const { return length_in_file + bytes.size(); }
  };

  std::string_view name;
  int64_t type = 0;
  Ints shape;
  Elements raw;
  Elements floats;
  Elements doubles;
  Ints integers;
  std::vector<std::string> strings;
  bool external = false;
  std::vector<std::string_view> external_entries;
};

void TensorReader::append_from_file(uint64_t offset, uint64_t length, std::string& bytes) const {
  file_->check_range(offset, length);
  const size_t start = bytes.size();
  check_count(start + length, file_->size, "bytes in a tensor of this file");
  bytes.resize(checked_size(start + length));
  file_->read(offset, std::as_writable_bytes(std::span(bytes).subspan(start)));
}

TensorReader::Fields TensorReader::read_fields(std::string_view message) const {
  using namespace fields::tensor;
  Fields fields;
  for (Message tensor(message); tensor.next();) {
    switch (tensor.field()) {
      case kName: fields.name = tensor.bytes(); break;
      case kDataType: fields.type = tensor.integer(); break;
      case kDims: tensor.append_integers(fields.shape); break;
      case kRawData: fields.raw = {.bytes = std::string(tensor.bytes())}; break;
      case kFloatData: tensor.append_fixed(sizeof(float), fields.floats.bytes); break;
      case kDoubleData: tensor.append_fixed(sizeof(double), fields.doubles.bytes); break;
      case kInt32Data:
      case kInt64Data:
      case kUint64Data: tensor.append_integers(fields.integers); break;
      case kStringData: fields.strings.emplace_back(tensor.bytes()); break;
      case kRawDataInFile:
      case kFloatDataInFile: {
        const std::string_view range = tensor.bytes();
        const uint64_t offset = find_integer(range, fields::pair::kFirst);
        const uint64_t length = find_integer(range, fields::pair::kSecond);
        if (tensor.field() == kRawDataInFile) {
          fields.raw = {.offset_in_file = offset, .length_in_file = length};
        } else if (fields.floats.size() == 0) {
          fields.floats = {.offset_in_file = offset, .length_in_file = length};
        } else {
          append_from_file(offset, length, fields.floats.bytes);
        }
        break;
      }
      case kDataLocation: fields.external = tensor.integer() == 1; break;
      case kExternalData: fields.external_entries.push_back(tensor.bytes()); break;
      default: break;
    }
  }
  return fields;
}

Tensor TensorReader::read_alone(std::string_view message) {
  Fields fields = read_fields(message);
  return read_elements(fields, Need::Used);
}

Tensor TensorReader::read(std::string_view message, Need need) {
  Fields fields = read_fields(message);
  try {
    return read_elements(fields, need);
  } catch (Error& error) {
    error.message = text("tensor \"{}\": {}", fields.name, error.message);
    throw;
  }
}

Tensor TensorReader::read_elements(Fields& fields, Need need) {
  const Tensor outline = Tensor::outline(element_type_numbered(fields.type), fields.shape);
  const ElementType type = outline.type();
  if (type == ElementType::String) {
    require(fields.strings.size() == outline.count(), "it has {} strings for the shape {}", fields.strings.size(),
            fields.shape);
    return Tensor::of_strings(fields.strings).reshaped(fields.shape);
  }
  if (fields.external) return read_external(fields, outline, need);

  // As in ONNX Runtime, raw data counts if there is any, and otherwise the field for the type.
  using enum ElementType;
  const bool is_typed = fields.raw.size() == 0;
  Fields::Elements& elements = is_typed && type == Float32   ? fields.floats
                               : is_typed && type == Float64 ? fields.doubles
                                                             : fields.raw;
  if (is_typed && &elements == &fields.raw) {
    // Each integer holds one element's bits, or one byte of packed elements.
    const size_t width = divide_up(encoded_bits(type), 8);
    for (const int64_t& integer : fields.integers)
      elements.bytes.append(reinterpret_cast<const char*>(&integer), width);
  }
  require(elements.size() > 0 || fields.floats.size() + fields.doubles.size() + fields.integers.size() == 0,
          "it is {}, but holds elements of another type", type_of(outline));
  require_length(outline, elements.size());
  if (elements.length_in_file > 0) {
    if (elements.bytes.empty()) return Tensor::in_file(type, fields.shape, file_, elements.offset_in_file);
    std::string first;
    append_from_file(elements.offset_in_file, elements.length_in_file, first);
    elements.bytes.insert(0, first);
  }
  const Tensor tensor = Tensor::uninitialized(type, fields.shape);
  decode_elements(type, reinterpret_cast<const std::byte*>(elements.bytes.data()), tensor.data(), tensor.count());
  return keeping_nans(tensor, elements.bytes);
}

Tensor TensorReader::read_external(const Fields& fields, const Tensor& outline, Need need) {
  std::string_view given;
  uint64_t offset = 0;
  for (const std::string_view entry : fields.external_entries) {
    const std::string_view key = find_bytes(entry, fields::pair::kFirst);
    const std::string_view value = find_bytes(entry, fields::pair::kSecond);
    if (key == "location") given = value;
    if (key == "offset") offset = parse_size(value);
    if (key == "length" && parse_size(value) != 0) require_length(outline, parse_size(value));
  }
  const std::string location = normalize_location(given);
  // From the back, since tensors that share a file are neighbours.
  auto file = std::find_if(external_files_.rbegin(), external_files_.rend(),
                           [&](const std::shared_ptr<ExternalFile>& known) { return known->name == location; });
  if (file == external_files_.rend()) {
    check_count(external_files_.size() + 1, kMostExternalFiles, "files of external data");
    external_files_.push_back(std::make_shared<ExternalFile>());
    file = external_files_.rbegin();
    (*file)->name = location;
  }
  if (need == Need::Used) (*file)->is_used = true;
  return Tensor::in_file(outline.type(), outline.shape(), *file, offset);
}

Tensor TensorReader::read_sparse(std::string_view message) {
  using namespace fields::sparse_tensor;
  Ints shape;
  for (Message sparse(message); sparse.next();) {
    if (sparse.field() == kDims) sparse.append_integers(shape);
  }
  const Tensor values = read(Submessage(message, kValues)).loaded();
  if (values.count() == 0) return Tensor::zeros(values.type(), shape);
  return densified(values, read(Submessage(message, kIndices)), shape);
}

Tensor densified(const Tensor& values, const Tensor& index_tensor, const Ints& shape) {
  const Tensor dense = Tensor::zeros(values.type(), shape);
  const Ints limits = index_tensor.rank() == 2 ? shape : Ints{static_cast<int64_t>(dense.count())};
  const Ints indices = index_tensor.to_ints();
  require(indices.size() == uint64_t{values.count()} * limits.size(),
          "a sparse tensor has {} values, but indices of shape {}", values.count(), index_tensor.shape());
  const size_t size = element_size(values.type());
  for (size_t value = 0, next = 0; value < values.count(); ++value) {
    size_t position = 0;
    for (const int64_t limit : limits) {
      const int64_t index = indices[next++];
      require(index >= 0 && index < limit, "a sparse tensor of shape {} has the index {}", shape, index);
      position = static_cast<size_t>(position * limit + index);
    }
    std::memcpy(dense.data() + position * size, values.data() + value * size, size);
  }
  return dense;
}

}  // namespace tenrec
