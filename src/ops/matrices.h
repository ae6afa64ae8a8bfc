#pragma once

#include <vector>

#include "graph/shape_context.h"
#include "kernels/gemm/batched_gemm.h"

// The geometry of a matrix product, by numpy's rules. `transpose_a` and `transpose_b` swap an operand's last two axes.
namespace tenrec {

enum class Side : uint8_t { Left, Right };

// An operand's dimensions once it is transposed, and once a vector has become a matrix.
Dims as_matrices(Dims dims, const Attributes& attributes, Side side);

// Of the product of inputs 0 and 1.
Dims matrix_product_dims(const ShapeContext& context);

// An operand as a batch of like matrices.
struct Matrices {
  Matrices(const Tensor& tensor, const Attributes& attributes, Side side);

  size_t matrix_size() const { return matrix.rows * matrix.columns; }

  Ints batch;
  kernels::StridedMatrix matrix;
};

// Where the operands of each product start, once the batches are broadcast, if their matrices have these sizes.
std::vector<kernels::BatchedGemm::Offsets> product_offsets(const Ints& a_batch, size_t a_size, const Ints& b_batch,
                                                           size_t b_size);

}  // namespace tenrec
