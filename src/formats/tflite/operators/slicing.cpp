#include <algorithm>

#include "base/limits.h"
#include "formats/tflite/operation.h"
#include "formats/tflite/operators/formulas.h"
#include "tensor/shape.h"

namespace tenrec::tflite {
namespace {

// A size of -1 takes the rest.
void translate_slice(Operation& op) {
  const Term x = op.moved(0);
  const Term starts = op.indices(1);
  const std::optional<Ints> sizes = op.known(2);
  if (!sizes) {
    const Term given = op.indices(2);
    return op.set_output(0, op.emit("Slice", {x, starts, op.where(equal(given, -1), op.shape_of(x), starts + given)}));
  }
  Ints is_counted;
  Ints offsets;
  for (const int64_t size : *sizes) {
    is_counted.push_back(size == -1 ? 0 : 1);
    offsets.push_back(size == -1 ? INT64_MAX : size);
  }
  op.set_output(0, op.emit("Slice", {x, starts, starts * op.ints(is_counted) + op.ints(offsets)}));
}

// What each entry of a STRIDED_SLICE's lists does. The axes after an ellipsis count from the end, so no rank is needed.
struct SliceEntries {
  struct Entry {
    int64_t place;  // In the lists.
    int64_t axis;
  };
  SmallVector<Entry> ranges;
  SmallVector<Entry> picks;  // In an order in which dropping one axis leaves the numbers of the others.
  Ints new_axes;
};

enum StridedSliceOption { kBeginMask, kEndMask, kEllipsisMask, kNewAxisMask, kShrinkMask, kEndIsOffset };

bool is_masked(const Operation& op, int field, int64_t place) { return (op.option<uint32_t>(field) >> place & 1) != 0; }

SliceEntries sort_entries(const Operation& op, int64_t count) {
  int64_t ellipsis = 0;
  while (ellipsis < count && !is_masked(op, kEllipsisMask, ellipsis)) ++ellipsis;
  SliceEntries entries;
  const auto walk = [&](int64_t first, int64_t end, int64_t step) {
    int64_t input_axis = std::min<int64_t>(step, 0);
    int64_t output_axis = input_axis;
    for (int64_t place = first; place != end; place += step) {
      if (is_masked(op, kNewAxisMask, place)) {
        entries.new_axes.push_back(output_axis);
        output_axis += step;
        continue;
      }
      if (is_masked(op, kShrinkMask, place)) {
        entries.picks.insert(0, {place, input_axis});
      } else {
        entries.ranges.push_back({place, input_axis});
        output_axis += step;
      }
      input_axis += step;
    }
  };
  walk(0, ellipsis, 1);
  if (ellipsis < count) walk(count - 1, ellipsis, -1);
  return entries;
}

Term slice_ranges(Operation& op, Term x, const SliceEntries& entries, const Ints& strides) {
  Ints places;
  Ints axes;
  for (const auto [place, axis] : entries.ranges) {
    if (is_masked(op, kBeginMask, place) && is_masked(op, kEndMask, place) && strides[place] == 1) continue;
    places.push_back(place);
    axes.push_back(axis);
  }
  if (places.empty()) return x;
  const auto bounds = [&](Term given, int mask, int64_t forwards, int64_t backwards) {
    Ints is_given;
    Ints otherwise;
    for (const int64_t place : places) {
      is_given.push_back(is_masked(op, mask, place) ? 0 : 1);
      otherwise.push_back(is_given.back() != 0 ? 0 : strides[place] > 0 ? forwards : backwards);
    }
    if (!is_given.contains(1)) return op.ints(otherwise);
    const Term picked = op.gather(given, op.ints(places));
    return is_given.contains(0) ? picked * op.ints(is_given) + op.ints(otherwise) : picked;
  };
  const Term starts = op.indices(1);
  const Term ends = op.option<bool>(kEndIsOffset) ? starts + op.indices(2) : op.indices(2);
  return op.emit("Slice", {x, bounds(starts, kBeginMask, 0, -1), bounds(ends, kEndMask, INT64_MAX, INT64_MIN),
                           op.ints(axes), op.ints(permuted(strides, places))});
}

void translate_strided_slice(Operation& op) {
  const Ints strides = op.numbers(3);
  const SliceEntries entries = sort_entries(op, std::ssize(strides));
  Term x = slice_ranges(op, op.moved(0), entries, strides);
  for (const auto [place, axis] : entries.picks)
    x = op.gather(x, is_masked(op, kBeginMask, place) ? op.integer(0) : op.gather(op.indices(1), op.integer(place)),
                  axis);
  op.set_output(0, op.unsqueeze(x, entries.new_axes));
}

Values split(Operation& op, const Values& inputs, const Attributes& attributes) {
  return op.emit_all("Split", inputs, attributes, SmallVector<ElementType>(op.output_count(), inputs[0]->element()));
}

void translate_split(Operation& op) {
  op.set_outputs(split(op, {op.moved(1)}, {{"axis", op.one_number(0)}, {"num_outputs", op.output_count()}}));
}

// One size may be -1, and takes the rest.
void translate_split_v(Operation& op) {
  const Term x = op.moved(0);
  const int64_t axis = op.one_number(2);
  Term sizes = op.indices(1);
  if (const std::optional<Ints> known = op.known(1); !known || known->contains(-1))
    sizes = op.where(equal(sizes, -1), op.size_of(x, axis) - op.reduce("ReduceSum", sizes, {0}, true) - 1, sizes);
  op.set_outputs(split(op, {x, sizes}, {{"axis", axis}}));
}

void translate_unpack(Operation& op) {
  const int64_t axis = op.option<int32_t>(1);
  Values parts = split(op, {op.moved(0)}, {{"axis", axis}, {"num_outputs", op.output_count()}});
  for (Value*& part : parts) part = op.squeeze(part, {axis});
  op.set_outputs(parts);
}

// Scattering keeps every shape fixed, where slices around the update would change with its place.
Term update_from(Operation& op, Term x, Term update, int64_t axis) {
  const int64_t rank = op.size(2, 0);
  require(rank <= static_cast<int64_t>(kMaxRank), "it has {} starts", rank);
  while (axis < rank && op.dim(0, axis) == op.dim(1, axis) && op.dim(0, axis) != TensorInfo::kDynamic) ++axis;
  if (axis == rank) return update;
  const Term size = op.size_of(update, axis);
  const Term wanted = op.emit("Max", {op.gather(op.indices(2), op.ints({axis})), op.ints({0})});
  const Term places = op.iota(size) + op.emit("Min", {wanted, op.size_of(x, axis) - size});
  const Term rows = update_from(op, op.gather(x, places, axis), update, axis + 1);
  if (axis == 0) return op.emit("ScatterND", {x, op.unsqueeze(places, {1}), rows});
  const Term spread = op.expand(op.unsqueeze(places, axis_range(1, rank - axis)), op.shape_of(rows));
  return op.emit("ScatterElements", {x, spread, rows}, {{"axis", axis}});
}

void translate_dynamic_update_slice(Operation& op) { op.set_output(0, update_from(op, op.moved(0), op.moved(1), 0)); }

constexpr Translator kTranslators[] = {
    {65, "SLICE", translate_slice, nullptr, Translator::kByParts},
    {45, "STRIDED_SLICE", translate_strided_slice, nullptr, Translator::kByParts},
    {49, "SPLIT", translate_split, nullptr, Translator::kByParts},
    {102, "SPLIT_V", translate_split_v, nullptr, Translator::kByParts},
    {88, "UNPACK", translate_unpack, nullptr, Translator::kByParts},
    {151, "DYNAMIC_UPDATE_SLICE", translate_dynamic_update_slice},
};

}  // namespace

std::span<const Translator> slicing_translators() { return kTranslators; }

}  // namespace tenrec::tflite
