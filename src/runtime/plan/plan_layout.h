#pragma once

#include "runtime/plan/plan.h"

namespace tenrec {

// Lists the plan's prepared steps, and gives their operands addresses.
void lay_out(Plan& plan, const SegmentCode& code);

}  // namespace tenrec
