cmake_minimum_required(VERSION 3.21)

file(STRINGS include/weft/support/version.hpp weft_version REGEX "^#define WEFT_VERSION_")
string(REGEX MATCHALL "[0-9]+" weft_version "${weft_version}")
list(JOIN weft_version . weft_version)
project(weft VERSION ${weft_version} LANGUAGES CXX)

option(WEFT_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(WEFT_INSTALL "Add rules that install weft" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_DOWNLOAD "Download a pinned release of each dependency that is not installed" OFF)

include(GNUInstallDirs)
include(tools/cmake/commit.cmake)
include(tools/cmake/dependencies.cmake)
include(tools/cmake/export/export.cmake)

weft_find_headers(HANA boost/hana.hpp libboost-dev https://github.com/boostorg/hana boost-1.86.0 include)
weft_find_headers(XSIMD xsimd/xsimd.hpp libxsimd-dev https://github.com/xtensor-stack/xsimd 14.2.0 include)

add_library(weft INTERFACE)
add_library(weft::weft ALIAS weft)
target_compile_features(weft INTERFACE cxx_std_20)
# Before 3.25.2, CMake does not know that nvcc has C++20.
target_compile_options(weft INTERFACE $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-std=c++20>)
target_include_directories(weft INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                          $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_include_directories(weft SYSTEM INTERFACE $<BUILD_INTERFACE:${WEFT_XSIMD_INCLUDE_DIR}>
                                                 $<BUILD_INTERFACE:${WEFT_HANA_INCLUDE_DIR}>)
# clang's default allows a thirtieth of the steps that g++'s does. This flag follows a user's own, so it is near the
# highest. g++ gets none, since clangd and clang-tidy refuse a command that has g++'s flag.
target_compile_options(weft INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,Clang,AppleClang>:-fconstexpr-steps=2000000000>)
# weft's own programs do without the commit, or each new one would rebuild them all.
if(NOT PROJECT_IS_TOP_LEVEL)
    _weft_define_commit()
endif()
include(tools/cmake/precompiled.cmake)

if(WEFT_INSTALL)
    include(tools/cmake/install.cmake)
endif()
if(WEFT_BUILD_TESTS OR WEFT_BUILD_EXAMPLES OR WEFT_BUILD_BENCHMARKS)
    include(tools/cmake/development.cmake)
endif()
if(WEFT_BUILD_EXAMPLES)
    add_subdirectory(examples)
endif()
if(WEFT_BUILD_BENCHMARKS)
    add_subdirectory(bench)
endif()
if(WEFT_BUILD_TESTS)
    enable_testing()
    add_subdirectory(test)
endif()
