#include "formats/tflite/tensor_info.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/limits.h"
#include "formats/tflite/schema.h"

namespace tenrec::tflite {
namespace {

using enum ElementType;

constexpr uint8_t kComplex64 = 8;
constexpr uint8_t kComplex128 = 11;
constexpr ElementType kTypes[] = {Float32, Float16, Int32,    Uint8,   Int64,  String,       Bool,      Int16,
                                  Float32, Int8,    Float64,  Float64, Uint64, Undefined,    Undefined, Uint32,
                                  Uint16,  Int4,    Bfloat16, Int2,    Uint4,  Float8E4M3Fn, Float8E5M2};

Coding read_blockwise_coding(const FlatTable& details, const TensorInfo& info) {
  using namespace fields::blockwise;
  if (details.scalar<int32_t>(kZeroPoints) > 0)
    fail(ErrorCode::Unsupported, "tensor \"{}\" has a zero point for each block, which is not supported", info.name);
  Coding coding{.block_size = details.scalar<int32_t>(kBlockSize), .block_scales = details.scalar<int32_t>(kScales)};
  require(coding.block_size > 0 && !info.shape.empty(), "tensor \"{}\" can't have blocks of {}", info.name,
          coding.block_size);
  return coding;
}

Coding read_coding(const FlatTable& table, const TensorInfo& info) {
  using namespace fields::quantization;
  constexpr uint8_t kBlockwise = 2;
  const auto details = table.scalar<uint8_t>(kDetailsTag);
  if (details == kBlockwise) return read_blockwise_coding(table.table(kDetails), info);
  if (details != 0)
    fail(ErrorCode::Unsupported, "tensor \"{}\" has a kind of quantisation that is not supported", info.name);

  Coding coding{.scales = table.numbers<float>(kScales), .zero_points = table.ints<int64_t>(kZeroPoints)};
  const size_t count = coding.scales.size();
  // Some writers give plain integers a scale of 0.
  if (count == 0 || (count == 1 && coding.scales[0] == 0)) return {};
  require(std::ranges::all_of(coding.scales, [](float scale) { return std::isfinite(scale); }),
          "tensor \"{}\" has a scale that is not finite", info.name);
  if (coding.zero_points.size() <= 1)
    coding.zero_points.resize(count, coding.zero_points.empty() ? 0 : coding.zero_points[0]);
  require(coding.zero_points.size() == count, "tensor \"{}\" has {} scales, but {} zero points", info.name, count,
          coding.zero_points.size());
  if (count == 1) return coding;
  // A bias may have been given the axis of its weights.
  coding.axis = info.shape.size() == 1 ? 0 : table.scalar<int32_t>(kAxis);
  require(
      coding.axis >= 0 && coding.axis < std::ssize(info.shape) && info.shape[coding.axis] == std::ssize(coding.scales),
      "tensor \"{}\" of shape {} can't have {} scales along axis {}", info.name, info.shape, count, coding.axis);
  return coding;
}

}  // namespace

TensorInfo::TensorInfo(const FlatTable& table) : table(table) {
  using namespace fields::tensor;
  name = table.string(kName);
  const auto number = table.scalar<uint8_t>(kType);
  if (number >= std::size(kTypes))
    fail(ErrorCode::Unsupported, "tensor \"{}\" has type {}, which is newer than this reader", name, number);
  type = kTypes[number];
  is_complex = number == kComplex64 || number == kComplex128;
  is_variable = table.scalar<bool>(kIsVariable);
  shape = table.ints<int32_t>(kShape);
  if (shape.size() > kMaxRank) fail(ErrorCode::Limit, "rank {} is beyond the limit of {}", shape.size(), kMaxRank);
  dims = table.ints<int32_t>(kShapeSignature);
  if (dims.size() != shape.size()) dims = shape;
  for (int64_t& size : dims) size = std::max(size, kDynamic);
  if (is_integer(type)) coding = read_coding(table.table(kQuantization), *this);
}

ValueType TensorInfo::declared_type() const {
  if (dims.empty() && !table.scalar<bool>(fields::tensor::kHasRank)) return {.element = type};
  Dims declared;
  for (const int64_t size : dims) declared.push_back(size == kDynamic ? Dim::unknown() : Dim(size));
  return {.element = type, .dims = declared};
}

}  // namespace tenrec::tflite
