#include "cpu/weight_matrix.h"

#include <algorithm>

#include "base/checked.h"
#include "cpu/deferred_fold.h"
#include "kernels/gemm/gemm_blocks.h"
#include "ops/movement.h"
#include "tensor/encoding.h"

namespace tenrec {
namespace {

// A block stays in the cache between being read and being packed.
constexpr size_t kBlockElements = 64 << 10;
constexpr size_t kBlockRowMultiple = 16;

}  // namespace

bool pack_from_file(Tensor matrix, bool is_transposed, float scale, float* packed) {
  if (!matrix.is_deferred() || matrix.rank() != 2 || matrix.count() == 0) return false;
  while (const DeferredFold* deferred = DeferredFold::of(matrix)) {
    const Node* fold = &deferred->node();
    const size_t slot = fold->input(0)->initializer.count() == 1 ? 1 : 0;
    const Tensor& operand = fold->input(slot)->initializer;
    if (fold->is("Cast") && matrix.type() == storage_type(operand.type())) {
      matrix = operand.reshaped(matrix.shape());
    } else if (fold->is("Mul") && scale == 1 && fold->input(1 - slot)->scalar()) {
      matrix = operand.reshaped(matrix.shape());
      scale = *fold->input(1 - slot)->data().as<float>();
    } else if (fold->is("Transpose") && operand.rank() == 2 && fold->as<Transpose>().permutation_for(2) != Ints{0, 1} &&
               operand.dim(0) == matrix.dim(1)) {
      matrix = operand;
      is_transposed = !is_transposed;
    } else {
      return false;
    }
  }
  const size_t rows = matrix.dim(0);
  const size_t length = matrix.dim(1);
  const size_t block_rows = round_up(divide_up(kBlockElements, length), kBlockRowMultiple);
  for (size_t row = 0; row < rows; row += block_rows) {
    const size_t count = std::min(block_rows, rows - row);
    const Ints shape{static_cast<int64_t>(count), matrix.shape()[1]};
    const auto offset = static_cast<size_t>(encoded_size(matrix.type(), row * length));
    const Tensor block = matrix.view(matrix.type(), shape, offset).loaded();
    if (is_transposed) {
      kernels::pack_block({block.as<float>(), length, count, 1, length}, {0, row, length, rows}, scale, packed);
    } else {
      kernels::pack_block({block.as<float>(), count, length, length, 1}, {row, 0, rows, length}, scale, packed);
    }
  }
  return true;
}

}  // namespace tenrec
