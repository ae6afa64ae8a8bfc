// Emscripten's own allocator, with one change. Once the heap has failed to grow, dlmalloc would no longer count the
// free room at its top towards a request, so that one refusal would make requests fail that fitted before.
#include <stddef.h>

static void* extend_heap(size_t bytes);

#define MORECORE extend_heap
#include <dlmalloc.c>

// dlmalloc asks once more after it has given up on a contiguous heap.
static void* extend_heap(size_t bytes) {
  gm->mflags &= ~USE_NONCONTIGUOUS_BIT;
  return sbrk((intptr_t)bytes);
}
