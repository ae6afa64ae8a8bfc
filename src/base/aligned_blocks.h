#pragma once

#include <cstddef>

// The memory behind buffers. A heap never shrinks and nothing in it moves, so the room that large blocks give back must
// join up again. A few bytes between them that outlast a run, such as a state's, would part it for good.
namespace tenrec {

// Null if there is no room.
std::byte* allocate_block(size_t bytes);
void free_block(std::byte* block, size_t bytes);

// Has the next large block leave a hole below it, where small allocations then go.
void leave_room_before_next_large_block();

}  // namespace tenrec
