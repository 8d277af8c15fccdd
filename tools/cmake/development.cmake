# The flags of weft's own programs. None of them reaches a project that uses weft.

option(WEFT_WERROR "Treat warnings in weft's own programs as errors" OFF)
set(WEFT_ARCH "-march=native" CACHE STRING "The instruction set of weft's own programs")

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
    add_compile_options(-O2)
endif()
add_compile_options(-Wall -Wextra -Wconversion -Wshadow $<$<BOOL:${WEFT_WERROR}>:-Werror>)
# g++ spends a fifth of a test's time collecting garbage, unless it may take this many kB first.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=1000000>)
separate_arguments(weft_arch_flags UNIX_COMMAND "${WEFT_ARCH}")

weft_find_headers(JSON nlohmann/json.hpp nlohmann-json3-dev https://github.com/nlohmann/json v3.11.3 include OPTIONAL)

# A test or an example that lacks one of these is skipped.
include(CheckLanguage)
foreach(language IN ITEMS C Fortran)
    check_language(${language})
    if(CMAKE_${language}_COMPILER)
        enable_language(${language})
    endif()
endforeach()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET)
find_package(OpenMP QUIET COMPONENTS CXX)
find_package(TBB QUIET CONFIG)
find_package(Threads REQUIRED)
find_package(benchmark QUIET CONFIG)
find_path(WEFT_CBLAS_INCLUDE_DIR cblas.h)
find_library(WEFT_OPENBLAS_LIBRARY openblas)
find_path(WEFT_FFTW_INCLUDE_DIR fftw3.h)
find_library(WEFT_FFTW_LIBRARY fftw3)
find_library(WEFT_FFTWF_LIBRARY fftw3f)
if(WEFT_FFTW_INCLUDE_DIR AND WEFT_FFTW_LIBRARY AND WEFT_FFTWF_LIBRARY)
    add_library(weft_fftw INTERFACE)
    target_include_directories(weft_fftw SYSTEM INTERFACE ${WEFT_FFTW_INCLUDE_DIR})
    target_link_libraries(weft_fftw INTERFACE ${WEFT_FFTW_LIBRARY} ${WEFT_FFTWF_LIBRARY})
endif()

# A program is header-only, unless it links one of the targets below.
function(weft_add_program name)
    add_executable(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE weft::weft)
    target_compile_options(${name} PRIVATE ${weft_arch_flags})
endfunction()

# What weft::precompiled is to a user, with the flags of this file. It is for programs that add none.
_weft_add_precompiled(weft_optimised)
target_compile_options(weft_optimised PRIVATE ${weft_arch_flags})

# That library without its precompiled header, for a program whose further flags change no kernel: OpenMP's, MPI's, or
# another level of optimisation.
add_library(weft_drivers INTERFACE)
target_link_libraries(weft_drivers INTERFACE $<LINK_ONLY:weft_optimised>)
target_compile_definitions(weft_drivers INTERFACE WEFT_PRECOMPILED)
target_compile_options(weft_drivers INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-includeweft/precompiled.hpp>)

# Adds the target `name`. What links it is not optimised, starts with the precompiled HEADERS, and calls the optimised
# drivers. It gets the flags of the LIBRARIES too.
function(weft_add_unoptimised_header name)
    cmake_parse_arguments(PARSE_ARGV 1 shared "" "" "HEADERS;LIBRARIES")
    add_library(${name} STATIC EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/test/harness/instances.cpp)
    target_link_libraries(${name} PUBLIC weft::weft ${shared_LIBRARIES} INTERFACE $<LINK_ONLY:weft_optimised>)
    target_compile_options(${name} PUBLIC ${weft_arch_flags} $<$<CONFIG:>:-O0> -pthread)
    # Without this, g++ -O0 writes every intermediate plan into the object file.
    target_compile_options(${name} PUBLIC $<$<CXX_COMPILER_ID:GNU>:-ftoplevel-reorder>)
    # weft is no system header here, so that it gets warnings. Precompiled, it cannot excuse names that a test's globals have.
    target_compile_options(${name} PUBLIC "$<$<CXX_COMPILER_ID:GNU>:-Wno-shadow;-Wshadow=local>")
    target_compile_definitions(${name} PUBLIC WEFT_DETAIL_ONE_INSTRUCTION_SET)
    list(TRANSFORM shared_HEADERS REPLACE .+ "#include <\\0>\n")
    string(JOIN "" includes "#include <weft/precompiled.hpp>\n" ${shared_HEADERS} "#include <harness/instances.hpp>\n")
    _weft_share_header(${name} "${includes}")
endfunction()
