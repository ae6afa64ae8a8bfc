#include "onnx/import/operators/quantized.h"

#include "ops/integer_products.h"
#include "ops/quantization.h"

namespace tenrec {

using enum ElementType;

Expr scalar_if_single(Expr values) {
  const bool is_single =
      values.value != nullptr && values->has_rank() && values->rank() > 0 && product(values->dims()) == 1;
  return is_single ? values.builder->reshape(values, {}) : values;
}

Quantized quantized_input(ImportContext& node, size_t values, size_t scale, size_t zero_point) {
  return {node.input(values), node.cast(scalar_if_single(node.input(scale)), Float32),
          scalar_if_single(node.optional_input(zero_point))};
}

Quantized quantized_input(ImportContext& node, size_t first) {
  return quantized_input(node, first, first + 1, first + 2);
}

Expr dequantize(const Quantized& x) {
  return x.values.builder->emit("Dequantize", {x.values, x.scale, x.zero_point}, Quantize{.to = Float32, .axis = -1});
}

Expr quantize(Expr x, Expr scale, Expr zero_point, ElementType type) {
  return x.builder->emit("Quantize", {x, scale, zero_point},
                         Quantize{.to = type, .precision = x->element() == Float64 ? Float64 : Float32});
}

Quantized quantize_dynamically(Expr x) {
  Builder& builder = *x.builder;
  const Values y = builder.emit_all("DynamicQuantize", {x}, {}, 3);
  return {builder.expr(y[DynamicQuantize::kValues]), builder.expr(y[DynamicQuantize::kScale]),
          builder.expr(y[DynamicQuantize::kZeroPoint])};
}

Expr integer_product(std::string_view op, const Quantized& x, const Quantized& weights, Value* bias,
                     const OpParametersView& parameters, const Quantized& y) {
  using enum IntegerProduct::Input;
  const Values inputs = in_slots({{kInput, x.values},
                                  {kWeights, weights.values},
                                  {kBias, bias},
                                  {kZeroPoint, x.zero_point},
                                  {kWeightZeroPoint, weights.zero_point},
                                  {kScale, x.scale},
                                  {kWeightScale, weights.scale},
                                  {kOutputScale, y.scale},
                                  {kOutputZeroPoint, y.zero_point}});
  return x.values.builder->emit(op, inputs, parameters);
}

}  // namespace tenrec
