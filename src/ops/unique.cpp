// Unique(x), with ONNX's attributes and outputs.
#include <algorithm>
#include <compare>

#include "kernels/reduce/order_key.h"
#include "ops/registry.h"
#include "tensor/strings.h"

namespace tenrec {
namespace {

void infer_unique(ShapeContext& context) {
  const Dim count = context.unknown();
  for (size_t output = 1; output < 4; ++output) {
    context.set_type(output, ElementType::Int64);
    context.set_dims(output, {output == 2 ? context.unknown() : count});
  }
  if (!context.attributes.has("axis")) return context.set_dims(0, {count});
  Dims dims = context.dims(0);
  dims[normalize_axis(context.attributes.integer("axis"), dims.size())] = count;
  context.set_dims(0, dims);
}

// Orders two slices along an axis by their first elements that differ.
std::strong_ordering compare_slices(const Tensor& x, const AroundAxis& around, size_t a, size_t b) {
  const ElementType type = storage_type(x.type());
  for (size_t element = 0; element < around.outer * around.inner; ++element) {
    const size_t offset = element / around.inner * around.length * around.inner + element % around.inner;
    const size_t left = offset + a * around.inner;
    const size_t right = offset + b * around.inner;
    const std::strong_ordering order =
        type == ElementType::String
            ? string_of(x.as<StringHandle>()[left]) <=> string_of(x.as<StringHandle>()[right])
            : kernels::order_key(type, x.data(), left) <=> kernels::order_key(type, x.data(), right);
    if (std::is_neq(order)) return order;
  }
  return std::strong_ordering::equal;
}

// The positions of the slices in ascending order, and of equal ones in their own. Heapsort is the sort of least code.
Ints sorted_slices(const Tensor& x, const AroundAxis& around) {
  const auto before = [&](int64_t a, int64_t b) {
    const std::strong_ordering order = compare_slices(x, around, a, b);
    return std::is_neq(order) ? std::is_lt(order) : a < b;
  };
  Ints positions = axis_range(0, around.length);
  std::make_heap(positions.begin(), positions.end(), before);
  std::sort_heap(positions.begin(), positions.end(), before);
  return positions;
}

void evaluate_unique(DynamicContext& context) {
  const bool flattened = !context.attributes.has("axis");
  const Tensor x =
      flattened ? context.input(0).reshaped({static_cast<int64_t>(context.input(0).count())}) : context.input(0);
  const size_t axis = normalize_axis(context.attributes.integer("axis", 0), x.rank());
  const AroundAxis around = around_axis(x.shape(), axis);

  const Ints ascending = sorted_slices(x, around);
  Ints first_equal(around.length);
  for (size_t place = 0; place < around.length; ++place) {
    const bool repeats = place > 0 && std::is_eq(compare_slices(x, around, ascending[place - 1], ascending[place]));
    first_equal[ascending[place]] = repeats ? first_equal[ascending[place - 1]] : ascending[place];
  }

  Ints firsts;
  Ints inverse(around.length);
  Ints counts;
  // Either order meets the first of some equal slices before the others.
  for (const int64_t position : context.attributes.flag("sorted", true) ? ascending : axis_range(0, around.length)) {
    if (first_equal[position] == position) {
      inverse[position] = static_cast<int64_t>(firsts.size());
      firsts.push_back(position);
      counts.push_back(0);
    }
    inverse[position] = inverse[first_equal[position]];
    ++counts[inverse[position]];
  }

  Ints shape = x.shape();
  shape[axis] = static_cast<int64_t>(firsts.size());
  std::byte* y = context.allocate(0, x.type(), shape).data();
  const size_t bytes = around.inner * element_size(x.type());
  for (size_t outer = 0; outer < around.outer; ++outer) {
    for (const int64_t position : firsts)
      y = std::copy_n(x.data() + (outer * around.length + position) * bytes, bytes, y);
  }
  const Ints* const lists[] = {&firsts, &inverse, &counts};
  for (size_t output = 1; output < 4; ++output) context.outputs[output] = Tensor::of_ints(*lists[output - 1]);
}

constexpr OpDef kOps[] = {{.name = "Unique", .infer = infer_unique, .evaluate = evaluate_unique}};

}  // namespace

std::span<const OpDef> unique_ops() { return kOps; }

}  // namespace tenrec
