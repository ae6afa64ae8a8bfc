// Inverse(x [batch..., n, n]), by elimination in float64. A singular matrix gives infinities or NaN.
#include <algorithm>
#include <cmath>

#include "kernels/elementwise/convert.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

void infer_inverse(ShapeContext& context) {
  context.require_float(0);
  const Dims& dims = context.dims(0);
  require(dims.size() >= 2 && !conflicts(dims.back(), dims[dims.size() - 2]),
          "it takes square matrices, not the shape {}", dims);
  context.set_dims(0, dims);
}

// Each row is one of the matrix and then one of the identity. Gauss-Jordan elimination turns the second into the
// inverse.
void eliminate(double* rows, size_t size) {
  const size_t width = 2 * size;
  double* const end = rows + size * width;
  for (size_t column = 0; column < size; ++column) {
    double* const top = rows + column * width;
    double* pivot = top;
    for (double* row = top; row < end; row += width) {
      if (std::fabs(row[column]) > std::fabs(pivot[column])) pivot = row;
    }
    if (pivot != top) std::swap_ranges(top, top + width, pivot);
    for (size_t other = column + 1; other < width; ++other) top[other] /= top[column];
    for (double* row = rows; row < end; row += width) {
      for (size_t other = column + 1; other < width && row != top; ++other) row[other] -= row[column] * top[other];
    }
  }
}

Step prepare_inverse(StepContext& context) {
  const Tensor& x = context.input(0);
  const size_t size = x.dim(x.rank() - 1);
  context.request_scratch(checked_size(size, size, 2 * sizeof(double)));
  return [size, type = x.type(), bytes = x.bytes()](const Operands& io) {
    const size_t row_bytes = size * element_size(type);
    for (size_t offset = 0; offset < bytes; offset += size * row_bytes) {
      for (size_t row = 0; row < size; ++row) {
        double* const to = io.scratch<double>() + 2 * size * row;
        kernels::convert(type, io.in(0) + offset + row * row_bytes, ElementType::Float64, to, size);
        for (size_t column = 0; column < size; ++column) to[size + column] = column == row ? 1 : 0;
      }
      eliminate(io.scratch<double>(), size);
      for (size_t row = 0; row < size; ++row) {
        kernels::convert(ElementType::Float64, io.scratch<double>() + 2 * size * row + size, type,
                         io.out() + offset + row * row_bytes, size);
      }
    }
  };
}

constexpr OpDef kOps[] = {{.name = "Inverse", .infer = infer_inverse, .prepare = prepare_inverse}};

}  // namespace

std::span<const OpDef> inverse_ops() { return kOps; }

}  // namespace tenrec
