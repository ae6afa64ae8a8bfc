#pragma once

#include <vector>

#include "kernels/gemm/batched_gemm.h"
#include "ops/matmul.h"

namespace tenrec {

// An operand as a batch of like matrices.
struct Matrices {
  Matrices(const Tensor& tensor, const MatMul& matmul, MatMul::Side side);

  size_t matrix_size() const { return matrix.rows * matrix.columns; }

  Ints batch;
  kernels::StridedMatrix matrix;
};

// Where the operands of each product start, once the batches are broadcast, if their matrices have these sizes.
std::vector<kernels::BatchedGemm::Offsets> product_offsets(const Ints& a_batch, size_t a_size, const Ints& b_batch,
                                                           size_t b_size);

}  // namespace tenrec
