#include "onnx/write/tensor_writer.h"

#include <cstring>
#include <utility>

#include "base/text.h"
#include "onnx/fields.h"
#include "tensor/encoding.h"
#include "tensor/strings.h"

namespace tenrec {
namespace {

// Native runtimes map external tensors into memory, which is worth a page of padding for a large one.
uint64_t alignment_for(uint64_t length) { return length >= 1 << 20 ? 4096 : 64; }

// Leaves room for padding, and for what browsers take off their limit.
constexpr uint64_t kFullFile = kLargestFile - (16 << 20);

MessageWriter write_outline(const Tensor& tensor, std::string_view name) {
  using namespace fields::tensor;
  MessageWriter message;
  for (const int64_t size : tensor.shape()) message.integer(kDims, size);
  message.integer(kDataType, static_cast<int64_t>(tensor.type()));
  message.bytes_unless_empty(kName, name);
  return message;
}

MessageWriter write_whole(const Tensor& tensor, std::string_view name) {
  MessageWriter message = write_outline(tensor, name);
  if (tensor.type() == ElementType::String) {
    for (const StringHandle string : tensor.span<StringHandle>())
      message.bytes(fields::tensor::kStringData, string_of(string));
  } else {
    MessageWriter elements;
    elements.append_elements(tensor);
    message.message(fields::tensor::kRawData, elements);
  }
  return message;
}

}  // namespace

std::string TensorWriter::location_of(size_t file) const { return text(file == 0 ? "{}" : "{}_{}", location_, file); }

bool TensorWriter::restart_with_all_external() {
  files_.clear();
  return !location_.empty() && !std::exchange(is_all_external_, true);
}

MessageWriter TensorWriter::write(const Tensor& tensor, std::string_view name, bool is_in_node) {
  using namespace fields::tensor;
  const uint64_t length = tensor.type() == ElementType::String ? 0 : encoded_size(tensor.type(), tensor.count());
  if (location_.empty() || length == 0 || length < threshold_ || (is_in_node && !is_all_external_))
    return write_whole(tensor, name);

  if (files_.empty() || files_.back().size() + length > kFullFile) files_.emplace_back();
  MessageWriter& file = files_.back();
  file.append(std::string(static_cast<size_t>(-file.size() % alignment_for(length)), '\0'));
  MessageWriter message = write_outline(tensor, name);
  message.entry(kExternalData, "location", location_of(files_.size() - 1));
  message.entry(kExternalData, "offset", text("{}", file.size()));
  message.entry(kExternalData, "length", text("{}", length));
  message.integer(kDataLocation, 1);
  file.append_elements(tensor);
  return message;
}

MessageWriter TensorWriter::write_sparse(const Tensor& dense, std::string_view name) {
  using namespace fields::sparse_tensor;
  const Tensor all = dense.loaded();
  const size_t size = element_size(all.type());
  Ints positions;
  for (size_t position = 0; position < all.count(); ++position) {
    uint64_t bits = 0;
    std::memcpy(&bits, all.data() + position * size, size);
    if (bits != 0) positions.push_back(static_cast<int64_t>(position));
  }
  const Tensor values = Tensor::uninitialized(all.type(), {std::ssize(positions)});
  for (size_t index = 0; index < positions.size(); ++index)
    std::memcpy(values.data() + index * size, all.data() + positions[index] * size, size);

  MessageWriter message;
  message.message(kValues, write_whole(values, name));
  message.message(kIndices, write_whole(Tensor::of_ints(positions), {}));
  for (const int64_t length : all.shape()) message.integer(kDims, length);
  return message;
}

}  // namespace tenrec
