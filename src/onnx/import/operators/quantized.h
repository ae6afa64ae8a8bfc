#pragma once

#include "onnx/import/import_context.h"

// What the importers of quantised operators share.
namespace tenrec {

// Integers with what gives them their meaning. The scale and the zero point may be absent.
struct Quantized {
  Expr values;
  Expr scale;
  Expr zero_point;
};

// The parameters of a whole tensor are scalars, though files often give them the shape [1]. `values` may be absent.
Expr scalar_if_single(Expr values);

// From these inputs, of which the zero point may be absent. By default the three come in a row.
Quantized quantized_input(ImportContext& node, size_t values, size_t scale, size_t zero_point);
Quantized quantized_input(ImportContext& node, size_t first);

// In float32. Scales that vary do so along the last axis.
Expr dequantize(const Quantized& x);
Expr quantize(Expr x, Expr scale, Expr zero_point, ElementType type);
Quantized quantize_dynamically(Expr x);

// An IntegerMatMul or IntegerConv. `y` has the result's scale and zero point, if the epilogue gives bytes.
Expr integer_product(std::string_view op, const Quantized& x, const Quantized& weights, Value* bias,
                     const OpParametersView& parameters, const Quantized& y = {});

}  // namespace tenrec
