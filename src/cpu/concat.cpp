#include <vector>

#include "cpu/operators.h"
#include "kernels/elementwise/strided_copy.h"
#include "ops/concat.h"

namespace tenrec {
namespace {

using kernels::StridedCopy;

// One piece of a tensor that is joined or split along an axis.
struct Piece {
  size_t slot;
  size_t offset;  // In the whole, in bytes.
  StridedCopy copy;
};

Step prepare_concat(StepContext& context) {
  const Tensor& output = context.output();
  const size_t axis = normalize_axis(context.node.as<Concat>().axis, output.rank());
  const size_t size = element_size(output.type());
  const Ints strides = dense_strides(output.shape());
  std::vector<Piece> pieces;
  size_t offset = 0;
  for (size_t slot = 0; slot < context.input_count(); ++slot) {
    const Tensor& part = context.input(slot);
    if (part.count() == 0) continue;
    pieces.push_back({slot, offset, StridedCopy(part.shape(), dense_strides(part.shape()), strides, size)});
    offset += checked_size(part.dim(axis), strides[axis], size);
  }
  return [pieces = std::move(pieces)](const Operands& io) {
    for (const Piece& piece : pieces) {
      std::byte* target = io.out() + piece.offset;
      if (io.in(piece.slot) != target) piece.copy.run(io.in(piece.slot), target);
    }
  };
}

Step prepare_split(StepContext& context) {
  const Tensor& input = context.input(Split::kInput);
  const size_t axis = normalize_axis(context.node.as<Split>().axis, input.rank());
  const size_t size = element_size(input.type());
  const Ints strides = dense_strides(input.shape());
  std::vector<Piece> pieces;
  size_t offset = 0;
  for (size_t slot = 0; slot < context.output_count(); ++slot) {
    const Ints& shape = context.output(slot).shape();
    if (!context.is_view(slot))
      pieces.push_back({slot, offset, StridedCopy(shape, strides, dense_strides(shape), size)});
    offset += checked_size(shape[axis], strides[axis], size);
  }
  return [pieces = std::move(pieces)](const Operands& io) {
    for (const Piece& piece : pieces) piece.copy.run(io.in(Split::kInput) + piece.offset, io.out(piece.slot));
  };
}

constexpr CpuOp kOps[] = {
    {.name = "Concat", .prepare = prepare_concat},
    {.name = "Split", .prepare = prepare_split},
};

}  // namespace

std::span<const CpuOp> cpu_concat_ops() { return kOps; }

}  // namespace tenrec
