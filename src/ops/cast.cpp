#include "ops/cast.h"

#include "ops/registry.h"

namespace tenrec {
namespace {

using enum ElementType;
using enum Cast::Input;

void infer_cast(ShapeContext& context) {
  const ElementType to = context.node.as<Cast>().to;
  require(to != Undefined, "the type of its result is unknown");
  context.set_type(0, to);
  infer_like_input(context);
}

void alias_cast(const ConcreteNode& cast, Aliases& aliases) {
  if (cast.output().type() == storage_type(cast.input(kInput).type())) aliases.views.push_back({});
}

void infer_bit_cast(ShapeContext& context) {
  const ElementType from = context.type(kInput);
  const ElementType to = context.node.as<Cast>().to;
  require(from == Undefined || (encoded_bits(from) == encoded_bits(to) && from != String && to != String),
          "the bits of {} can't be read as {}", from, to);
  infer_cast(context);
}

constexpr OpDef kOps[] = {
    {.name = "Cast",
     .parameters = &kParameterType<Cast>,
     .flags = OpDef::kElementwise,
     .infer = infer_cast,
     .alias = alias_cast},
    {.name = "BitCast", .parameters = &kParameterType<Cast>, .flags = OpDef::kElementwise, .infer = infer_bit_cast},
};

}  // namespace

std::span<const OpDef> cast_ops() { return kOps; }

}  // namespace tenrec
