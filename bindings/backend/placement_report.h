#pragma once

#include "bindings/backend/script_backend.h"
#include "graph/graph.h"

namespace tenrec::bindings {

// Placement in web/engine/bindings.ts. The reasons are left out if there is no back end.
emscripten::val report_placement(const Graph& graph, const ScriptBackend* backend);

}  // namespace tenrec::bindings
