include_guard(GLOBAL)

# weft_add_export(<name> [SHARED] SOURCES <file>... [DISPATCH] [INSTRUCTION_SETS <level>...])
#
# Makes the library <name> from C++ or CUDA files that use WEFT_EXPORT, with the header <name>.h. If Fortran is enabled, the
# library <name>_fortran has the module <name>. A SHARED library gets the Python module <name>.py in its own folder.
# With DISPATCH or INSTRUCTION_SETS, the graphs are built for baseline x86-64 and for each level (by default x86-64-v3 and
# x86-64-v4), and the best is picked at run time.
function(weft_add_export name)
    cmake_parse_arguments(PARSE_ARGV 1 export "SHARED;DISPATCH" "" "SOURCES;INSTRUCTION_SETS")
    if(export_UNPARSED_ARGUMENTS OR NOT export_SOURCES)
        message(FATAL_ERROR "usage: weft_add_export(<name> [SHARED] SOURCES <file>... [DISPATCH] "
                            "[INSTRUCTION_SETS <level>...])")
    endif()
    string(LENGTH "${name}" length)
    if(NOT name MATCHES "^[A-Za-z][A-Za-z0-9_]*$" OR length GREATER 40)
        message(FATAL_ERROR "weft_add_export: \"${name}\" also names a Fortran module, so it must be a letter and up "
                            "to 39 letters, digits and underscores")
    endif()
    set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}_export)
    file(MAKE_DIRECTORY ${folder})
    set(linkage STATIC)
    if(export_SHARED)
        set(linkage SHARED)
    endif()

    add_library(${name} ${linkage} $<TARGET_OBJECTS:${name}_objects> ${folder}/${name}.h)
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
    target_include_directories(${name} INTERFACE $<BUILD_INTERFACE:${folder}>)
    _weft_add_objects(${name} ${name}_objects ${export_SOURCES})
    file(GLOB_RECURSE generator ${here}/*)
    add_custom_command(OUTPUT ${folder}/${name}.h ${folder}/${name}.f90
                       COMMAND ${CMAKE_COMMAND} -Dlibrary=${name} -Dfolder=${folder}
                               "-Dobjects=$<TARGET_OBJECTS:${name}_objects>" -P ${here}/generate.cmake
                       DEPENDS ${name}_objects $<TARGET_OBJECTS:${name}_objects> ${generator} VERBATIM)
    if(export_SHARED)
        add_custom_command(TARGET ${name} POST_BUILD
                           COMMAND ${CMAKE_COMMAND} -Dlibrary=${name} "-Dshared_library=$<TARGET_FILE:${name}>"
                                   "-Dobjects=$<TARGET_OBJECTS:${name}_objects>" -P ${here}/generate.cmake VERBATIM)
        set_property(TARGET ${name} APPEND PROPERTY LINK_DEPENDS ${generator})
    endif()

    if(CMAKE_Fortran_COMPILER_LOADED)
        add_library(${name}_fortran STATIC ${folder}/${name}.f90)
        set_target_properties(${name}_fortran PROPERTIES Fortran_MODULE_DIRECTORY ${folder} POSITION_INDEPENDENT_CODE ON)
        target_link_libraries(${name}_fortran PUBLIC ${name})
    endif()

    if(export_DISPATCH AND NOT export_INSTRUCTION_SETS)
        set(export_INSTRUCTION_SETS x86-64-v3 x86-64-v4)
    endif()
    if(export_INSTRUCTION_SETS AND export_SOURCES MATCHES "[.]cu(;|$)")
        message(FATAL_ERROR "weft_add_export: DISPATCH and INSTRUCTION_SETS are for the host: give .cu files a library "
                            "of their own")
    endif()
    if(export_INSTRUCTION_SETS AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
        _weft_add_variants(${name} ${folder} "${export_INSTRUCTION_SETS}" ${export_SOURCES})
    endif()
endfunction()

# Compiles the sources with whatever the user sets on the library `name`, now or later.
function(_weft_add_objects name objects)
    add_library(${objects} OBJECT ${ARGN})
    set_target_properties(${objects} PROPERTIES POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF)
    target_link_libraries(${objects} PRIVATE weft::weft $<TARGET_PROPERTY:${name},LINK_LIBRARIES>)
    target_include_directories(${objects} PRIVATE $<TARGET_PROPERTY:${name},INCLUDE_DIRECTORIES>)
    target_compile_definitions(${objects} PRIVATE $<TARGET_PROPERTY:${name},COMPILE_DEFINITIONS>)
    # Manifests are read from the objects, and variants are sealed, so both need real code.
    target_compile_options(${objects} PRIVATE $<TARGET_PROPERTY:${name},COMPILE_OPTIONS>
                                              $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xcompiler=>-fno-lto)
    cmake_language(EVAL CODE "cmake_language(DEFER CALL _weft_copy_architectures ${name} ${objects})")
endfunction()

# This property takes no generator expression, so it is copied when the user has had the chance to set it.
function(_weft_copy_architectures name objects)
    get_target_property(architectures ${name} CUDA_ARCHITECTURES)
    if(NOT architectures MATCHES NOTFOUND)
        set_target_properties(${objects} PROPERTIES CUDA_ARCHITECTURES "${architectures}")
    endif()
endfunction()

# Each variant is linked on its own, and all its symbols but the entries become local. So no inline function of it,
# whether weft's, the standard library's or the user's, can take the place of the baseline's.
function(_weft_add_variants name folder instruction_sets)
    if(NOT CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
        message(FATAL_ERROR "weft_add_export: picking an instruction set at run time needs ELF objects")
    endif()
    find_program(WEFT_GNU_LD NAMES x86_64-linux-gnu-ld.bfd ld.bfd ld REQUIRED)
    set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/variant.ld)
    set(built 0)
    list(REMOVE_ITEM instruction_sets x86-64)
    list(REMOVE_DUPLICATES instruction_sets)
    foreach(instruction_set IN LISTS instruction_sets)
        if(NOT instruction_set MATCHES "^x86-64-v([234])$")
            message(FATAL_ERROR "weft_add_export: \"${instruction_set}\" is not x86-64, x86-64-v2, -v3 or -v4")
        endif()
        set(level ${CMAKE_MATCH_1})
        math(EXPR built "${built} | 1 << ${level}")
        set(objects ${name}_v${level})
        _weft_add_objects(${name} ${objects} ${ARGN})
        target_compile_definitions(${objects} PRIVATE WEFT_VARIANT=${level})
        target_compile_options(${objects} PRIVATE -march=${instruction_set} $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
        set(sealed ${folder}/v${level}.o)
        add_custom_command(OUTPUT ${sealed}
                           COMMAND ${WEFT_GNU_LD} -r --force-group-allocation -T ${script}
                                   $<TARGET_OBJECTS:${objects}> -o ${sealed}
                           COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=weft_variant_* ${sealed}
                           DEPENDS ${objects} $<TARGET_OBJECTS:${objects}> ${script} COMMAND_EXPAND_LISTS VERBATIM)
        target_sources(${name} PRIVATE ${sealed})
    endforeach()
    target_compile_definitions(${name}_objects PRIVATE WEFT_VARIANTS=${built})
    target_compile_options(${name}_objects PRIVATE -march=x86-64)
endfunction()
