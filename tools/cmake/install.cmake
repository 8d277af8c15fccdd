include(CMakePackageConfigHelpers)

set(weft_package_dir ${CMAKE_INSTALL_DATADIR}/cmake/weft)
install(DIRECTORY include/weft TYPE INCLUDE PATTERN support/version.hpp EXCLUDE)
# The commit is read at the moment of installing, as the headers are.
install(CODE "include([[${CMAKE_CURRENT_LIST_DIR}/commit.cmake]])
              _weft_write_version([[${PROJECT_SOURCE_DIR}]] [[${PROJECT_BINARY_DIR}/installed/version.hpp]])")
install(FILES ${PROJECT_BINARY_DIR}/installed/version.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/weft/support)
install(DIRECTORY tools/cmake/export DESTINATION ${weft_package_dir})
install(FILES tools/cmake/precompiled.cmake DESTINATION ${weft_package_dir})
install(TARGETS weft EXPORT weft)
install(EXPORT weft NAMESPACE weft:: FILE weft-targets.cmake DESTINATION ${weft_package_dir})
write_basic_package_version_file(weft-config-version.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
configure_file(tools/cmake/weft-config.cmake.in weft-config.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/weft-config.cmake ${PROJECT_BINARY_DIR}/weft-config-version.cmake
        DESTINATION ${weft_package_dir})

# weft.pc finds the prefix from its own place, so that an installed copy can move.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig
           OUTPUT_VARIABLE weft_pc_prefix)
set(weft_pc_includedir "\${prefix}")
cmake_path(APPEND weft_pc_includedir ${CMAKE_INSTALL_INCLUDEDIR})
set(weft_pc_dependencies ${WEFT_XSIMD_INCLUDE_DIR} ${WEFT_HANA_INCLUDE_DIR})
list(FILTER weft_pc_dependencies EXCLUDE REGEX "/usr/include/?$")  # with -isystem, <cmath> would not find <math.h>
list(TRANSFORM weft_pc_dependencies REPLACE .+ "\"-isystem\\0\"")
list(JOIN weft_pc_dependencies " " weft_pc_dependencies)
configure_file(tools/cmake/weft.pc.in weft.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/weft.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)

# The smoke test: builds and runs an example against the copy in CMAKE_INSTALL_PREFIX, and against no other.
if(PROJECT_IS_TOP_LEVEL)
    add_custom_target(test_install VERBATIM USES_TERMINAL
                      COMMAND ${CMAKE_COMMAND} -E rm -rf ${PROJECT_BINARY_DIR}/smoke
                      COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${PROJECT_SOURCE_DIR}/test/package
                              ${PROJECT_BINARY_DIR}/smoke --build-generator ${CMAKE_GENERATOR}
                              --build-options -DHOW=find_package -DWEFT_SOURCE=${PROJECT_SOURCE_DIR}
                                              -DWEFT_PREFIX=${CMAKE_INSTALL_PREFIX} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
                                              -DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS}
                              --test-command adam)
endif()
