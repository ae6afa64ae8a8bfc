#include <utility>

#include "base/checked.h"
#include "kernels/elementwise/copy_planes.h"
#include "kernels/elementwise/strided_copy.h"
#include "kernels/simd/basics.h"

namespace tenrec::kernels {
namespace {

constexpr size_t kBandBytes = 32 << 10;

// Whether `outer` carries on where `inner` ends, on both sides.
bool continues(const StridedCopy::Axis& outer, const StridedCopy::Axis& inner) {
  const auto length = static_cast<int64_t>(inner.length);
  return outer.from == inner.from * length && outer.to == inner.to * length;
}

}  // namespace

StridedCopy::StridedCopy(std::span<const int64_t> shape, std::span<const int64_t> from_strides,
                         std::span<const int64_t> to_strides, size_t element_size)
    : item_size_(element_size) {
  for (size_t index = 0; index < shape.size(); ++index) {
    if (shape[index] == 0) return;
    if (shape[index] == 1) continue;
    Axis axis{static_cast<size_t>(shape[index]), static_cast<ptrdiff_t>(from_strides[index] * element_size),
              static_cast<ptrdiff_t>(to_strides[index] * element_size)};
    if (!outer_.empty() && continues(outer_.back(), axis)) {
      axis.length *= outer_.back().length;
      outer_.pop_back();
    }
    outer_.push_back(axis);
  }
  const auto take = [&](size_t index) {
    if (index >= outer_.size()) return Axis{1, 0, 0};
    const Axis axis = outer_[index];
    outer_.erase(index);
    return axis;
  };
  const auto element = static_cast<ptrdiff_t>(element_size);
  if (!outer_.empty() && outer_.back().from == element && outer_.back().to == element) {
    item_size_ *= take(outer_.size() - 1).length;
  }
  columns_ = take(outer_.size() - 1);

  const bool dense_floats = item_size_ == sizeof(float) && element == sizeof(float) && columns_.to == sizeof(float);
  size_t dense_source = 0;
  while (dense_source < outer_.size() && outer_[dense_source].from != sizeof(float)) ++dense_source;
  if (dense_floats && columns_.from == 0 && columns_.length >= kLanes) {
    plane_ = kCopyPlanes.fill;
  } else if (dense_floats && dense_source < outer_.size()) {
    plane_ = kCopyPlanes.transpose;
  } else if (dense_floats && columns_.from == 2 * sizeof(float)) {
    plane_ = kCopyPlanes.every_other;
  } else {
    plane_ = item_size_ == 4   ? kCopyPlanes.four_bytes
             : item_size_ == 8 ? kCopyPlanes.eight_bytes
                               : kCopyPlanes.any_size;
  }
  rows_ = take(plane_ == kCopyPlanes.transpose ? dense_source : outer_.size() - 1);
  // One long row is cut into bands like any other.
  if (rows_.length == 1 && plane_ != kCopyPlanes.fill && columns_.length * item_size_ > 8 * kBandBytes &&
      item_size_ > 16) {
    std::swap(rows_, columns_);
  }

  band_rows_ = round_up(kBandBytes / (columns_.length * item_size_) + 1, plane_ == kCopyPlanes.transpose ? 16 : 1);
  bands_per_plane_ = divide_up(rows_.length, band_rows_);
  band_count_ = bands_per_plane_;
  for (const Axis& axis : outer_) band_count_ *= axis.length;
}

bool StridedCopy::is_contiguous() const { return band_count_ == 1 && rows_.length == 1 && columns_.length == 1; }

}  // namespace tenrec::kernels
