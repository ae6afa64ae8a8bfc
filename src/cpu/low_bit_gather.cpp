#include <algorithm>

#include "cpu/operators.h"
#include "ops/low_bit_gather.h"

namespace tenrec {
namespace {

using enum GatherBlockQuantized::Input;

struct CodeReader {
  int operator()(const uint8_t* codes, size_t index) const {
    const uint64_t bit = uint64_t{index} * bits;
    return ((codes[bit / 8] >> bit % 8 & ((1 << bits) - 1)) ^ sign) - sign;
  }

  size_t bits;
  int sign;  // The bit that makes a code negative, or 0.
};

Step prepare_low_bit_gather(StepContext& context) {
  const auto& table = context.node.as<GatherBlockQuantized>();
  return [table, gathered = around_axis(table.shape, table.gather_axis),
          blocked = around_axis(table.shape, table.quantize_axis), count = context.input(kIndices).count(),
          is_wide = context.input(kIndices).type() == ElementType::Int64](const Operands& io) {
    const auto limit = static_cast<int64_t>(gathered.length);
    const CodeReader code{table.bits, table.is_signed ? 1 << (table.bits - 1) : 0};
    const size_t blocks = table.blocks();
    const size_t padded_blocks = table.padded_blocks();
    const auto* codes = io.in<uint8_t>(kCodes);
    const auto* scales = io.in<float>(kScales);
    const auto* zero_points = io.in<uint8_t>(kZeroPoints);
    const int usual_zero_point = table.is_padded ? 1 << (table.bits - 1) : 0;
    auto* to = io.out<float>();
    for (size_t row = 0; row < gathered.outer * count; ++row) {
      const int64_t index = is_wide ? io.in<int64_t>(kIndices)[row % count] : io.in<int32_t>(kIndices)[row % count];
      if (index < -limit || index >= limit) {
        to = std::fill_n(to, gathered.inner, 0.0F);
        continue;
      }
      const size_t first =
          (row / count * gathered.length + static_cast<size_t>(index < 0 ? index + limit : index)) * gathered.inner;
      for (size_t at = first; at < first + gathered.inner; ++at) {
        const size_t inner = at % blocked.inner;
        const size_t block = at / blocked.inner % blocked.length / table.block_size;
        const size_t outer = at / blocked.inner / blocked.length;
        const int zero_point = zero_points == nullptr
                                   ? usual_zero_point
                                   : code(zero_points, (outer * padded_blocks + block) * blocked.inner + inner);
        *to++ =
            static_cast<float>(code(codes, at) - zero_point) * scales[(outer * blocks + block) * blocked.inner + inner];
      }
    }
  };
}

constexpr CpuOp kOps[] = {{.name = "GatherBlockQuantized", .prepare = prepare_low_bit_gather}};

}  // namespace

std::span<const CpuOp> cpu_low_bit_gather_ops() { return kOps; }

}  // namespace tenrec
