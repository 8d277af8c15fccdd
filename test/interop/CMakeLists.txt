if(NOT CMAKE_BUILD_TYPE)
    add_compile_options(-O0)
endif()

weft_add_export(graphs SHARED SOURCES graphs.cpp)
target_compile_options(graphs PRIVATE -fexceptions)  # one of its operations throws
if(WEFT_JSON_INCLUDE_DIR)
    target_include_directories(graphs SYSTEM PRIVATE ${WEFT_JSON_INCLUDE_DIR})
    target_compile_definitions(graphs PRIVATE WEFT_WITH_FILES)
endif()

function(weft_add_caller name source library)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE ${library})
    target_compile_options(${name} PRIVATE -pedantic ${ARGN})
    add_test(NAME ${name} COMMAND ${name})
endfunction()

configure_file(from_c.c from_c.cpp COPYONLY)
weft_add_caller(interop.cpp ${CMAKE_CURRENT_BINARY_DIR}/from_c.cpp graphs)
if(CMAKE_C_COMPILER)
    weft_add_caller(interop.c from_c.c graphs -std=c99)
else()
    weft_skip_test(interop.c "a C compiler is missing")
endif()
if(CMAKE_Fortran_COMPILER)
    weft_add_caller(interop.fortran from_fortran.f90 graphs_fortran)
    set_target_properties(interop.fortran PROPERTIES Fortran_PREPROCESS ON)
    target_compile_definitions(interop.fortran PRIVATE $<$<BOOL:${WEFT_JSON_INCLUDE_DIR}>:WEFT_WITH_FILES>)
    target_compile_options(graphs_fortran PRIVATE $<$<Fortran_COMPILER_ID:GNU>:-std=f2018 -pedantic -fcheck=all>)
    if(CMAKE_CXX_FLAGS MATCHES -fsanitize)
        set_target_properties(interop.fortran PROPERTIES LINKER_LANGUAGE CXX)  # which brings the sanitizers' libraries
    endif()
else()
    weft_skip_test(interop.fortran "a Fortran compiler is missing (Debian: gfortran)")
endif()

# The same two languages on the emulated device. tools/cuda builds them for a real one.
if(TARGET emulated_device AND CMAKE_C_COMPILER AND CMAKE_Fortran_COMPILER)
    set_source_files_properties(device/graphs.cu PROPERTIES LANGUAGE CXX)
    weft_add_export(device_graphs SOURCES device/graphs.cu)
    target_link_libraries(device_graphs PRIVATE emulated_device)
    weft_add_caller(cuda.from_c device/from_c.c device_graphs -std=c99)
    weft_add_caller(cuda.from_fortran device/from_fortran.f90 device_graphs_fortran)
    target_compile_options(device_graphs_fortran PRIVATE $<$<Fortran_COMPILER_ID:GNU>:-std=f2018 -pedantic -fcheck=all>)
    set_target_properties(cuda.from_fortran PROPERTIES LINKER_LANGUAGE CXX)  # which brings the sanitizers' libraries
else()
    foreach(name IN ITEMS cuda.from_c cuda.from_fortran)
        weft_skip_test(${name} "it needs the emulated device, and compilers for C and Fortran")
    endforeach()
endif()

set(here ${CMAKE_CURRENT_SOURCE_DIR})
# .ci/run puts NumPy into this environment.
set(python ${PROJECT_SOURCE_DIR}/build/dependencies/numpy/bin/python)
if(NOT EXISTS ${python})
    set(python ${WEFT_PYTHON})
endif()
weft_add_script(interop.python NEEDS graphs
                COMMAND ${python} ${here}/from_python.py $<TARGET_FILE:graphs> ${CMAKE_COMMAND}
                        $<$<BOOL:${WEFT_JSON_INCLUDE_DIR}>:files>)
set_tests_properties(interop.python PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: Python")
weft_add_script(interop.names COMMAND ${WEFT_PYTHON} ${here}/names.py ${CMAKE_COMMAND}
                                      ${PROJECT_SOURCE_DIR}/tools/cmake/export/generate.cmake)

if(CMAKE_C_COMPILER AND CMAKE_SYSTEM_NAME STREQUAL Linux AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    weft_add_export(variants SOURCES variants.cpp DISPATCH)
    target_compile_options(variants PRIVATE -fexceptions)
    # qemu has no room for a sanitizer's shadow memory.
    target_compile_options(variants PUBLIC -fno-sanitize=all)
    target_link_options(variants PUBLIC -fno-sanitize=all)
    add_executable(pick_baseline_first pick.c)
    target_link_libraries(pick_baseline_first PRIVATE variants)
    add_executable(pick_baseline_last pick.c)
    set(sealed ${CMAKE_CURRENT_BINARY_DIR}/variants_export)
    target_link_libraries(pick_baseline_last PRIVATE ${sealed}/v4.o ${sealed}/v3.o variants)
    weft_add_script(interop.dispatch NEEDS pick_baseline_first pick_baseline_last
                    COMMAND ${WEFT_PYTHON} ${here}/dispatch.py $<TARGET_FILE:pick_baseline_first>
                            $<TARGET_FILE:pick_baseline_last>)
    set_tests_properties(interop.dispatch PROPERTIES SKIP_REGULAR_EXPRESSION "skipped:")
else()
    weft_skip_test(interop.dispatch "it needs a C compiler, and Linux on x86-64")
endif()

# .ci/run puts mdspan and a recent DLPack into this environment.
set(recent ${PROJECT_SOURCE_DIR}/build/dependencies/arrays/include)
find_path(WEFT_EIGEN_INCLUDE_DIR Eigen/Core PATH_SUFFIXES eigen3)
find_path(WEFT_MDSPAN_INCLUDE_DIR experimental/mdspan HINTS ${recent})
find_path(WEFT_DLPACK_INCLUDE_DIR dlpack/dlpack.h HINTS ${recent})
find_path(WEFT_KOKKOS_INCLUDE_DIR Kokkos_Core.hpp PATH_SUFFIXES trilinos)
find_library(WEFT_KOKKOS_LIBRARY NAMES trilinos_kokkoscore kokkoscore)
weft_add_program(foreign_arrays arrays.cpp)
target_link_libraries(foreign_arrays PRIVATE doctest_main)
# Debian's Kokkos is built with libstdc++.
if(WEFT_KOKKOS_INCLUDE_DIR AND WEFT_KOKKOS_LIBRARY AND NOT CMAKE_CXX_FLAGS MATCHES "stdlib=libc[+][+]")
    target_compile_definitions(foreign_arrays PRIVATE WEFT_WITH_KOKKOS)
    target_link_libraries(foreign_arrays PRIVATE ${WEFT_KOKKOS_LIBRARY})
endif()

# The cases of arrays.cpp whose names start with `name`. It has none if `folder` lacks their library.
function(weft_add_array_test name folder)
    if(folder)
        target_include_directories(foreign_arrays SYSTEM PRIVATE ${folder})
        weft_add_script(interop.${name} NEEDS foreign_arrays COMMAND foreign_arrays --test-case=${name}:*)
        set_tests_properties(interop.${name} PROPERTIES SKIP_REGULAR_EXPRESSION "test cases: +0 ")
    else()
        weft_skip_test(interop.${name} "the library is missing (see docs/interop.md)")
    endif()
endfunction()

weft_add_array_test(eigen ${WEFT_EIGEN_INCLUDE_DIR})
weft_add_array_test(mdspan ${WEFT_MDSPAN_INCLUDE_DIR})
weft_add_array_test(kokkos ${WEFT_KOKKOS_INCLUDE_DIR})
weft_add_array_test(dlpack ${WEFT_DLPACK_INCLUDE_DIR})
weft_add_array_test(versioned ${WEFT_DLPACK_INCLUDE_DIR})
