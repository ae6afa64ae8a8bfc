#include "graph/shape_context.h"

#include "base/limits.h"

namespace tenrec {

ShapeContext::ShapeContext(const Node& node, std::span<const InputFacts> inputs, std::span<ValueType> outputs,
                           std::optional<Dim> placeholder)
    : node(node), attributes(node.attributes), inputs_(inputs), outputs_(outputs), placeholder_(placeholder) {
  for (ValueType& output : outputs_) output.element = has(0) ? type(0) : ElementType::Undefined;
}

Dim ShapeContext::unknown() const { return placeholder_ ? *placeholder_ : Dim::unknown(); }

Dims ShapeContext::unknown_dims(size_t rank) const {
  return placeholder_ ? Dims(rank, *placeholder_) : tenrec::unknown_dims(rank);
}

const ValueType& ShapeContext::value_type(size_t input) const {
  require(has(input), "input {} is missing", input);
  return *inputs_[input].type;
}

const Dims& ShapeContext::dims(size_t input) const {
  const ValueType& type = value_type(input);
  require(type.container == Container::Tensor, "input {} must be a tensor, but is a {}", input, type);
  if (!type.dims) throw NotYetKnown();
  return *type.dims;
}

Tensor ShapeContext::data(size_t input) const {
  dims(input);
  if (!has_data(input)) throw NotYetKnown();
  return inputs_[input].data->loaded();
}

Ints ShapeContext::ints(size_t input) const { return data(input).to_ints(); }

Dims ShapeContext::contents(size_t input) const {
  if (has_data(input)) return to_dims(ints(input));
  const Dim count = product(dims(input));
  if (inputs_[input].contents != nullptr) return *inputs_[input].contents;
  if (!count.is_number() || count.number() > int64_t{2 * kMaxRank}) throw NotYetKnown();
  Dims unknown(count.number());
  for (Dim& element : unknown) element = Dim::unknown_integer();
  return unknown;
}

void ShapeContext::require_float32(size_t input) const {
  if (has_type(input) && !is_stored_as_float32(type(input))) {
    fail(ErrorCode::Unsupported, "input {} is {}, and only floats of up to 32 bits are supported", input, type(input));
  }
}

void ShapeContext::require_float(size_t input) const {
  if (has_type(input) && !is_float(type(input))) {
    fail(ErrorCode::Unsupported, "input {} is {}, and only floats are supported", input, type(input));
  }
}

void ShapeContext::require_index_type(size_t input) const {
  if (!has_type(input)) return;
  const ElementType actual = type(input);
  require(actual == ElementType::Int64 || actual == ElementType::Int32, "input {} must be int32 or int64, but is {}",
          input, actual);
}

void ShapeContext::require_same_type(size_t input, size_t other) const {
  if (!has_type(input) || !has_type(other)) return;
  require(type(input) == type(other), "inputs {} and {} must be of one type, but are {} and {}", input, other,
          type(input), type(other));
}

void ShapeContext::set_type(size_t output, ElementType type) {
  if (output < outputs_.size()) outputs_[output].element = type;
}

void ShapeContext::set_dims(size_t output, const Dims& dims) {
  if (dims.size() > kMaxRank) fail(ErrorCode::Limit, "rank {} is beyond the limit of {}", dims.size(), kMaxRank);
  for (const Dim dim : dims) {
    if (dim.is_number() && dim.number() < 0)
      fail(ErrorCode::InvalidModel, "the output would have the shape {}", node.origin.as_in_file(dims));
  }
  if (output < outputs_.size()) outputs_[output].dims = dims;
}

Dim unify(Dim a, Dim b, const char* what) {
  require(!conflicts(a, b), "{} must agree, but are {} and {}", what, a, b);
  return b.is_number() ? b : a;
}

void infer_like_input(ShapeContext& context) { context.set_dims(0, context.dims(0)); }

}  // namespace tenrec
