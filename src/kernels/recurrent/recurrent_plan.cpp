#include <algorithm>

#include "base/buffer.h"
#include "base/checked.h"
#include "kernels/gemm/row_blocks.h"
#include "kernels/recurrent/recurrent.h"
#include "kernels/recurrent/state_product.h"

namespace tenrec::kernels {
namespace {

// Enough rows for the input product to run at full speed, and few enough that its result stays in the cache.
constexpr size_t kChunkRows = 96;

// In floats.
size_t packed_state_size(size_t depth, size_t columns) {
  return checked_size(depth, round_up<uint64_t>(columns, kStatePanelWidth));
}

// From [columns, depth].
void pack_state_weights(const float* weights, size_t depth, size_t columns, float* packed) {
  for (size_t column = 0; column < columns; column += kStatePanelWidth) {
    const size_t width = std::min(kStatePanelWidth, columns - column);
    if (width < kStatePanelWidth) std::fill_n(packed + column * depth, kStatePanelWidth * depth, 0.0F);
    copy_by_rows(
        {.data = weights + column * depth, .rows = depth, .columns = width, .row_stride = 1, .column_stride = depth},
        packed + column * depth, kStatePanelWidth);
  }
}

size_t state_weights_size(const Cell& cell) {
  return packed_state_size(cell.hidden, early_columns(cell)) +
         packed_state_size(cell.hidden, gates_width(cell) - early_columns(cell));
}

}  // namespace

size_t packed_weights_bytes(const RecurrentLayer& layer) {
  const Cell& cell = layer.cells[0];
  const uint64_t size = uint64_t{packed_size(layer.input_size, gates_width(cell))} + state_weights_size(cell);
  return checked_size(layer.directions, size, sizeof(float));
}

void pack_weights(const RecurrentLayer& layer, const float* w, const float* r, float* packed) {
  const Cell& cell = layer.cells[0];
  const size_t width = gates_width(cell);
  for (size_t direction = 0; direction < layer.directions; ++direction) {
    const size_t depth = layer.input_size;
    pack_right({.data = w, .rows = depth, .columns = width, .row_stride = 1, .column_stride = depth}, packed);
    w += depth * width;
    packed += packed_size(depth, width);
    for (const size_t columns : {early_columns(cell), width - early_columns(cell)}) {
      pack_state_weights(r, cell.hidden, columns, packed);
      r += cell.hidden * columns;
      packed += packed_state_size(cell.hidden, columns);
    }
  }
}

RecurrentPlan::RecurrentPlan(const RecurrentLayer& layer, size_t steps, size_t batch)
    : layer_(layer),
      steps_(steps),
      batch_(batch),
      chunk_steps_(std::min(steps, divide_up(kChunkRows, std::max<size_t>(batch, 1)))),
      state_stride_(round_up(layer.cells[0].hidden, kLanes)),
      from_state_stride_(round_up(gates_width(layer.cells[0]), kLanes) + kStatePanelWidth),
      // Two states, the product of one step's state, that of a chunk's inputs, and slack between the directions.
      direction_scratch_(checked_size(batch, 2 * state_stride_ + from_state_stride_ * (uint64_t{1} + chunk_steps_)) +
                         kBufferSlack / sizeof(float)),
      input_weights_size_(packed_size(layer.input_size, gates_width(layer.cells[0]))),
      state_weights_size_(state_weights_size(layer.cells[0])),
      early_state_weights_size_(packed_state_size(layer.cells[0].hidden, early_columns(layer.cells[0]))) {}

size_t RecurrentPlan::scratch_bytes() const {
  return checked_size(layer_.directions, direction_scratch_, sizeof(float));
}

}  // namespace tenrec::kernels
