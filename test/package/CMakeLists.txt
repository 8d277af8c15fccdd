# A project that uses weft in the way that HOW names.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)

if(HOW STREQUAL "find_package")
    find_package(weft 0.1 REQUIRED PATHS ${WEFT_PREFIX} NO_DEFAULT_PATH)
elseif(HOW STREQUAL "add_subdirectory")
    add_subdirectory(${WEFT_SOURCE} weft)
else()
    include(FetchContent)
    FetchContent_Declare(weft GIT_REPOSITORY ${WEFT_REPOSITORY} GIT_TAG main)
    FetchContent_MakeAvailable(weft)
endif()

add_executable(adam ${WEFT_SOURCE}/examples/adam.cpp)
target_link_libraries(adam PRIVATE weft::weft)
add_executable(version version.cpp)
target_link_libraries(version PRIVATE weft::weft)

if(NOT TARGET weft::precompiled)
    message(FATAL_ERROR "weft::precompiled is missing")
elseif(NOT COMMAND weft_add_export)
    message(FATAL_ERROR "weft_add_export is missing")
elseif(HOW STREQUAL "find_package")
    # The installed generator needs its templates.
    weft_add_export(graphs SOURCES ${WEFT_SOURCE}/test/interop/variants.cpp)
endif()
