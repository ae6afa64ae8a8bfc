# The WebAssembly engines. Only the kernels differ between plain and relaxed SIMD, so the rest is compiled once.
# engine-simd and engine-relaxed run models. The editor is the first of them with all that edits and saves models too.
# The converter shows TFLite and .ort files as ONNX, and runs nothing.
add_compile_options(-msimd128 -fwasm-exceptions)
add_compile_definitions(NDEBUG)
# conda-forge's nearest Binaryen is two releases older than Emscripten expects, and works.
add_link_options(-fwasm-exceptions -Wno-version-check)

file(GLOB_RECURSE BINDING_SOURCES CONFIGURE_DEPENDS bindings/*.cpp)
add_library(core OBJECT ${CORE_SOURCES} ${BINDING_SOURCES})
# Optimising across files finds the calls that can't throw, and drops their clean-ups: a twelfth of the download.
target_compile_options(core PRIVATE -Oz -flto -fno-threadsafe-statics -fno-c++-static-destructors)
target_include_directories(core PRIVATE .)
target_precompile_headers(core PRIVATE ${COMMON_HEADERS})

# Only the pool uses atomic instructions. Workers never enter the C++ runtime, so its single-threaded build serves.
set_source_files_properties(src/base/thread_pool.cpp PROPERTIES COMPILE_OPTIONS "-O2;-matomics;-fno-lto" SKIP_PRECOMPILE_HEADERS ON)

enable_language(C)
add_library(allocator OBJECT bindings/malloc.c)
target_include_directories(allocator SYSTEM PRIVATE ${EMSCRIPTEN_ROOT_PATH}/system/lib)
target_compile_options(allocator PRIVATE -Oz -fno-builtin)

set(INSTANTIATE_JS ${CMAKE_SOURCE_DIR}/bindings/instantiate.js)
set(GROWTH_JS ${CMAKE_SOURCE_DIR}/bindings/growth.js)
set(DESTRUCTORS_JS ${CMAKE_SOURCE_DIR}/bindings/destructors.js)

# Binaryen would merge a function into its only caller, noinline or not. A host optimises a function only for its next
# call, so a kernel's hot loop must stay a small function that is called often.
set(KEEP_FUNCTIONS_APART --one-caller-inline-max-function-size=20)
# LLVM would merge functions into their only callers across files too, which compresses worse. It values that at 15,000.
set(KEEP_FILES_APART -Wl,-mllvm,-inline-threshold=-14900)
set(BINARYEN_PASSES --emit-symbol-map -sBINARYEN_EXTRA_PASSES=${KEEP_FUNCTIONS_APART})

set(EDITOR_FOLDERS "src/editing|src/onnx/write|bindings/editor")
set(CONVERTER_FOLDERS "src/formats|bindings/converter")

# It takes the core but for the folders `without`. Further arguments are options for the linker.
# -lexports.js keeps the names of imports and exports, so that the editor's
# JavaScript serves every engine.
function(link_engine name kernels without)
  add_executable(${name} "$<FILTER:$<TARGET_OBJECTS:core>,EXCLUDE,core\\.dir.*/(${without})/>" $<TARGET_OBJECTS:allocator>
    $<TARGET_OBJECTS:kernels-${kernels}>)
  set_target_properties(${name} PROPERTIES SUFFIX .mjs LINK_DEPENDS "${INSTANTIATE_JS};${DESTRUCTORS_JS};${GROWTH_JS}")
  target_link_options(${name} PRIVATE
    -O3 ${ARGN} ${BINARYEN_PASSES} ${KEEP_FILES_APART} -lembind -lexports.js
    --pre-js=${INSTANTIATE_JS} --js-library=${DESTRUCTORS_JS} --js-library=${GROWTH_JS}
    -sMODULARIZE -sEXPORT_ES6 -sENVIRONMENT=web,worker -sWASM_ASYNC_COMPILATION=0 -sDYNAMIC_EXECUTION=0
    -sFILESYSTEM=0 -sALLOW_MEMORY_GROWTH -sINITIAL_MEMORY=2MB -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=1MB
    -sIMPORTED_MEMORY -Wl,--shared-memory,--no-check-features -sTEXTDECODER=0 -sEXPORTED_RUNTIME_METHODS=HEAPU8)
  add_custom_command(TARGET ${name} POST_BUILD
    COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} ${CMAKE_SOURCE_DIR}/scripts/order-functions.js $<TARGET_FILE:${name}>)
endfunction()

function(add_engine name)
  add_library(kernels-${name} OBJECT ${KERNEL_SOURCES})
  # V8 spills registers in a loop that LLVM has unrolled, which halves its speed.
  target_compile_options(kernels-${name} PRIVATE -O3 -fno-unroll-loops ${ARGN})
  link_engine(engine-${name} ${name} "${EDITOR_FOLDERS}|${CONVERTER_FOLDERS}" ${ARGN})

  add_executable(gemm-bench-${name} EXCLUDE_FROM_ALL bench/kernels/gemm.cpp $<TARGET_OBJECTS:kernels-${name}>
    "$<FILTER:$<TARGET_OBJECTS:core>,INCLUDE,src/(base|tensor|kernels)/>")
  set_target_properties(gemm-bench-${name} PROPERTIES SUFFIX .cjs)
  target_compile_options(gemm-bench-${name} PRIVATE $<TARGET_PROPERTY:kernels-${name},COMPILE_OPTIONS>)
  target_link_options(gemm-bench-${name} PRIVATE -O3 ${ARGN} -sALLOW_MEMORY_GROWTH)
endfunction()

add_engine(simd)
add_engine(relaxed -mrelaxed-simd)

link_engine(editor simd "${CONVERTER_FOLDERS}")
link_engine(converter simd "src/editing|bindings/editor|bindings/model|bindings/backend")

# Prints the importer table for docs/operators.md.
add_executable(list-importers EXCLUDE_FROM_ALL scripts/list_importers.cpp $<TARGET_OBJECTS:kernels-simd>
  "$<FILTER:$<TARGET_OBJECTS:core>,EXCLUDE,/bindings/>")
set_target_properties(list-importers PROPERTIES SUFFIX .cjs)
target_link_options(list-importers PRIVATE -sASSERTIONS=0)
