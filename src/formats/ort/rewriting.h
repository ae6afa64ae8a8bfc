#pragma once

#include <string_view>

#include "graph/graph.h"

// Replaces a node by a few. The last of them is the node itself, which so keeps its name and its outputs.
namespace tenrec::ort {

// Throws `invalid-model` if it is absent.
Value& required_input(const Node& node, size_t slot);

// Adds an operator in front of `node`, and returns its result.
Value* emit_before(Node& node, std::string_view op, const Values& inputs, const Attributes& attributes = {},
                   std::string_view domain = "");

void become(Node& node, std::string_view op, const Values& inputs, const Attributes& attributes = {},
            std::string_view domain = "");

}  // namespace tenrec::ort
