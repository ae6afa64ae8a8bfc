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

std::optional<FileMatrix> find_in_file(Tensor matrix, bool is_transposed, float scale) {
  if (!matrix.is_deferred() || matrix.rank() != 2 || matrix.count() == 0) return std::nullopt;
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
      return std::nullopt;
    }
  }
  return FileMatrix{matrix, is_transposed, scale};
}

void FileMatrix::for_each_block(ElementType type, FunctionRef<void(size_t row, const Tensor& block)> body) const {
  const size_t length = stored.dim(1);
  const size_t block_rows = round_up(divide_up(kBlockElements, length), kBlockRowMultiple);
  for (size_t row = 0; row < stored.dim(0); row += block_rows) {
    const Ints shape{static_cast<int64_t>(std::min(block_rows, stored.dim(0) - row)), stored.shape()[1]};
    body(row, stored.view(type, shape, static_cast<size_t>(encoded_size(type, row * length))).loaded());
  }
}

void FileMatrix::pack(float* packed) const {
  const size_t rows = stored.dim(0);
  const size_t length = stored.dim(1);
  for_each_block(stored.type(), [&](size_t row, const Tensor& block) {
    const size_t count = block.dim(0);
    if (is_transposed) {
      kernels::pack_block({block.as<float>(), length, count, 1, length}, {0, row, length, rows}, scale, packed);
    } else {
      kernels::pack_block({block.as<float>(), count, length, length, 1}, {row, 0, rows, length}, scale, packed);
    }
  });
}

}  // namespace tenrec
