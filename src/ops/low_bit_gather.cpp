#include <algorithm>

#include "ops/registry.h"

// GatherBlockQuantized(codes, indices, scales, zero points?). The codes and zero points are bytes that hold numbers of
// `bits` bits, which are `signed` or not. `shape` is the table's, in such numbers. With `padded`, each row of zero
// points starts on a byte, and the default zero point is half the range rather than 0. As ONNX Runtime
// specifies, an index out of range gives zeros.
namespace tenrec {
namespace {

constexpr size_t kScales = 2;
constexpr size_t kZeroPoints = 3;

struct Table {
  explicit Table(const Attributes& attributes)
      : shape(attributes.ints("shape")),
        gather_axis(normalize_axis(attributes.integer("gather_axis", 0), shape.size())),
        quantize_axis(normalize_axis(attributes.integer("quantize_axis", 1), shape.size())),
        bits(checked_size(attributes.integer("bits"))),
        is_padded(attributes.flag("padded")),
        sign(attributes.flag("signed") ? 1 << (bits - 1) : 0) {
    const int64_t given = attributes.integer("block_size", 128);
    require(given > 0, "block_size is {}, but must be positive", given);
    block_size = checked_size(given);
  }

  int code(const uint8_t* codes, size_t index) const {
    const uint64_t bit = uint64_t{index} * bits;
    return ((codes[bit / 8] >> bit % 8 & ((1 << bits) - 1)) ^ sign) - sign;
  }

  size_t blocks() const { return divide_up(static_cast<size_t>(shape[quantize_axis]), block_size); }
  size_t padded_blocks() const { return is_padded ? round_up(blocks(), 8 / bits) : blocks(); }

  Ints shape;
  size_t gather_axis;
  size_t quantize_axis;
  size_t bits;
  bool is_padded;
  int sign;
  size_t block_size;
};

void infer_low_bit_gather(ShapeContext& context) {
  context.set_type(0, context.type(kScales));
  context.require_float32(kScales);
  context.require_index_type(1);
  const Table table(context.attributes);
  Ints blocked = table.shape;
  blocked[table.quantize_axis] = static_cast<int64_t>(table.blocks());
  require(context.dims(kScales) == to_dims(blocked), "the scales have shape {}, but must have shape {}",
          context.dims(kScales), blocked);
  if (context.has(kZeroPoints)) {
    blocked[table.quantize_axis] = static_cast<int64_t>(table.padded_blocks());
    const auto bytes = static_cast<int64_t>(divide_up(checked_size(blocked), 8 / table.bits));
    require(product(context.dims(kZeroPoints)) == bytes, "the zero points take {} bytes, but must take {}",
            product(context.dims(kZeroPoints)), bytes);
  }
  Dims dims;
  for (size_t axis = 0; axis < table.shape.size(); ++axis) {
    if (axis == table.gather_axis) {
      dims.append(context.dims(1));
    } else {
      dims.push_back(table.shape[axis]);
    }
  }
  context.set_dims(0, dims);
}

Step prepare_low_bit_gather(StepContext& context) {
  const Table table(context.attributes);
  return [table, gathered = around_axis(table.shape, table.gather_axis),
          blocked = around_axis(table.shape, table.quantize_axis), count = context.input(1).count(),
          is_wide = context.input(1).type() == ElementType::Int64](const Operands& io) {
    const auto limit = static_cast<int64_t>(gathered.length);
    const size_t blocks = table.blocks();
    const size_t padded_blocks = table.padded_blocks();
    const auto* codes = io.in<uint8_t>(0);
    const auto* scales = io.in<float>(kScales);
    const auto* zero_points = io.in<uint8_t>(kZeroPoints);
    const int usual_zero_point = table.is_padded ? 1 << (table.bits - 1) : 0;
    auto* to = io.out<float>();
    for (size_t row = 0; row < gathered.outer * count; ++row) {
      const int64_t index = is_wide ? io.in<int64_t>(1)[row % count] : io.in<int32_t>(1)[row % count];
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
                                   : table.code(zero_points, (outer * padded_blocks + block) * blocked.inner + inner);
        *to++ = static_cast<float>(table.code(codes, at) - zero_point) *
                scales[(outer * blocks + block) * blocked.inner + inner];
      }
    }
  };
}

constexpr OpDef kOps[] = {
    {.name = "GatherBlockQuantized", .infer = infer_low_bit_gather, .prepare = prepare_low_bit_gather}};

}  // namespace

std::span<const OpDef> low_bit_gather_ops() { return kOps; }

}  // namespace tenrec
