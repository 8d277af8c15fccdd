# The host's compiler builds the .cu files here for the emulated device. tools/cuda builds them for a real one.

find_program(WEFT_NVIDIA_SMI nvidia-smi)
if(WEFT_NVIDIA_SMI)
    weft_add_script(cuda.device COMMAND ${PROJECT_SOURCE_DIR}/tools/cuda)
    set_tests_properties(cuda.device PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: (nvcc is missing|there is no GPU)")
else()
    weft_skip_test(cuda.device "there is no GPU")
endif()

weft_add_errors_test(cuda.errors -I${CMAKE_CURRENT_SOURCE_DIR}/emulated)

file(GLOB names RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cu)
list(TRANSFORM names REPLACE "[.]cu$" "")
list(REMOVE_ITEM names main)

find_library(WEFT_BOOST_CONTEXT_LIBRARY boost_context)
if(NOT WEFT_BOOST_CONTEXT_LIBRARY OR NOT WEFT_CBLAS_INCLUDE_DIR OR NOT WEFT_OPENBLAS_LIBRARY)
    foreach(name IN LISTS names ITEMS example ranks)
        weft_skip_test(cuda.${name} "the emulated device needs libboost-context-dev and libopenblas-dev")
    endforeach()
    return()
endif()

add_library(emulated_device STATIC emulated/graphs.cpp emulated/runtime.cpp emulated/threads.cpp)
target_include_directories(emulated_device BEFORE PUBLIC emulated)
target_include_directories(emulated_device SYSTEM PUBLIC ${WEFT_CBLAS_INCLUDE_DIR} ${WEFT_HANA_INCLUDE_DIR})
target_link_libraries(emulated_device PUBLIC ${WEFT_BOOST_CONTEXT_LIBRARY} ${WEFT_OPENBLAS_LIBRARY} Threads::Threads)
target_compile_options(emulated_device PUBLIC -fsanitize=address,alignment -fno-sanitize-recover=all)
target_compile_options(emulated_device PRIVATE -fexceptions)  # for Boost.Context
target_link_options(emulated_device PUBLIC -fsanitize=address,alignment)

weft_add_unoptimised_header(weft_emulated LIBRARIES emulated_device
                            HEADERS cuda_runtime.h weft/cuda.hpp doctest/doctest.h algorithm map random)

function(weft_add_emulated_test name source)
    set_source_files_properties(${source} PROPERTIES LANGUAGE CXX)
    weft_add_program(cuda.${name} ${source})
    target_link_libraries(cuda.${name} PRIVATE ${ARGN})
    add_test(NAME cuda.${name} COMMAND cuda.${name})
endfunction()

foreach(name IN LISTS names)
    weft_add_emulated_test(${name} ${name}.cu weft_emulated doctest_main)
endforeach()
target_compile_options(cuda.indexing_work PRIVATE -fsanitize-coverage=trace-pc)  # it counts the steps of each thread
weft_add_emulated_test(example ${PROJECT_SOURCE_DIR}/examples/on_cuda.cu emulated_device)
target_compile_options(cuda.example PRIVATE $<$<CONFIG:>:-O0>)

# The scientific kernels of the benchmarks, at small sizes. Their arrays last until the process ends.
find_package(OpenMP COMPONENTS CXX)
file(GLOB races CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/bench/kernels/*.cpp)
foreach(source IN LISTS races)
    cmake_path(GET source STEM name)
    if(NOT OpenMP_CXX_FOUND)
        weft_skip_test(cuda.races.${name} "OpenMP is missing")
        continue()
    endif()
    weft_add_emulated_test(races.${name} ${source} emulated_device OpenMP::OpenMP_CXX)
    target_compile_definitions(cuda.races.${name} PRIVATE WEFT_ON_CUDA)
    target_compile_options(cuda.races.${name} PRIVATE $<$<CONFIG:>:-O0>)
    set_tests_properties(cuda.races.${name} PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
endforeach()

if(MPI_CXX_FOUND)
    set_source_files_properties(ranks/cases.cu PROPERTIES LANGUAGE CXX)
    weft_add_program(cuda_ranks ranks/cases.cu ranks/main.cpp)
    target_link_libraries(cuda_ranks PRIVATE weft_emulated MPI::MPI_CXX)
    weft_add_ranks_test(cuda.ranks cuda_ranks OnDevice)
else()
    weft_skip_test(cuda.ranks "MPI is missing (Debian: libopenmpi-dev)")
endif()
