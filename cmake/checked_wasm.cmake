# The core in WebAssembly under AddressSanitizer, for what native builds lack: 32-bit sizes and the SIMD code.
add_compile_options(-O1 -msimd128 -fwasm-exceptions -fsanitize=address)
add_link_options(-fwasm-exceptions -fsanitize=address -Wno-version-check --profiling-funcs
  -sNODERAWFS -sEXIT_RUNTIME -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=4MB)
set(CMAKE_EXECUTABLE_SUFFIX_CXX .cjs)

add_library(core STATIC ${CORE_SOURCES} ${KERNEL_SOURCES})
target_precompile_headers(core PRIVATE ${COMMON_HEADERS})

include(cmake/checkers.cmake)
foreach(program replay run_cases)
  target_sources(${program} PRIVATE tests/native/wasm_asan_options.cpp)
endforeach()
