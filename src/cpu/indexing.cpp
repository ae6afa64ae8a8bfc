// Gathers and scatters. Each turns its indices into offsets of equal runs of the data, and one kernel moves the runs.
#include <cmath>
#include <cstring>
#include <utility>

#include "cpu/half_weights.h"
#include "cpu/operators.h"
#include "kernels/elementwise/convert.h"
#include "kernels/elementwise/row_shuffle.h"
#include "kernels/elementwise/strided_copy.h"
#include "ops/addressing.h"
#include "ops/indexing.h"

namespace tenrec {
namespace {

using enum ElementType;
using enum Scatter::Input;
using Reduction = Scatter::Reduction;

// The offsets for one step: found once if the indices are constant, and else on each run, in scratch.
class Runs {
 public:
  explicit Runs(StepContext& context)
      : addressing(addressing_of(context)), count(addressing.count()), length(addressing.run) {
    const Tensor& indices = context.input(kIndices);
    if (indices.is_in_heap()) {
      KnownRuns runs = addressing.known_runs(indices.data());
      known_ = std::move(runs.offsets);
      count = known_.size();
      length = runs.length;
    }
    if (known_.size() != count) context.request_scratch(checked_size(count, sizeof(uint32_t)));
  }

  // Empty unless the indices are constant.
  std::span<const uint32_t> known() const { return known_; }

  const uint32_t* offsets(const Operands& io) const {
    if (known_.size() == count) return known_.data();
    addressing.find_offsets(io.in(kIndices), io.scratch<uint32_t>());
    return io.scratch<uint32_t>();
  }

  Addressing addressing;
  size_t count;
  size_t length;  // In elements.

 private:
  std::vector<uint32_t> known_;
};

Step prepare_half_gather(Runs runs, const kernels::HalfMatrix& table) {
  return [runs = std::move(runs), table](const Operands& io) {
    const uint32_t* offsets = runs.offsets(io);
    for (size_t run = 0; run < runs.count; ++run)
      kernels::widen_halves(table, offsets[run], runs.length, io.out<float>() + run * runs.length);
  };
}

Step prepare_gather(StepContext& context) {
  const size_t size = element_size(context.input(kData).type());
  Runs runs(context);
  if (const auto* halves = context.packed<PackedHalves>()) return prepare_half_gather(std::move(runs), halves->matrix);
  const size_t blocks = runs.addressing.blocks;
  const size_t block_bytes = context.input(kData).bytes() / blocks;
  if (runs.known().size() == 1) {
    const auto length = static_cast<int64_t>(runs.length);
    const kernels::StridedCopy slice(Ints{static_cast<int64_t>(blocks), length},
                                     Ints{static_cast<int64_t>(block_bytes / size), 1}, Ints{length, 1}, size);
    return [slice, start = runs.known()[0] * size](const Operands& io) { slice.run(io.in(kData) + start, io.out()); };
  }
  constexpr size_t kFewestRows = 8;
  if (kernels::RowShuffle shuffle(blocks < kFewestRows ? std::span<const uint32_t>() : runs.known(), size,
                                  runs.length * size);
      shuffle.is_usable()) {
    const size_t length = runs.count * runs.length;
    if (context.output().shape().back() == static_cast<int64_t>(length)) context.allow_row_stride();
    return [shuffle = std::move(shuffle), size, blocks, block_bytes, length](const Operands& io) {
      shuffle.run(io.in(kData), block_bytes, io.out(), io.row_stride(length) * size, blocks);
    };
  }
  return [runs = std::move(runs), size, blocks, block_bytes](const Operands& io) {
    const uint32_t* offsets = runs.offsets(io);
    const size_t run_bytes = runs.length * size;
    for (size_t block = 0; block < blocks; ++block) {
      kernels::gather_runs(io.in(kData) + block * block_bytes, offsets, size, runs.count, run_bytes,
                           io.out() + block * runs.count * run_bytes);
    }
  };
}

// Sums and products of integers wrap, so they are done unsigned.
template <class Wide, class Wrapping>
void reduce_into(Reduction reduction, ElementType type, ElementType wide_type, const std::byte* update,
                 std::byte* target) {
  Wide a{};
  Wide b{};
  kernels::convert(type, target, wide_type, &a, 1);
  kernels::convert(type, update, wide_type, &b, 1);
  if (reduction == Reduction::Add) {
    a = static_cast<Wide>(static_cast<Wrapping>(a) + static_cast<Wrapping>(b));
  } else if (reduction == Reduction::Mul) {
    a = static_cast<Wide>(static_cast<Wrapping>(a) * static_cast<Wrapping>(b));
  } else if (std::isnan(static_cast<double>(b)) || (reduction == Reduction::Max ? b > a : b < a)) {
    a = b;
  }
  kernels::convert(wide_type, &a, type, target, 1);
}

void reduce_run(Reduction reduction, ElementType type, const std::byte* updates, std::byte* target, size_t count) {
  if (reduction == Reduction::Add && is_stored_as_float32(type)) {
    for (size_t index = 0; index < count; ++index) {
      reinterpret_cast<float*>(target)[index] += reinterpret_cast<const float*>(updates)[index];
    }
    return;
  }
  for (const size_t size = element_size(type); count-- > 0; updates += size, target += size) {
    if (is_float(type)) {
      reduce_into<double, double>(reduction, type, Float64, updates, target);
    } else if (type == Uint64) {
      reduce_into<uint64_t, uint64_t>(reduction, type, Uint64, updates, target);
    } else {
      reduce_into<int64_t, uint64_t>(reduction, type, Int64, updates, target);
    }
  }
}

Step prepare_scatter(StepContext& context) {
  return [runs = Runs(context), reduction = context.node.as<Scatter>().reduction, type = context.output().type(),
          bytes = context.output().bytes()](const Operands& io) {
    const uint32_t* offsets = runs.offsets(io);
    const size_t size = element_size(type);
    if (io.out() != io.in(kData)) std::memcpy(io.out(), io.in(kData), bytes);
    if (reduction == Reduction::None) {
      return kernels::scatter_runs(io.in(kUpdates), offsets, size, runs.count, runs.length * size, io.out());
    }
    for (size_t run = 0; run < runs.count; ++run) {
      reduce_run(reduction, type, io.in(kUpdates) + run * runs.length * size, io.out() + offsets[run] * size,
                 runs.length);
    }
  };
}

constexpr CpuOp kOps[] = {
    {.name = "Gather", .pack = [](PackContext& context) { pack_halves(context, kData); }, .prepare = prepare_gather},
    {.name = "GatherElements", .prepare = prepare_gather},
    {.name = "GatherND", .prepare = prepare_gather},
    {.name = "ScatterElements", .prepare = prepare_scatter},
    {.name = "ScatterND", .prepare = prepare_scatter},
};

}  // namespace

std::span<const CpuOp> cpu_indexing_ops() { return kOps; }

}  // namespace tenrec
