#include "ops/chain.h"

#include "ops/quantization.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

using enum ElementType;
using kernels::ByteConversion;
using kernels::ChainStep;

void infer_chain(ShapeContext& context) {
  const ByteConversion last = context.node.as<Chain>().steps.back().conversion;
  if (gives_bytes(last)) {
    context.set_type(0, last == ByteConversion::ToInt8 ? Int8 : Uint8);
  } else if (is_byte(context.type(0))) {
    context.set_type(0, Float32);
  }
  infer_broadcast(context);
}

constexpr OpDef kOps[] = {{.name = "Chain",
                           .parameters = &kParameterType<Chain>,
                           .flags = OpDef::kElementwise,
                           .in_place_inputs = kAllSlots,
                           .infer = infer_chain}};

}  // namespace

std::span<const OpDef> chain_ops() { return kOps; }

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
  const std::optional<kernels::BinaryOp> op = as_binary(node);
  if (!op || !has_float_kernel(*op)) return std::nullopt;
  return ChainStep{.is_binary = true, .binary = *op};
}

}  // namespace tenrec
