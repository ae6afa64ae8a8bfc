#pragma once

#include <span>

#include "graph/graph.h"

namespace tenrec {

// For a graph whose nodes and values have their back ends: puts the nodes of each side by side, and brings every value
// to where it is read, and each output to its one of `output_places`. A constant gets a second value in place of an
// upload. Downloads come together, so that a run waits for them once.
void insert_transfers(Graph& graph, std::span<Backend* const> output_places);

// Whether subgraphs capture that input wherever it lies. A loop that has been given back to the CPU has it downloaded.
bool captures_in_place(const Node& node, size_t slot);

// The Uploads of a graph's input and of its views, in subgraphs too. None if anything else reads the elements.
SmallVector<Node*> sole_uploads_of(const Value& input);

// Tells the transfers of a model's own inputs and outputs which those are; see Transfer::port.
void number_ports(Graph& graph);

}  // namespace tenrec
