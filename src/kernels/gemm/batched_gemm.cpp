#include "kernels/gemm/batched_gemm.h"

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/gemm/tiles.h"

namespace tenrec::kernels {
namespace {

// Zero when `a` is read where it lies.
size_t copied_a_stride(const BatchedGemm& batch) {
  return batch.a.column_stride == 1 ? 0 : round_up(batch.a.columns, kLanes);
}

// A packed operand is read faster, which repays the packing if it is large and many rows read it.
bool packs_b(const BatchedGemm& batch) {
  constexpr size_t kFewRows = 6;
  constexpr size_t kCachedFloats = 4096;
  const StridedMatrix& b = batch.b;
  if (batch.b_is_packed) return false;
  if (b.column_stride != 1 || batch.scale != 1 || b.columns <= kMostDotColumns) return true;
  return batch.a.rows > kFewRows && b.rows * b.columns > kCachedFloats;
}

// Otherwise the threads share each product in turn.
bool shares_out_products(const BatchedGemm& batch) { return batch.products.size() >= 2 * thread_count(); }

size_t product_scratch(const BatchedGemm& batch) {
  const size_t packed = packs_b(batch) ? packed_size(batch.b.rows, batch.b.columns) : 0;
  return checked_size(checked_add(checked_size(batch.a.rows, copied_a_stride(batch)), packed));
}

StridedMatrix at(StridedMatrix matrix, const float* data) {
  matrix.data = data;
  return matrix;
}

}  // namespace

size_t scratch_size(const BatchedGemm& batch) {
  return checked_size(shares_out_products(batch) ? thread_count() : 1, product_scratch(batch));
}

void batched_gemm(const BatchedGemm& batch, const float* a, const float* b, float* c, size_t c_stride,
                  const Epilogue& epilogue, float* scratch) {
  const size_t rows = batch.a.rows;
  const size_t copied_stride = copied_a_stride(batch);
  const bool packs = packs_b(batch);
  const auto run_products = [&](size_t begin, size_t end, size_t thread) {
    float* copied_a = thread == 0 ? scratch : scratch + thread * product_scratch(batch);
    float* packed_b = copied_a + rows * copied_stride;
    for (size_t index = begin; index < end; ++index) {
      const BatchedGemm::Offsets offsets = batch.products[index];
      if (copied_stride != 0) copy_by_rows(at(batch.a, a + offsets.a), copied_a, copied_stride);
      if (packs && (index == begin || offsets.b != batch.products[index - 1].b)) {
        pack_right(at(batch.b, b + offsets.b), packed_b, batch.scale);
      }
      gemm({.rows = rows,
            .columns = batch.b.columns,
            .depth = batch.b.rows,
            .a = copied_stride != 0 ? copied_a : a + offsets.a,
            .a_stride = copied_stride != 0 ? copied_stride : batch.a.row_stride,
            .packed_b = packs ? packed_b : b + offsets.b,
            .c = c + index * rows * c_stride,
            .c_stride = c_stride,
            .epilogue = epilogue.from(index * rows, 0),
            .plain_b = packs || batch.b_is_packed ? nullptr : b + offsets.b,
            .b_stride = batch.b.row_stride});
    }
  };
  if (shares_out_products(batch)) {
    parallel_for(batch.products.size(), uint64_t{rows} * batch.b.rows * batch.b.columns / kProductsPerCycle + 1,
                 run_products);
  } else {
    run_products(0, batch.products.size(), 0);
  }
}

}  // namespace tenrec::kernels
