#include "ops/rotary.h"

#include "ops/registry.h"

namespace tenrec {
namespace {

using enum Rotary::Input;

constexpr size_t kRank = Rotary::kRank;

void infer_rotary(ShapeContext& context) {
  for (const size_t input : {kInput, kCosines, kSines}) context.require_float32(input);
  const auto& [interleaved, width, by_element] = context.node.as<Rotary>();
  const Dims x = by_element ? broadcast(context.dims(kInput), context.dims(kCosines)) : context.dims(kInput);
  context.set_dims(0, x);
  const Dims& table = context.dims(kCosines);
  const Dims& sines = context.dims(kSines);
  bool fits = x.size() == kRank && !table.empty() && table.size() <= kRank && sines.size() == table.size();
  for (size_t axis = 0; fits && axis < table.size(); ++axis) {
    fits = !conflicts(table[axis], sines[axis]) &&
           (axis + 1 == table.size() || !table[axis].is_number() || table[axis] == 1 ||
            !conflicts(table[axis], x[kRank - table.size() + axis]));
  }
  if (fits) {
    const Dim covered = table.back() * (by_element ? 1 : 2);

    const Dim spare = x.back() - covered;
    fits = (!spare.is_number() || spare.number() >= 0) &&
           (width == Rotary::kAnyWidth || !conflicts(covered, width == Rotary::kWholeAxis ? x.back() : width));
  }
  if (fits) return;
  const Origin& origin = context.node.origin;
  fail(ErrorCode::InvalidModel, "cosines of shape {} and sines of shape {} don't fit heads of shape {}",
       origin.as_in_file(table), origin.as_in_file(sines), origin.as_in_file(x));
}

constexpr OpDef kOps[] = {
    {.name = "Rotary", .parameters = &kParameterType<Rotary>, .in_place_inputs = slots(kInput), .infer = infer_rotary}};

}  // namespace

std::span<const OpDef> rotary_ops() { return kOps; }

}  // namespace tenrec
