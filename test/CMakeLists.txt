# Every test has a target of the same name that builds what it needs, so tools/check can build only what it runs.

weft_find_headers(DOCTEST doctest/doctest.h doctest-dev https://github.com/doctest/doctest v2.4.11 . OPTIONAL)
if(NOT WEFT_DOCTEST_INCLUDE_DIR)
    message(WARNING "The tests are skipped: doctest is missing (Debian: doctest-dev, or -DWEFT_DOWNLOAD=ON).")
    return()
endif()

include_directories(.)
include_directories(SYSTEM ${WEFT_DOCTEST_INCLUDE_DIR})
add_library(doctest_main OBJECT harness/main.cpp)
target_compile_options(doctest_main PRIVATE -O0)

function(weft_add_test name)
    weft_add_program(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE doctest_main)
    add_test(NAME ${name} COMMAND ${name})
endfunction()

function(weft_skip_test name why)
    add_custom_target(${name})
    add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "skipped: ${why}")
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
endfunction()

# Optimising triples the time to build, and changes nothing that the planner or the binding does.
weft_add_unoptimised_header(weft_unoptimised HEADERS doctest/doctest.h algorithm filesystem map random thread)

function(weft_add_unoptimised_test name)
    weft_add_test(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE weft_unoptimised)
endfunction()

# The same, but header-only, for a test that adds flags.
function(weft_add_flagged_test name)
    weft_add_test(${name} ${ARGN})
    target_compile_options(${name} PRIVATE $<$<CONFIG:>:-O0> $<$<CXX_COMPILER_ID:GNU>:-ftoplevel-reorder>)
    target_compile_definitions(${name} PRIVATE WEFT_DETAIL_ONE_INSTRUCTION_SET)
endfunction()

foreach(file IN ITEMS expr/types backend/cpu/loop/nest backend/cpu/math/literals backend/numbers backend/cpu/gemm/product backend/cpu/loop/reduction
        custom_op/pointwise kernels/conv/direct kernels/pool/pooling)
    string(REPLACE / . name ${file})
    weft_add_test(${name} ${file}.cpp)
    target_link_libraries(${name} PRIVATE weft_optimised)
endforeach()

# These are header-only, as are the other tests that link none of the targets in tools/cmake/development.cmake.
weft_add_test(backend.accuracy backend/accuracy.cpp)
weft_add_test(backend.rounding backend/rounding.cpp)
weft_add_flagged_test(exec.allocation exec/allocation.cpp)
weft_add_flagged_test(custom_op.opaque custom_op/opaque.cpp)
weft_add_flagged_test(custom_op.built_in custom_op/built_in.cpp)
target_link_libraries(custom_op.built_in PRIVATE weft_drivers)

foreach(file IN ITEMS core/elements core/extents schedule/verify target/tuned_for expr/values expr/views expr/scan derive/grad derive/rules
        expr/complex/derivatives expr/complex/structure expr/halves expr/integers expr/pointwise
        expr/loops expr/vmap expr/indexing derive/loops kernels/sparse/operations
        passes/accumulating passes/aliasing passes/fusion passes/merging passes/random_graphs passes/variables
        passes/large_graphs passes/random_item_loops passes/memory/free_list ir/write_history
        passes/graph/borders passes/graph/indices passes/graph/less_work passes/graph/unroll
        passes/schedule/inner_scans passes/schedule/item_loops passes/schedule/long_bodies passes/schedule/scans
        passes/schedule/stencil passes/schedule/tiling
        backend/cpu/loop/inlined backend/cpu/loop/integers backend/cpu/loop/kernel backend/cpu/loop/structs exec/repeated_calls exec/binding exec/named exec/weights
        custom_op/checker kernels/contract kernels/conv/prepacking nn/convolution backend/cpu/gemm/inlined backend/cpu/gemm/symmetric linalg/small linalg/items nn/extremes derive/jacobian
        visitor/rewrite visitor/visit partition/regions inspect/describe structure/phrasebook
        debug/check_finite debug/print inspect/timed)
    string(REPLACE / . name ${file})
    weft_add_unoptimised_test(${name} ${file}.cpp)
endforeach()

weft_add_test(backend.fast_math backend/accuracy.cpp)
target_compile_options(backend.fast_math PRIVATE -ffast-math -w)
target_link_options(backend.fast_math PRIVATE -ffast-math)
target_compile_options(exec.allocation PRIVATE -fno-exceptions -fno-rtti)
set_tests_properties(exec.allocation PROPERTIES ENVIRONMENT ASAN_OPTIONS=alloc_dealloc_mismatch=0)  # it replaces only new
target_include_directories(exec.allocation PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_sources(exec.weights PRIVATE exec/sequences.cpp)
target_link_libraries(exec.weights PRIVATE Threads::Threads)
target_link_libraries(inspect.timed PRIVATE Threads::Threads)

weft_add_test(exec.host exec/host.cpp)
target_link_libraries(exec.host PRIVATE weft_drivers Threads::Threads $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)

weft_add_test(backend.cpu.loop.long_sums backend/cpu/loop/long_sums.cpp)
target_link_libraries(backend.cpu.loop.long_sums PRIVATE weft_drivers Threads::Threads)
target_compile_options(backend.cpu.loop.long_sums PRIVATE $<$<CONFIG:>:-O1>)

weft_add_test(exec.threads exec/threads.cpp)
target_link_libraries(exec.threads PRIVATE Threads::Threads)
target_compile_options(exec.threads PRIVATE $<$<CONFIG:>:-O1>)

if(OpenMP_CXX_FOUND AND TBB_FOUND)
    weft_add_flagged_test(exec.executors exec/executors.cpp)
    target_link_libraries(exec.executors PRIVATE weft_drivers OpenMP::OpenMP_CXX TBB::tbb)
else()
    weft_skip_test(exec.executors "OpenMP or oneTBB is missing (Debian: libtbb-dev)")
endif()

# -fsanitize=undefined implies this flag, with which g++ cannot compare the addresses that tell operations apart.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    set_source_files_properties(custom_op/built_in.cpp custom_op/opaque.cpp PROPERTIES
                                COMPILE_OPTIONS -fno-delete-null-pointer-checks)
endif()

if(WEFT_CBLAS_INCLUDE_DIR AND WEFT_OPENBLAS_LIBRARY)
    weft_add_unoptimised_test(partition.blas partition/blas.cpp)
    target_include_directories(partition.blas SYSTEM PRIVATE ${WEFT_CBLAS_INCLUDE_DIR})
    target_link_libraries(partition.blas PRIVATE ${WEFT_OPENBLAS_LIBRARY} -Wl,--wrap=cblas_sgemm)
else()
    weft_skip_test(partition.blas "OpenBLAS is missing (Debian: libopenblas-dev)")
endif()

# Only these link LAPACK.
if(WEFT_OPENBLAS_LIBRARY)
    weft_add_unoptimised_test(linalg.large linalg/large.cpp)
    target_link_libraries(linalg.large PRIVATE ${WEFT_OPENBLAS_LIBRARY})
else()
    weft_skip_test(linalg.large "OpenBLAS is missing (Debian: libopenblas-dev)")
endif()
if(WEFT_OPENBLAS_LIBRARY AND WEFT_JSON_INCLUDE_DIR)
    weft_add_unoptimised_test(linalg.derivatives linalg/derivatives.cpp)
    target_include_directories(linalg.derivatives SYSTEM PRIVATE ${WEFT_JSON_INCLUDE_DIR})
    target_link_libraries(linalg.derivatives PRIVATE ${WEFT_OPENBLAS_LIBRARY})
else()
    weft_skip_test(linalg.derivatives "OpenBLAS or nlohmann-json is missing")
endif()

if(TARGET to_c)
    add_custom_command(OUTPUT mlp.o DEPENDS to_c COMMAND to_c > mlp.c
                       COMMAND ${CMAKE_CXX_COMPILER} -x c -std=c99 -pedantic -Wall -Werror -fPIC -c mlp.c -o mlp.o)
    weft_add_unoptimised_test(visitor.to_c visitor/to_c.cpp ${CMAKE_CURRENT_BINARY_DIR}/mlp.o)
    target_include_directories(visitor.to_c PRIVATE ${PROJECT_SOURCE_DIR}/examples)
    target_compile_options(visitor.to_c PRIVATE -fexceptions)
endif()

# A test that runs `COMMAND`, once the targets in `NEEDS` are built.
function(weft_add_script name)
    cmake_parse_arguments(PARSE_ARGV 1 script "" "" "COMMAND;NEEDS")
    add_custom_target(${name} ALL)
    if(script_NEEDS)
        add_dependencies(${name} ${script_NEEDS})
    endif()
    if(CMAKE_CROSSCOMPILING_EMULATOR AND script_COMMAND MATCHES "\\$<TARGET_FILE:([^>]+)>")
        # CTest puts the emulator before a command, but not before a program that a script starts.
        set(launcher ${CMAKE_CURRENT_BINARY_DIR}/${name}.emulated)
        list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
        file(GENERATE OUTPUT ${launcher} CONTENT "#!/bin/sh\nexec ${emulator} '${CMAKE_MATCH_0}' \"$@\"\n"
             FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
        string(REPLACE ${CMAKE_MATCH_0} ${launcher} script_COMMAND "${script_COMMAND}")
    endif()
    add_test(NAME ${name} COMMAND ${script_COMMAND})
endfunction()

set(here ${CMAKE_CURRENT_SOURCE_DIR})
weft_add_script(package.consumers COMMAND bash ${here}/package/check.sh ${CMAKE_CURRENT_BINARY_DIR}/consumers
                                ${CMAKE_CXX_COMPILER} ${WEFT_XSIMD_INCLUDE_DIR} ${WEFT_HANA_INCLUDE_DIR})
weft_add_script(package.precompiled COMMAND bash ${here}/package/precompiled/check.sh ${CMAKE_CURRENT_BINARY_DIR}/precompiled
                                  ${CMAKE_CXX_COMPILER} ${WEFT_XSIMD_INCLUDE_DIR} ${WEFT_HANA_INCLUDE_DIR})
weft_add_script(package.presets COMMAND bash ${here}/package/presets.sh ${CMAKE_CURRENT_BINARY_DIR}/presets
                              ${CMAKE_CXX_COMPILER} ${WEFT_XSIMD_INCLUDE_DIR} ${WEFT_HANA_INCLUDE_DIR})
weft_add_script(package.policies COMMAND bash ${here}/package/policies.sh)

find_program(WEFT_PYTHON python3)
if(NOT WEFT_PYTHON)
    message(WARNING "The tests of errors, linking, includes and examples are skipped: python3 is missing.")
    return()
endif()

weft_add_script(structure.includes COMMAND ${WEFT_PYTHON} ${here}/structure/includes.py)
add_subdirectory(io)
add_subdirectory(import)

# One group of errors/cases.txt. Further arguments go to the compiler.
function(weft_add_errors_test name)
    string(REGEX REPLACE "^errors\\.|\\.errors$" "" group ${name})
    weft_add_script(${name} COMMAND ${WEFT_PYTHON} ${PROJECT_SOURCE_DIR}/test/errors/check.py ${group}
                    ${PROJECT_BINARY_DIR}/test/errors/${group} ${CMAKE_CXX_COMPILER} -I${PROJECT_SOURCE_DIR}/include
                    -I${WEFT_XSIMD_INCLUDE_DIR} -I${WEFT_HANA_INCLUDE_DIR} ${ARGN})
endfunction()

foreach(name IN ITEMS errors.shapes errors.types errors.ports errors.modes errors.calls errors.loops errors.complex errors.habits
        custom_op.errors derive.errors nn.errors linalg.errors visitor.errors partition.errors)
    weft_add_errors_test(${name})
endforeach()

weft_add_script(inspect.pictures NEEDS inspect.describe
                COMMAND ${WEFT_PYTHON} ${here}/inspect/pictures.py $<TARGET_FILE:inspect.describe>)
set_tests_properties(inspect.pictures PROPERTIES SKIP_REGULAR_EXPRESSION "skipped:")
weft_add_script(structure.quotes COMMAND ${WEFT_PYTHON} ${here}/structure/quotes.py)
weft_add_script(structure.array_api_count COMMAND ${WEFT_PYTHON} ${here}/structure/array_api.py)

list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_flags)
weft_add_script(structure.names COMMAND ${WEFT_PYTHON} ${here}/structure/names.py ${mpi_flags})
set_tests_properties(structure.names PROPERTIES SKIP_REGULAR_EXPRESSION "skipped:")

if(TARGET adam)
    foreach(example IN ITEMS heat adam tutorial derivatives chemistry molecules operations passes backend inspect debugging audio
            hidden)
        weft_add_script(examples.${example} NEEDS ${example} COMMAND ${example})
    endforeach()
endif()

if(TARGET kmeans)
    weft_add_script(examples.kmeans NEEDS kmeans
                    COMMAND ${WEFT_PYTHON} ${here}/examples/kmeans.py $<TARGET_FILE:kmeans> Files)
    weft_add_script(examples.fashion_mnist NEEDS kmeans
                    COMMAND ${WEFT_PYTHON} ${here}/examples/kmeans.py $<TARGET_FILE:kmeans> FashionMnist)
    set_tests_properties(examples.fashion_mnist PROPERTIES SKIP_REGULAR_EXPRESSION "skipped=")
else()
    foreach(name IN ITEMS examples.kmeans examples.fashion_mnist)
        weft_skip_test(${name} "the example is not built (Debian: zlib1g-dev, libstb-dev)")
    endforeach()
endif()

weft_add_unoptimised_test(examples.plans examples/plans.cpp)
target_include_directories(examples.plans PRIVATE ${PROJECT_SOURCE_DIR}/examples)

if(TARGET fashion)
    weft_add_script(examples.training NEEDS fashion
                    COMMAND ${WEFT_PYTHON} ${here}/examples/fashion.py $<TARGET_FILE:fashion> Generated)
    weft_add_script(examples.accuracy NEEDS fashion
                    COMMAND ${WEFT_PYTHON} ${here}/examples/fashion.py $<TARGET_FILE:fashion> FashionMnist)
    set_tests_properties(examples.accuracy PROPERTIES SKIP_REGULAR_EXPRESSION "skipped=")
else()
    foreach(name IN ITEMS examples.training examples.accuracy)
        weft_skip_test(${name} "the example is not built (Debian: zlib1g-dev, nlohmann-json3-dev)")
    endforeach()
endif()

foreach(model IN ITEMS resnet minilm gpt2)
    if(NOT TARGET ${model})
        weft_skip_test(published.${model} "nlohmann-json or stb is missing (Debian: nlohmann-json3-dev, libstb-dev)")
        continue()
    endif()
    weft_add_script(published.${model} NEEDS ${model}
                    COMMAND ${WEFT_PYTHON} ${here}/examples/published.py $<TARGET_FILE:${model}> ${model})
    set_tests_properties(published.${model} PROPERTIES SKIP_REGULAR_EXPRESSION "skipped=")
endforeach()

if(TARGET microbench)
    weft_add_script(examples.microbench NEEDS microbench
                    COMMAND ${WEFT_PYTHON} ${here}/examples/microbench.py $<TARGET_FILE:microbench>)
else()
    weft_skip_test(examples.microbench "Google Benchmark, OpenBLAS or OpenMP is missing (Debian: libbenchmark-dev)")
endif()

if(TARGET weft_fftw AND WEFT_JSON_INCLUDE_DIR)
    weft_add_unoptimised_test(kernels.fft kernels/fft/transforms.cpp)
    target_include_directories(kernels.fft SYSTEM PRIVATE ${WEFT_JSON_INCLUDE_DIR})
    target_link_libraries(kernels.fft PRIVATE weft_fftw)
    weft_add_errors_test(fft.errors -I${here}/cuda/emulated -I${WEFT_FFTW_INCLUDE_DIR})
else()
    foreach(name IN ITEMS kernels.fft fft.errors)
        weft_skip_test(${name} "FFTW or nlohmann-json is missing (Debian: libfftw3-dev, nlohmann-json3-dev)")
    endforeach()
endif()

if(TARGET weft_fftw)
    weft_add_unoptimised_test(structure.array_api structure/array_api.cpp)
    target_link_libraries(structure.array_api PRIVATE weft_fftw)
else()
    weft_skip_test(structure.array_api "FFTW is missing (Debian: libfftw3-dev)")
endif()

if(TARGET turbulence)
    weft_add_script(examples.turbulence NEEDS turbulence COMMAND turbulence 48 turbulence.png)
else()
    weft_skip_test(examples.turbulence "FFTW or stb is missing (Debian: libfftw3-dev, libstb-dev)")
endif()

if(TARGET closure)
    weft_add_script(examples.closure NEEDS closure COMMAND closure)
else()
    weft_skip_test(examples.closure "OpenMP is missing")
endif()

foreach(file IN ITEMS core/half derive/pytorch_functions expr/arrays expr/complex/values expr/einsum kernels/order/operations
        nn/layers nn/training structure/snippets)
    string(REPLACE / . name ${file})
    if(WEFT_JSON_INCLUDE_DIR)
        weft_add_unoptimised_test(${name} ${file}.cpp)
        target_include_directories(${name} SYSTEM PRIVATE ${WEFT_JSON_INCLUDE_DIR})
    else()
        weft_skip_test(${name} "nlohmann-json is missing (Debian: nlohmann-json3-dev)")
    endif()
endforeach()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    foreach(isa IN ITEMS baseline avx2)
        add_library(link_${isa} OBJECT link/step.cpp)
        target_link_libraries(link_${isa} PRIVATE weft::weft)
        target_compile_definitions(link_${isa} PRIVATE ENTRY=on_${isa})
        target_compile_options(link_${isa} PRIVATE -O0 -march=x86-64 -fno-sanitize=all)  # see WEFT_INLINE
    endforeach()
    target_compile_options(link_avx2 PRIVATE -mavx2 -mfma)
    add_executable(link_avx2_first $<TARGET_OBJECTS:link_avx2> $<TARGET_OBJECTS:link_baseline> link/main.cpp)
    add_executable(link_avx2_last $<TARGET_OBJECTS:link_baseline> $<TARGET_OBJECTS:link_avx2> link/main.cpp)
    add_library(link_survey OBJECT link/survey.cpp)
    target_link_libraries(link_survey PRIVATE weft::weft)
    target_compile_options(link_survey PRIVATE -O0 -march=x86-64-v3 -fno-sanitize=all)
    if(WEFT_JSON_INCLUDE_DIR)
        target_include_directories(link_survey SYSTEM PRIVATE ${WEFT_JSON_INCLUDE_DIR})
        target_compile_definitions(link_survey PRIVATE WEFT_WITH_FILES)
    endif()
    weft_add_script(link.instruction_sets NEEDS link_avx2_first link_avx2_last link_survey
                    COMMAND ${WEFT_PYTHON} ${here}/link/check.py $<TARGET_OBJECTS:link_baseline>
                            $<TARGET_OBJECTS:link_avx2> $<TARGET_OBJECTS:link_survey>
                            --programs $<TARGET_FILE:link_avx2_first> $<TARGET_FILE:link_avx2_last>)
endif()

add_subdirectory(mpi)
add_subdirectory(cuda)
add_subdirectory(interop)  # it uses the emulated device
