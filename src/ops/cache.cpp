#include "ops/cache.h"

#include <algorithm>

#include "ops/registry.h"

namespace tenrec {
namespace {

using enum KvCache::Input;
using enum KvCache::Output;

// The shape of a cache, but for its length.
Dims cache_dims(const ShapeContext& context) {
  context.require_same_type(kPast, kRows);
  const Dims& past = context.dims(kPast);
  Dims dims = context.dims(kRows);
  require(past.size() == dims.size(), "a cache of shape {} can't take rows of shape {}", past, dims);
  const size_t axis = context.node.as<KvCache>().axis;
  for (size_t other = 0; other < dims.size(); ++other) {
    dims[other] =
        other == axis ? context.unknown() : unify(dims[other], past[other], "the sizes of a cache and its rows");
  }
  return dims;
}

void infer_write_cache(ShapeContext& context) {
  Dims dims = cache_dims(context);
  context.set_dims(kPresent, dims);
  unify(product(context.dims(kLengths)), dims[context.node.as<KvCache>().batch_axis],
        "the numbers of lengths and of sequences");
  const Dims capacity = context.contents(kCapacity);
  require(capacity.size() == 1, "the total length must be one number, but is {}", capacity);
  const size_t axis = context.node.as<KvCache>().axis;
  dims[axis] = max(context.dims(kPast)[axis], capacity[0]);
  context.set_dims(kPresent, dims);
}

void alias_write_cache(const ConcreteNode& write, Aliases& aliases) {
  aliases.extends_input =
      around_axis(write.output().shape(), write.node.as<KvCache>().axis).outer == 1 && only_appends(write);
}

void infer_slide_cache(ShapeContext& context) {
  context.set_type(kRowCounts, ElementType::Int64);
  Dims dims = cache_dims(context);
  const Dim held = context.dims(kPast)[2];
  context.set_dims(kPresent, dims);
  context.set_dims(kAllRows, {dims[0], dims[1], held + context.dims(kRows)[2], dims[3]});
  context.set_dims(kRowCounts,
                   {unify(product(context.dims(kLengths)), dims[0], "the numbers of lengths and of sequences")});
  if (!held.is_number()) return;
  if (held.number() < context.node.as<KvCache>().window) return infer_write_cache(context);
  dims[2] = held;
  context.set_dims(kPresent, dims);
}

constexpr OpDef kOps[] = {
    {.name = "WriteCache",
     .parameters = &kParameterType<KvCache>,
     .shape_inputs = slots(kLengths, kCapacity),
     .infer = infer_write_cache,
     .alias = alias_write_cache},
    {.name = "SlideCache",
     .parameters = &kParameterType<KvCache>,
     .shape_inputs = slots(kCapacity),
     .infer = infer_slide_cache},
};

}  // namespace

std::span<const OpDef> cache_ops() { return kOps; }

bool only_appends(const ConcreteNode& write) {
  const size_t axis = write.node.as<KvCache>().axis;
  const int64_t rows = write.input(kRows).shape()[axis];
  const int64_t total = write.input(kPast).shape()[axis] + rows;
  const Ints lengths = write.input(kLengths).to_ints();
  return total == write.output().shape()[axis] &&
         std::all_of(lengths.begin(), lengths.end(), [&](int64_t length) { return std::max(length, rows) == total; });
}

}  // namespace tenrec
