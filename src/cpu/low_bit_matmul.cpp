#include <algorithm>

#include "base/buffer.h"
#include "cpu/epilogue.h"
#include "cpu/operators.h"
#include "kernels/low_bit/low_bit_gemm.h"
#include "ops/low_bit_matmul.h"

namespace tenrec {
namespace {

using enum MatMulNBits::Input;
using kernels::kLowBitGroup;
using kernels::LowBitMatrix;

constexpr size_t kWeightInputs[] = {kCodes, kScales, kZeroPoints, kBlockIndices};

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
  const auto& product = context.node.as<MatMulNBits>();
  LowBitMatrix& b = packed->matrix = {.depth = static_cast<size_t>(product.depth),
                                      .columns = static_cast<size_t>(product.columns),
                                      .bits = static_cast<size_t>(product.bits),
                                      .block_size = static_cast<size_t>(product.block_size)};
  if (!product.levels.empty()) {
    std::copy_n(product.levels.begin(), std::size(packed->levels), packed->levels);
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
  const auto& parameters = context.node.as<MatMulNBits>();
  const kernels::LowBitGemm plan{
      .rows = context.output().count() / b.columns, .b = b, .allows_int8 = parameters.allows_int8};
  context.request_scratch(std::max(kernels::scratch_size(plan), spare_bytes(b)));
  SmallVector<LateInput, 4> late;
  for (const size_t input : kWeightInputs) {
    if (!context.has(input) || !packed->storage[input].is_none()) continue;
    const ElementType type = context.input(input).type();
    late.push_back({input, type, context.request_scratch(packed_bytes(b, input, type))});
  }
  context.allow_row_stride();
  return [plan, late, activation = parameters.epilogue.activation](const Operands& io) {
    kernels::LowBitGemm product = plan;
    for (const auto& [input, type, offset] : late)
      pack_input(product.b, input, type, io.in(input), io.scratch() + offset, io.scratch());
    product.a = io.in<float>(kInput);
    product.c = io.out<float>();
    product.c_stride = io.row_stride(plan.b.columns);
    product.epilogue = epilogue_of(io, activation, plan.b.columns);
    kernels::low_bit_gemm(product, io.scratch());
  };
}

constexpr CpuOp kOps[] = {{.name = "MatMulNBits", .pack = pack_low_bit_matmul, .prepare = prepare_low_bit_matmul}};

}  // namespace

std::span<const CpuOp> cpu_low_bit_matmul_ops() { return kOps; }

}  // namespace tenrec
