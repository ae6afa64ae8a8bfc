#include "ops/matrices.h"

#include "ops/epilogue.h"

namespace tenrec {
namespace {

bool is_transposed(const Attributes& attributes, Side side) {
  return attributes.flag(side == Side::Left ? "transpose_a" : "transpose_b");
}

Dims batch_of(const Dims& matrices) { return Dims(matrices.slice(0, matrices.size() - 2)); }

}  // namespace

Dims as_matrices(Dims dims, const Attributes& attributes, Side side) {
  require(!dims.empty(), "a scalar can't be an operand of a matrix product");
  if (dims.size() == 1) {
    dims.insert(side == Side::Left ? 0 : 1, 1);
  } else if (is_transposed(attributes, side)) {
    std::swap(dims.back(), dims[dims.size() - 2]);
  }
  return dims;
}

Dims matrix_product_dims(const ShapeContext& context) {
  const Dims a = as_matrices(context.dims(0), context.attributes, Side::Left);
  const Dims b = as_matrices(context.dims(1), context.attributes, Side::Right);
  require(!conflicts(a.back(), b[b.size() - 2]), "matrices of shapes {} and {} can't be multiplied", a, b);
  require(!context.has(kBiasInput) || context.rank(1) > 1, "a product with a vector can't have a bias");
  Dims dims = broadcast(batch_of(a), batch_of(b));
  if (context.rank(0) > 1) dims.push_back(a[a.size() - 2]);
  if (context.rank(1) > 1) dims.push_back(b.back());
  return dims;
}

Matrices::Matrices(const Tensor& tensor, const Attributes& attributes, Side side) {
  const Dims dims = as_matrices(to_dims(tensor.shape()), attributes, side);
  batch = *to_numbers(batch_of(dims));
  const size_t rows = checked_size(dims[dims.size() - 2].number());
  const size_t columns = checked_size(dims.back().number());
  const bool by_columns = is_transposed(attributes, side) && rows != 1 && columns != 1;
  matrix = {
      .rows = rows, .columns = columns, .row_stride = by_columns ? 1 : columns, .column_stride = by_columns ? rows : 1};
}

std::vector<kernels::BatchedGemm::Offsets> product_offsets(const Ints& a_batch, size_t a_size, const Ints& b_batch,
                                                           size_t b_size) {
  const Ints shape = *to_numbers(broadcast(to_dims(a_batch), to_dims(b_batch)));
  const Ints a_strides = broadcast_strides(a_batch, shape.size());
  const Ints b_strides = broadcast_strides(b_batch, shape.size());
  std::vector<kernels::BatchedGemm::Offsets> products;
  Ints index(shape.size());
  do {
    kernels::BatchedGemm::Offsets offsets{};
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      offsets.a += static_cast<size_t>(index[axis] * a_strides[axis]) * a_size;
      offsets.b += static_cast<size_t>(index[axis] * b_strides[axis]) * b_size;
    }
    products.push_back(offsets);
  } while (advance(index, shape));
  return products;
}

}  // namespace tenrec
