#pragma once

#include <cstddef>

// Sees every `operator new` and every Buffer of the program that links it.
namespace tenrec {

size_t allocation_count();
// Makes the one allocation fail that would come when the count is `number`.
void fail_allocation(size_t number);
// Makes all that are larger fail.
void limit_allocations(size_t bytes);

}  // namespace tenrec
