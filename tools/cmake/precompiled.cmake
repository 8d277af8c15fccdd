# Adds weft::precompiled: the library of the instances that weft/precompiled.hpp lists, and that header in precompiled
# form. Both are built in the using project's tree, and only if something links the target.
#
# The `extern template` declarations are in the precompiled form alone. A compiler accepts that form only under the
# flags that made it, which are the library's. So a file with other flags never calls the library: g++ reads the plain
# header and compiles its own drivers, and clang stops with an error that names the difference.

# Precompiles the text `includes` with the flags of the target `name`, and has whatever links `name` start with it.
# target_precompile_headers would not do: a header that it passes to dependents is compiled again for each of them.
function(_weft_share_header name includes)
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}_files)
    set(header ${folder}/$<CONFIG>/header.hpp)
    # A file's list of dependencies lacks the headers that were precompiled, so this one changes whenever they do.
    set(stamp ${folder}/$<CONFIG>/stamp.hpp)
    file(GENERATE OUTPUT ${header} CONTENT "${includes}")
    file(CONFIGURE OUTPUT ${folder}/header.cpp CONTENT "#define WEFT_PRECOMPILED\n${includes}")

    add_library(${name}_header OBJECT EXCLUDE_FROM_ALL ${folder}/header.cpp)
    set_target_properties(${name}_header PROPERTIES UNITY_BUILD OFF CXX_SCAN_FOR_MODULES OFF)
    foreach(property IN ITEMS COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_OPTIONS INCLUDE_DIRECTORIES)
        set_property(TARGET ${name}_header PROPERTY ${property} $<TARGET_PROPERTY:${name},${property}>)
    endforeach()
    target_link_libraries(${name}_header PRIVATE weft::weft)
    target_compile_options(${name}_header PRIVATE -xc++-header
                           $<$<CXX_COMPILER_ID:Clang,AppleClang>:-fpch-instantiate-templates>)

    add_custom_command(OUTPUT ${stamp}
                       COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_OBJECTS:${name}_header> ${header}.gch
                       COMMAND ${CMAKE_COMMAND} -E touch ${stamp}
                       DEPENDS ${name}_header $<TARGET_OBJECTS:${name}_header> VERBATIM)
    add_custom_target(${name}_stamp DEPENDS ${stamp})
    add_dependencies(${name} ${name}_stamp)

    # g++ 12 warns that its own AVX-512 intrinsics initialise a variable with itself, and does not precompile the pragma
    # that silences this.
    set(options -include${header} -include${stamp} -Winvalid-pch -Wno-error=invalid-pch -Wno-init-self)
    list(TRANSFORM options REPLACE .+ "$<$<COMPILE_LANGUAGE:CXX>:\\0>" OUTPUT_VARIABLE passed_on)
    target_compile_options(${name} INTERFACE ${passed_on})
    get_target_property(sources ${name} SOURCES)
    set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS "${options}")
endfunction()

function(_weft_add_precompiled name)
    add_library(${name} STATIC EXCLUDE_FROM_ALL)
    set_target_properties(${name} PROPERTIES UNITY_BUILD OFF CXX_SCAN_FOR_MODULES OFF)
    target_link_libraries(${name} PUBLIC weft::weft)
    foreach(part IN ITEMS BINDING REFERENCE LOOP FLOAT_GEMM DOUBLE_GEMM WINDOW PREPACKED)
        string(TOLOWER ${part}.cpp source)
        set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}_files/${source})
        file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include <weft/precompiled.hpp>
namespace weft::detail {
WEFT_@part@_INSTANCES(template)
}
]])
        target_sources(${name} PRIVATE ${source})
    endforeach()
    # CMake would compile executables with -fPIE, under which the header is refused.
    set(is_pic $<BOOL:$<TARGET_PROPERTY:${name},POSITION_INDEPENDENT_CODE>>)
    target_compile_options(${name} PUBLIC $<$<AND:${is_pic},$<COMPILE_LANGUAGE:CXX>>:-fPIC>)
    # g++ forgets the pragmas that turn warnings off when it precompiles them. It warns of nothing in a system header.
    set(quiet ${CMAKE_CURRENT_BINARY_DIR}/${name}_files/quiet.hpp)
    file(CONFIGURE OUTPUT ${quiet} CONTENT "#pragma GCC system_header\n#include <weft/precompiled.hpp>\n")
    _weft_share_header(${name} "#include \"${quiet}\"\n")
endfunction()

if(CMAKE_CXX_COMPILER_LOADED AND NOT TARGET weft::precompiled)
    _weft_add_precompiled(weft_precompiled)
    add_library(weft::precompiled ALIAS weft_precompiled)
endif()
