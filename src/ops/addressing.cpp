#include "ops/addressing.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "ops/indexing.h"
#include "tensor/shape.h"

namespace tenrec {
namespace {

using enum Gather::Input;

Addressing slice_addressing(const ConcreteNode& context) {
  const Tensor& data = context.input(kData);
  const auto [outer, length, inner] = around_axis(data.shape(), indexed_axis(context.node, data.rank()));
  return {.grid = {static_cast<int64_t>(context.input(kIndices).count())},
          .grid_strides = {0},
          .limits = {static_cast<int64_t>(length)},
          .index_strides = {static_cast<int64_t>(inner)},
          .run = inner,
          .blocks = outer};
}

Addressing element_addressing(const ConcreteNode& context) {
  const Ints& shape = context.input(kData).shape();
  const size_t axis = indexed_axis(context.node, shape.size());
  Addressing addressing{
      .grid = context.input(kIndices).shape(), .grid_strides = dense_strides(shape), .limits = {shape[axis]}};
  addressing.index_strides = {std::exchange(addressing.grid_strides[axis], 0)};
  return addressing;
}

Addressing tuple_addressing(const ConcreteNode& context) {
  const Ints& data = context.input(kData).shape();
  const Ints& indices = context.input(kIndices).shape();
  const auto batch = static_cast<size_t>(batch_axes_of(context.node));
  const size_t end = batch + static_cast<size_t>(indices.back());
  const auto size = [](std::span<const int64_t> shape) { return static_cast<int64_t>(checked_size(shape)); };
  return {.grid = {size(indices.slice(0, batch)), size(indices.slice(batch, indices.size() - 1))},
          .grid_strides = {size(data.slice(batch)), 0},
          .limits = Ints(data.slice(batch, end)),
          .index_strides = Ints(dense_strides(data).slice(batch, end)),
          .run = checked_size(data.slice(end))};
}

}  // namespace

void Addressing::find_offsets(const std::byte* indices, uint32_t* offsets) const {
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

// Exporters spell an assignment to a slice as one index for each element.
KnownRuns Addressing::known_runs(const std::byte* indices) const {
  std::vector<uint32_t> offsets(count());
  find_offsets(indices, offsets.data());
  size_t group = std::max<size_t>(offsets.size(), 1);
  for (size_t index = 1; index < offsets.size(); ++index) {
    if (offsets[index] != offsets[index - 1] + run) group = std::gcd(group, index);
  }
  const size_t merged = offsets.size() / group;
  for (size_t index = 0; index < merged; ++index) offsets[index] = offsets[index * group];
  offsets.resize(merged);
  return {std::move(offsets), run * group};
}

Addressing addressing_of(const ConcreteNode& concrete) {
  const Node& node = concrete.node;
  Addressing addressing = node.is("Gather")                             ? slice_addressing(concrete)
                          : node.is("GatherND") || node.is("ScatterND") ? tuple_addressing(concrete)
                                                                        : element_addressing(concrete);
  addressing.wide = concrete.input(kIndices).type() == ElementType::Int64;
  return addressing;
}

}  // namespace tenrec
