#pragma once

#include <string_view>

#include "formats/flat_file.h"
#include "graph/attributes.h"

namespace tenrec::tflite {

// The numbers, strings and lists of them in a FlexBuffer's map. Options of any other form become the uint8 tensor
// "options".
Attributes read_custom_options(FlatFile& file, const Tensor& bytes);

// An attribute that its writer may have stored as an integer or as a float.
double number_in(const Attributes& options, std::string_view name);
double number_in(const Attributes& options, std::string_view name, double fallback);
// The same for a size or an index, which must lie from `least` to 2^31.
int64_t count_in(const Attributes& options, std::string_view name, int64_t least);

}  // namespace tenrec::tflite
