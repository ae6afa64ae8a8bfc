#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

#include "kernels/elementwise/convert.h"
#include "kernels/elementwise/wide.h"
#include "kernels/reduce/reduce.h"
#include "kernels/simd/basics.h"

namespace tenrec::kernels {
namespace {

int64_t integer_identity_of(BinaryOp op, ElementType type) {
  if (op == BinaryOp::Add || op == BinaryOp::Mul) return op == BinaryOp::Mul ? 1 : 0;
  const bool is_signed = is_signed_integer(type);
  const auto highest = static_cast<int64_t>(UINT64_MAX >> (64 - 8 * element_size(type) + (is_signed ? 1 : 0)));
  return op == BinaryOp::Min ? highest : is_signed ? ~highest : 0;
}

void run_wide_pass(BinaryOp op, ElementType type, const Reduction::Pass& pass, const std::byte* x, std::byte* y) {
  const size_t row_bytes = pass.inner * kWideSize;
  for (size_t outer = 0; outer < pass.outer; ++outer) {
    for (size_t first = 0; first < pass.length; first += pass.group_size, y += row_bytes) {
      const std::byte* group = x + (outer * pass.length + first) * row_bytes;
      std::memcpy(y, group, row_bytes);
      for (size_t at = 0; at < row_bytes; at += kWideSize) {
        const WideOperands operands{.a = y + at,
                                    .b = group + row_bytes + at,
                                    .y = y + at,
                                    .a_step = 0,
                                    .b_step = static_cast<ptrdiff_t>(pass.inner),
                                    .y_step = 0};
        apply_wide(op, type, operands, std::min(pass.group_size, pass.length - first) - 1);
      }
    }
  }
}

}  // namespace

void Reduction::run_wide(const std::byte* x, std::byte* y, std::byte* scratch) const {
  const ElementType wide = wide_type(type_);
  const bool is_real = wide == ElementType::Float64;
  alignas(kWideSize) std::byte scalar[kWideSize];
  if (terms_ == 0) {
    if (is_real) {
      store_as(scalar, average_ ? std::numeric_limits<double>::quiet_NaN() : identity());
    } else {
      store_as(scalar, integer_identity_of(op_, type_));
    }
    for (size_t index = 0; index < output_count_; ++index)
      convert(wide, scalar, type_, y + index * element_size(type_), 1);
    return;
  }

  std::byte* from = scratch;
  std::byte* to = scratch + buffer_bytes_;
  convert(type_, x, wide, from, input_count_);
  for (const Pass& pass : passes_) {
    run_wide_pass(op_, wide, pass, from, to);
    std::swap(from, to);
  }
  if (average_) {
    const uint64_t terms = terms_;
    convert(ElementType::Uint64, &terms, wide, scalar, 1);
    apply_wide(BinaryOp::Div, wide, {.a = from, .b = scalar, .y = from, .b_step = 0}, output_count_);
  }
  convert(wide, from, type_, y, output_count_);
}

}  // namespace tenrec::kernels
