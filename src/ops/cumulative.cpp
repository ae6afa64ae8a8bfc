// CumSum and CumProd(x, axis).
#include "kernels/elementwise/convert.h"
#include "kernels/elementwise/wide.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

using kernels::BinaryOp;

void infer_scan(ShapeContext& context) {
  require(context.type(0) != ElementType::String, "it takes numbers, not strings");
  context.require_index_type(1);
  infer_like_input(context);
}

// Running totals of floats are kept in float64, so that their errors don't build up.
struct RunningTotals {
  // Both hold one [length, inner] slice in the wide type.
  void scan_slice(const std::byte* terms, std::byte* totals) const {
    const ptrdiff_t step = static_cast<ptrdiff_t>(shape.inner) * (reverse ? -1 : 1);
    const ptrdiff_t next = step * kernels::kWideSize;
    const int64_t identity = op == BinaryOp::Mul ? 1 : 0;
    for (size_t column = 0; column < shape.inner; ++column) {
      const size_t first = ((reverse ? shape.length - 1 : 0) * shape.inner + column) * kernels::kWideSize;
      std::byte* total = totals + first;
      kernels::convert(exclusive ? ElementType::Int64 : wide,
                       exclusive ? static_cast<const void*>(&identity) : terms + first, wide, total, 1);
      const std::byte* term = terms + first + (exclusive ? 0 : next);
      kernels::apply_wide(op, wide, {total, term, total + next, step, step, step}, shape.length - 1);
    }
  }

  BinaryOp op;
  ElementType wide;
  AroundAxis shape;
  bool exclusive;
  bool reverse;
};

Step prepare_scan(StepContext& context) {
  const Tensor& x = context.input(0);
  const Ints axis = context.input(1).to_ints();
  require(axis.size() == 1, "the axis must be one number, not {}", axis);
  const RunningTotals scan{.op = context.node.is("CumProd") ? BinaryOp::Mul : BinaryOp::Add,
                           .wide = kernels::wide_type(x.type()),
                           .shape = around_axis(x.shape(), normalize_axis(axis[0], x.rank())),
                           .exclusive = context.attributes.flag("exclusive"),
                           .reverse = context.attributes.flag("reverse")};
  const size_t count = scan.shape.length * scan.shape.inner;
  context.request_scratch(checked_size(2, count, kernels::kWideSize));
  return [scan, count, type = x.type()](const Operands& io) {
    std::byte* totals = io.scratch() + count * kernels::kWideSize;
    for (size_t outer = 0; outer < scan.shape.outer; ++outer) {
      const size_t offset = outer * count * element_size(type);
      kernels::convert(type, io.in(0) + offset, scan.wide, io.scratch(), count);
      scan.scan_slice(io.scratch(), totals);
      kernels::convert(scan.wide, totals, type, io.out() + offset, count);
    }
  };
}

constexpr OpDef kOps[] = {
    {.name = "CumSum",
     .shape_inputs = slots(1),
     .in_place_inputs = slots(0),
     .infer = infer_scan,
     .prepare = prepare_scan},
    {.name = "CumProd",
     .shape_inputs = slots(1),
     .in_place_inputs = slots(0),
     .infer = infer_scan,
     .prepare = prepare_scan},
};

}  // namespace

std::span<const OpDef> cumulative_ops() { return kOps; }

}  // namespace tenrec
