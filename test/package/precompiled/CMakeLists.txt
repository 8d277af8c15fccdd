# A project that uses weft::precompiled from an installed weft.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)

find_package(weft 0.1 REQUIRED)
target_compile_options(weft_precompiled PUBLIC -O2 -march=native -Wall -Wextra -Wconversion -Wshadow -Werror)

add_library(with_library OBJECT bits.cpp)
target_link_libraries(with_library PUBLIC weft::precompiled)
add_executable(precompiled)
target_link_libraries(precompiled PRIVATE with_library)

add_executable(header_only bits.cpp)
target_link_libraries(header_only PRIVATE weft::weft)
target_compile_options(header_only PRIVATE -O2 -march=native)

# One file with the library's flags, and one for each further flag. Any complaint about the header ends its compilation.
foreach(flag IN ITEMS -DHARMLESS -ffast-math -fno-exceptions -fsanitize=address -march=x86-64)
    string(MAKE_C_IDENTIFIER with${flag} name)
    file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
    add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
    target_link_libraries(${name} PRIVATE weft::precompiled)
    set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp PROPERTIES
                                COMPILE_OPTIONS "${flag};-Werror=invalid-pch;-Wfatal-errors")
endforeach()

# g++ goes on without the header, and then without the library.
add_executable(other_flags EXCLUDE_FROM_ALL ${WEFT_SOURCE}/examples/adam.cpp)
target_link_libraries(other_flags PRIVATE weft::precompiled)
set_source_files_properties(${WEFT_SOURCE}/examples/adam.cpp PROPERTIES COMPILE_OPTIONS -fno-exceptions)
