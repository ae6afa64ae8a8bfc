#pragma once

#include <span>
#include <string>

#include "editing/transaction.h"

// The edits that users make to values, and to a graph's inputs and outputs. Each throws `invalid-graph`, with the names
// involved.
namespace tenrec {

// Whether a value of the first type is known not to be of the second.
bool contradicts(const ValueType& inferred, const ValueType& declared);

Value& add_input(Transaction& edit, Scope& scope, const std::string& name, const ValueType& type);
// An empty name asks for a fresh one.
Value& add_constant(Transaction& edit, Scope& scope, const std::string& name, const Tensor& elements);

// Gives an input another type, or declares what inference can't tell of a computed value.
void set_type(Transaction& edit, Scope& scope, Value& value, const ValueType& type);
// Gives a size to each dimension of that name in the inputs that the caller feeds. False if there is none.
bool fix_input_dims(Transaction& edit, Scope& scope, std::string_view name, int64_t size);
void set_elements(Transaction& edit, Scope& scope, Value& constant, const Tensor& elements);

// A value of this graph with that name and the elements of `value`: itself, renamed if its name was made up, or else an
// Identity of it. In ONNX an output has no name but its value's.
Value& under_name(Transaction& edit, Scope& scope, Value& value, const std::string& name);
// Under its own name if `name` is empty. Returns the value that is the output.
Value& add_output(Transaction& edit, Scope& scope, Value& value, const std::string& name);
void set_outputs(Transaction& edit, Scope& scope, Values values);
// Puts the inputs that the caller feeds in another order.
void reorder_inputs(Transaction& edit, Scope& scope, const Values& inputs);

// Makes the nodes and outputs that read `from` read `to`, other than the nodes in `except`. An output keeps its name,
// and `from` then gets a fresh one.
void replace_uses(Transaction& edit, Scope& scope, Value& from, Value& to, std::span<Node* const> except = {});

}  // namespace tenrec
