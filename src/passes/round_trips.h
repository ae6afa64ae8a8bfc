#pragma once

#include "graph/graph.h"

// A *round trip* is a wait for a back end's results. These take a graph whose nodes have their places, and that has no
// transfers yet. A node that they give back to the CPU has its reason, but the places of values are then out of date.
namespace tenrec {

// Gives back the light work that would cost a round trip of its own: a loop of it, what leads from the CPU straight
// back to it, and what is left after the last heavy node's results have been waited for.
void give_back_islands(Graph& graph);

// Whether the back end would take enough work off the CPU, by a guess at the sizes that are still open.
bool pays_for_round_trips(const Graph& graph);

void give_back_all(Graph& graph, CpuReason reason);

}  // namespace tenrec
