#include "base/buffer.h"
#include "cpu/epilogue.h"
#include "cpu/half_weights.h"
#include "cpu/matrices.h"
#include "cpu/operators.h"
#include "cpu/weight_matrix.h"
#include "kernels/gemm/batched_gemm.h"

namespace tenrec {
namespace {

using enum Product::Input;

struct PackedRight : PackedMatrices {
  Buffer matrices;
};

void pack_matmul(PackContext& context) {
  if (!context.is_constant(kWeights) || !is_stored_as_float32(context.node.input(kWeights)->element())) return;
  if (pack_halves(context, kWeights)) return;
  Tensor weights = context.consume(kWeights);
  const auto& matmul = context.node.as<MatMul>();
  Matrices b(weights, matmul, MatMul::Side::Right);
  const size_t count = weights.count() == 0 ? 0 : weights.count() / b.matrix_size();
  const size_t size = kernels::packed_size(b.matrix.rows, b.matrix.columns);
  auto packed = std::make_unique<PackedRight>();
  packed->matrices = Buffer(checked_size(count, size, sizeof(float)));
  auto* const matrices = packed->matrices.as<float>();
  context.result = std::move(packed);
  if (const auto file = find_in_file(weights, matmul.transpose_b, matmul.scale)) return file->pack(matrices);
  weights = weights.loaded();
  for (size_t index = 0; index < count; ++index) {
    b.matrix.data = weights.as<float>() + index * b.matrix_size();
    kernels::pack_right(b.matrix, matrices + index * size, matmul.scale);
  }
}

kernels::BatchedGemm describe_products(const StepContext& context, bool b_is_packed) {
  const auto& matmul = context.node.as<MatMul>();
  const Matrices a(context.input(kInput), matmul, MatMul::Side::Left);
  const Matrices b(context.input(kWeights), matmul, MatMul::Side::Right);
  kernels::BatchedGemm batch{.a = a.matrix, .b = b.matrix, .b_is_packed = b_is_packed, .scale = matmul.scale};
  // Matrices that lie row after row and share their right operand are one tall matrix.
  if (checked_size(b.batch) == 1 && a.matrix.row_stride == a.matrix.columns && a.matrix.column_stride == 1) {
    batch.a.rows = checked_size(a.matrix.rows, checked_size(a.batch));
    batch.products.push_back({});
    return batch;
  }
  const size_t b_size = b_is_packed ? kernels::packed_size(b.matrix.rows, b.matrix.columns) : b.matrix_size();
  batch.products = product_offsets(a.batch, a.matrix_size(), b.batch, b_size);
  return batch;
}

template <class T>
void multiply_plainly(const kernels::BatchedGemm& batch, const Operands& io) {
  T* c = io.out<T>();
  for (const auto& offsets : batch.products) {
    for (size_t row = 0; row < batch.a.rows; ++row) {
      const T* a = io.in<T>(kInput) + offsets.a + row * batch.a.row_stride;
      for (size_t column = 0; column < batch.b.columns; ++column) {
        const T* b = io.in<T>(kWeights) + offsets.b + column * batch.b.column_stride;
        T sum = 0;
        for (size_t k = 0; k < batch.b.rows; ++k) sum += a[k * batch.a.column_stride] * b[k * batch.b.row_stride];
        *c++ = sum;
      }
    }
  }
}

// Integers wrap, so signed ones multiply as unsigned ones do.
auto plain_product(ElementType type) {
  if (type == ElementType::Float64) return multiply_plainly<double>;
  if (is_integer(type) && element_size(type) == sizeof(uint32_t)) return multiply_plainly<uint32_t>;
  if (is_integer(type) && element_size(type) == sizeof(uint64_t)) return multiply_plainly<uint64_t>;
  fail(ErrorCode::Unsupported, "matrices of {} can't be multiplied", type);
}

Step prepare_half_matmul(StepContext& context, const PackedHalves& halves) {
  const kernels::HalfGemm plan{
      .rows = context.output().count() / halves.matrix.columns, .b = halves.matrix, .scale = halves.scale};
  context.request_scratch(checked_size(kernels::scratch_size(plan), sizeof(float)));
  context.allow_row_stride();
  return [plan, activation = context.node.as<MatMul>().epilogue.activation](const Operands& io) {
    kernels::HalfGemm product = plan;
    product.a = io.in<float>(kInput);
    product.c = io.out<float>();
    product.c_stride = io.row_stride(plan.b.columns);
    product.epilogue = epilogue_of(io, activation, plan.b.columns);
    kernels::half_gemm(product, io.scratch<float>());
  };
}

Step prepare_matmul(StepContext& context) {
  if (const auto* weights = context.packed<PackedMatrices>(); weights != nullptr && weights->are_halves)
    return prepare_half_matmul(context, static_cast<const PackedHalves&>(*weights));
  const auto* packed = context.packed<PackedRight>();
  kernels::BatchedGemm batch = describe_products(context, packed != nullptr);
  if (const ElementType type = context.input(kInput).type(); !is_stored_as_float32(type)) {
    return [batch = std::move(batch), multiply = plain_product(type)](const Operands& io) { multiply(batch, io); };
  }
  context.request_scratch(checked_size(kernels::scratch_size(batch), sizeof(float)));
  if (context.input(kWeights).rank() > 1) context.allow_row_stride();
  return [batch = std::move(batch), packed,
          activation = context.node.as<MatMul>().epilogue.activation](const Operands& io) {
    const size_t columns = batch.b.columns;
    kernels::batched_gemm(batch, io.in<float>(kInput),
                          packed != nullptr ? packed->matrices.as<float>() : io.in<float>(kWeights), io.out<float>(),
                          io.row_stride(columns), epilogue_of(io, activation, columns), io.scratch<float>());
  };
}

constexpr CpuOp kOps[] = {{.name = "MatMul", .pack = pack_matmul, .prepare = prepare_matmul}};

}  // namespace

std::span<const CpuOp> cpu_matmul_ops() { return kOps; }

}  // namespace tenrec
