#pragma once

#include <optional>

#include "builder/builder.h"

namespace tenrec {

// Real numbers, seen as the integers that they were dequantised from.
struct Dequantized {
  bool covers_whole_tensor() const { return scale->rank() == 0; }
  // Whether the scale varies along no axis but this one.
  bool varies_only_along(size_t other) const { return covers_whole_tensor() || (block_size == 0 && axis == other); }
  // Dequantises `integers`, which stand in the place of `stored`.
  Expr emit(Builder& builder, Value* integers) const;

  Value* stored;
  Value* scale;
  Value* zero_point;  // May be null.
  ElementType real_type;
  size_t axis = 0;
  int64_t block_size = 0;
};

// Of a Dequantize whose granularity is known.
std::optional<Dequantized> operands_of(const Node& dequantize);

// Of its output, or of a constant that it was folded into.
std::optional<Dequantized> as_dequantized(Builder& builder, Value& real);

}  // namespace tenrec
