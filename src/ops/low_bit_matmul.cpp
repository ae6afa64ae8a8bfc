#include <algorithm>
#include <bit>

#include "base/buffer.h"
#include "kernels/low_bit/low_bit_gemm.h"
#include "ops/activation.h"
#include "ops/epilogue.h"
#include "ops/registry.h"

// MatMulNBits(a, codes, bias?, residual?, scales, zero points?, block indices?), with the attributes and the weights of
// ONNX Runtime's operator, and the epilogue of MatMul. With `levels`, 4-bit codes pick among those sixteen numbers.
namespace tenrec {
namespace {

using kernels::kLowBitGroup;
using kernels::LowBitMatrix;

constexpr size_t kCodes = 1;
constexpr size_t kScales = 4;
constexpr size_t kZeroPoints = 5;
constexpr size_t kBlockIndices = 6;
constexpr size_t kWeightInputs[] = {kCodes, kScales, kZeroPoints, kBlockIndices};

LowBitMatrix describe_weights(const Attributes& attributes) {
  const int64_t depth = attributes.integer("K");
  const int64_t columns = attributes.integer("N");
  const int64_t bits = attributes.integer("bits", 4);
  const int64_t block_size = attributes.integer("block_size");
  require(depth >= 0 && columns >= 0, "K is {} and N is {}, but neither may be negative", depth, columns);
  if (bits != 2 && bits != 4 && bits != 8) fail(ErrorCode::Unsupported, "bits is {}, but must be 2, 4 or 8", bits);
  require(block_size >= 16 && block_size <= 1 << 24 && std::has_single_bit(static_cast<size_t>(block_size)),
          "block_size is {}, but must be a power of two from 16 to 2^24", block_size);
  return {.depth = checked_size(depth),
          .columns = checked_size(columns),
          .bits = static_cast<size_t>(bits),
          .block_size = static_cast<size_t>(block_size)};
}

// Files give these flat, or with an axis for the columns and any number of others.
void require_per_column(const ShapeContext& context, size_t input, const char* name, size_t columns, size_t length) {
  if (!context.has_rank(input)) return;
  const Dims& dims = context.dims(input);
  const auto count = static_cast<int64_t>(checked_size(columns, length));
  require(!conflicts(product(dims), count) && (dims.size() < 2 || dims.back() == count || dims[0] == count ||
                                               !conflicts(dims[0], static_cast<int64_t>(columns))),
          "the {} have shape {}, but must have {} elements for each of {} columns", name, dims, length, columns);
}

// `pack` relies on the checks of constant weights, so nothing that may be unknown is asked for before them.
void infer_low_bit_matmul(ShapeContext& context) {
  const LowBitMatrix b = describe_weights(context.attributes);
  context.require_float32(0);
  context.require_float32(kScales);
  require(context.type(kCodes) == ElementType::Uint8, "the weights are {}, but must be uint8", context.type(kCodes));
  require_per_column(context, kCodes, "weights", b.columns, checked_size(b.blocks(), b.block_size * b.bits / 8));
  require_per_column(context, kScales, "scales", b.columns, b.blocks());
  if (context.has(kZeroPoints)) {
    const bool are_codes = context.type(kZeroPoints) == ElementType::Uint8;
    if (!are_codes) context.require_float32(kZeroPoints);
    require_per_column(context, kZeroPoints, "zero points", b.columns,
                       are_codes ? divide_up(b.blocks() * b.bits, 8) : b.blocks());
  }
  const auto depth = static_cast<int64_t>(b.depth);
  if (context.has(kBlockIndices) && context.has_rank(kBlockIndices)) {
    const Dim count = product(context.dims(kBlockIndices));
    require(context.type(kBlockIndices) == ElementType::Int32 &&
                (!conflicts(count, depth) || count == static_cast<int64_t>(b.blocks() * b.block_size)),
            "g_idx is {}, but must be int32[{}]", context.value_type(kBlockIndices), depth);
  }
  Dims dims = context.dims(0);
  require(!dims.empty() && !conflicts(dims.back(), depth), "the input has shape {}, but K is {}", dims, depth);
  dims.back() = static_cast<int64_t>(b.columns);
  finish_with_epilogue(context, dims);
}

// How many elements each column has of the codes, the scales or the zero points.
size_t packed_length(const LowBitMatrix& b, size_t input) { return input == kCodes ? b.words() : b.blocks(); }

size_t packed_bytes(const LowBitMatrix& b, size_t input, ElementType type) {
  if (input == kBlockIndices) return checked_size(b.depth, sizeof(int32_t));
  return checked_size(b.groups(), kLowBitGroup, packed_length(b, input), input == kCodes ? 4 : element_size(type));
}

size_t spare_bytes(const LowBitMatrix& b) { return checked_size(kLowBitGroup, b.words(), sizeof(uint32_t)); }

// Packs one of the inputs, and points `b` at the result.
void pack_input(LowBitMatrix& b, size_t input, ElementType type, const std::byte* from, std::byte* to,
                std::byte* spare) {
  if (input == kBlockIndices) {
    auto* indices = reinterpret_cast<int32_t*>(to);
    for (size_t k = 0; k < b.depth; ++k) {
      indices[k] = reinterpret_cast<const int32_t*>(from)[k];
      require(static_cast<size_t>(indices[k]) < b.blocks(), "g_idx names block {} of {}", indices[k], b.blocks());
    }
    b.block_indices = indices;
  } else if (input == kZeroPoints && type == ElementType::Uint8) {
    kernels::interleave_zero_points(b, reinterpret_cast<const uint8_t*>(from), reinterpret_cast<uint8_t*>(to));
    b.zero_points = reinterpret_cast<const uint8_t*>(to);
  } else {
    kernels::interleave_columns(from, b.columns, packed_length(b, input), to, spare);
    if (input == kCodes) {
      b.codes = reinterpret_cast<const uint32_t*>(to);
    } else {
      (input == kScales ? b.scales : b.float_zero_points) = reinterpret_cast<const float*>(to);
    }
  }
}

struct PackedWeights : Packed {
  LowBitMatrix matrix;
  float levels[16];
  Tensor storage[kBlockIndices + 1];  // By input.
};

void pack_low_bit_matmul(PackContext& context) {
  auto packed = std::make_unique<PackedWeights>();
  LowBitMatrix& b = packed->matrix = describe_weights(context.attributes);
  if (context.attributes.has("levels")) {
    std::copy_n(context.attributes.floats("levels").begin(), std::size(packed->levels), packed->levels);
    b.levels = packed->levels;
  }
  for (const size_t input : kWeightInputs) {
    if (!context.is_constant(input)) continue;
    const Tensor given = context.consume(input).loaded();
    const size_t bytes = packed_bytes(b, input, given.type());
    // Packing in place leaves no hole in the heap, and never holds a weight twice.
    const bool in_place = !given.is_shared() && b.columns % kLowBitGroup == 0 && given.bytes() == bytes &&
                          (input != kZeroPoints || given.type() != ElementType::Uint8);
    Tensor& storage = packed->storage[input];
    storage = in_place ? given : Tensor::uninitialized(ElementType::Uint8, {static_cast<int64_t>(bytes)});
    pack_input(b, input, given.type(), given.data(), storage.data(), Buffer(spare_bytes(b)).data());
  }
  context.result = std::move(packed);
}

// An input that isn't constant, and so is packed into scratch on each run.
struct LateInput {
  size_t input;
  ElementType type;
  size_t offset;
};

Step prepare_low_bit_matmul(StepContext& context) {
  const auto* packed = context.packed<PackedWeights>();
  const LowBitMatrix& b = packed->matrix;
  const kernels::LowBitGemm plan{.rows = context.output().count() / b.columns,
                                 .b = b,
                                 .allows_int8 = context.attributes.integer("accuracy_level", 0) == 4};
  context.request_scratch(std::max(kernels::scratch_size(plan), spare_bytes(b)));
  SmallVector<LateInput, 4> late;
  for (const size_t input : kWeightInputs) {
    if (!context.has(input) || !packed->storage[input].is_none()) continue;
    const ElementType type = context.input(input).type();
    late.push_back({input, type, context.request_scratch(packed_bytes(b, input, type))});
  }
  context.allow_row_stride();
  return [plan, late, activation = activation_of(context.node)](const Operands& io) {
    kernels::LowBitGemm product = plan;
    for (const auto& [input, type, offset] : late)
      pack_input(product.b, input, type, io.in(input), io.scratch() + offset, io.scratch());
    product.a = io.in<float>(0);
    product.c = io.out<float>();
    product.c_stride = io.row_stride(plan.b.columns);
    product.epilogue = epilogue_of(io, activation, plan.b.columns);
    kernels::low_bit_gemm(product, io.scratch());
  };
}

constexpr OpDef kOps[] = {{.name = "MatMulNBits",
                           .infer = infer_low_bit_matmul,
                           .pack = pack_low_bit_matmul,
                           .prepare = prepare_low_bit_matmul}};

}  // namespace

std::span<const OpDef> low_bit_matmul_ops() { return kOps; }

}  // namespace tenrec
