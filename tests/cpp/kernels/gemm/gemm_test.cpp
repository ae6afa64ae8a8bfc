#include "kernels/gemm/gemm.h"

#include "kernels/product_checks.h"

namespace tenrec::kernels::products {
namespace {

enum class Right : uint8_t { Rows, Columns, Scattered, Unpacked };

void check_product(size_t rows, size_t columns, size_t depth, Right layout, size_t variant) {
  INFO(rows, " x ", depth, " x ", columns, ", layout ", static_cast<int>(layout), ", variant ", variant);
  const size_t a_stride = depth + variant % 3;
  const std::vector<float> a = quarters(rows * a_stride);
  StridedMatrix b{.rows = depth, .columns = columns, .row_stride = columns + 1};
  if (layout == Right::Columns) b = {.rows = depth, .columns = columns, .row_stride = 1, .column_stride = depth + 2};
  if (layout == Right::Scattered)
    b = {.rows = depth, .columns = columns, .row_stride = 2 * columns, .column_stride = 2};
  const std::vector<float> b_values = quarters(2 * (depth + 1) * (columns + 1));
  b.data = b_values.data();

  const float scale = layout == Right::Unpacked ? 1 : 0.5F;
  std::vector<float> packed = poisoned(packed_size(depth, columns));
  pack_right(b, packed.data(), scale);
  CHECK(std::isnan(packed[packed_size(depth, columns)]));

  Result result(rows, columns, variant);
  gemm({.rows = rows,
        .columns = columns,
        .depth = depth,
        .a = a.data(),
        .a_stride = a_stride,
        .packed_b = packed.data(),
        .c = result.data(),
        .c_stride = result.stride,
        .epilogue = result.epilogue,
        .plain_b = layout == Right::Unpacked ? b.data : nullptr,
        .b_stride = b.row_stride});
  for (size_t row = 0; row < rows; ++row) {
    for (size_t column = 0; column < columns; ++column) {
      double sum = 0;
      for (size_t k = 0; k < depth; ++k)
        sum += a[row * a_stride + k] * b.data[k * b.row_stride + column * b.column_stride];
      result.expect(row, column, sum * scale);
    }
  }
  result.check();
}

TEST_CASE("gemm matches a plain product for every tail, layout and epilogue") {
  with_each_register_file([] {
    size_t variant = 0;
    for (const size_t rows : {0, 1, 2, 4, 5, 7, 9}) {
      for (size_t columns = 0; columns <= 41; ++columns) {
        for (const size_t depth : {0, 1, 4, 7}) {
          for (const Right layout : {Right::Rows, Right::Columns, Right::Scattered, Right::Unpacked}) {
            check_product(rows, columns, depth, layout, variant++);
          }
        }
      }
    }
  });
}

TEST_CASE("gemm covers products of several blocks") {
  with_each_register_file([] {
    check_product(205, 19, 5, Right::Rows, 0);
    check_product(100, 401, 3, Right::Columns, 2);
    check_product(1, 401, 33, Right::Rows, 8);
    check_product(50, 5, 2500, Right::Rows, 1);
  });
}

TEST_CASE("gemm shares a product among threads") {
  with_three_threads([] {
    check_product(100, 101, 64, Right::Rows, 2);
    check_product(1, 1001, 300, Right::Rows, 0);
  });
}

TEST_CASE("gemm keeps a NaN in its own row, even through Clip") {
  for (const size_t columns : {1, 8}) {
    std::vector<float> a = quarters(2 * 3);
    a[3] = NAN;
    const std::vector<float> b = quarters(3 * columns);
    std::vector<float> packed = poisoned(packed_size(3, columns));
    pack_right({.data = b.data(), .rows = 3, .columns = columns, .row_stride = columns}, packed.data());
    std::vector<float> c(2 * columns);
    gemm({.rows = 2,
          .columns = columns,
          .depth = 3,
          .a = a.data(),
          .a_stride = 3,
          .packed_b = packed.data(),
          .c = c.data(),
          .c_stride = columns,
          .epilogue = {.activation = {UnaryOp::Clip, 0, 6}}});
    for (size_t i = 0; i < c.size(); ++i) CHECK(std::isnan(c[i]) == (i >= columns));
  }
}

}  // namespace
}  // namespace tenrec::kernels::products
