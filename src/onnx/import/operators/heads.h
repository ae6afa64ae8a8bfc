#pragma once

#include "onnx/import/import_context.h"
#include "onnx/import/operators/formulas.h"

// What the operators that divide their last axis among heads share.
namespace tenrec {

// An attribute that counts something, such as heads.
inline int64_t positive_count(const ImportContext& node, std::string_view name) {
  const int64_t count = node.attributes.integer(name);
  require(count > 0 && count <= INT32_MAX, "{} is {}", name, count);
  return count;
}

// Whether `x` is [batch, sequence, hidden] rather than [batch, heads, sequence, size]. Only then is `count` needed.
inline bool has_packed_heads(const ImportContext& node, Expr x, std::string_view count) {
  return x->has_rank() ? x->rank() == 3 : node.attributes.integer(count, 0) != 0;
}

// From [batch, sequence, hidden] to [batch, sequence, heads, size].
inline Expr split_heads(Expr x, Expr count) {
  Builder& builder = *x.builder;
  return reshape_to(
      x, builder.concat({builder.size_of(x, 0), builder.size_of(x, 1), count, builder.size_of(x, 2) / count}));
}
inline Expr split_heads(Expr x, int64_t heads) { return split_heads(x, x.builder->ints({heads})); }

inline Expr merge_heads(Expr x) {
  Builder& builder = *x.builder;
  return reshape_to(
      x, builder.concat({builder.size_of(x, 0), builder.size_of(x, 1), builder.size_of(x, 2) * builder.size_of(x, 3)}));
}

inline Expr swap_heads_and_sequence(Expr x) { return x.builder->transpose(x, {0, 2, 1, 3}); }

// From [batch, sequence, hidden] to [batch, heads, sequence, size], and back.
inline Expr unpack_heads(Expr x, int64_t heads) { return swap_heads_and_sequence(split_heads(x, heads)); }
inline Expr pack_heads(Expr x) { return merge_heads(swap_heads_and_sequence(x)); }

// Repeats each of the heads along `axis`, so that there are `count`.
inline Expr repeat_heads(Expr x, int64_t axis, Expr count) {
  Builder& builder = *x.builder;
  const Expr held = builder.size_of(x, axis);
  return (count - held)->scalar() == 0 ? x : builder.gather(x, builder.iota(count) / (count / held), axis);
}

// 1 / sqrt(size of a head), which is a constant if that size is.
inline Expr default_scale(Expr queries) {
  Builder& builder = *queries.builder;
  const Expr size = builder.cast(builder.size_of(queries, 3), ElementType::Float64);
  return builder.cast(1 / apply("Sqrt", size), storage_type(queries->element()));
}

}  // namespace tenrec
