#pragma once

#include <span>
#include <vector>

#include "graph/operator.h"

// Applies a core node's definition, for the builder and the planner alike.
namespace tenrec {

// Sets the types of the node's outputs from what is known of its inputs.
void infer_symbolically(Node& node);

// Outlines of the outputs, for concrete inputs. Those that the shape rule reads must have their elements.
std::vector<Tensor> infer_concretely(const Node& node, std::span<const Tensor* const> inputs);

bool all_empty(std::span<const Tensor> tensors);

Aliases find_aliases(const ConcreteNode& concrete);

}  // namespace tenrec
