// Pad(x, pads, value?, axes?): a copy of the inside, and then a few boxes for each padded axis.
#include <algorithm>

#include "kernels/elementwise/strided_copy.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

enum class Mode : uint8_t { Constant, Edge, Reflect, Wrap };

Mode mode_of(const Attributes& attributes) {
  return static_cast<Mode>(attributes.choice("mode", {"constant", "edge", "reflect", "wrap"}));
}

// The amounts for every axis: all the starts, then all the ends.
Dims full_pads(const Dims& pads, const std::optional<Ints>& given_axes, size_t rank) {
  const Ints axes = given_axes ? normalize_axes(*given_axes, rank) : axis_range(0, rank);
  require(pads.size() == 2 * axes.size(), "pads is {}, but must have {} numbers", pads, 2 * axes.size());
  Dims full(2 * rank);
  for (size_t index = 0; index < axes.size(); ++index) {
    full[axes[index]] = pads[index];
    full[rank + axes[index]] = pads[axes.size() + index];
  }
  return full;
}

void infer_pad(ShapeContext& context) {
  mode_of(context.attributes);
  context.require_same_type(0, 2);
  Dims dims = context.dims(0);
  if (context.has(2) && context.has_rank(2)) unify(product(context.dims(2)), 1, "the padding value's size and 1");
  if (!context.has_data(1) || context.has(3) != context.has_data(3))
    context.set_dims(0, context.unknown_dims(dims.size()));
  const Dims pads =
      full_pads(context.contents(1), context.has(3) ? std::optional(context.ints(3)) : std::nullopt, dims.size());
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    dims[axis] = dims[axis] + pads[axis] + pads[dims.size() + axis];
    if (!dims[axis].is_increasing()) dims[axis] = context.unknown();
  }
  context.set_dims(0, dims);
}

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

Dims pads_of(const ConcreteNode& pad) {
  return full_pads(to_dims(pad.input(1).to_ints()), pad.has(3) ? std::optional(pad.input(3).to_ints()) : std::nullopt,
                   pad.input(0).rank());
}

void alias_pad(const ConcreteNode& pad, Aliases& aliases) {
  if (pad.input(0).count() == pad.output().count() && pads_of(pad) == Dims(2 * pad.output().rank()))
    aliases.views.push_back({});
}

Step prepare_pad(StepContext& context) {
  const Tensor& input = context.input(0);
  const Tensor& output = context.output();
  const size_t rank = input.rank();
  const Mode mode = mode_of(context.attributes);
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
    const std::byte* const sources[] = {io.in(0), io.in(2) != nullptr ? io.in(2) : kZero, io.out()};
    for (const Box& box : boxes) box.copy.run(sources[static_cast<size_t>(box.source)] + box.from, io.out() + box.to);
  };
}

constexpr OpDef kOps[] = {
    {.name = "Pad", .shape_inputs = slots(1, 3), .infer = infer_pad, .alias = alias_pad, .prepare = prepare_pad}};

}  // namespace

std::span<const OpDef> pad_ops() { return kOps; }

}  // namespace tenrec
