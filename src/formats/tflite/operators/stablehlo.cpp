// The general forms of padding, pooling, gathering and scattering that converters of JAX and PyTorch write.
#include <algorithm>

#include "base/limits.h"
#include "base/words.h"
#include "formats/tflite/operation.h"
#include "formats/tflite/operators/formulas.h"
#include "formats/tflite/schema.h"
#include "tensor/shape.h"

namespace tenrec::tflite {
namespace {

using enum ElementType;

Ints list_option(const Operation& op, int field) {
  const Ints list = op.options.ints<int64_t>(field);
  const auto is_modest = [](int64_t number) { return number > INT32_MIN && number < INT32_MAX; };
  require(list.size() <= 2 * kMaxRank && std::ranges::all_of(list, is_modest), "an option is out of range");
  return list;
}

// One positive number for each axis of input 0. An absent list is all ones.
Ints by_axis(const Operation& op, const Ints& list) {
  if (list.empty()) return Ints(op.rank(0), 1);
  require(list.size() == op.rank(0) && std::ranges::min(list) > 0, "{} doesn't suit an input of shape {}", list,
          op.info(0).dims);
  return list;
}

// Spreads the elements `factors` apart.
Term dilated(Operation& op, Term x, const Ints& factors, Term filler) {
  for (int64_t axis = 0; axis < std::ssize(factors); ++axis) {
    const int64_t gap = factors[axis] - 1;
    if (gap == 0) continue;
    Ints growth(factors.size(), 1);
    growth[axis] = factors[axis];
    const Term spaced = op.emit("Pad", {op.unsqueeze(x, {axis + 1}), op.ints({0, gap}), filler, op.ints({axis + 1})});
    x = op.slice(op.reshape(spaced, op.shape_of(x) * op.ints(growth)), axis, 0, -gap);
  }
  return x;
}

Term scalar_input(Operation& op, size_t slot) { return op.reshape(op.input(slot), Ints()); }

void translate_dilate(Operation& op) {
  op.set_output(0, dilated(op, op.input(0), by_axis(op, op.numbers(1)), scalar_input(op, 2)));
}

void translate_pad(Operation& op) {
  enum { kBefore, kAfter, kBetween };
  Ints factors = list_option(op, kBetween);
  for (int64_t& factor : factors) ++factor;
  Ints pads = list_option(op, kBefore);
  pads.append(list_option(op, kAfter));
  const Term filler = scalar_input(op, 1);
  op.set_output(0, op.emit("Pad", {dilated(op, op.input(0), by_axis(op, factors), filler), op.ints(pads), filler}));
}

// The ONNX operator that a subgraph of one operator stands for. Empty if it has none, and so keeps its second argument.
std::string_view combiner_of(Operation& op, int field) {
  using namespace fields::subgraph;
  const FlatList operators = op.frame.translation.routine(op.option<int32_t>(field)).table.list(kOperators);
  if (operators.empty()) return {};
  const Translator* only = operators.size() == 1 ? op.frame.translation.kind_of(operators[0]).translator : nullptr;
  const std::string_view name = only == nullptr || only->onnx == nullptr ? "" : only->onnx;
  if (!has_word("Add Mul Max Min And Or", name))
    fail(ErrorCode::Unsupported, "its subgraph must be one sum, product, maximum or minimum");
  return name;
}

// A window is a product of ranges, so it is reduced an axis at a time.
Term reduce_windows(Operation& op, Term x, std::string_view combiner, const Ints& taps, const Ints& strides,
                    const Ints& dilations) {
  require(!combiner.empty(), "it has no function to reduce by");
  for (int64_t axis = 0; axis < std::ssize(taps); ++axis) {
    Term reduced;
    for (int64_t tap = 0; tap < taps[axis]; ++tap) {
      const int64_t after = (taps[axis] - 1 - tap) * dilations[axis];
      const Term seen = op.slice(x, axis, tap * dilations[axis], after == 0 ? INT64_MAX : -after, strides[axis]);
      reduced = tap == 0 ? seen : op.emit(combiner, {reduced, seen});
    }
    x = reduced;
  }
  return op.emit(combiner, {x, scalar_input(op, 1)});
}

void translate_reduce_window(Operation& op) {
  constexpr const char* kCombiners[] = {"", "Add", "Mul", "Min", "Max", "And", "Or"};
  const auto function = op.option<uint32_t>(0);
  op.set_output(0, reduce_windows(op, op.input(0), kCombiners[function < std::size(kCombiners) ? function : 0],
                                  by_axis(op, op.numbers(2)), by_axis(op, op.numbers(3)), by_axis(op, op.numbers(4))));
}

void translate_padded_reduce_window(Operation& op) {
  enum { kTaps, kStrides, kInputDilations, kDilations, kPads, kBody };
  const auto list = [&](int field) { return by_axis(op, list_option(op, field)); };
  const Term initial = scalar_input(op, 1);
  Term x = dilated(op, op.input(0), list(kInputDilations), initial);
  if (const Ints pairs = list_option(op, kPads); !pairs.empty())
    x = op.emit("Pad", {x, op.reshape(op.transpose(op.reshape(op.ints(pairs), {-1, 2}), {1, 0}), Ints{-1}), initial});
  op.set_output(0, reduce_windows(op, x, combiner_of(op, kBody), list(kTaps), list(kStrides), list(kDilations)));
}

// Windows into input 0, which start where input 1 says.
struct Windows {
  Ints indexed_axes;
  Ints sizes;         // Along each axis of input 0.
  Ints dropped_axes;  // Those that the other tensor, the result or the updates, doesn't have.
  Ints places;        // Where the rest are in it.
  Term starts;        // [batch..., indexed axes]
  size_t batch_rank = 0;

  // The other tensor's axes, as [batch..., window...].
  Ints order() const {
    Ints order;
    for (const int64_t axis : axis_range(0, batch_rank + places.size())) {
      if (!places.contains(axis)) order.push_back(axis);
    }
    order.append(places);
    return order;
  }
};

// Both operators' options have these four fields in a row, from `first` on.
Windows read_windows(Operation& op, int first) {
  Windows windows{.indexed_axes = normalize_axes(list_option(op, first + 2), op.rank(0)),
                  .dropped_axes = normalize_axes(list_option(op, first + 1), op.rank(0)),
                  .places = list_option(op, first)};
  require(windows.places.size() + windows.dropped_axes.size() == op.rank(0), "its windows don't have the input's axes");
  Ints order = axis_range(0, op.rank(1));
  const auto vector_axis = op.option<int64_t>(first + 3);
  if (vector_axis == std::ssize(order)) {
    windows.starts = op.unsqueeze(op.indices(1), {-1});
    windows.batch_rank = order.size();
  } else {
    const size_t axis = normalize_axis(vector_axis, order.size());
    std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end());
    windows.starts = op.transpose(op.indices(1), order);
    windows.batch_rank = order.size() - 1;
  }
  return windows;
}

// The positions of each window's elements along an axis, to broadcast to [batch..., window...].
Term positions_along(Operation& op, const Windows& windows, int64_t axis, bool keeps_inside) {
  const size_t rank = windows.sizes.size();
  Ints shape(rank, 1);
  shape[axis] = -1;
  const Term offsets = op.reshape(op.iota(op.integer(windows.sizes[axis])), shape);
  if (!windows.indexed_axes.contains(axis)) return offsets;
  const int64_t place = std::ranges::find(windows.indexed_axes, axis) - windows.indexed_axes.begin();
  Term start = op.gather(windows.starts, op.integer(place), -1);
  if (keeps_inside)
    start =
        op.emit("Min", {op.emit("Max", {start, op.integer(0)}), op.integer(op.size(0, axis) - windows.sizes[axis])});
  return op.unsqueeze(start, axis_range(windows.batch_rank, windows.batch_rank + rank)) + offsets;
}

Ints dropped_after_batch(const Windows& windows) {
  Ints axes = windows.dropped_axes;
  for (int64_t& axis : axes) axis += static_cast<int64_t>(windows.batch_rank);
  return axes;
}

void translate_gather(Operation& op) {
  Windows windows = read_windows(op, 0);
  windows.sizes = by_axis(op, list_option(op, 4));
  Term flat = op.integer(0);
  for (int64_t axis = 0; axis < std::ssize(windows.sizes); ++axis)
    flat = flat * op.integer(op.size(0, axis)) + positions_along(op, windows, axis, true);
  const Term picked = op.gather(op.reshape(op.moved(0), Ints{-1}), op.squeeze(flat, dropped_after_batch(windows)));
  const Ints order = windows.order();
  op.set_output(0, op.transpose(picked, inverse_permutation(normalize_axes(order, order.size()))));
}

// Updates that fall outside go to one more element, which is dropped.
void translate_scatter(Operation& op) {
  Windows windows = read_windows(op, 1);
  size_t next = 0;
  for (const int64_t axis : axis_range(0, op.rank(0)))
    windows.sizes.push_back(windows.dropped_axes.contains(axis) ? 1 : op.size(2, windows.places[next++]));
  Term flat = op.integer(0);
  Term is_outside = op.number(Bool, 0);
  for (int64_t axis = 0; axis < std::ssize(windows.sizes); ++axis) {
    const Term size = op.integer(op.size(0, axis));
    const Term positions = positions_along(op, windows, axis, false);
    is_outside =
        op.emit("Or", {is_outside, op.emit("Or", {less(positions, 0), op.emit("GreaterOrEqual", {positions, size})})});
    flat = flat * size + positions;
  }
  std::string reduction(combiner_of(op, 6));
  reduction = reduction.empty()                         ? "none"
              : reduction == "Add" || reduction == "Or" ? "add"
              : reduction == "Max"                      ? "max"
              : reduction == "Min"                      ? "min"
                                                        : "mul";
  const Term x = op.input(0);
  const Term all = op.emit("ScatterElements",
                           {op.emit("Pad", {op.reshape(x, Ints{-1}), op.ints({0, 1})}),
                            op.reshape(op.where(is_outside, op.integer(-1), flat), Ints{-1}),
                            op.reshape(op.transpose(op.input(2), windows.order()), Ints{-1})},
                           {{"reduction", std::string_view(reduction)}});
  op.set_output(0, op.reshape(op.slice(all, 0, 0, -1), op.shape_of(x)));
}

constexpr Translator kTranslators[] = {
    {203, "DILATE", translate_dilate},           {205, "REDUCE_WINDOW", translate_reduce_window},
    {195, "STABLEHLO_PAD", translate_pad},       {198, "STABLEHLO_REDUCE_WINDOW", translate_padded_reduce_window},
    {201, "STABLEHLO_GATHER", translate_gather}, {190, "STABLEHLO_SCATTER", translate_scatter},
};

}  // namespace

std::span<const Translator> stablehlo_translators() { return kTranslators; }

}  // namespace tenrec::tflite
