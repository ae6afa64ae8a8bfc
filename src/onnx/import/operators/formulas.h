#pragma once

#include <optional>
#include <string_view>

#include "builder/builder.h"
#include "ops/reduction.h"

// Shorthand for expansions, beside the builder's arithmetic operators. A number takes the element type of `x`.
//
// Parameters are references, C strings and braced lists because WebAssembly copies a struct to the stack for each call,
// and a vector needs code to destroy it. Over all expansions, that would be a tenth of their download.
namespace tenrec {

inline Expr apply(std::string_view op, Expr x) { return x.builder->emit(op, {x}); }
inline Expr apply(std::string_view op, Expr x, Expr y) { return x.builder->emit(op, {x, y}); }
inline Expr apply(const char* op, const Expr& x) { return apply(std::string_view(op), x); }
inline Expr apply(const char* op, const Expr& x, const Expr& y) { return apply(std::string_view(op), x, y); }
inline Expr number_like(const Expr& x, double number) { return x.builder->scalar(x->element(), number); }
inline Expr apply(const char* op, const Expr& x, double number) { return apply(op, x, number_like(x, number)); }

// The value of a constant with one element, if a float holds it exactly.
inline std::optional<double> exact_float(const Expr& x) {
  const std::optional<double> number = x->scalar();
  return number && static_cast<float>(*number) == *number ? number : std::nullopt;
}

inline Expr where(const Expr& condition, const Expr& chosen, const Expr& otherwise) {
  return condition.builder->emit("Where", {condition, chosen, otherwise});
}

// Also for bool.
inline Expr complement(const Expr& x) { return apply("Xor", x, -1); }

inline Expr is_nan(const Expr& x) { return complement(apply("Equal", x, x)); }

// Exact for integers too.
inline Expr magnitude(const Expr& x) {
  if (!is_integer(x->element())) return apply("Abs", x);
  return is_signed_integer(x->element()) ? apply("Max", x, 0 - x) : x;
}

// Keeps the axes, with a length of 1.
inline Expr reduce(std::string_view op, const Expr& x, const Ints& axes) {
  return x.builder->emit(op, {x}, Reduce{.axes = axes});
}

inline Expr reduce(const char* op, const Expr& x, std::initializer_list<int64_t> axes) {
  return reduce(std::string_view(op), x, Ints(axes));
}

// Takes a shape in which 0 is a size like any other.
inline Expr reshape_to(const Expr& x, const Expr& shape) {
  return x.builder->emit("Reshape", {x, shape}, {{"allowzero", 1}});
}

inline Expr reshape_like(const Expr& x, const Expr& model) { return reshape_to(x, x.builder->shape_of(model)); }

// Of rank 0.
inline Expr reduce_all(std::string_view op, const Expr& x) {
  const Ints axes = axis_range(0, x->has_rank() ? x->rank() : 0);
  return x.builder->reshape(axes.empty() ? apply(op, x) : reduce(op, x, axes), {});
}

// 0, 1, ... for each place along an axis.
inline Expr positions_along(const Expr& x, int64_t axis) { return x.builder->iota(x.builder->size_of(x, axis)); }

// `indices` as int64. It is an error, which calls them `what`, if one is negative or reaches `limit`.
inline Expr bounded(const Expr& indices, const Expr& limit, const char* what) {
  return limit.builder->emit("Bounded", {limit.builder->cast(indices, ElementType::Int64), limit}, {{"what", what}});
}

// `x`, and an error, which calls it `what`, unless it has these sizes. Each is a list of one, or null for any size.
inline Expr shaped(const Expr& x, std::span<Value* const> sizes, const char* what) {
  Values shape;
  for (Value* size : sizes) shape.push_back(size != nullptr ? size : x.builder->ints({-1}).value);
  return x.builder->emit("Shaped", {x, x.builder->concat(shape)}, {{"what", what}});
}

inline Expr shaped(const Expr& x, std::initializer_list<Value*> sizes, const char* what) {
  return shaped(x, std::span(sizes), what);
}

inline Expr of_rank(const Expr& x, size_t rank, const char* what) { return shaped(x, Values(rank), what); }

// Rows of a table, by indices that must all be in it.
inline Expr look_up(const Expr& table, const Expr& indices, const char* what) {
  return table.builder->gather(table, bounded(indices, table.builder->size_of(table, 0), what));
}

// Appends axes of length 1.
inline Expr with_trailing_axes(const Expr& x, int64_t count) {
  Ints axes;
  for (int64_t axis = -count; axis < 0; ++axis) axes.push_back(axis);
  return x.builder->unsqueeze(x, axes);
}

// Every run of `size` along an axis, `step` apart. That axis becomes two: the runs, and the places in one.
inline Expr sliding_windows(const Expr& x, int64_t axis, const Expr& size, int64_t step = 1) {
  Builder& builder = *x.builder;
  const Expr end = builder.size_of(x, axis) - size + 1;
  const Expr starts = builder.emit("Range", {builder.integer(0), end, builder.integer(step)});
  return builder.gather(x, with_trailing_axes(starts, 1) + builder.iota(size), axis);
}

}  // namespace tenrec
