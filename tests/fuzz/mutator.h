#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "dice.h"

// Both give nothing for a file that isn't protobuf.
namespace tenrec::fuzz {

// The model, with a few changes to its structure.
std::optional<std::string> mutated(std::string_view file, Dice& dice);
// One model that runs the other's graph on one of its own values.
std::optional<std::string> crossed(std::string_view file, std::string_view other, Dice& dice);

}  // namespace tenrec::fuzz
