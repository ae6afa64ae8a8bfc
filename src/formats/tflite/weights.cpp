#include "formats/tflite/weights.h"

#include <cstring>

#include "base/error.h"
#include "formats/tflite/schema.h"
#include "formats/tflite/sparse_layout.h"
#include "kernels/elementwise/convert.h"
#include "kernels/elementwise/strided_copy.h"
#include "tensor/shape.h"
#include "tensor/strings.h"

namespace tenrec::tflite {
namespace {

class Deferred final : public Recipe {
 public:
  explicit Deferred(Function<Tensor()> compute) : compute_(std::move(compute)) {}
  Tensor compute() const override { return compute_(); }

 private:
  Function<Tensor()> compute_;
};

Tensor deferred(ElementType type, const Ints& shape, Function<Tensor()> compute) {
  return Tensor::from_recipe(type, shape, std::make_shared<Deferred>(std::move(compute)));
}

Tensor gathered(const Tensor& source, const Ints& shape, const Ints& strides) {
  Tensor result = Tensor::uninitialized(source.type(), shape);
  if (result.count() > 0)
    kernels::StridedCopy(shape, strides, dense_strides(shape), source.element_bytes())
        .run(source.data(), result.data());
  return result;
}

// A file of more than 2 GB has its buffers after the FlatBuffer. An offset of 1 is a writer's placeholder.
FileRange range_of(const FlatTable& buffer) {
  using namespace fields::buffer;
  const auto offset = buffer.scalar<uint64_t>(kOffset);
  return offset > 1 ? FileRange{offset, buffer.scalar<uint64_t>(kSize)} : buffer.range(kData);
}

// The count, then the offset of each string and of the end, then the characters.
Tensor read_strings(FlatFile& file, const TensorInfo& info, FileRange range) {
  const auto size = static_cast<int64_t>(std::min<uint64_t>(range.size, INT32_MAX));
  const Tensor bytes = file.tensor(ElementType::Uint8, {size}, range).loaded();
  const auto word = [&](size_t index) {
    require(index < bytes.count() / sizeof(uint32_t), "the strings of tensor \"{}\" are cut short", info.name);
    uint32_t number = 0;
    std::memcpy(&number, bytes.data() + index * sizeof number, sizeof number);
    return number;
  };
  const size_t count = Tensor::outline(ElementType::String, info.shape).count();
  require(word(0) == count, "tensor \"{}\" of shape {} has {} strings", info.name, info.shape, word(0));
  std::vector<std::string> strings;
  for (size_t index = 1; index <= count; ++index) {
    const uint32_t start = word(index);
    const uint32_t end = word(index + 1);
    require(start <= end && end <= bytes.count(), "the strings of tensor \"{}\" are damaged", info.name);
    strings.emplace_back(bytes.as<char>() + start, end - start);
  }
  return Tensor::of_strings(strings).reshaped(info.shape);
}

Tensor read_sparse(FlatFile& file, const TensorInfo& info, FileRange range) {
  Tensor::outline(info.type, info.shape);  // It throws for a shape whose strides would overflow.
  SparseLayout layout(info.table.table(fields::tensor::kSparsity), info);
  const Tensor stored = file.tensor(info.type, {layout.stored_count()}, range);
  return deferred(info.type, info.shape,
                  [layout = std::move(layout), stored] { return layout.spread(stored.loaded()); });
}

}  // namespace

Tensor read_constant(FlatFile& file, const FlatList& buffers, const TensorInfo& info) {
  using namespace fields::tensor;
  if (info.table.scalar<uint32_t>(kExternalBuffer) != 0)
    fail(ErrorCode::Unsupported, "tensor \"{}\" is stored in another file, which is not supported", info.name);
  const auto buffer = info.table.scalar<uint32_t>(kBuffer);
  const FileRange range = buffer == 0 && buffers.empty() ? FileRange() : range_of(buffers[buffer]);
  const bool is_sparse = info.table.has(kSparsity);
  if (range.size == 0 && !is_sparse && !info.shape.contains(0)) return {};

  if (info.type == ElementType::Undefined || info.is_complex)
    fail(ErrorCode::Unsupported, "constant \"{}\" is of a type that is not supported", info.name);
  for (const int64_t size : info.shape) require(size >= 0, "constant \"{}\" has shape {}", info.name, info.shape);
  if (info.shape.contains(0)) return Tensor::zeros(info.type, info.shape);
  if (info.type == ElementType::String) return read_strings(file, info, range);
  return is_sparse ? read_sparse(file, info, range) : file.tensor(info.type, info.shape, range);
}

Tensor transposed(const Tensor& tensor, const Ints& permutation) {
  const Ints shape = permuted(tensor.shape(), permutation);
  const Ints strides = permuted(dense_strides(tensor.shape()), permutation);
  if (tensor.count() == 0 || is_contiguous(shape, strides)) return tensor.reshaped(shape);
  if (tensor.is_in_heap()) return gathered(tensor, shape, strides);
  return deferred(tensor.type(), shape, [=] { return gathered(tensor.loaded(), shape, strides); });
}

Tensor as_bytes(const Tensor& tensor) {
  return deferred(storage_type(tensor.type()), tensor.shape(), [=] { return tensor.loaded(); });
}

uint64_t weight_bytes(const Tensor& tensor) {
  uint64_t bytes = tensor.bytes();
  if (tensor.type() != ElementType::String) return bytes;
  for (const StringHandle handle : tensor.span<StringHandle>()) bytes += string_of(handle).size();
  return bytes;
}

Tensor filled(ElementType type, const Ints& shape, double number) {
  require(type != ElementType::Undefined && type != ElementType::String, "a {} tensor stands where numbers should",
          type);
  Tensor element = Tensor::uninitialized(type, {});
  kernels::convert(ElementType::Float64, &number, storage_type(type), element.data(), 1);
  if (shape.empty()) return element;
  return deferred(type, shape, [=] { return gathered(element, shape, Ints(shape.size())); });
}

}  // namespace tenrec::tflite
