#include "ops/low_bit_gather.h"

#include "ops/registry.h"

namespace tenrec {
namespace {

using enum GatherBlockQuantized::Input;

void infer_low_bit_gather(ShapeContext& context) {
  context.set_type(0, context.type(kScales));
  context.require_float32(kScales);
  context.require_index_type(kIndices);
  const auto& table = context.node.as<GatherBlockQuantized>();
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
      dims.append(context.dims(kIndices));
    } else {
      dims.push_back(table.shape[axis]);
    }
  }
  context.set_dims(0, dims);
}

constexpr OpDef kOps[] = {{.name = "GatherBlockQuantized",
                           .parameters = &kParameterType<GatherBlockQuantized>,
                           .infer = infer_low_bit_gather}};

}  // namespace

std::span<const OpDef> low_bit_gather_ops() { return kOps; }

}  // namespace tenrec
