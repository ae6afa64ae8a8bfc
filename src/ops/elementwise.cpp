#include "ops/elementwise.h"

#include <array>
#include <atomic>
#include <vector>

#include "base/buffer.h"
#include "kernels/elementwise/convert.h"
#include "kernels/elementwise/wide.h"
#include "ops/activation.h"
#include "ops/quantization.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

using enum ElementType;
using kernels::BinaryOp;
using kernels::Broadcast;
using kernels::ByteConversion;
using kernels::ChainStep;

// In the order of BinaryOp.
constexpr std::string_view kBinaryNames[] = {
    "Add",       "Sub",        "Mul", "Div", "Pow", "Max",   "Min",  "PRelu",       "Mod",     "Remainder",     "Atan2",
    "ShiftLeft", "ShiftRight", "And", "Or",  "Xor", "Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"};
static_assert(std::size(kBinaryNames) == static_cast<size_t>(BinaryOp::GreaterOrEqual) + 1);

std::optional<BinaryOp> binary_op_named(std::string_view name) {
  const auto* found = std::find(std::begin(kBinaryNames), std::end(kBinaryNames), name);
  if (found == std::end(kBinaryNames)) return std::nullopt;
  return static_cast<BinaryOp>(found - std::begin(kBinaryNames));
}

void infer_broadcast(ShapeContext& context) {
  Dims dims = context.dims(0);
  for (size_t input = 1; input < context.input_count(); ++input) dims = broadcast(dims, context.dims(input));
  context.set_dims(0, dims);
}

// Narrow floats may meet float32, as the parameters of a normalisation do.
void require_same_storage(const ShapeContext& context, size_t input, size_t other) {
  if (storage_type(context.type(input)) != storage_type(context.type(other))) context.require_same_type(input, other);
}

void infer_unary(ShapeContext& context) {
  require(context.type(0) != String && context.type(0) != Bool, "it takes numbers, not {}", context.type(0));
  infer_like_input(context);
}

bool accepts(BinaryOp op, ElementType type) {
  if (type == Undefined || op == BinaryOp::Equal) return true;
  if (is_bitwise(op)) return type == Bool || is_integer(type);
  if (op == BinaryOp::ShiftLeft || op == BinaryOp::ShiftRight) return is_unsigned_integer(type);
  return type != String && type != Bool;
}

void infer_binary(ShapeContext& context) {
  const BinaryOp op = *binary_op_named(context.node.op);
  if (is_comparison(op)) context.set_type(0, Bool);
  if (op != BinaryOp::Pow) require_same_storage(context, 0, 1);
  for (const size_t input : {0, 1}) {
    require(accepts(op, context.type(input)), "it is not defined for {}", context.type(input));
  }
  infer_broadcast(context);
}

void infer_where(ShapeContext& context) {
  context.set_type(0, context.type(1));
  require(context.type(0) == Bool || context.type(0) == Undefined, "the condition must be bool, not {}",
          context.type(0));
  require_same_storage(context, 1, 2);
  infer_broadcast(context);
}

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
  return [chain](const Operands& io) { chain.run(io.addresses, io.out(), io.scratch()); };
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
  const BinaryOp op = *binary_op_named(context.node.op);
  const ElementType type = storage_type(context.input(0).type());
  const size_t size = element_size(type);
  if (has_float_kernel(op) && type == Float32 && is_stored_as_float32(context.input(1).type())) {
    return prepare_steps(context, {{ChainStep{.is_binary = true, .binary = op, .a = 0, .b = 1}}});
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
    kernels::select(block.inputs[0], block.inputs[1], block.inputs[2], size, y, block.count);
    return true;
  });
}

void infer_chain(ShapeContext& context) {
  const auto last = static_cast<ByteConversion>(context.attributes.ints("conversions").back());
  if (gives_bytes(last)) {
    context.set_type(0, last == ByteConversion::ToInt8 ? Int8 : Uint8);
  } else if (is_byte(context.type(0))) {
    context.set_type(0, Float32);
  }
  infer_broadcast(context);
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
  const std::span<const std::string> names = context.attributes.strings("steps");
  const Ints& operands = context.attributes.ints("operands");
  const std::span<const float> parameters = context.attributes.floats("parameters");
  SmallVector<ChainStep> steps;
  for (size_t index = 0; index < names.size(); ++index) {
    ChainStep step{.a = static_cast<uint8_t>(operands[2 * index]), .b = static_cast<uint8_t>(operands[2 * index + 1])};
    if (const std::optional<BinaryOp> op = binary_op_named(names[index])) {
      step.is_binary = true;
      step.binary = *op;
    } else {
      step.unary = {*unary_op_named(names[index]), parameters[2 * index], parameters[2 * index + 1]};
    }
    step.conversion = static_cast<ByteConversion>(context.attributes.ints("conversions")[index]);
    steps.push_back(step);
  }
  if (const std::optional<size_t> varying = only_varying_bytes(context)) return prepare_table(context, steps, *varying);
  return prepare_steps(context, steps);
}

constexpr auto kOps = [] {
  std::array<OpDef, std::size(kUnaryNames) + std::size(kBinaryNames) + 2> ops;
  auto next = ops.begin();
  const auto add = [&](std::string_view name, auto infer, auto prepare) {
    *next++ = {
        .name = name, .flags = OpDef::kElementwise, .in_place_inputs = kAllSlots, .infer = infer, .prepare = prepare};
  };
  for (const std::string_view name : kBinaryNames) add(name, infer_binary, prepare_binary);
  for (const std::string_view name : kUnaryNames) add(name, infer_unary, prepare_unary);
  add("Where", infer_where, prepare_where);
  add("Chain", infer_chain, prepare_chain);
  return ops;
}();

}  // namespace

std::span<const OpDef> elementwise_ops() { return kOps; }

std::optional<ChainStep> as_chain_step(const Node& node) {
  if (const std::optional<ByteCoding> coding = byte_coding_of(node)) {
    using enum ByteConversion;
    const bool is_signed = coding->type == Int8;
    return ChainStep{
        .unary = {.alpha = coding->scale, .beta = coding->zero_point},
        .conversion = node.is("Quantize") ? (is_signed ? ToInt8 : ToUint8) : (is_signed ? FromInt8 : FromUint8)};
  }
  for (const Value* input : node.inputs()) {
    if (input == nullptr || !is_stored_as_float32(input->element())) return std::nullopt;
  }
  if (const std::optional<kernels::Unary> function = as_unary(node)) return ChainStep{.unary = *function};
  const std::optional<BinaryOp> op = binary_op_named(node.op);
  if (!op || !has_float_kernel(*op)) return std::nullopt;
  return ChainStep{.is_binary = true, .binary = *op};
}

Attributes chain_attributes(std::span<const ChainStep> steps) {
  std::vector<std::string> names;
  Ints operands;
  Ints conversions;
  SmallVector<float> parameters;
  for (const ChainStep& step : steps) {
    names.emplace_back(step.is_binary ? kBinaryNames[static_cast<size_t>(step.binary)]
                                      : kUnaryNames[static_cast<size_t>(step.unary.op)]);
    operands.append({{step.a, step.b}});
    conversions.push_back(static_cast<int64_t>(step.conversion));
    parameters.append({{step.unary.alpha, step.unary.beta}});
  }
  return {{"steps", std::span<const std::string>(names)},
          {"operands", operands},
          {"conversions", conversions},
          {"parameters", std::span<const float>(parameters)}};
}

}  // namespace tenrec
