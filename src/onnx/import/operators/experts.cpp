// ONNX Runtime's mixtures of experts. A router picks k experts for each token, and their results are weighed and added.
// An expert is two layers, whose weights are floats in MoE and codes of a few bits in QMoE.
#include <cmath>

#include "onnx/import/importer_table.h"
#include "onnx/import/operators/formulas.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/top_k.h"

namespace tenrec {
namespace {

constexpr size_t kQuantizedZeroPoints = 11;
constexpr size_t kRouterWeights = 14;

// Each is [tokens, k].
struct Routes {
  Expr experts;
  Expr weights;
};

// As on ONNX Runtime's CPU, a tie goes to the last expert, and QMoE's softmax is always over the chosen ones alone.
Routes route(ImportContext& node, Expr tokens, bool is_quantized) {
  const Expr count = node.size_of(node.input(2), 0);
  const Values sizes{node.size_of(tokens, 0), count};
  const Expr logits = shaped(shaped(node.input(1), sizes, "router_probs"),
                             {nullptr, node.size_of(node.input(is_quantized ? 5 : 4), 0)}, "router_probs");
  const int64_t k = node.attributes.integer("k", 1);
  require(k > 0, "k is {}, but must be positive", k);
  const Expr backwards = count - 1 - node.iota(count);
  const Expr experts = node.gather(
      backwards, node.emit_all("TopK", {node.gather(logits, backwards, 1), node.ints({k})}, {}, 2)[TopK::kIndices]);

  const bool are_given = is_quantized && node.has_input(kRouterWeights);
  const Expr all =
      are_given ? shaped(node.input(kRouterWeights), sizes, "router_weights") : node.onnx("Softmax", {logits});
  Expr weights = node.emit("GatherElements", {all, experts}, Gather{.axis = 1});
  if (node.attributes.flag("normalize_routing_weights") || (is_quantized && !are_given))
    weights = weights / reduce("ReduceSum", weights, {1});
  // ONNX Runtime drops a route whose given weight isn't positive.
  return {experts, are_given ? where(apply("Greater", weights, 1e-8), weights, number_like(weights, 0)) : weights};
}

// A layer's inputs are its weights, its scales if it has any, and its bias.
Expr apply_layer(ImportContext& node, Expr x, Expr experts, size_t layer, bool is_quantized) {
  const size_t first = 2 + layer * (is_quantized ? 3 : 2);
  Values inputs{x, experts, node.input(first), node.optional_input(first + (is_quantized ? 2 : 1))};
  Attributes attributes;
  int64_t per_element = 1;
  if (is_quantized) {
    const int64_t bits = node.attributes.integer("expert_weight_bits", 4);
    if (bits != 2 && bits != 4 && bits != 8)
      fail(ErrorCode::Unsupported, "expert_weight_bits is {}, but must be 2, 4 or 8", bits);
    Expr scales = node.input(first + 1);
    const Expr zero_points = node.optional_input(kQuantizedZeroPoints + layer);
    int64_t block_size = node.attributes.integer("block_size", 0);
    if (scales->rank() != 3 || (zero_points.value != nullptr && zero_points->rank() != 3)) block_size = 0;
    if (block_size == 0 && scales->rank() == 3) scales = node.squeeze(scales, {2});
    inputs.append({{scales.value, zero_points.value}});
    attributes = {{"bits", bits}, {"block_size", block_size}};
    per_element = 8 / bits;
  }
  // Older files hold the same bytes, but name the sizes of a matrix the other way round.
  const Dim depth = x->dims()[2];
  if (const Dims& dims = inputs[2]->dims();
      dims.size() == 3 && depth.is_number() && dims[1] == depth && conflicts(dims[2] * per_element, depth))
    inputs[2] = node.reshape(inputs[2], {0, -1, depth.number() / per_element});
  return node.emit("ExpertMatMul", inputs, attributes);
}

// Gates and values take turns along the last axis.
Expr gated(ImportContext& node, Expr pairs, const char* function) {
  const Attributes& attributes = node.attributes;
  if (attributes.integer("swiglu_fusion", 0) != 1)
    fail(ErrorCode::Unsupported, "a gated activation needs a swiglu_fusion of 1");
  const float limit = attributes.real("swiglu_limit", INFINITY);
  const Expr split = node.regroup(pairs, {1, 1, -1, 2}, {0, 1, -1, -1});
  const auto part = [&](int64_t index, float least) {
    return node.emit("Clip", {node.slice(split, 3, index, index + 1)}, Unary{.alpha = least, .beta = limit});
  };
  const Expr gate = node.emit(function, {part(0, -INFINITY)}, Unary{.alpha = attributes.real("activation_alpha", 1)});
  return node.squeeze(gate * (part(1, -limit) + attributes.real("activation_beta", 0)), {3});
}

// onnxruntime-genai's builder writes "geglu" for Gemma 4.
Expr activate(ImportContext& node, Expr x) {
  enum Activation : uint8_t { kRelu, kGelu, kSilu, kSwiglu, kGeglu };
  switch (node.attributes.choice("activation_type", {"relu", "gelu", "silu", "swiglu", "geglu", "identity"})) {
    case kRelu: return node.onnx("Relu", {x});
    case kGelu: return apply("GeluTanh", x);
    case kSilu: return node.onnx("Swish", {x});
    case kSwiglu: return gated(node, x, "Silu");
    case kGeglu: return gated(node, x, "GeluTanh");
    default: return x;
  }
}

void expand_mixture(ImportContext& node) {
  const bool is_quantized = node.op == "QMoE";
  node.ignore({"activation_alpha", "activation_beta", "swiglu_limit", "swiglu_fusion"});  // They are for gates.
  // None of these changes what ONNX Runtime's CPU gives, or only lets it round more.
  node.ignore({"use_sparse_mixer", "weights_prepacked", "accuracy_level"});
  if (node.has_input(is_quantized ? 8 : 6) || node.attributes.string("quant_type", "int") != "int")
    fail(ErrorCode::Unsupported, "fc3 and float codes are for a GPU; export the model for the CPU");

  const Expr x = node.input(0);
  const Expr tokens = node.unsqueeze(node.emit("Flatten", {x}, {{"axis", -1}}), {1});
  const auto [experts, weights] = route(node, tokens, is_quantized);
  const Expr inner = activate(node, apply_layer(node, tokens, experts, 0, is_quantized));
  const Expr results = apply_layer(node, inner, experts, 1, is_quantized);
  node.set_output(0, reshape_like(apply("MatMul", node.unsqueeze(weights, {1}), results), x));
}

constexpr Importer kImporters[] = {
    {"MoE", 1, expand_mixture, kMicrosoftDomain},
    {"QMoE", 1, expand_mixture, kMicrosoftDomain},
};

}  // namespace

std::span<const Importer> expert_importers() { return kImporters; }

}  // namespace tenrec
