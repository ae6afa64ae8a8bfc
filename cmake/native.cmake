# The core for the host, with its unit tests. The verifier runs after every pass here.
add_compile_options(-O1 -gline-tables-only)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
if(TENREC_SANITIZE)
  add_compile_options(-fsanitize=${TENREC_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${TENREC_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_path(DOCTEST_INCLUDE doctest/doctest.h REQUIRED)

add_library(core STATIC ${CORE_SOURCES} ${KERNEL_SOURCES})
target_precompile_headers(core PRIVATE ${COMMON_HEADERS})
target_link_libraries(core PUBLIC Threads::Threads)

file(GLOB_RECURSE TEST_SOURCES CONFIGURE_DEPENDS tests/cpp/*.cpp)
add_executable(unit_tests ${TEST_SOURCES})
target_precompile_headers(unit_tests PRIVATE ${COMMON_HEADERS})
target_include_directories(unit_tests PRIVATE tests/cpp)
target_include_directories(unit_tests SYSTEM PRIVATE ${DOCTEST_INCLUDE})
target_link_libraries(unit_tests PRIVATE core)
