#include "cpu/matrices.h"

#include "base/checked.h"

namespace tenrec {

Matrices::Matrices(const Tensor& tensor, const MatMul& matmul, MatMul::Side side) {
  const Dims dims = matmul.as_matrices(to_dims(tensor.shape()), side);
  batch = *to_numbers(batch_of(dims));
  const size_t rows = checked_size(dims[dims.size() - 2].number());
  const size_t columns = checked_size(dims.back().number());
  const bool by_columns = matmul.is_transposed(side) && rows != 1 && columns != 1;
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
