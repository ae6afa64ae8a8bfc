#pragma once

#include <optional>
#include <string_view>

namespace tenrec {

// The number that strtod would read, if that is all of the text. The engines leave this to JavaScript, since strtod
// brings 128-bit arithmetic into the download.
std::optional<double> parse_real(std::string_view text);

}  // namespace tenrec
