#include "ops/window.h"

#include <algorithm>

#include "base/checked.h"
#include "base/error.h"

namespace tenrec {
namespace {

constexpr int64_t kLongestPaddedAxis = int64_t{1} << 30;

}  // namespace

Ints window_list(const char* name, const Ints& given, size_t count, int64_t least) {
  if (given.empty()) return Ints(count, least);
  require(given.size() == count, "{} is {}, but must have {} numbers", name, given, count);
  for (const int64_t number : given) {
    require(number >= least && number <= Window::kLargestNumber, "{} is {}, which is out of range", name, given);
  }
  return given;
}

void Window::set_taps(const Ints& given) {
  taps = window_list("the kernel's shape", given, rank(), 1);
  for (size_t axis = 0; axis < rank(); ++axis) {
    require(extent(axis) <= kLargestNumber, "a window of {} taps dilated by {} is too large", taps, dilations);
  }
}

Dim Window::output_size(size_t axis, Dim input) const {
  if (pads_to_same()) return ceil_divide(input, strides[axis]);
  const Dim room = input + pads[axis] + pads[rank() + axis] - extent(axis);
  Dim size = floor_divide(room, strides[axis]) + 1;
  // A window must start inside the input or the padding before it.
  if (ceil_mode) size = min(ceil_divide(room, strides[axis]) + 1, ceil_divide(input + pads[axis], strides[axis]));
  const bool fits_one_element = pads[axis] + pads[rank() + axis] + 1 >= extent(axis);
  if (may_overhang && !ceil_mode && !fits_one_element && (size - 1) * strides[axis] != room)
    size = max(size, min(1, ceil_divide(room, strides[axis]) + 1));
  require(!size.is_number() || size.number() > 0 || (size == 0 && (input == 0 || may_overhang)),
          "a window of {} doesn't fit an input of {}", extent(axis), input);
  return size;
}

kernels::WindowAxis Window::along(size_t axis, size_t input) const {
  const auto size = static_cast<int64_t>(input);
  const int64_t output = output_size(axis, size).number();
  int64_t before = pads[axis];
  int64_t after = pads[rank() + axis];
  if (pads_to_same()) {
    const int64_t total = std::max<int64_t>((output - 1) * strides[axis] + extent(axis) - size, 0);
    before = auto_pad == AutoPad::SameUpper ? total / 2 : total - total / 2;
    after = total - before;
  }
  if (before + size + after > kLongestPaddedAxis)
    fail(ErrorCode::Limit, "a padded axis of {} is beyond the limit of {}", before + size + after, kLongestPaddedAxis);
  return {.input = input,
          .output = checked_size(output),
          .taps = checked_size(taps[axis]),
          .stride = checked_size(strides[axis]),
          .dilation = checked_size(dilations[axis]),
          .pad_before = checked_size(before),
          .pad_after = checked_size(after)};
}

}  // namespace tenrec
