#pragma once

#include <cstdint>

#include "runtime/model/model.h"

namespace tenrec::fuzz {

// Binds a value of the declared type to each input that needs one. Open dimensions of one name get one size. Seeds
// below `kFirstWildSeed` give small, ordinary numbers, and the others also give those at the edges of their types.
// For seed 0, a dimension whose name starts with a number has that size.
constexpr uint64_t kFirstWildSeed = 2;
void bind_made_up_inputs(Model& model, uint64_t seed);

}  // namespace tenrec::fuzz
