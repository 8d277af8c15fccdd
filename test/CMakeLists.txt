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

foreach(file IN ITEMS core/extents ir/verify expr/types expr/values expr/views
        passes/accumulating passes/aliasing passes/fusion passes/merging passes/random_graphs passes/variables
        backend/accuracy backend/nest backend/numbers backend/product backend/reductions
        exec/allocation exec/binding exec/host)
    string(REPLACE / . name ${file})
    weft_add_test(${name} ${file}.cpp)
    # Optimising triples the time to build, and changes nothing that the planner or the binding does.
    if(NOT CMAKE_BUILD_TYPE AND NOT file MATCHES "backend|types|host")
        target_compile_options(${name} PRIVATE -O0)
    endif()
endforeach()

weft_add_test(backend.fast_math backend/accuracy.cpp)
target_compile_options(backend.fast_math PRIVATE -ffast-math -w)
target_link_options(backend.fast_math PRIVATE -ffast-math)
target_compile_options(exec.allocation PRIVATE -fno-exceptions -fno-rtti)
find_package(Threads REQUIRED)
find_package(OpenMP QUIET)
target_link_libraries(exec.host PRIVATE Threads::Threads $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
