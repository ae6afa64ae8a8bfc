#include "editing/quantize/quantization_edits.h"

#include <cmath>
#include <utility>

#include "base/error.h"
#include "builder/builder.h"
#include "editing/attribute_edits.h"
#include "editing/node_edits.h"
#include "editing/value_edits.h"
#include "onnx/import/importer_table.h"
#include "ops/quantization.h"

namespace tenrec {
namespace {

constexpr const char* kQuantize = "QuantizeLinear";
constexpr const char* kDequantize = "DequantizeLinear";

bool is(const Node* node, std::string_view op) {
  return node != nullptr && node->is(op) && (node->domain.empty() || node->domain == kMicrosoftDomain) &&
         node->input(0) != nullptr && node->input(1) != nullptr && node->output() != nullptr;
}

Node* dequantizer_of(const Value& stored) {
  for (const Use& use : stored.uses()) {
    if (use.slot == 0 && is(use.node, kDequantize)) return use.node;
  }
  return nullptr;
}

// The nodes that must agree on a value's parameters.
struct Site {
  Value* stored;  // The integers.
  Node* quantizer = nullptr;
  SmallVector<Node*> dequantizers{};
};

Site site_of(Scope& scope, const Value& value, Node& found) {
  Site site{.stored = found.is(kQuantize) ? found.output() : found.input(0)};
  Node* const producer = scope.original(*site.stored).producer();
  if (is(producer, kQuantize)) site.quantizer = producer;
  if (site.quantizer == nullptr && site.stored != &value) {
    site.dequantizers.push_back(&found);
    return site;
  }
  for (const Use& use : scope.original(*site.stored).uses()) {
    if (use.node == nullptr) continue;
    if (use.slot != 0 || !is(use.node, kDequantize)) {
      fail(ErrorCode::InvalidGraph, "the quantisation of \"{}\" can't change while node \"{}\" reads its integers",
           value.name(), use.node->name());
    }
    site.dequantizers.push_back(use.node);
  }
  return site;
}

Tensor cast(const Tensor& elements, ElementType type) {
  Graph scratch;
  Builder builder(scratch);
  return builder.cast(builder.constant(elements), type)->initializer;
}

// Runs the core operator "Quantize" or "Dequantize".
Tensor convert(std::string_view op, const Tensor& elements, const Tensor& scale, const Tensor& zero_point,
               const Attributes& layout, ElementType to) {
  Graph scratch;
  Builder builder(scratch, {.may_expand = true});
  Values inputs{&scratch.add_constant(elements), &scratch.add_constant(scale)};
  if (!zero_point.is_none()) inputs.push_back(&scratch.add_constant(zero_point));
  const Quantize parameters{.to = to, .axis = layout.integer("axis", 1), .block_size = layout.integer("block_size", 0)};
  return builder.emit(op, inputs, parameters)->initializer;
}

// None unless the node's inputs are all constants.
Tensor real_elements(Scope& scope, const Node& dequantizer) {
  Tensor inputs[3];
  for (size_t slot = 0; slot < 3; ++slot) {
    if (dequantizer.input(slot) == nullptr) continue;
    inputs[slot] = scope.known_elements(*dequantizer.input(slot));
    if (inputs[slot].is_none()) return {};
  }
  return convert("Dequantize", inputs[0], inputs[1], inputs[2], dequantizer.attributes,
                 dequantizer.output()->element());
}

Tensor real_elements(Scope& scope, const Site& site) {
  const Tensor real = real_elements(scope, *site.dequantizers[0]);
  for (const Node* other : site.dequantizers.slice(1)) {
    if (!real.is_none() && !identical(real, real_elements(scope, *other)))
      fail(ErrorCode::InvalidGraph, "node \"{}\" reads \"{}\" with other parameters", other->name(),
           site.stored->name());
  }
  return real;
}

// Once the edit has succeeded, and if nothing else reads them.
void drop_constants(Transaction& edit, Scope& scope, const Node& node, size_t first_input) {
  edit.on_success([&scope, inputs = Values(node.inputs().slice(first_input))] {
    for (Value* input : inputs) {
      if (input != nullptr && !input->initializer.is_none() && input->uses().empty()) scope.graph.remove(*input);
    }
  });
}

// A site's new parameters, as constants that its nodes share.
class Parameters {
 public:
  Parameters(Transaction& edit, Scope& scope, const Value& value, const QuantizationRecipe& recipe)
      : edit_(edit), scope_(scope), name_(value.name()), recipe_(recipe) {
    zero_point_ = &constant("_zero_point", cast(recipe.zero_point, recipe.type));
  }

  Value& constant(const char* suffix, const Tensor& elements) {
    return add_constant(edit_, scope_, edit_.fresh_name(scope_, name_ + suffix), elements);
  }

  Tensor quantized(const Tensor& real) {
    return convert("Quantize", real, scale(real.type()).initializer, zero_point_->initializer, recipe_.layout,
                   recipe_.type);
  }

  Node& add(const char* op, Value& input, ElementType real) {
    return add_node(edit_, scope_,
                    {.op = op, .inputs = {&input, &scale(real), zero_point_}, .attributes = recipe_.layout});
  }

  void apply(Node& node, Value& input) {
    drop_constants(edit_, scope_, node, 0);
    edit_.set_inputs(scope_, node, {&input, &scale(node.input(1)->element()), zero_point_});
    for (const char* name : {"axis", "block_size"}) remove_attribute(edit_, scope_, node, name);
    if (node.is(kQuantize)) remove_attribute(edit_, scope_, node, "output_dtype");
    for (const Attribute& attribute : recipe_.layout) set_attribute(edit_, scope_, node, attribute);
  }

 private:
  Value& scale(ElementType type) {
    if (scale_ != nullptr && scale_->element() == type) return *scale_;
    if (!is_stored_as_float32(type)) fail(ErrorCode::InvalidGraph, "\"{}\" can't be quantised from {}", name_, type);
    const Tensor scale = cast(recipe_.scale, type);
    for (const float number : scale.span<float>()) {
      if (!(number > 0) || std::isinf(number))
        fail(ErrorCode::InvalidGraph, "a scale of \"{}\" is {} in {}, but must be positive and finite", name_, number,
             type);
    }
    return *(scale_ = &constant("_scale", scale));
  }

  Transaction& edit_;
  Scope& scope_;
  const std::string name_;
  const QuantizationRecipe& recipe_;
  Value* scale_ = nullptr;
  Value* zero_point_;
};

// QuantizeLinear has no such output.
void refuse_int32(const Value& value, const QuantizationRecipe& recipe) {
  if (recipe.type == ElementType::Int32)
    fail(ErrorCode::InvalidGraph, "\"{}\" is not a constant, and so can't be quantised as int32", value.name());
}

void insert_quantization(Transaction& edit, Scope& scope, Value& value, const QuantizationRecipe& recipe) {
  Parameters parameters(edit, scope, value, recipe);
  const ElementType real = value.element();
  Node* quantizer = nullptr;
  if (value.initializer.is_none()) {
    refuse_int32(value, recipe);
    quantizer = &parameters.add(kQuantize, value, real);
  } else {
    set_elements(edit, scope, value, parameters.quantized(value.initializer));
  }
  Node& dequantizer = parameters.add(kDequantize, quantizer != nullptr ? *quantizer->output() : value, real);
  Node* const except[] = {quantizer, &dequantizer};
  replace_uses(edit, scope, value, *dequantizer.output(), except);
}

}  // namespace

Node* quantizer_of(const Value& value) {
  if (is(value.producer(), kQuantize) || is(value.producer(), kDequantize)) return value.producer();
  for (const Use& use : value.uses()) {
    if (use.slot != 0) continue;
    if (is(use.node, kDequantize) || (is(use.node, kQuantize) && dequantizer_of(*use.node->output()) != nullptr))
      return use.node;
  }
  return nullptr;
}

void set_quantization(Transaction& edit, Scope& scope, Value& value, const QuantizationRecipe& recipe) {
  Node* const found = quantizer_of(value);
  if (found == nullptr) return insert_quantization(edit, scope, value, recipe);
  const Site site = site_of(scope, value, *found);
  Parameters parameters(edit, scope, value, recipe);
  Value* stored = site.stored;
  if (site.quantizer != nullptr) {
    refuse_int32(value, recipe);
    parameters.apply(*site.quantizer, *site.quantizer->input(0));
  } else if (const Tensor real = real_elements(scope, site); real.is_none()) {
    if (stored->element() != recipe.type)
      fail(ErrorCode::InvalidGraph, "\"{}\" is {}, not {}", scope.original(*stored).name(), stored->element(),
           recipe.type);
  } else if (stored == &value || (!stored->initializer.is_none() && stored->uses().size() == 1)) {
    set_elements(edit, scope, *stored, parameters.quantized(real));
  } else {
    stored = &parameters.constant("_quantized", parameters.quantized(real));
  }
  for (Node* dequantizer : site.dequantizers) parameters.apply(*dequantizer, *stored);
}

void remove_quantization(Transaction& edit, Scope& scope, Value& value) {
  Node* const found = quantizer_of(value);
  if (found == nullptr) return;
  const Site site = site_of(scope, value, *found);
  SmallVector<Node*> nodes = site.dequantizers;
  Value* real = &value;
  if (site.quantizer != nullptr) {
    real = &scope.original(*site.quantizer->input(0));
    nodes.push_back(site.quantizer);
  } else if (const Tensor elements = real_elements(scope, site); elements.is_none()) {
    fail(ErrorCode::InvalidGraph, "node \"{}\" can't be removed, since nothing else has the real numbers of \"{}\"",
         found->name(), value.name());
  } else if (site.stored == &value) {
    set_elements(edit, scope, value, elements);
    // They can't read real numbers, and are inferred once more before they go.
    for (Node* node : nodes) {
      edit.on_failure(
          [&scope, node, old = std::exchange(scope.is_unchecked(*node), 1)] { scope.is_unchecked(*node) = old; });
    }
  } else {
    real = &add_constant(edit, scope, edit.fresh_name(scope, value.name()), elements);
  }
  for (Node* dequantizer : site.dequantizers) replace_uses(edit, scope, *dequantizer->output(), *real);
  remove_all(edit, scope, nodes);
  for (const Node* node : nodes)
    drop_constants(edit, scope, *node, site.stored == &value || node == site.quantizer ? 1 : 0);
}

}  // namespace tenrec
