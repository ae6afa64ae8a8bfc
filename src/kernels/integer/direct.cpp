#include "kernels/integer/direct.h"

#include <algorithm>

#include "base/checked.h"
#include "kernels/integer/epilogue.h"
#include "kernels/integer/tiles.h"

namespace tenrec::kernels {

void IntegerDirectPlan::operator()(const IntegerOperands& operands) const {
  input_.fill(operands.x, operands.x_meaning, reinterpret_cast<int16_t*>(operands.scratch));
  const size_t most_columns = has_few_rows_ ? kSumRows / pixels_ * kSumColumns : SIZE_MAX;
  for_each_integer_block(divide_up(pixels_, height_) * packing_.groups, packing_.columns, most_columns,
                         uint64_t{height_} * (packing_.panel_bytes / 2 + kSumColumns),
                         [&](size_t block, ColumnRange range, size_t thread) {
                           run_block(operands, block / packing_.groups * height_, block % packing_.groups, range.begin,
                                     range.end, thread);
                         });
}

// Computes the group's columns [begin, end) for one block of rows.
[[gnu::noinline]] void IntegerDirectPlan::run_block(const IntegerOperands& operands, size_t first_row, size_t group,
                                                    size_t begin, size_t end, size_t thread) const {
  std::byte* const own = operands.scratch + input_.bytes() + thread * thread_bytes_;
  auto* const sums = reinterpret_cast<uint32_t*>(own);
  auto* const widened = reinterpret_cast<int16_t*>(own + kSumBytes);
  const int16_t* starts[kSumRows];
  const IntegerRows rows{.starts = starts,
                         .count = std::min(height_, pixels_ - first_row),
                         .run_offsets = offsets_.data(),
                         .runs = packing_.runs,
                         .run_pairs = divide_up(packing_.run_length, 2)};
  input_.find_windows(reinterpret_cast<const int16_t*>(operands.scratch) + group * packing_.inputs, first_row,
                      rows.count, starts);
  const size_t group_column = group * packing_.columns;
  const int8_t* panel = operands.packed + group * packing_.group_bytes + begin / kPanelColumns * packing_.panel_bytes;
  const size_t sum_stride = has_few_rows_ ? round_up(end - begin, kSumColumns) : kSumColumns;
  if (has_few_rows_) {
    multiply_few_rows(rows, panel, divide_up(end - begin, kPanelColumns), operands.weight_meaning, group_column + begin,
                      sums, sum_stride);
  }
  for (size_t chunk = begin; chunk < end; chunk += kSumColumns) {
    const size_t columns = std::min(kSumColumns, end - chunk);
    for (size_t column = 0; !has_few_rows_ && column < columns; column += kPanelColumns) {
      widen_panel(packing_, panel, panel_zero_points(operands.weight_meaning, group_column + chunk + column), widened);
      panel += packing_.panel_bytes;
      if (packing_.is_depthwise) {
        multiply_depthwise_panel(rows, chunk + column, widened, sums + column);
      } else {
        multiply_panel(rows, widened, sums + column);
      }
    }
    IntegerEpilogue(operands, packing_.groups * packing_.columns, group_column + chunk, columns)
        .finish(has_few_rows_ ? sums + (chunk - begin) : sums, sum_stride, first_row, rows.count);
  }
}

}  // namespace tenrec::kernels
