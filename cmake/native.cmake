# The core for the host, under AddressSanitizer and UndefinedBehaviorSanitizer. One build serves the unit tests and
# the fuzzers. The verifier runs after every pass here.
add_compile_options(-O1 -gline-tables-only)
add_compile_definitions(_GLIBCXX_ASSERTIONS)

find_package(Threads REQUIRED)
find_path(DOCTEST_INCLUDE doctest/doctest.h REQUIRED)

# ThreadSanitizer can't be combined with the others, so this comes before their flags.
add_executable(pool_tests src/base/thread_pool.cpp tests/cpp/base/thread_pool_test.cpp tests/cpp/main.cpp)
target_compile_options(pool_tests PRIVATE -fsanitize=thread)
target_link_options(pool_tests PRIVATE -fsanitize=thread)
target_include_directories(pool_tests SYSTEM PRIVATE ${DOCTEST_INCLUDE})
target_link_libraries(pool_tests PRIVATE Threads::Threads)

add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-sanitize=vptr,function)
add_link_options(-fsanitize=address,undefined -fuse-ld=lld)

add_library(core STATIC ${CORE_SOURCES} ${KERNEL_SOURCES})
target_precompile_headers(core PRIVATE ${COMMON_HEADERS})
# The counters that steer libFuzzer. Tracing comparisons too would be slow, and the mutator has no use for it.
target_compile_options(core PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table)
target_link_libraries(core PUBLIC Threads::Threads)

file(GLOB_RECURSE TEST_SOURCES CONFIGURE_DEPENDS tests/cpp/*.cpp)
add_executable(unit_tests ${TEST_SOURCES})
target_precompile_headers(unit_tests PRIVATE ${COMMON_HEADERS})
target_include_directories(unit_tests PRIVATE tests/cpp)
target_include_directories(unit_tests SYSTEM PRIVATE ${DOCTEST_INCLUDE})
target_link_libraries(unit_tests PRIVATE core -Wl,--wrap=aligned_alloc)

include(cmake/checkers.cmake)

add_executable(place_randomly tests/native/place_randomly.cpp tests/native/case_values.cpp tests/cpp/mock_backend.cpp)
target_include_directories(place_randomly PRIVATE tests/cpp)
target_link_libraries(place_randomly PRIVATE core)

add_executable(fail_allocations tests/native/fail_allocations.cpp)
target_link_libraries(fail_allocations PRIVATE fuzzing)

foreach(name reader run)
  add_executable(fuzz_${name} tests/fuzz/${name}_target.cpp tests/fuzz/hooks.cpp)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz_${name} PRIVATE fuzzing)
endforeach()

add_executable(fuzz_formats tests/fuzz/formats_target.cpp)
target_link_options(fuzz_formats PRIVATE -fsanitize=fuzzer)
target_link_libraries(fuzz_formats PRIVATE fuzzing)
