// ExpertMatMul(x [tokens, 1 or k, K], experts [tokens, k], weights [E, N, K], bias? [E, N], scales?, zero points?)
// multiplies each token by the matrices of its k experts, which must be below E, and gives [tokens, k, N].
//
// With scales, the weights are bytes that hold codes of `bits` each. There is a scale for each `block_size` of a row,
// or for the whole row if that is 0. Zero points are codes too, packed along their last axis.
#include <algorithm>
#include <bit>
#include <cstring>

#include "base/buffer.h"
#include "kernels/low_bit/low_bit_gemm.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

using kernels::kLowBitGroup;

enum Input : uint8_t { kX, kExperts, kWeights, kBias, kScales, kZeroPoints };

// An expert takes its tokens this many at a time, which bounds the scratch.
constexpr size_t kMostRows = 256;

void require_dims(const ShapeContext& context, Input input, const char* name, const Dims& expected) {
  if (!context.has(input)) return;
  const Dims& dims = context.dims(input);
  require(!conflicts(dims, expected), "the experts' {} have the shape {}, but must have {}", name, dims, expected);
}

// `pack` relies on the checks of constant weights, so nothing that may be unknown is asked for before them.
void infer_expert_matmul(ShapeContext& context) {
  for (const Input input : {kX, kBias, context.has(kScales) ? kScales : kWeights}) context.require_float32(input);
  const Dims& weights = context.dims(kWeights);
  require(weights.size() == 3 && weights[1] != 0 && weights[2] != 0,
          "the experts' weights have the shape {}, but must be a stack of matrices", weights);
  const Dims rows{weights[0], weights[1]};
  Dim depth = weights[2];
  if (context.has(kScales)) {
    require(context.type(kWeights) == ElementType::Uint8, "the weights are {}, but must be uint8",
            context.type(kWeights));
    context.require_same_type(kWeights, kZeroPoints);
    const int64_t per_byte = 8 / context.attributes.integer("bits");
    const int64_t block_size = context.attributes.integer("block_size");
    require(block_size == 0 ||
                (block_size >= 16 && block_size <= 1 << 24 && std::has_single_bit(static_cast<size_t>(block_size))),
            "block_size is {}, but must be a power of two from 16 to 2^24", block_size);
    depth = depth * per_byte;
    Dims scales = rows;
    if (block_size != 0) scales.push_back(ceil_divide(depth, block_size));
    require_dims(context, kScales, "scales", scales);
    scales.back() = ceil_divide(scales.back(), per_byte);
    require_dims(context, kZeroPoints, "zero points", scales);
  }
  require_dims(context, kBias, "biases", rows);
  unify(context.dims(kX)[2], depth, "the sizes of a token and of a row of weights");
  context.set_dims(0, {context.dims(kX)[0], context.dims(kExperts)[1], weights[1]});
}

// How one expert is packed: as `gemm` wants it, or as the codes, scales and zero points of `low_bit_gemm`.
class ExpertLayout {
 public:
  ExpertLayout(const Node& node, const Tensor& weights)
      : matrix{.depth = weights.dim(2), .columns = weights.dim(1)},
        row_length_(weights.dim(2)),
        is_quantized_(node.input(kScales) != nullptr),
        has_zero_points_(node.input(kZeroPoints) != nullptr) {
    if (!is_quantized_) {
      bytes = checked_size(kernels::packed_size(matrix.depth, matrix.columns), sizeof(float));
      return;
    }
    const auto block_size = static_cast<size_t>(node.attributes.integer("block_size"));
    matrix.block_size = block_size == 0 ? kernels::kWholeColumn : block_size;
    matrix.bits = static_cast<size_t>(node.attributes.integer("bits"));
    matrix.depth = checked_size(row_length_, 8 / matrix.bits, sizeof(float)) / sizeof(float);
    spare_bytes = checked_size(kLowBitGroup, matrix.words(), sizeof(uint32_t));
    scales_at_ = checked_size(matrix.groups(), spare_bytes);
    const uint64_t blocks = checked_size(matrix.groups(), kLowBitGroup, matrix.blocks());
    zero_points_at_ = checked_size(scales_at_ + blocks * sizeof(float));
    bytes = checked_size(zero_points_at_ + (has_zero_points_ ? blocks : 0));
  }

  // The sources hold all experts.
  void pack(size_t expert, const std::byte* weights, const std::byte* scales, const std::byte* zero_points,
            std::byte* to, std::byte* spare) const {
    const size_t columns = matrix.columns;
    if (!is_quantized_) {
      kernels::pack_right({reinterpret_cast<const float*>(weights) + expert * columns * row_length_, row_length_,
                           columns, 1, row_length_},
                          reinterpret_cast<float*>(to));
      return;
    }
    std::memset(to, 0, scales_at_);
    for (size_t column = 0; column < columns; ++column) {
      std::memcpy(to + column * matrix.words() * sizeof(uint32_t), weights + (expert * columns + column) * row_length_,
                  row_length_);
    }
    kernels::interleave_columns(to, columns, matrix.words(), to, spare);
    kernels::interleave_columns(scales + expert * columns * matrix.blocks() * sizeof(float), columns, matrix.blocks(),
                                to + scales_at_, spare);
    if (!has_zero_points_) return;
    const size_t per_byte = 8 / matrix.bits;
    const size_t stride = matrix.block_size == kernels::kWholeColumn ? divide_up(columns, per_byte)
                                                                     : columns * divide_up(matrix.blocks(), per_byte);
    kernels::interleave_zero_points(matrix, reinterpret_cast<const uint8_t*>(zero_points) + expert * stride,
                                    reinterpret_cast<uint8_t*>(to + zero_points_at_));
  }

  size_t scratch_bytes(size_t rows) const {
    return is_quantized_ ? std::max(kernels::scratch_size({.rows = rows, .b = matrix}), spare_bytes) : 0;
  }

  void multiply(size_t rows, const float* a, const std::byte* packed, const float* bias, float* c,
                std::byte* scratch) const {
    if (!is_quantized_) {
      return kernels::gemm({.rows = rows,
                            .columns = matrix.columns,
                            .depth = matrix.depth,
                            .a = a,
                            .a_stride = matrix.depth,
                            .packed_b = reinterpret_cast<const float*>(packed),
                            .c = c,
                            .c_stride = matrix.columns,
                            .epilogue = {.bias = bias}});
    }
    kernels::LowBitGemm product{
        .rows = rows, .a = a, .b = matrix, .c = c, .c_stride = matrix.columns, .epilogue = {.bias = bias}};
    product.b.codes = reinterpret_cast<const uint32_t*>(packed);
    product.b.scales = reinterpret_cast<const float*>(packed + scales_at_);
    if (has_zero_points_) product.b.zero_points = reinterpret_cast<const uint8_t*>(packed + zero_points_at_);
    kernels::low_bit_gemm(product, scratch);
  }

  kernels::LowBitMatrix matrix;  // Of floats, only its sizes.
  size_t bytes = 0;
  size_t spare_bytes = 0;

 private:
  size_t row_length_;  // In the file's elements.
  bool is_quantized_;
  bool has_zero_points_;
  size_t scales_at_ = 0;
  size_t zero_points_at_ = 0;
};

struct PackedExperts : Packed {
  Buffer experts;
};

void pack_expert_matmul(PackContext& context) {
  constexpr Input kPacked[] = {kWeights, kScales, kZeroPoints};
  for (const Input input : kPacked) {
    if (context.node.input(input) != nullptr && !context.is_constant(input)) return;
  }
  const Tensor& weights = context.node.input(kWeights)->initializer;
  const ExpertLayout layout(context.node, weights);
  auto packed = std::make_unique<PackedExperts>();
  packed->experts = Buffer(checked_size(weights.dim(0), layout.bytes));
  // Loaded last, the sources lie at the end of the heap and leave no hole.
  Tensor sources[kZeroPoints + 1];
  for (const Input input : kPacked) {
    if (context.is_constant(input)) sources[input] = context.consume(input).loaded();
  }
  const Buffer spare(layout.spare_bytes);
  for (size_t expert = 0; expert < weights.dim(0); ++expert) {
    layout.pack(expert, sources[kWeights].data(), sources[kScales].data(), sources[kZeroPoints].data(),
                packed->experts.data() + expert * layout.bytes, spare.data());
  }
  context.result = std::move(packed);
}

// Each expert that some token chose gathers its rows, multiplies them together, and puts the results in their places.
// Weights that aren't constant are packed on each run, for those experts alone.
Step prepare_expert_matmul(StepContext& context) {
  const ExpertLayout layout(context.node, context.input(kWeights));
  const auto* packed = context.packed<PackedExperts>();
  const size_t routes = context.input(kExperts).count();
  const size_t routes_per_row = context.input(kExperts).dim(1) / context.input(kX).dim(1);
  const size_t most_rows = std::min(context.input(kX).dim(0), kMostRows);
  const size_t depth = layout.matrix.depth;
  const size_t columns = layout.matrix.columns;
  context.request_scratch(layout.scratch_bytes(most_rows));
  const size_t a_at = context.request_scratch(checked_size(most_rows, depth, sizeof(float)));
  const size_t c_at = context.request_scratch(checked_size(most_rows, columns, sizeof(float)));
  const size_t matrix_at = context.request_scratch(packed == nullptr ? layout.bytes : 0);
  return [=, count = context.input(kWeights).dim(0)](const Operands& io) {
    auto* const a = reinterpret_cast<float*>(io.scratch() + a_at);
    auto* const c = reinterpret_cast<float*>(io.scratch() + c_at);
    const auto* const bias = io.in<float>(kBias);
    for (size_t expert = 0; expert < count; ++expert) {
      for (size_t route = 0; route < routes;) {
        size_t places[kMostRows];
        size_t rows = 0;
        for (; route < routes && rows < most_rows; ++route) {
          if (static_cast<size_t>(io.in<int64_t>(kExperts)[route]) != expert) continue;
          std::copy_n(io.in<float>(kX) + route / routes_per_row * depth, depth, a + rows * depth);
          places[rows++] = route;
        }
        if (rows == 0) break;
        std::byte* const matrix =
            packed != nullptr ? packed->experts.data() + expert * layout.bytes : io.scratch() + matrix_at;
        if (packed == nullptr)
          layout.pack(expert, io.in(kWeights), io.in(kScales), io.in(kZeroPoints), matrix, io.scratch());
        layout.multiply(rows, a, matrix, bias == nullptr ? nullptr : bias + expert * columns, c, io.scratch());
        for (size_t row = 0; row < rows; ++row)
          std::copy_n(c + row * columns, columns, io.out<float>() + places[row] * columns);
      }
    }
  };
}

constexpr OpDef kOps[] = {{.name = "ExpertMatMul",
                           .infer = infer_expert_matmul,
                           .pack = pack_expert_matmul,
                           .prepare = prepare_expert_matmul}};

}  // namespace

std::span<const OpDef> expert_matmul_ops() { return kOps; }

}  // namespace tenrec
