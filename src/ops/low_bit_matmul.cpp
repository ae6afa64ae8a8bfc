#include "ops/low_bit_matmul.h"

#include <bit>

#include "ops/registry.h"

namespace tenrec {
namespace {

using enum MatMulNBits::Input;

void check_sizes(const MatMulNBits& product) {
  const auto& [depth, columns, bits, block_size, allows_int8, levels, epilogue] = product;
  require(depth >= 0 && columns >= 0, "K is {} and N is {}, but neither may be negative", depth, columns);
  if (bits != 2 && bits != 4 && bits != 8) fail(ErrorCode::Unsupported, "bits is {}, but must be 2, 4 or 8", bits);
  require(block_size >= 16 && block_size <= 1 << 24 && std::has_single_bit(static_cast<size_t>(block_size)),
          "block_size is {}, but must be a power of two from 16 to 2^24", block_size);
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
  const auto& b = context.node.as<MatMulNBits>();
  check_sizes(b);
  const size_t columns = checked_size(b.columns);
  const size_t blocks = divide_up(checked_size(b.depth), static_cast<size_t>(b.block_size));
  context.require_float32(kInput);
  context.require_float32(kScales);
  require(context.type(kCodes) == ElementType::Uint8, "the weights are {}, but must be uint8", context.type(kCodes));
  require_per_column(context, kCodes, "weights", columns, checked_size(blocks, b.block_size * b.bits / 8));
  require_per_column(context, kScales, "scales", columns, blocks);
  if (context.has(kZeroPoints)) {
    const bool are_codes = context.type(kZeroPoints) == ElementType::Uint8;
    if (!are_codes) context.require_float32(kZeroPoints);
    require_per_column(context, kZeroPoints, "zero points", columns,
                       are_codes ? divide_up(checked_size(blocks, b.bits), 8) : blocks);
  }
  const int64_t depth = b.depth;
  if (context.has(kBlockIndices) && context.has_rank(kBlockIndices)) {
    const Dim count = product(context.dims(kBlockIndices));
    require(context.type(kBlockIndices) == ElementType::Int32 &&
                (!conflicts(count, depth) || count == static_cast<int64_t>(blocks) * b.block_size),
            "g_idx is {}, but must be int32[{}]", context.value_type(kBlockIndices), depth);
  }
  Dims dims = context.dims(kInput);
  require(!dims.empty() && !conflicts(dims.back(), depth), "the input has shape {}, but K is {}", dims, depth);
  dims.back() = b.columns;
  finish_with_epilogue(context, dims);
}

constexpr OpDef kOps[] = {
    {.name = "MatMulNBits", .parameters = &kParameterType<MatMulNBits>, .infer = infer_low_bit_matmul}};

}  // namespace

std::span<const OpDef> low_bit_matmul_ops() { return kOps; }

}  // namespace tenrec
