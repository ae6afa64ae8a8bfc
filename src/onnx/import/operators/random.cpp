#include "onnx/import/importer_table.h"
#include "onnx/import/operators/formulas.h"

namespace tenrec {
namespace {

using enum ElementType;

// In float64 if `type` is that, and otherwise in float32.
Expr draw(ImportContext& node, Expr shape, ElementType type, bool normal = false) {
  require(is_float(type), "it works with floats, and not with {}", type);
  const Expr numbers = node.emit("Random", {shape}, node.attributes.only({"seed"}).with({{"normal", normal}}));
  return node.cast(numbers, storage_type(type));
}

void expand_random(ImportContext& node) {
  const Attributes& attributes = node.attributes;
  const bool like = node.op.ends_with("Like");
  const bool normal = node.op.starts_with("RandomNormal");
  const ElementType type = attributes.element_type("dtype", like ? node.input(0)->element() : Float32);
  const double offset = attributes.real(normal ? "mean" : "low", 0);
  const double scale = normal ? attributes.real("scale", 1) : attributes.real("high", 1) - offset;
  Expr y = draw(node, like ? node.shape_of(node.input(0)) : node.ints(attributes.ints("shape")), type, normal);
  if (scale != 1) y = y * scale;
  if (offset != 0) y = y + offset;
  node.set_output(0, node.cast(y, type));
}

// The input is the probability of a 1, as the specification's text says. Its function body has it the other way round.
void expand_bernoulli(ImportContext& node) {
  const Expr probability = node.input(0);
  const Expr draws = draw(node, node.shape_of(probability), probability->element());
  const Expr hits = apply("Less", draws, node.cast(probability, draws->element()));
  node.set_output(0, node.cast(hits, node.attributes.element_type("dtype", probability->element())));
}

void expand_multinomial(ImportContext& node) {
  const Expr logits = node.cast(node.input(0), Float64);
  const Expr shape = node.concat({node.size_of(logits, 0), node.ints({node.attributes.integer("sample_size", 1)})});
  const Expr classes = apply("PickClasses", logits, draw(node, shape, Float64));
  node.set_output(0, node.cast(classes, node.attributes.element_type("dtype", Int32)));
}

constexpr Importer kImporters[] = {
    {"RandomNormal", 1, expand_random},  {"RandomNormalLike", 1, expand_random},
    {"RandomUniform", 1, expand_random}, {"RandomUniformLike", 1, expand_random},
    {"Bernoulli", 15, expand_bernoulli}, {"Multinomial", 7, expand_multinomial},
};

}  // namespace

std::span<const Importer> random_importers() { return kImporters; }

}  // namespace tenrec
