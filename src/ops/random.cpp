#include "ops/random.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/elementwise/random.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

uint64_t next_free_seed = 0;

// It outlasts plans, so that each run goes on where the last one stopped.
struct Stream : Packed {
  uint64_t seed = 0;
  mutable uint64_t next_block = 0;
};

// Random(shape) is float32: uniform in [0, 1), or standard normal with `normal`.
void infer_random(ShapeContext& context) {
  context.set_type(0, ElementType::Float32);
  context.set_dims(0, context.contents(0));
}

void pack_random(PackContext& context) {
  auto stream = std::make_unique<Stream>();
  const bool seeded = context.attributes.has("seed");
  stream->seed = seeded ? std::bit_cast<uint32_t>(context.attributes.real("seed")) : next_free_seed++;
  context.result = std::move(stream);
}

Step prepare_random(StepContext& context) {
  using enum kernels::Distribution;
  return [distribution = context.attributes.flag("normal") ? Normal : Uniform, stream = context.packed<Stream>(),
          count = context.output().count()](const Operands& io) {
    kernels::fill_random(distribution, stream->seed, stream->next_block, io.out<float>(), count);
    stream->next_block += divide_up(count, kernels::kRandomBlock);
  };
}

// PickClasses(logits, draws) gives the class on which each uniform draw falls. Both are float64, with a row per batch.
void infer_pick_classes(ShapeContext& context) {
  context.set_type(0, ElementType::Int32);
  context.set_dims(0, context.dims(1));
  require(context.rank(0) == 2, "the input must have rank 2, but has shape {}", context.dims(0));
}

void accumulate_weights(const double* logits, double* totals, size_t classes) {
  double largest = -INFINITY;
  for (size_t index = 0; index < classes; ++index) largest = std::max(largest, logits[index]);
  double total = 0;
  for (size_t index = 0; index < classes; ++index) totals[index] = total += std::exp(logits[index] - largest);
  require(total > 0, "a row has no class that can be drawn, or holds NaN or infinity");
}

Step prepare_pick_classes(StepContext& context) {
  const size_t classes = context.input(0).dim(1);
  context.request_scratch(checked_size(classes, sizeof(double)));
  return [classes, rows = context.output().dim(0), samples = context.output().dim(1)](const Operands& io) {
    auto* const totals = io.scratch<double>();
    for (size_t row = 0; row < rows; ++row) {
      accumulate_weights(io.in<double>(0) + row * classes, totals, classes);
      for (size_t index = row * samples; index < (row + 1) * samples; ++index) {
        const double* picked =
            std::upper_bound(totals, totals + classes, io.in<double>(1)[index] * totals[classes - 1]);
        io.out<int32_t>()[index] = static_cast<int32_t>(picked - totals);
      }
    }
  };
}

constexpr OpDef kOps[] = {
    {.name = "Random",
     .flags = OpDef::kImpure,
     .shape_inputs = slots(0),
     .infer = infer_random,
     .pack = pack_random,
     .prepare = prepare_random},
    {.name = "PickClasses", .infer = infer_pick_classes, .prepare = prepare_pick_classes},
};

}  // namespace

void set_entropy(double entropy) { next_free_seed = std::bit_cast<uint64_t>(entropy); }

std::span<const OpDef> random_ops() { return kOps; }

}  // namespace tenrec
