// Det(x [batch..., n, n]), by elimination in float64.
#include <algorithm>
#include <cmath>

#include "kernels/elementwise/convert.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

void infer_determinant(ShapeContext& context) {
  context.require_float(0);
  const Dims& dims = context.dims(0);
  require(dims.size() >= 2 && !conflicts(dims.back(), dims[dims.size() - 2]),
          "it takes square matrices, not the shape {}", dims);
  context.set_dims(0, Dims(dims.slice(0, dims.size() - 2)));
}

// Overwrites the matrix. The product's exponent is kept apart, so that only the result can overflow.
double determinant(double* matrix, size_t size) {
  double product = 1;
  int exponent = 0;
  double* const end = matrix + size * size;
  for (size_t column = 0; column < size; ++column) {
    double* const top = matrix + column * size;
    double* pivot = top;
    for (double* row = top; row < end; row += size) {
      if (std::fabs(row[column]) > std::fabs(pivot[column]) || std::isnan(row[column])) pivot = row;
    }
    if (pivot != top) {
      std::swap_ranges(top, top + size, pivot);
      product = -product;
    }
    int gained = 0;
    product = std::frexp(product * top[column], &gained);
    exponent += gained;
    for (double* row = top + size; row < end; row += size) {
      const double factor = top[column] == 0 ? 0 : row[column] / top[column];
      for (size_t other = column + 1; other < size; ++other) row[other] -= factor * top[other];
    }
  }
  return std::ldexp(product, exponent);
}

Step prepare_determinant(StepContext& context) {
  const Tensor& x = context.input(0);
  const size_t size = x.dim(x.rank() - 1);
  context.request_scratch(checked_size(size, size, sizeof(double)));
  return [size, type = x.type(), count = context.output().count()](const Operands& io) {
    for (size_t index = 0; index < count; ++index) {
      const size_t offset = index * element_size(type);
      kernels::convert(type, io.in(0) + offset * size * size, ElementType::Float64, io.scratch(), size * size);
      const double result = determinant(io.scratch<double>(), size);
      kernels::convert(ElementType::Float64, &result, type, io.out() + offset, 1);
    }
  };
}

constexpr OpDef kOps[] = {{.name = "Det", .infer = infer_determinant, .prepare = prepare_determinant}};

}  // namespace

std::span<const OpDef> determinant_ops() { return kOps; }

}  // namespace tenrec
