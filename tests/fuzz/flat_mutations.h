#pragma once

#include <string>
#include <string_view>

#include "dice.h"

namespace tenrec::fuzz {

bool is_flat(std::string_view file);

// The FlatBuffer, with a few of its words changed. Nothing moves, so most of its offsets stay good.
std::string flat_mutant(std::string_view file, Dice& dice);

}  // namespace tenrec::fuzz
