#include "kernels/gemm/batched_gemm.h"

#include "kernels/product_checks.h"

namespace tenrec::kernels::products {
namespace {

StridedMatrix dense(size_t rows, size_t columns, bool transposed) {
  return {
      .rows = rows, .columns = columns, .row_stride = transposed ? 1 : columns, .column_stride = transposed ? rows : 1};
}

// Three products, of which the first two share their right operand.
void check_batch(const StridedMatrix& a, const StridedMatrix& b, float scale, size_t variant) {
  INFO(a.rows, " x ", a.columns, " x ", b.columns, ", variant ", variant);
  const size_t a_size = a.rows * a.columns;
  const size_t b_size = b.rows * b.columns;
  const BatchedGemm batch{.a = a, .b = b, .scale = scale, .products = {{0, 0}, {a_size, 0}, {0, b_size}}};
  const std::vector<float> left = quarters(2 * a_size);
  const std::vector<float> right = quarters(2 * b_size);
  std::vector<float> scratch = poisoned(scratch_size(batch));
  Result result(3 * a.rows, b.columns, variant);
  batched_gemm(batch, left.data(), right.data(), result.data(), result.stride, result.epilogue, scratch.data());

  for (size_t row = 0; row < 3 * a.rows; ++row) {
    const BatchedGemm::Offsets offsets = batch.products[row / a.rows];
    for (size_t column = 0; column < b.columns; ++column) {
      double sum = 0;
      for (size_t k = 0; k < b.rows; ++k) {
        sum += left[offsets.a + row % a.rows * a.row_stride + k * a.column_stride] *
               right[offsets.b + k * b.row_stride + column * b.column_stride];
      }
      result.expect(row, column, sum * scale);
    }
  }
  result.check();
  CHECK(std::isnan(scratch[scratch_size(batch)]));
}

TEST_CASE("batched gemm folds in transposes and a scale") {
  size_t variant = 0;
  for (const size_t rows : {1, 5, 9}) {
    for (const size_t depth : {0, 1, 6, 70}) {
      for (const size_t columns : {1, 7, 65}) {
        for (unsigned flags = 0; flags < 8; ++flags) {
          check_batch(dense(rows, depth, (flags & 1) != 0), dense(depth, columns, (flags & 2) != 0),
                      (flags & 4) != 0 ? 0.5F : 1, variant++);
        }
      }
    }
  }
}

}  // namespace
}  // namespace tenrec::kernels::products
