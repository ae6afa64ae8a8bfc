#include "kernels/elementwise/quantize.h"

#include "kernels/padded.h"

namespace tenrec::kernels {
namespace {

using padded::Padded;
using padded::random_values;

template <class Byte>
void check_run(size_t count, bool varies, bool has_zero_points, int lowest, int highest) {
  Padded<float> x = random_values<float>(count, -600, 600, 0.25F);
  Padded<float> scales = random_values<float>(count + 1, 1, 4, 0.5F);
  Padded<Byte> zero_points = random_values<Byte>(count + 1, lowest, highest);
  const QuantizedRun run{count,  scales.data(), has_zero_points ? zero_points.bytes() : nullptr,
                         varies, lowest,        highest};
  Padded<Byte> stored(count);
  Padded<float> real(count);
  quantize(run, x.data(), stored.bytes());
  dequantize(run, stored.bytes(), real.data());

  std::vector<Byte> expected_stored;
  std::vector<float> expected_real;
  for (size_t index = 0; index < count; ++index) {
    const float scale = scales[varies ? index : 0];
    const int zero_point = has_zero_points ? zero_points[varies ? index : 0] : 0;
    const int whole = std::clamp(static_cast<int>(std::nearbyint(x[index] / scale)) + zero_point, lowest, highest);
    expected_stored.push_back(static_cast<Byte>(whole));
    expected_real.push_back(static_cast<float>(whole - zero_point) * scale);
  }
  CHECK(stored.values() == expected_stored);
  CHECK(real.values() == expected_real);
}

TEST_CASE("bytes are quantised and dequantised exactly, whatever the tail") {
  for (size_t count = 0; count <= 35; ++count) {
    for (const bool varies : {false, true}) {
      for (const bool has_zero_points : {false, true}) {
        check_run<uint8_t>(count, varies, has_zero_points, 0, 255);
        check_run<int8_t>(count, varies, has_zero_points, -128, 127);
        check_run<uint8_t>(count, varies, has_zero_points, 0, 15);
        check_run<int8_t>(count, varies, has_zero_points, -2, 1);
      }
    }
  }
}

TEST_CASE("a range holds zero and every value, wherever it lies, and passes over NaN") {
  for (size_t count = 2; count <= 19; ++count) {
    for (size_t place = 0; place < count; ++place) {
      for (const float sign : {1.0F, -1.0F}) {
        Padded<float> x = random_values<float>(count, 1, 9, sign);
        x[place] = 10 * sign;
        x[(place + 1) % count] = NAN;
        const Range range = range_with_zero(x.data(), count);
        CHECK(range.low == std::min(0.0F, 10 * sign));
        CHECK(range.high == std::max(0.0F, 10 * sign));
      }
    }
  }
}

}  // namespace
}  // namespace tenrec::kernels
