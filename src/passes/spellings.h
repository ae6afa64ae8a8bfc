#pragma once

#include <optional>

#include "graph/graph.h"

// Simple steps that exporters spell in several ways.
namespace tenrec {

// If `value` is another times a number, returns that other and multiplies `scale` by the number. Otherwise null.
Value* without_scale(const Value& value, double& scale);

// A Slice of the last axis alone, in steps of 1. The bounds are as the node has them, not clamped.
struct Columns {
  Value* source;
  Dim start;
  Dim end;
};
std::optional<Columns> as_columns(const Value* value);

}  // namespace tenrec
