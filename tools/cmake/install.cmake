include(CMakePackageConfigHelpers)

set(weft_package_dir ${CMAKE_INSTALL_DATADIR}/cmake/weft)
install(DIRECTORY include/weft TYPE INCLUDE)
install(DIRECTORY tools/cmake/export DESTINATION ${weft_package_dir})
install(FILES tools/cmake/precompiled.cmake DESTINATION ${weft_package_dir})
install(TARGETS weft EXPORT weft)
install(EXPORT weft NAMESPACE weft:: FILE weft-targets.cmake DESTINATION ${weft_package_dir})
write_basic_package_version_file(weft-config-version.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
configure_file(tools/cmake/weft-config.cmake.in weft-config.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/weft-config.cmake ${PROJECT_BINARY_DIR}/weft-config-version.cmake
        DESTINATION ${weft_package_dir})
