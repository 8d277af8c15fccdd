weft_add_unoptimised_test(io.npy npy.cpp)
target_link_libraries(io.npy PRIVATE Threads::Threads -Wl,--wrap=openat,--wrap=linkat)

if(NOT WEFT_JSON_INCLUDE_DIR)
    foreach(name IN ITEMS io.safetensors io.no_exceptions io.checkpoints io.wide_forms io.python)
        weft_skip_test(${name} "nlohmann-json is missing (Debian: nlohmann-json3-dev)")
    endforeach()
    return()
endif()

include_directories(SYSTEM ${WEFT_JSON_INCLUDE_DIR})
weft_add_unoptimised_test(io.safetensors safetensors.cpp)
weft_add_unoptimised_test(io.checkpoints checkpoints.cpp)
weft_add_unoptimised_test(io.wide_forms wide_forms.cpp)
target_link_libraries(io.wide_forms PRIVATE Threads::Threads)
weft_add_flagged_test(io.no_exceptions safetensors.cpp)
target_compile_options(io.no_exceptions PRIVATE -fno-exceptions -fno-rtti)

# .ci/run puts NumPy and safetensors into this environment.
set(python ${PROJECT_SOURCE_DIR}/build/dependencies/numpy/bin/python)
if(NOT EXISTS ${python})
    set(python ${WEFT_PYTHON})
endif()
weft_add_script(io.python NEEDS io.safetensors
                COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/interoperability.py $<TARGET_FILE:io.safetensors>)
set_tests_properties(io.python PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: Python")
