// A copy of the inside, and then a few boxes for each padded axis.
#include <algorithm>
#include <vector>

#include "cpu/operators.h"
#include "kernels/elementwise/strided_copy.h"
#include "ops/pad.h"

namespace tenrec {
namespace {

using enum Pad::Input;
using Mode = Pad::Mode;

struct Box {
  enum class Source : uint8_t { Input, Value, Output };
  Source source;
  size_t from;  // In bytes, as is `to`.
  size_t to;
  kernels::StridedCopy copy;
};

// Grows the filled part of the output outwards, an axis at a time.
class BoxList {
 public:
  BoxList(const Tensor& output, const Ints& start, const Ints& filled)
      : strides_(dense_strides(output.shape())), size_(element_size(output.type())), start_(start), filled_(filled) {}

  void copy_input(const Ints& input_strides, int64_t from) {
    add(Box::Source::Input, filled_, input_strides, from, origin());
  }

  // Adds `amount` after the filled part of `axis` if `direction` is 1, and before it if that is -1.
  void extend(Mode mode, size_t axis, int64_t inside, int64_t amount, int64_t direction) {
    const int64_t period = mode == Mode::Wrap ? inside : 2 * inside - 2;
    while (amount > 0) {
      const int64_t filled = filled_[axis];
      // Positions count from the start of the filled part.
      int64_t length = amount;
      int64_t step = 0;
      if (mode != Mode::Constant && mode != Mode::Edge && inside > 1) {
        step = filled >= period ? 1 : -1;
        length = std::min(amount, step > 0 ? filled / period * period : inside - 1);
      }
      const int64_t to = direction > 0 ? filled : -length;
      int64_t from = direction > 0 ? filled - 1 : 0;
      if (step > 0) from = to - direction * (filled / period * period);
      if (step < 0) from = direction > 0 ? filled - 2 : length;

      Ints shape = filled_;
      shape[axis] = length;
      Ints from_strides = mode == Mode::Constant ? Ints(shape.size()) : strides_;
      from_strides[axis] *= step;
      add(mode == Mode::Constant ? Box::Source::Value : Box::Source::Output, shape, from_strides,
          mode == Mode::Constant ? 0 : origin() + from * strides_[axis], origin() + to * strides_[axis]);
      if (direction < 0) start_[axis] -= length;
      filled_[axis] += length;
      amount -= length;
    }
  }

  void fill(const Ints& shape) { add(Box::Source::Value, shape, Ints(shape.size()), 0, 0); }

  std::vector<Box> boxes;

 private:
  int64_t origin() const {
    int64_t offset = 0;
    for (size_t axis = 0; axis < start_.size(); ++axis) offset += start_[axis] * strides_[axis];
    return offset;
  }

  void add(Box::Source source, const Ints& shape, const Ints& from_strides, int64_t from, int64_t to) {
    boxes.push_back(
        {source, checked_size(from, size_), checked_size(to, size_), {shape, from_strides, strides_, size_}});
  }

  Ints strides_;
  size_t size_;
  Ints start_;
  Ints filled_;
};

Step prepare_pad(StepContext& context) {
  const Tensor& input = context.input(kInput);
  const Tensor& output = context.output();
  const size_t rank = input.rank();
  const Mode mode = context.node.as<Pad>().mode;
  const Dims pads = pads_of(context);

  // Negative amounts crop first.
  const Ints input_strides = dense_strides(input.shape());
  Ints start(rank);
  Ints inside(rank);
  int64_t first = 0;
  for (size_t axis = 0; axis < rank; ++axis) {
    const int64_t size = input.shape()[axis];
    const int64_t cropped = -std::clamp<int64_t>(pads[axis].number(), -size, 0);
    start[axis] = std::max<int64_t>(pads[axis].number(), 0);
    inside[axis] = std::max<int64_t>(size - cropped + std::clamp<int64_t>(pads[rank + axis].number(), -size, 0), 0);
    first += cropped * input_strides[axis];
  }
  BoxList list(output, start, inside);
  if (inside.contains(0)) {
    require(mode == Mode::Constant, "an empty tensor can be padded only with a constant");
    list.fill(output.shape());
  } else {
    list.copy_input(input_strides, first);
    for (size_t axis = rank; axis-- > 0;) {
      list.extend(mode, axis, inside[axis], start[axis], -1);
      list.extend(mode, axis, inside[axis], output.shape()[axis] - start[axis] - inside[axis], 1);
    }
  }
  return [boxes = std::move(list.boxes)](const Operands& io) {
    alignas(8) static constexpr std::byte kZero[8]{};
    const std::byte* const sources[] = {io.in(kInput), io.in(kValue) != nullptr ? io.in(kValue) : kZero, io.out()};
    for (const Box& box : boxes) box.copy.run(sources[static_cast<size_t>(box.source)] + box.from, io.out() + box.to);
  };
}

constexpr CpuOp kOps[] = {{.name = "Pad", .prepare = prepare_pad}};

}  // namespace

std::span<const CpuOp> cpu_pad_ops() { return kOps; }

}  // namespace tenrec
