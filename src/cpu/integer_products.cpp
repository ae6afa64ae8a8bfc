#include <utility>

#include "base/buffer.h"
#include "cpu/filter.h"
#include "cpu/matrices.h"
#include "cpu/operators.h"
#include "kernels/integer/integer_product.h"
#include "ops/integer_products.h"
#include "ops/quantization.h"

namespace tenrec {
namespace {

using enum ElementType;
using enum IntegerProduct::Input;

bool is_convolution(const Node& node) { return node.is("IntegerConv"); }

// One filter, or a batch of matrices.
struct Weights {
  Weights(const Node& node, const Tensor& weights) : is_signed(weights.type() == Int8) {
    if (is_convolution(node)) {
      const Filter filter(node, weights.shape());
      convolution = filter.outline(0, std::nullopt);
      tap_offsets = filter.tap_offsets(0);
      layout = filter.layout({});
      return;
    }
    const Matrices matrices(weights, node.as<MatMul>(), MatMul::Side::Right);
    convolution = {.group_inputs = matrices.matrix.rows, .group_outputs = matrices.matrix.columns, .axes = {{}}};
    layout = {.input_stride = matrices.matrix.row_stride, .output_stride = matrices.matrix.column_stride};
    batch = matrices.batch;
  }

  size_t packed_bytes() const { return kernels::IntegerPacking(convolution).bytes(); }

  void pack(const std::byte* weights, size_t index, int8_t* packed) const {
    kernels::WeightLayout with_taps = layout;
    with_taps.tap_offsets = tap_offsets;
    kernels::IntegerPacking(convolution)
        .pack(weights + index * convolution.group_inputs * convolution.group_outputs, is_signed, with_taps, packed);
  }

  bool is_signed;
  kernels::Convolution convolution;
  SmallVector<size_t> tap_offsets{0};
  kernels::WeightLayout layout;
  Ints batch;
};

struct PackedBytes : Packed {
  Buffer buffer;
};

void pack_integer_product(PackContext& context) {
  if (!context.is_constant(kWeights) || !is_byte(context.node.input(kWeights)->element())) return;
  const Tensor values = context.consume(kWeights).loaded();
  const Weights weights(context.node, values);
  const size_t size = weights.packed_bytes();
  auto packed = std::make_unique<PackedBytes>();
  packed->buffer = Buffer(checked_size(checked_size(weights.batch), size));
  for (size_t index = 0; index * size < packed->buffer.size(); ++index) {
    weights.pack(values.data(), index, packed->buffer.as<int8_t>() + index * size);
  }
  context.result = std::move(packed);
}

class IntegerStep {
 public:
  explicit IntegerStep(StepContext& context)
      : weights_(context.node, context.input(kWeights)),
        packed_(context.packed<PackedBytes>()),
        packed_bytes_(weights_.packed_bytes()),
        activation_(find_epilogue(context.node)->activation),
        to_(context.output().type()) {
    for (size_t input = 0; input < kInputCount; ++input) {
      if (context.has(input)) inputs_[input] = {context.input(input).type(), context.input(input).count()};
    }
    kernels::Convolution convolution = weights_.convolution;
    Ints batch;
    if (is_convolution(context.node)) {
      convolution =
          Filter(context.node, context.input(kWeights).shape()).part(0, context.input(kInput).shape()).convolution;
    } else {
      const Matrices x(context.input(kInput), context.node.as<MatMul>(), MatMul::Side::Left);
      const size_t all_rows = checked_size(x.matrix.rows, checked_size(x.batch));
      const auto spans_batch = [&](size_t input) {
        return inputs_[input].count <= 1 || inputs_[input].count == all_rows;
      };
      // Matrices that share their weights are one tall matrix.
      const bool is_tall = checked_size(weights_.batch) == 1 && spans_batch(kZeroPoint) && spans_batch(kScale);
      if (!is_tall) batch = x.batch;
      convolution.axes[0].input = convolution.axes[0].output = is_tall ? all_rows : x.matrix.rows;
    }
    rows_ = convolution.output_pixels();
    products_ = product_offsets(batch, rows_, weights_.batch, 1);
    plan_ = kernels::plan_integer_convolution(convolution);
    context.request_scratch(plan_.scratch_bytes);
    if (packed_ == nullptr) weights_at_ = context.request_scratch(packed_bytes_);
    if (context.input(kWeights).rank() > 1) context.allow_row_stride();
  }

  void run(const Operands& io) const {
    const size_t columns = weights_.convolution.output_channels();
    const bool has_integer_bias = inputs_[kBias].type == Int32;
    const bool has_byte_residual = is_byte(inputs_[kResidual].type);
    kernels::IntegerOperands operands{.integer_bias = has_integer_bias ? io.in<int32_t>(kBias) : nullptr,
                                      .bias = has_integer_bias ? nullptr : io.in<float>(kBias),
                                      .residual = has_byte_residual ? nullptr : io.in<float>(kResidual),
                                      .byte_residual = has_byte_residual ? io.in(kResidual) : nullptr,
                                      .activation = activation_,
                                      .result = to_ == Int32   ? kernels::IntegerResult::Sums
                                                : is_byte(to_) ? kernels::IntegerResult::Bytes
                                                               : kernels::IntegerResult::Floats,
                                      .y = io.out(),
                                      .y_stride = io.row_stride(columns),
                                      .y_meaning = meaning(io, to_, kOutputZeroPoint, kOutputScale, 0),
                                      .scratch = io.scratch()};
    if (has_byte_residual) {
      operands.residual_meaning = meaning(io, inputs_[kResidual].type, kResidualZeroPoint, kResidualScale, 0);
    }
    size_t last_matrix = SIZE_MAX;
    for (const auto [row, matrix] : products_) {
      if (packed_ != nullptr) {
        operands.packed = packed_->buffer.as<int8_t>() + matrix * packed_bytes_;
      } else if (std::exchange(last_matrix, matrix) != matrix) {
        operands.packed = io.scratch<int8_t>() + weights_at_;
        weights_.pack(io.in(kWeights), matrix, io.scratch<int8_t>() + weights_at_);
      }
      operands.x = io.in(kInput) + row * weights_.convolution.group_inputs;
      operands.x_meaning = meaning(io, inputs_[kInput].type, kZeroPoint, kScale, row);
      operands.weight_meaning = meaning(io, inputs_[kWeights].type, kWeightZeroPoint, kWeightScale, matrix * columns);
      plan_.run(operands);
      operands.y += rows_ * operands.y_stride * element_size(to_);
      if (operands.residual != nullptr) operands.residual += rows_ * columns;
      if (operands.byte_residual != nullptr) operands.byte_residual += rows_ * columns;
    }
  }

 private:
  struct Input {
    ElementType type = Undefined;
    size_t count = 0;
  };

  // For the rows or columns from `first` on. Parameters that don't span a batch repeat.
  kernels::ByteMeaning meaning(const Operands& io, ElementType type, size_t zero_point, size_t scale,
                               size_t first) const {
    const size_t zero_points = inputs_[zero_point].count;
    const size_t scales = inputs_[scale].count;
    kernels::ByteMeaning result{.is_signed = type == Int8};
    if (zero_points > 0) result.zero_points = {io.in(zero_point) + first % zero_points, zero_points > 1};
    if (scales > 0) result.scales = {io.in<float>(scale) + first % scales, scales > 1};
    return result;
  }

  Weights weights_;
  const PackedBytes* packed_;
  size_t packed_bytes_;
  kernels::Unary activation_;
  ElementType to_;
  Input inputs_[kInputCount];
  size_t rows_ = 0;
  // The first row of x and the matrix of weights, for each product.
  std::vector<kernels::BatchedGemm::Offsets> products_;
  kernels::IntegerPlan plan_;
  size_t weights_at_ = 0;
};

Step prepare_integer_product(StepContext& context) {
  return [product = std::make_unique<const IntegerStep>(context)](const Operands& io) { product->run(io); };
}

constexpr CpuOp kOps[] = {
    {.name = "IntegerConv", .pack = pack_integer_product, .prepare = prepare_integer_product},
    {.name = "IntegerMatMul", .pack = pack_integer_product, .prepare = prepare_integer_product},
};

}  // namespace

std::span<const CpuOp> cpu_integer_product_ops() { return kOps; }

}  // namespace tenrec
