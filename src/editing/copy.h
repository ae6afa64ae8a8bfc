#pragma once

#include <memory>

#include "onnx/onnx_model.h"

namespace tenrec {

// All of a node but its name, its edges and its place: operator, attributes, subgraphs and what the file said of it.
void copy_details(const Node& from, Node& to);
// Likewise for a value: its type, its elements if it has an initializer, and what the file said of it.
void copy_details(const Value& from, Value& to);

// `copies` goes by the originals' ids. Slots that are left out stay so.
Values copies_of(const Values& copies, Values originals);

// With the same names. Constants share their elements.
void copy_graph(const Graph& from, Graph& empty);
std::unique_ptr<Graph> copy_graph(const Graph& from);
std::unique_ptr<OnnxFunction> copy_function(const OnnxFunction& from);
std::unique_ptr<OnnxModel> copy_model(const OnnxModel& from);

}  // namespace tenrec
