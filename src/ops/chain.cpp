#include "ops/chain.h"

#include "ops/quantization.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

using enum ElementType;
using kernels::ChainStep;
using Kind = ChainStep::Kind;

void infer_chain(ShapeContext& context) {
  context.set_type(0, context.node.as<Chain>().steps.back().to);
  infer_broadcast(context);
}

constexpr OpDef kOps[] = {{.name = "Chain",
                           .parameters = &kParameterType<Chain>,
                           .flags = OpDef::kElementwise,
                           .in_place_inputs = kAllSlots,
                           .infer = infer_chain}};

// The types that a chain holds, beside floats.
bool is_short_integer(ElementType type) { return is_byte(type) || type == Bool || type == Int32; }

std::optional<ChainStep> as_cast_step(ElementType from, ElementType to) {
  const bool gives_floats = to == Float32 || to == Float16;
  if (is_stored_as_float32(from) ? !gives_floats && !is_short_integer(to) : !gives_floats || !is_short_integer(from))
    return std::nullopt;
  return ChainStep{.kind = Kind::Cast, .from = from, .to = to};
}

}  // namespace

std::span<const OpDef> chain_ops() { return kOps; }

std::optional<ChainStep> as_chain_step(const Node& node) {
  if (node.input(0) == nullptr) return std::nullopt;
  ChainStep step{.from = node.input(0)->element(), .to = node.output()->element()};
  if (const std::optional<ByteCoding> coding = byte_coding_of(node)) {
    step.kind = node.is("Quantize") ? Kind::Quantize : Kind::Dequantize;
    step.unary = {.alpha = coding->scale, .beta = coding->zero_point};
    return step;
  }
  if (node.is("Cast")) return as_cast_step(step.from, step.to);
  if (node.is("Where")) {
    step.kind = Kind::Where;
    return is_stored_as_float32(step.to) ? std::optional(step) : std::nullopt;
  }
  const std::optional<kernels::BinaryOp> op = as_binary(node);
  const bool is_logic = op && is_bitwise(*op);
  for (const Value* input : node.inputs()) {
    if (input == nullptr || !(is_logic ? input->element() == Bool : is_stored_as_float32(input->element())))
      return std::nullopt;
  }
  if (const std::optional<kernels::Unary> function = as_unary(node)) {
    step.unary = *function;
    return step;
  }
  if (!op || (!has_float_kernel(*op) && !is_logic && !is_comparison(*op))) return std::nullopt;
  step.kind = Kind::Binary;
  step.binary = *op;
  return step;
}

}  // namespace tenrec
