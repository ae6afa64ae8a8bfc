#pragma once

#include "runtime/plan/layout.h"

namespace tenrec {

// Fills an empty layout. A *loose* instruction shares memory with no other and gets room to spare, so that it can be
// prepared again without moving anything. `loose` goes by instruction.
void lay_out(Layout& layout, const Preparation& preparation, const SmallVector<bool>& loose);

}  // namespace tenrec
