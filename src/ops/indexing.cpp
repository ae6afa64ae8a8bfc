// Gathers and scatters. Each turns its indices into offsets of equal runs of the data, and one kernel moves the runs.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

#include "kernels/elementwise/convert.h"
#include "kernels/elementwise/strided_copy.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

using enum ElementType;

// How the indices address the data. Index tuple t, at `position` in `grid`, picks the run that starts at element
// dot(position, grid_strides) + dot(tuple, index_strides).
struct Addressing {
  Ints grid{};
  Ints grid_strides{};
  Ints limits{};
  Ints index_strides{};
  size_t run = 1;     // In elements.
  size_t blocks = 1;  // The same runs are taken from each of this many equal parts of the data.
  bool wide = true;

  size_t count() const { return checked_size(grid); }

  void find_offsets(const std::byte* indices, uint32_t* offsets) const {
    Ints position(grid.size());
    const size_t width = limits.size();
    const size_t row = grid.empty() ? 1 : static_cast<size_t>(grid.back());
    const size_t outer = grid.empty() ? 0 : grid.size() - 1;
    const int64_t row_stride = grid.empty() ? 0 : grid_strides.back();
    for (size_t done = 0, total = count(), next = 0; done < total; advance({position.data(), outer}, grid)) {
      int64_t base = std::inner_product(position.begin(), position.end(), grid_strides.begin(), int64_t{0});
      for (const size_t end = done + row; done < end; base += row_stride) {
        int64_t offset = base;
        for (size_t part = 0; part < width; ++part, ++next) {
          const int64_t index =
              wide ? reinterpret_cast<const int64_t*>(indices)[next] : reinterpret_cast<const int32_t*>(indices)[next];
          const int64_t limit = limits.data()[part];
          if (index < -limit || index >= limit) {
            fail(ErrorCode::InvalidInput, "index {} is out of range for an axis of size {}", index, limit);
          }
          offset += (index < 0 ? index + limit : index) * index_strides.data()[part];
        }
        offsets[done++] = static_cast<uint32_t>(offset);
      }
    }
  }
};

// The offsets for one step: found once if the indices are constant, and else on each run, in scratch.
class Runs {
 public:
  Runs(const Tensor& indices, const Addressing& addressing)
      : count(addressing.count()), length(addressing.run), addressing_(addressing) {
    addressing_.wide = indices.type() == Int64;
    if (!indices.is_in_heap()) return;
    known_.resize(count);
    addressing_.find_offsets(indices.data(), known_.data());
    if (count > 0) merge_neighbours();
  }

  Runs(StepContext& context, const Addressing& addressing) : Runs(context.input(1), addressing) {
    if (known_.size() != count) context.request_scratch(checked_size(count, sizeof(uint32_t)));
  }

  std::span<const uint32_t> known() const { return known_; }

  const uint32_t* offsets(const Operands& io) const {
    if (known_.size() == count) return known_.data();
    addressing_.find_offsets(io.in(1), io.scratch<uint32_t>());
    return io.scratch<uint32_t>();
  }

  size_t count;
  size_t length;  // In elements.

 private:
  // Exporters spell an assignment to a slice as one index for each element.
  void merge_neighbours() {
    size_t group = count;
    for (size_t index = 1; index < count; ++index) {
      if (known_[index] != known_[index - 1] + length) group = std::gcd(group, index);
    }
    count /= group;
    length *= group;
    for (size_t index = 0; index < count; ++index) known_[index] = known_[index * group];
    known_.resize(count);
  }

  Addressing addressing_;
  std::vector<uint32_t> known_;
};

template <Addressing (*kAddressing)(const ConcreteNode&)>
void alias_gather(const ConcreteNode& gather, Aliases& aliases) {
  if (!gather.input(1).is_in_heap()) return;
  const Addressing addressing = kAddressing(gather);
  if (addressing.blocks != 1) return;
  const Runs runs(gather.input(1), addressing);
  if (runs.count == 1) aliases.views.push_back({.offset = runs.known()[0]});
}

Step gather(StepContext& context, const Addressing& addressing) {
  const size_t size = element_size(context.input(0).type());
  const size_t blocks = addressing.blocks;
  Runs runs(context, addressing);
  const size_t block_bytes = context.input(0).bytes() / blocks;
  return [runs = std::move(runs), size, blocks, block_bytes](const Operands& io) {
    const uint32_t* offsets = runs.offsets(io);
    const size_t run_bytes = runs.length * size;
    for (size_t block = 0; block < blocks; ++block) {
      kernels::gather_runs(io.in(0) + block * block_bytes, offsets, size, runs.count, run_bytes,
                           io.out() + block * runs.count * run_bytes);
    }
  };
}

size_t axis_of(const Attributes& attributes, size_t rank) {
  return normalize_axis(attributes.integer("axis", 0), rank);
}

void infer_gather(ShapeContext& context) {
  context.require_index_type(1);
  const Dims& data = context.dims(0);
  const size_t axis = axis_of(context.attributes, data.size());
  Dims dims(data.slice(0, axis));
  dims.append(context.dims(1));
  dims.append(data.slice(axis + 1));
  context.set_dims(0, dims);
}

Addressing slice_addressing(const ConcreteNode& context) {
  const Tensor& data = context.input(0);
  const auto [outer, length, inner] = around_axis(data.shape(), axis_of(context.attributes, data.rank()));
  return {.grid = {static_cast<int64_t>(context.input(1).count())},
          .grid_strides = {0},
          .limits = {static_cast<int64_t>(length)},
          .index_strides = {static_cast<int64_t>(inner)},
          .run = inner,
          .blocks = outer};
}

Step prepare_gather(StepContext& context) { return gather(context, slice_addressing(context)); }

void check_element_indices(const ShapeContext& context) {
  context.require_index_type(1);
  const Dims& data = context.dims(0);
  const Dims& indices = context.dims(1);
  bool fits = data.size() == indices.size();
  for (size_t axis = 0; fits && axis < data.size(); ++axis) {
    const Dim spare = data[axis] - indices[axis];
    fits = axis == axis_of(context.attributes, data.size()) || !spare.is_number() || spare.number() >= 0;
  }
  require(fits && !data.empty(), "indices of shape {} don't fit data of shape {}", indices, data);
}

Addressing element_addressing(const ConcreteNode& context) {
  const Ints& shape = context.input(0).shape();
  const size_t axis = axis_of(context.attributes, shape.size());
  Addressing addressing{
      .grid = context.input(1).shape(), .grid_strides = dense_strides(shape), .limits = {shape[axis]}};
  addressing.index_strides = {std::exchange(addressing.grid_strides[axis], 0)};
  return addressing;
}

void infer_gather_elements(ShapeContext& context) {
  context.set_dims(0, context.dims(1));
  check_element_indices(context);
}

Step prepare_gather_elements(StepContext& context) { return gather(context, element_addressing(context)); }

// The shape of what index tuples select.
Dims selected_dims(const ShapeContext& context) {
  context.require_index_type(1);
  const Dims& data = context.dims(0);
  const Dims& indices = context.dims(1);
  const int64_t batch = context.attributes.integer("batch_dims", 0);
  require(batch >= 0 && batch < std::ssize(indices), "indices of shape {} have too few axes", indices);
  if (!indices.back().is_number()) throw NotYetKnown();
  require(indices.back().number() <= std::ssize(data) - batch, "indices of shape {} don't fit data of shape {}",
          indices, data);
  for (int64_t axis = 0; axis < batch; ++axis) unify(data[axis], indices[axis], "the batch dimensions");
  Dims dims(indices.slice(0, indices.size() - 1));
  dims.append(data.slice(batch + indices.back().number()));
  return dims;
}

Addressing tuple_addressing(const ConcreteNode& context) {
  const Ints& data = context.input(0).shape();
  const Ints& indices = context.input(1).shape();
  const auto batch = static_cast<size_t>(context.attributes.integer("batch_dims", 0));
  const size_t end = batch + static_cast<size_t>(indices.back());
  const auto size = [](std::span<const int64_t> shape) { return static_cast<int64_t>(checked_size(shape)); };
  return {.grid = {size(indices.slice(0, batch)), size(indices.slice(batch, indices.size() - 1))},
          .grid_strides = {size(data.slice(batch)), 0},
          .limits = Ints(data.slice(batch, end)),
          .index_strides = Ints(dense_strides(data).slice(batch, end)),
          .run = checked_size(data.slice(end))};
}

void infer_gather_nd(ShapeContext& context) { context.set_dims(0, selected_dims(context)); }

Step prepare_gather_nd(StepContext& context) { return gather(context, tuple_addressing(context)); }

enum class Reduction : uint8_t { None, Add, Mul, Max, Min };

Reduction reduction_of(const Attributes& attributes) {
  return static_cast<Reduction>(attributes.choice("reduction", {"none", "add", "mul", "max", "min"}));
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

Step scatter(StepContext& context, const Addressing& addressing) {
  return [runs = Runs(context, addressing), reduction = reduction_of(context.attributes),
          type = context.output().type(), bytes = context.output().bytes()](const Operands& io) {
    const uint32_t* offsets = runs.offsets(io);
    const size_t size = element_size(type);
    if (io.out() != io.in(0)) std::memcpy(io.out(), io.in(0), bytes);
    if (reduction == Reduction::None) {
      return kernels::scatter_runs(io.in(2), offsets, size, runs.count, runs.length * size, io.out());
    }
    for (size_t run = 0; run < runs.count; ++run) {
      reduce_run(reduction, type, io.in(2) + run * runs.length * size, io.out() + offsets[run] * size, runs.length);
    }
  };
}

void start_scatter_rule(ShapeContext& context) {
  context.require_same_type(0, 2);
  require(reduction_of(context.attributes) == Reduction::None || context.type(0) != String, "strings can't be reduced");
  infer_like_input(context);
}

void check_updates(const ShapeContext& context, const Dims& expected) {
  const Dims& updates = context.dims(2);
  require(!conflicts(updates, expected), "the updates have shape {}, but must have {}", updates, expected);
}

void infer_scatter_elements(ShapeContext& context) {
  start_scatter_rule(context);
  check_element_indices(context);
  check_updates(context, context.dims(1));
}

Step prepare_scatter_elements(StepContext& context) { return scatter(context, element_addressing(context)); }

void infer_scatter_nd(ShapeContext& context) {
  start_scatter_rule(context);
  check_updates(context, selected_dims(context));
}

Step prepare_scatter_nd(StepContext& context) { return scatter(context, tuple_addressing(context)); }

void infer_non_zero(ShapeContext& context) {
  context.set_type(0, Int64);
  context.set_dims(
      0, {context.has_rank(0) ? static_cast<int64_t>(context.rank(0)) : context.unknown(), context.unknown()});
}

void evaluate_non_zero(DynamicContext& context) {
  const Tensor& input = context.input(0);
  Tensor mask = input;
  if (input.type() != Bool) {
    mask = Tensor::uninitialized(Bool, input.shape());
    kernels::convert(input.type() == String ? Uint32 : input.type(), input.data(), Bool, mask.data(), input.count());
  }
  const std::span<const bool> flags = mask.span<const bool>();
  const auto found = static_cast<size_t>(std::count(flags.begin(), flags.end(), true));
  auto* out =
      context.allocate(0, Int64, {static_cast<int64_t>(input.rank()), static_cast<int64_t>(found)}).as<int64_t>();
  Ints position(input.rank());
  for (const bool flag : flags) {
    for (size_t axis = 0; flag && axis < position.size(); ++axis) out[axis * found] = position[axis];
    if (flag) ++out;
    advance(position, input.shape());
  }
}

constexpr OpDef kOps[] = {
    {.name = "Gather", .infer = infer_gather, .alias = alias_gather<slice_addressing>, .prepare = prepare_gather},
    {.name = "GatherElements",
     .infer = infer_gather_elements,
     .alias = alias_gather<element_addressing>,
     .prepare = prepare_gather_elements},
    {.name = "GatherND",
     .infer = infer_gather_nd,
     .alias = alias_gather<tuple_addressing>,
     .prepare = prepare_gather_nd},
    {.name = "ScatterElements",
     .in_place_inputs = slots(0),
     .infer = infer_scatter_elements,
     .prepare = prepare_scatter_elements},
    {.name = "ScatterND", .in_place_inputs = slots(0), .infer = infer_scatter_nd, .prepare = prepare_scatter_nd},
    {.name = "NonZero", .infer = infer_non_zero, .evaluate = evaluate_non_zero},
};

}  // namespace

std::span<const OpDef> indexing_ops() { return kOps; }

}  // namespace tenrec
