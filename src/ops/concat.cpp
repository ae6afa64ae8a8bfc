#include "ops/concat.h"

#include "base/checked.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

void infer_concat(ShapeContext& context) {
  std::optional<Dims> dims;
  Dim length = 0;
  size_t axis = 0;
  for (size_t input = 0; input < context.input_count(); ++input) {
    context.require_same_type(0, input);
    if (!context.has_rank(input)) {
      length = length + context.unknown();
      continue;
    }
    const Dims& part = context.dims(input);
    if (!dims) dims = part;
    require(part.size() == dims->size(), "the shapes {} and {} are of different ranks", *dims, part);
    axis = normalize_axis(context.node.as<Concat>().axis, part.size());
    length = length + part[axis];
    for (size_t other = 0; other < part.size(); ++other) {
      if (other != axis) (*dims)[other] = unify((*dims)[other], part[other], "the dimensions that aren't joined");
    }
  }
  if (!dims) throw NotYetKnown();
  (*dims)[axis] = length;
  context.set_dims(0, *dims);
}

void alias_concat(const ConcreteNode& concat, Aliases& aliases) {
  const Tensor& output = concat.output();
  const size_t axis = normalize_axis(concat.node.as<Concat>().axis, output.rank());
  const auto [outer, length, inner] = around_axis(output.shape(), axis);
  for (size_t slot = 0, offset = 0; slot < concat.input_count(); offset += concat.input(slot++).dim(axis) * inner) {
    const size_t count = concat.input(slot).count();
    if (count == output.count()) return aliases.views.push_back({.input = slot});
    if (count > 0 && (outer == 1 || axis + 1 == output.rank()))
      aliases.parts.push_back({slot, offset, outer == 1 ? 0 : length});
  }
  aliases.extends_input = concat.node.as<Concat>().appends;
}

void infer_split(ShapeContext& context) {
  Dims dims = context.dims(Split::kInput);
  const size_t axis = normalize_axis(context.node.as<Split>().axis, dims.size());
  const Dim whole = dims[axis];
  const auto count = static_cast<int64_t>(context.output_count());
  Dims sizes(count, context.node.as<Split>().uneven ? ceil_divide(whole, count) : floor_divide(whole, count));
  if (context.node.as<Split>().uneven) sizes.back() = whole - sizes[0] * (count - 1);
  if (context.has(Split::kSizes)) sizes = context.contents(Split::kSizes);
  require(std::ssize(sizes) == count, "there are {} outputs for the sizes {}", count, sizes);
  Dim sum = 0;
  for (size_t output = 0; output < sizes.size(); ++output) {
    sum = sum + sizes[output];
    dims[axis] = sizes[output].is_increasing() ? sizes[output] : context.unknown();
    context.set_dims(output, dims);
  }
  require(!conflicts(sum, whole), "the sizes {} don't add up to {}", sizes, whole);
}

void alias_split(const ConcreteNode& split, Aliases& aliases) {
  const Tensor& input = split.input(Split::kInput);
  const size_t axis = normalize_axis(split.node.as<Split>().axis, input.rank());
  const Ints strides = dense_strides(input.shape());
  for (size_t slot = 0, offset = 0; slot < split.output_count(); ++slot) {
    const Ints& shape = split.output(slot).shape();
    if (is_contiguous(shape, strides)) aliases.views.push_back({.offset = offset, .output = slot});
    offset += checked_size(shape[axis], strides[axis]);
  }
}

constexpr OpDef kOps[] = {
    {.name = "Concat", .parameters = &kParameterType<Concat>, .infer = infer_concat, .alias = alias_concat},
    {.name = "Split",
     .parameters = &kParameterType<Split>,
     .shape_inputs = slots(Split::kSizes),
     .infer = infer_split,
     .alias = alias_split},
};

}  // namespace

std::span<const OpDef> concat_ops() { return kOps; }

}  // namespace tenrec
