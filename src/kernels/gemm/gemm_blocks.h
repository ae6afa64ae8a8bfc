#pragma once

#include "kernels/gemm/gemm.h"

namespace tenrec::kernels {

// Where a block lies in a right operand of `depth` rows and `columns` columns. Its columns start at a multiple of four,
// and end at one or at the last.
struct BlockPlace {
  size_t first_row = 0;
  size_t first_column = 0;
  size_t depth = 0;
  size_t columns = 0;
};

// Does one block's part of `pack_right`.
void pack_block(const StridedMatrix& block, const BlockPlace& place, float scale, float* packed);

}  // namespace tenrec::kernels
