#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

// Pooling and resizing are one computation: along each of some axes in turn, every output combines a few inputs. Taking
// the axes one at a time makes a window cost the sum of its sides instead of their product.
namespace tenrec::kernels {

enum class Combine : uint8_t {
  Copy,  // Of the only tap, for elements of any type. The others take float32 or float64, and Max bytes too.
  Max,   // NaN if any tap is.
  Mean,
  WeightedSum,
};

// The inputs that one output combines. With none, the output is the filter's `fill`.
struct Taps {
  uint32_t first = 0;
  uint32_t count = 0;
  uint32_t divisor = 1;  // Of a mean.
  uint32_t weights = 0;  // Where those of a weighted sum start among the axis's.
};

struct FilterAxis {
  size_t outer = 1;  // The product of the untouched axes between the previous filtered axis and this one.
  size_t input = 0;
  size_t dilation = 1;
  std::vector<Taps> outputs;
  std::vector<double> weights;
};

struct Filter {
  Combine combine = Combine::Copy;
  size_t element_size = sizeof(float);
  bool is_signed = true;
  std::vector<FilterAxis> axes;  // At least one, outermost first.
  size_t channels = 1;           // The product of the untouched axes after the last filtered one.
  std::array<std::byte, 8> fill{};
};

class FilterPlan {
 public:
  explicit FilterPlan(Filter filter);

  size_t scratch_bytes() const;
  // Whether `run` may be given a `pixel_stride` other than the number of channels.
  bool accepts_pixel_stride() const;
  // `pixel_stride` is the number of elements from one run of channels in `y` to the next.
  void run(const std::byte* x, std::byte* y, size_t pixel_stride, std::byte* scratch) const;

 private:
  // A slice is all that lies behind one position of an axis.
  struct Stage {
    size_t input_slice_bytes = 0;
    size_t output_slice_pixels = 0;
    // If not 0, later axes are filtered first, and this many of their results are kept for the outputs that share them.
    size_t cached_slices = 0;
    size_t scratch_offset = 0;
    std::vector<float> weights;
  };
  struct Destination {
    std::byte* data;
    size_t pixel_bytes;
  };

  void run_stage(size_t level, const std::byte* x, Destination y, size_t begin, size_t end, std::byte* scratch) const;
  void run_line(size_t level, const std::byte* x, Destination y, size_t begin, size_t end, std::byte* scratch) const;

  Filter filter_;
  std::vector<Stage> stages_;
  size_t thread_scratch_bytes_ = 0;
  uint64_t slice_cost_ = 0;
};

}  // namespace tenrec::kernels
