// IntegerMatMul and IntegerConv(x, weights, ...) are MatMul and Conv of 8-bit integers, with the further inputs that
// ops/epilogue.h lists. Absent zero points are 0, and absent scales 1. They give the element type `to`:
//   sum  = the exact sum of (x - zero point) * (weight - zero point), plus the bias if that is int32
//   real = activation(sum * the two scales + the bias if that is float32 + the residual, float32 or 8-bit)
// int32 is the sum, float32 the real, and uint8 and int8 the real quantised. The weights' parameters may vary by column
// or output channel, and in a matrix product x's may vary by row.
#include "base/buffer.h"
#include "kernels/integer/integer_product.h"
#include "ops/activation.h"
#include "ops/epilogue.h"
#include "ops/filter.h"
#include "ops/matrices.h"
#include "ops/quantization.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

using enum ElementType;

bool is_convolution(const Node& node) { return node.is("IntegerConv"); }

void require_types(const ShapeContext& context, ElementType to) {
  for (size_t input = 0; input < context.input_count(); ++input) {
    if (!context.has(input) || context.type(input) == Undefined) continue;
    const ElementType type = context.type(input);
    if (input < kBiasInput) {
      require(is_byte(type), "it takes 8-bit operands, not {}", type);
    } else if (input == kBiasInput ? type != Int32 : input == kResidualInput && !is_byte(type)) {
      context.require_float32(input);
    }
    require(to != Int32 || input < kBiasInput || input == kZeroPointInput || input == kWeightZeroPointInput ||
                (input == kBiasInput && type == Int32),
            "int32 sums take no input {}", input);
  }
  require(is_byte(to) || is_stored_as_float32(to) || (to == Int32 && !context.attributes.has("activation")),
          "it can't give {}", to);
  for (const size_t scale : {kScaleInput, kWeightScaleInput, kOutputScaleInput, kResidualScaleInput}) {
    context.require_float32(scale);
  }
  context.require_same_type(0, kZeroPointInput);
  context.require_same_type(1, kWeightZeroPointInput);
  context.require_same_type(kResidualInput, kResidualZeroPointInput);
  if (context.has(kOutputZeroPointInput)) {
    require(context.type(kOutputZeroPointInput) == to, "the zero point is {}, not {}",
            context.type(kOutputZeroPointInput), to);
  }
}

// A parameter is one number, or has the last few of the dimensions `most`. A vector may leave out a last one of 1.
void require_parameters(const ShapeContext& context, size_t zero_point, size_t scale, const Dims& most) {
  for (const size_t input : {zero_point, scale}) {
    if (!context.has(input) || !context.has_rank(input) || !product(context.dims(input)).is_number()) continue;
    Dims dims = context.dims(input);
    if (dims.size() == 1 && most.size() > 1 && most.back() == 1) dims.push_back(1);
    while (!dims.empty() && dims[0] == 1) dims.erase(0);
    bool fits = dims.size() <= most.size();
    for (size_t axis = 0; fits && axis < dims.size(); ++axis) {
      fits = !conflicts(dims[axis], most[most.size() - dims.size() + axis]);
    }
    require(fits, "a {} has shape {}, but must be one number or have shape {}", input == scale ? "scale" : "zero point",
            context.dims(input), most);
  }
}

void infer_integer_product(ShapeContext& context) {
  const ElementType to = context.attributes.element_type("to");
  context.set_type(0, to);
  require_types(context, to);
  require(!context.attributes.flag("transpose_a"), "its left operand can't be transposed");
  const bool convolves = is_convolution(context.node);
  const Dims dims = convolves ? convolved_dims(context) : matrix_product_dims(context);
  context.set_dims(0, dims);
  require_epilogue_dims(context, dims);

  Dims by_row;
  Dims by_column;
  if (convolves) {
    by_column = {dims.back()};
  } else {
    by_row = as_matrices(context.dims(0), context.attributes, Side::Left);
    by_column = as_matrices(context.dims(1), context.attributes, Side::Right);
    by_row.back() = by_column[by_column.size() - 2] = 1;
  }
  require_parameters(context, kZeroPointInput, kScaleInput, by_row);
  require_parameters(context, kWeightZeroPointInput, kWeightScaleInput, by_column);
  require_parameters(context, kOutputZeroPointInput, kOutputScaleInput, {});
  require_parameters(context, kResidualZeroPointInput, kResidualScaleInput, {});
}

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
    const Matrices matrices(weights, node.attributes, Side::Right);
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
  if (!context.is_constant(1) || !is_byte(context.node.input(1)->element())) return;
  const Tensor values = context.consume(1).loaded();
  const Weights weights(context.node, values);
  const size_t size = weights.packed_bytes();
  auto packed = std::make_unique<PackedBytes>();
  packed->buffer = Buffer(checked_size(checked_size(weights.batch), size));
  for (size_t index = 0; index * size < packed->buffer.size(); ++index) {
    weights.pack(values.data(), index, packed->buffer.as<int8_t>() + index * size);
  }
  context.result = std::move(packed);
}

class IntegerProduct {
 public:
  explicit IntegerProduct(StepContext& context)
      : weights_(context.node, context.input(1)),
        packed_(context.packed<PackedBytes>()),
        packed_bytes_(weights_.packed_bytes()),
        activation_(activation_of(context.node)),
        to_(context.output().type()) {
    for (size_t input = 0; input < kInputs; ++input) {
      if (context.has(input)) inputs_[input] = {context.input(input).type(), context.input(input).count()};
    }
    kernels::Convolution convolution = weights_.convolution;
    Ints batch;
    if (is_convolution(context.node)) {
      convolution = Filter(context.node, context.input(1).shape()).part(0, context.input(0).shape()).convolution;
    } else {
      const Matrices x(context.input(0), context.attributes, Side::Left);
      const size_t all_rows = checked_size(x.matrix.rows, checked_size(x.batch));
      const auto spans_batch = [&](size_t input) {
        return inputs_[input].count <= 1 || inputs_[input].count == all_rows;
      };
      // Matrices that share their weights are one tall matrix.
      const bool is_tall =
          checked_size(weights_.batch) == 1 && spans_batch(kZeroPointInput) && spans_batch(kScaleInput);
      if (!is_tall) batch = x.batch;
      convolution.axes[0].input = convolution.axes[0].output = is_tall ? all_rows : x.matrix.rows;
    }
    rows_ = convolution.output_pixels();
    products_ = product_offsets(batch, rows_, weights_.batch, 1);
    plan_ = kernels::plan_integer_convolution(convolution);
    context.request_scratch(plan_.scratch_bytes);
    if (packed_ == nullptr) weights_at_ = context.request_scratch(packed_bytes_);
    if (context.input(1).rank() > 1) context.allow_row_stride();
  }

  void run(const Operands& io) const {
    const size_t columns = weights_.convolution.output_channels();
    const bool has_integer_bias = inputs_[kBiasInput].type == Int32;
    const bool has_byte_residual = is_byte(inputs_[kResidualInput].type);
    kernels::IntegerOperands operands{.integer_bias = has_integer_bias ? io.in<int32_t>(kBiasInput) : nullptr,
                                      .bias = has_integer_bias ? nullptr : io.in<float>(kBiasInput),
                                      .residual = has_byte_residual ? nullptr : io.in<float>(kResidualInput),
                                      .byte_residual = has_byte_residual ? io.in(kResidualInput) : nullptr,
                                      .activation = activation_,
                                      .result = to_ == Int32   ? kernels::IntegerResult::Sums
                                                : is_byte(to_) ? kernels::IntegerResult::Bytes
                                                               : kernels::IntegerResult::Floats,
                                      .y = io.out(),
                                      .y_stride = io.row_stride(columns),
                                      .y_meaning = meaning(io, to_, kOutputZeroPointInput, kOutputScaleInput, 0),
                                      .scratch = io.scratch()};
    if (has_byte_residual) {
      operands.residual_meaning =
          meaning(io, inputs_[kResidualInput].type, kResidualZeroPointInput, kResidualScaleInput, 0);
    }
    size_t last_matrix = SIZE_MAX;
    for (const auto [row, matrix] : products_) {
      if (packed_ != nullptr) {
        operands.packed = packed_->buffer.as<int8_t>() + matrix * packed_bytes_;
      } else if (std::exchange(last_matrix, matrix) != matrix) {
        operands.packed = io.scratch<int8_t>() + weights_at_;
        weights_.pack(io.in(1), matrix, io.scratch<int8_t>() + weights_at_);
      }
      operands.x = io.in(0) + row * weights_.convolution.group_inputs;
      operands.x_meaning = meaning(io, inputs_[0].type, kZeroPointInput, kScaleInput, row);
      operands.weight_meaning =
          meaning(io, inputs_[1].type, kWeightZeroPointInput, kWeightScaleInput, matrix * columns);
      plan_.run(operands);
      operands.y += rows_ * operands.y_stride * element_size(to_);
      if (operands.residual != nullptr) operands.residual += rows_ * columns;
      if (operands.byte_residual != nullptr) operands.byte_residual += rows_ * columns;
    }
  }

 private:
  static constexpr size_t kInputs = kResidualZeroPointInput + 1;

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
  Input inputs_[kInputs];
  size_t rows_ = 0;
  // The first row of x and the matrix of weights, for each product.
  std::vector<kernels::BatchedGemm::Offsets> products_;
  kernels::IntegerPlan plan_;
  size_t weights_at_ = 0;
};

Step prepare_integer_product(StepContext& context) {
  return [product = std::make_unique<const IntegerProduct>(context)](const Operands& io) { product->run(io); };
}

constexpr OpDef kOps[] = {
    {.name = "IntegerConv",
     .infer = infer_integer_product,
     .pack = pack_integer_product,
     .prepare = prepare_integer_product},
    {.name = "IntegerMatMul",
     .infer = infer_integer_product,
     .pack = pack_integer_product,
     .prepare = prepare_integer_product},
};

}  // namespace

std::span<const OpDef> integer_product_ops() { return kOps; }

}  // namespace tenrec
