# The programs that run the core under sanitizers, natively and in WebAssembly alike.
file(GLOB FUZZING_SOURCES CONFIGURE_DEPENDS tests/fuzz/*.cpp)
list(FILTER FUZZING_SOURCES EXCLUDE REGEX "(_target|hooks|replay)\\.cpp$")
add_library(fuzzing STATIC ${FUZZING_SOURCES} tests/cpp/allocations.cpp)
target_include_directories(fuzzing PUBLIC tests/cpp tests/fuzz)
target_link_libraries(fuzzing PUBLIC core -Wl,--wrap=aligned_alloc)

add_executable(replay tests/fuzz/replay.cpp)
target_link_libraries(replay PRIVATE fuzzing)

add_executable(run_cases tests/native/run_cases.cpp tests/native/case_values.cpp)
target_include_directories(run_cases PRIVATE tests/cpp)
target_link_libraries(run_cases PRIVATE core)
