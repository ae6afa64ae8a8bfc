// In WebAssembly, recording where each allocation was made takes a JavaScript stack trace, and nearly all of the time.
extern "C" const char* __asan_default_options() { return "malloc_context_size=0"; }
