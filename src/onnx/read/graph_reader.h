#pragma once

#include <string_view>
#include <vector>

#include "onnx/onnx_model.h"
#include "onnx/read/tensor_reader.h"

namespace tenrec {

// Returns what reads the next few nodes of a model's main graph, and is false after the last. The arguments outlive it.
Function<bool()> graph_reading(std::string_view message, Graph& graph, TensorReader& tensors,
                               const std::vector<Opset>& opsets, Purpose purpose);

void read_function_body(std::string_view message, OnnxFunction& function, TensorReader& tensors,
                        const std::vector<Opset>& opsets, Purpose purpose);

// Appends to a node's `inputs` the values of `graph` that its subgraphs use and don't define. Each subgraph gets them
// all.
void capture_outer_values(Graph& graph, const std::vector<Subgraph>& subgraphs, Values& inputs);

}  // namespace tenrec
