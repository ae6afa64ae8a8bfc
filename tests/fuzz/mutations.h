#pragma once

#include <span>

#include "dice.h"
#include "proto_tree.h"

namespace tenrec::fuzz {

// Changes a model in one way, or leaves it alone if it has nothing of the sort.
using Mutation = void (*)(Field& model, Dice& dice);

// Of shapes, types and weights.
std::span<const Mutation> value_mutations();
// Of operators, attributes and wiring.
std::span<const Mutation> node_mutations();

// Remembers the attributes that the model's operators have, to try them on other nodes of those operators.
void learn_attributes(Field& model);
// Adds the donor's graph to the model's, fed by one of its values.
void graft(Field& model, Field donor, Dice& dice);

// Null if there is none.
inline Field* any_of(const std::vector<Field*>& fields, Dice& dice) {
  return fields.empty() ? nullptr : dice.among(fields);
}

// Gives a number or a string another value.
void change_scalar(Field& field, Dice& dice);
// Changes, repeats or drops one of the message's fields with that number, or makes them all alike.
void change_list(Field& message, uint32_t number, Dice& dice);

}  // namespace tenrec::fuzz
