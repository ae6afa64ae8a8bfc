#include "allocations.h"

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <new>

namespace {

std::atomic<size_t> count = 0;
size_t failing = SIZE_MAX;
size_t largest = SIZE_MAX;

bool may_allocate(size_t bytes) { return count++ != failing && bytes <= largest; }

}  // namespace

size_t tenrec::allocation_count() { return count; }
void tenrec::fail_allocation(size_t number) { failing = number; }
void tenrec::limit_allocations(size_t bytes) { largest = bytes; }

void* operator new(size_t bytes) { return may_allocate(bytes) ? std::malloc(bytes) : throw std::bad_alloc(); }
void* operator new(size_t bytes, const std::nothrow_t&) noexcept {
  return may_allocate(bytes) ? std::malloc(bytes) : nullptr;
}
void* operator new[](size_t bytes) { return operator new(bytes); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }
void operator delete[](void* memory) noexcept { std::free(memory); }
void operator delete[](void* memory, size_t) noexcept { std::free(memory); }

// The linker's --wrap sends calls here.
extern "C" void* __real_aligned_alloc(size_t alignment, size_t bytes);
extern "C" void* __wrap_aligned_alloc(size_t alignment, size_t bytes) {
  return may_allocate(bytes) ? __real_aligned_alloc(alignment, bytes) : nullptr;
}
