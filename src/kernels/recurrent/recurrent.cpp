#include "kernels/recurrent/recurrent.h"

#include <algorithm>

#include "base/thread_pool.h"
#include "kernels/gemm/gemm.h"
#include "kernels/recurrent/state_product.h"
#include "kernels/simd/simd.h"

namespace tenrec::kernels {
namespace {

// From this many products in a step, all threads can share each step, instead of two taking a direction each.
constexpr uint64_t kLargeStep = 1 << 21;

template <class T>
T* advanced(T* optional, size_t count) {
  return optional == nullptr ? nullptr : optional + count;
}

// A null `from` stands for zeros, and a null `to` for nowhere. Rows are too short to be worth a call of memcpy.
[[gnu::noinline]] void copy_rows(const float* from, size_t from_stride, float* to, size_t to_stride, size_t rows,
                                 size_t length) {
  for (size_t row = 0; row < rows && to != nullptr; ++row) {
    for (size_t at = 0; at < length; at += kLanes) {
      const F32x4 vector = from == nullptr ? splat(0) : load(from + row * from_stride + at);
      store_up_to(to + row * to_stride + at, vector, length - at);
    }
  }
}

// One direction on its way through the sequence.
struct Walk {
  // Takes the step at `time`, given the product of its inputs.
  [[gnu::noinline]] void advance(size_t time, const float* from_input, float* y) const {
    CellStep step = whole_batch;
    step.from_input = from_input;
    step.y = y;
    multiply_state(early_product, time % 2 != 0);
    if (late_product.columns != 0) {
      reset_gru_state(cell, step, reset_h);
      multiply_state(late_product, time % 2 != 0);
    }
    if (lengths == nullptr) return update(cell, step);

    step.rows = 1;
    for (size_t row = 0; row < whole_batch.rows; ++row) {
      if (time < static_cast<size_t>(lengths[row])) {
        update(cell, step);
      } else {
        copy_rows(nullptr, 0, step.y, 0, 1, cell.hidden);
      }
      step.from_input += gates_width(cell);
      step.from_state += step.from_state_stride;
      step.h += step.state_stride;
      step.c += step.state_stride;
      step.y += cell.hidden;
    }
  }

  const Cell& cell;
  CellFunction update;
  CellStep whole_batch;
  StateProduct early_product;
  StateProduct late_product;
  float* reset_h;
  const int32_t* lengths;
};

}  // namespace

void RecurrentPlan::run(const RecurrentOperands& operands, float* scratch) const {
  const auto run_directions = [&](size_t begin, size_t end, size_t) {
    for (size_t direction = begin; direction < end; ++direction) {
      run_direction(direction, operands, scratch + direction * direction_scratch_);
    }
  };
  const uint64_t step_products = uint64_t{batch_} * state_weights_size_;
  if (layer_.directions == 1 || step_products >= kLargeStep) return run_directions(0, layer_.directions, 0);
  parallel_for(layer_.directions, steps_ * (step_products + uint64_t{batch_} * input_weights_size_) / kLanes,
               run_directions);
}

[[gnu::noinline]] void RecurrentPlan::run_direction(size_t direction, const RecurrentOperands& operands,
                                                    float* scratch) const {
  const Cell& cell = layer_.cells[direction];
  const size_t hidden = cell.hidden;
  const size_t width = gates_width(cell);
  const size_t early = early_columns(cell);
  const size_t state_offset = direction * batch_ * hidden;
  float* const h = scratch;
  float* const c = h + batch_ * state_stride_;  // A GRU keeps its reset h there.
  float* const from_state = c + batch_ * state_stride_;
  float* const from_input = from_state + batch_ * from_state_stride_;
  const float* const input_weights = operands.packed_weights + direction * (input_weights_size_ + state_weights_size_);
  const float* const state_weights = input_weights + input_weights_size_;
  const float* const input_bias = advanced(operands.bias, direction * 2 * width);

  const auto state_product = [&](const float* state, size_t first_column, size_t columns, const float* weights) {
    return StateProduct{.rows = batch_,
                        .columns = columns,
                        .depth = hidden,
                        .state = state,
                        .state_stride = state_stride_,
                        .packed_weights = weights,
                        .bias = advanced(input_bias, width + first_column),
                        .result = from_state + first_column,
                        .result_stride = from_state_stride_};
  };
  const Walk walk{.cell = cell,
                  .update = cell_function(cell, operands.peepholes != nullptr),
                  .whole_batch = {.rows = batch_,
                                  .from_state = from_state,
                                  .from_state_stride = from_state_stride_,
                                  .peepholes = advanced(operands.peepholes, direction * 3 * hidden),
                                  .h = h,
                                  .c = c,
                                  .state_stride = state_stride_},
                  .early_product = state_product(h, 0, early, state_weights),
                  .late_product = state_product(c, early, width - early, state_weights + early_state_weights_size_),
                  .reset_h = c,
                  .lengths = operands.lengths};

  copy_rows(advanced(operands.initial_h, state_offset), hidden, h, state_stride_, batch_, state_stride_);
  if (cell.kind == CellKind::Lstm) {
    copy_rows(advanced(operands.initial_c, state_offset), hidden, c, state_stride_, batch_, state_stride_);
  }

  const bool backwards = layer_.reverse || direction == 1;
  for (size_t done = 0; done < steps_; done += chunk_steps_) {
    const size_t count = std::min(chunk_steps_, steps_ - done);
    const size_t first = backwards ? steps_ - done - count : done;
    gemm({.rows = count * batch_,
          .columns = width,
          .depth = layer_.input_size,
          .a = operands.x + first * batch_ * layer_.input_size,
          .a_stride = layer_.input_size,
          .packed_b = input_weights,
          .c = from_input,
          .c_stride = width,
          .epilogue = {.bias = input_bias}});
    for (size_t taken = 0; taken < count; ++taken) {
      const size_t step = backwards ? count - 1 - taken : taken;
      walk.advance(first + step, from_input + step * batch_ * width,
                   operands.y + (first + step) * layer_.directions * batch_ * hidden + state_offset);
    }
  }

  for (size_t row = 0; row < batch_ && operands.lengths != nullptr; ++row) {
    if (operands.lengths[row] == 0) copy_rows(nullptr, 0, h + row * state_stride_, batch_ * state_stride_, 2, hidden);
  }
  copy_rows(h, state_stride_, advanced(operands.final_h, state_offset), hidden, batch_, hidden);
  copy_rows(c, state_stride_, advanced(operands.final_c, state_offset), hidden, batch_, hidden);
}

}  // namespace tenrec::kernels
