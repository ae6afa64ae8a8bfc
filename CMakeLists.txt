cmake_minimum_required(VERSION 3.25)
project(tenrec CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(TENREC_CHECKED "With Emscripten, build the test programs under AddressSanitizer, and no engine")

find_path(PROTOZERO_INCLUDE protozero/pbf_reader.hpp HINTS node_modules/protozero/include NO_CMAKE_FIND_ROOT_PATH REQUIRED)
# The folder around these headers may be the host's /usr/include, which Emscripten must not see.
find_path(FLATBUFFERS_HEADERS flexbuffers.h HINTS ENV FLATBUFFERS_HEADERS NO_CMAKE_FIND_ROOT_PATH REQUIRED)
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/include)
file(CREATE_LINK ${FLATBUFFERS_HEADERS} ${CMAKE_BINARY_DIR}/include/flatbuffers SYMBOLIC)
include_directories(src)
include_directories(SYSTEM ${PROTOZERO_INCLUDE} ${CMAKE_BINARY_DIR}/include)

# Contraction is off so that only the SIMD wrapper decides where a product and a sum are fused.
add_compile_options(-Wall -Wextra -Werror -Wno-missing-designated-field-initializers -ffp-contract=off -fno-math-errno)

# The hot loops are compiled for speed, once for each engine. What plans them (_plan.cpp) and what serves rare cases an
# element at a time (_scalar.cpp) belongs to the core, which is compiled once, for size.
file(GLOB_RECURSE KERNEL_SOURCES CONFIGURE_DEPENDS src/kernels/*.cpp)
list(FILTER KERNEL_SOURCES EXCLUDE REGEX "_(plan|scalar)\\.cpp$")
file(GLOB_RECURSE CORE_SOURCES CONFIGURE_DEPENDS src/*.cpp)
list(REMOVE_ITEM CORE_SOURCES ${KERNEL_SOURCES})

# Nearly every file includes these, and parsing them is most of the time that a small file takes to compile.
set(COMMON_HEADERS <algorithm> <array> <cmath> <memory> <optional> <span> <string> <unordered_map> <variant> <vector>)

if(EMSCRIPTEN AND TENREC_CHECKED)
  include(cmake/checked_wasm.cmake)
elseif(EMSCRIPTEN)
  include(cmake/engines.cmake)
else()
  include(cmake/native.cmake)
endif()
