#include <array>
#include <atomic>

#include "base/buffer.h"
#include "cpu/operators.h"
#include "kernels/elementwise/chain.h"
#include "kernels/elementwise/convert.h"
#include "kernels/elementwise/wide.h"
#include "ops/chain.h"
#include "ops/quantization.h"

namespace tenrec {
namespace {

using enum ElementType;
using kernels::BinaryOp;
using kernels::Broadcast;
using kernels::ChainStep;

using BroadcastInputs = SmallVector<Broadcast::Input, kernels::kMaxBroadcastInputs>;

BroadcastInputs describe_inputs(const StepContext& context) {
  BroadcastInputs inputs;
  for (size_t index = 0; index < context.input_count(); ++index) {
    const Tensor& input = context.input(index);
    inputs.push_back({.shape = input.shape(), .element_size = element_size(input.type())});
  }
  return inputs;
}

Step prepare_steps(StepContext& context, std::span<const ChainStep> steps) {
  const kernels::Chain chain(steps, context.output().shape(), describe_inputs(context));
  context.request_scratch(chain.scratch_bytes());
  // The last step then goes a row at a time, which for a short one costs more than a copy.
  constexpr int64_t kShortestRow = 16;
  if (context.output().rank() > 0 && context.output().shape().back() >= kShortestRow) context.allow_row_stride();
  return [chain](const Operands& io) { chain.run(io.addresses, io.out(), io.scratch(), io.wider_row_stride); };
}

// Fills a block of the output. Returns false if it divided an integer by zero.
using BlockKernel = Function<bool(const Broadcast::Block& block, std::byte* y)>;

Step prepare_blocks(StepContext& context, const Broadcast::Work& work, BlockKernel kernel) {
  const Broadcast broadcast(context.output().shape(), describe_inputs(context), work);
  context.request_scratch(broadcast.scratch_bytes());
  return [broadcast, kernel = std::move(kernel), size = element_size(context.output().type())](const Operands& io) {
    std::atomic<bool> failed = false;
    broadcast.run(io.addresses, io.scratch(), [&](const Broadcast::Block& block) {
      if (!kernel(block, io.out() + block.offset * size)) failed = true;
    });
    if (failed) fail(ErrorCode::InvalidInput, "an integer is divided by zero");
  };
}

constexpr Broadcast::Work kWideWork{.widest_element = kernels::kWideSize, .spare_buffers = 3, .cycles_per_vector = 40};

Step prepare_unary(StepContext& context) {
  const kernels::Unary function = *as_unary(context.node);
  const ElementType type = context.input(0).type();
  if (is_stored_as_float32(type)) return prepare_steps(context, {{ChainStep{.unary = function}}});
  return prepare_blocks(context, kWideWork, [function, type](const Broadcast::Block& block, std::byte* y) {
    const std::span values(reinterpret_cast<double*>(block.spare(0)), block.count);
    kernels::convert(type, block.inputs[0].data, Float64, values.data(), block.count);
    for (double& value : values) value = kernels::apply_unary(function, value);
    kernels::convert(Float64, values.data(), type, y, block.count);
    return true;
  });
}

Step prepare_wide_binary(StepContext& context, BinaryOp op) {
  const std::array types = {context.input(0).type(), context.input(1).type(), context.output().type()};
  const ElementType wide = kernels::wide_type(is_float(types[1]) ? types[1] : types[0]);
  return prepare_blocks(context, kWideWork, [op, types, wide](const Broadcast::Block& block, std::byte* y) {
    const auto widened = [&](size_t input) -> const std::byte* {
      const kernels::Stream stream = block.inputs[input];
      if (types[input] == wide) return stream.as<std::byte>();
      kernels::convert(types[input], stream.data, wide, block.spare(input), stream.repeated ? 1 : block.count);
      return block.spare(input);
    };
    const kernels::WideOperands operands{.a = widened(0),
                                         .b = widened(1),
                                         .y = types[2] == wide ? y : block.spare(2),
                                         .a_step = block.inputs[0].repeated ? 0 : 1,
                                         .b_step = block.inputs[1].repeated ? 0 : 1};
    if (!kernels::apply_wide(op, wide, operands, block.count)) return false;
    if (types[2] != wide) kernels::convert(wide, operands.y, types[2], y, block.count);
    return true;
  });
}

Step prepare_binary(StepContext& context) {
  const BinaryOp op = *as_binary(context.node);
  const ElementType type = storage_type(context.input(0).type());
  const size_t size = element_size(type);
  if (has_float_kernel(op) && type == Float32 && is_stored_as_float32(context.input(1).type())) {
    return prepare_steps(context, {{ChainStep{.kind = ChainStep::Kind::Binary, .binary = op, .a = 0, .b = 1, .c = 1}}});
  }
  if (is_bitwise(op)) {
    return prepare_blocks(context, {.widest_element = size}, [op, size](const Broadcast::Block& block, std::byte* y) {
      kernels::apply_bitwise(op, block.inputs[0], block.inputs[1], y, block.count * size);
      return true;
    });
  }
  if (is_comparison(op) && (type == Float32 || type == Int32 || type == String)) {
    const auto compare = type == Float32 ? kernels::compare_floats : kernels::compare_int32s;
    return prepare_blocks(context, {}, [op, compare](const Broadcast::Block& block, std::byte* y) {
      compare(op, block.inputs[0], block.inputs[1], reinterpret_cast<uint8_t*>(y), block.count);
      return true;
    });
  }
  return prepare_wide_binary(context, op);
}

Step prepare_where(StepContext& context) {
  const size_t size = element_size(context.output().type());
  return prepare_blocks(context, {.widest_element = size}, [size](const Broadcast::Block& block, std::byte* y) {
    kernels::select(block.inputs[Where::kCondition], block.inputs[Where::kChosen], block.inputs[Where::kOtherwise],
                    size, y, block.count);
    return true;
  });
}

// The input that a chain's bytes are a function of, if that is bytes too and all others are fixed numbers.
std::optional<size_t> only_varying_bytes(const StepContext& context) {
  std::optional<size_t> found;
  for (size_t index = 0; index < context.input_count(); ++index) {
    const Tensor& input = context.input(index);
    if (input.count() == 1 && input.is_in_heap()) continue;
    if (found || !is_byte(input.type())) return std::nullopt;
    found = index;
  }
  return is_byte(context.output().type()) ? found : std::nullopt;
}

Step prepare_table(StepContext& context, std::span<const ChainStep> steps, size_t varying) {
  constexpr int64_t kEntries = 256;
  const Ints shape{kEntries};
  const Tensor table = Tensor::uninitialized(Uint8, shape);
  for (size_t entry = 0; entry < kEntries; ++entry) table.data()[entry] = static_cast<std::byte>(entry);
  BroadcastInputs inputs = describe_inputs(context);
  SmallVector<const std::byte*> addresses;
  for (size_t index = 0; index < inputs.size(); ++index) {
    inputs[index].shape = shape.slice(index == varying ? 0 : 1);
    addresses.push_back(index == varying ? table.data() : context.input(index).data());
  }
  const kernels::Chain chain(steps, shape, inputs);
  chain.run(addresses.data(), table.data(), Buffer(chain.scratch_bytes()).data());
  return [table, varying, count = context.output().count()](const Operands& io) {
    kernels::look_up_bytes(table.as<uint8_t>(), io.in<uint8_t>(varying), io.out<uint8_t>(), count);
  };
}

Step prepare_chain(StepContext& context) {
  const std::span<const ChainStep> steps = context.node.as<Chain>().steps;
  if (const std::optional<size_t> varying = only_varying_bytes(context)) return prepare_table(context, steps, *varying);
  return prepare_steps(context, steps);
}

constexpr auto kOps = [] {
  std::array<CpuOp, std::size(kUnaryNames) + std::size(kBinaryNames) + 2> ops;
  auto next = ops.begin();
  *next++ = {.name = "Chain", .prepare = prepare_chain};
  *next++ = {.name = "Where", .prepare = prepare_where};
  for (const std::string_view name : kBinaryNames) *next++ = {.name = name, .prepare = prepare_binary};
  for (const std::string_view name : kUnaryNames) *next++ = {.name = name, .prepare = prepare_unary};
  return ops;
}();

}  // namespace

std::span<const CpuOp> cpu_elementwise_ops() { return kOps; }

}  // namespace tenrec
