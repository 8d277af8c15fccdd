# Sets `result` to the commit of the checkout at `source`, with "-dirty" if tracked files differ from it. It is empty for
# a copy without a repository of its own, such as one inside the repository of a user's project.
function(_weft_commit_of source result)
    set(commit "")
    if(EXISTS ${source}/.git)
        execute_process(COMMAND git describe --always --dirty --abbrev=64 --exclude=* WORKING_DIRECTORY ${source}
                        OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    endif()
    set(${result} "${commit}" PARENT_SCOPE)
endfunction()

# Defines the commit for whatever links the target `weft` in this build tree. CMake runs again when the commit changes.
function(_weft_define_commit)
    _weft_commit_of(${PROJECT_SOURCE_DIR} commit)
    if(commit STREQUAL "")
        return()
    endif()
    target_compile_definitions(weft INTERFACE $<BUILD_INTERFACE:WEFT_DETAIL_COMMIT="${commit}">)
    execute_process(COMMAND git rev-parse --absolute-git-dir WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                    OUTPUT_VARIABLE repository OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(EXISTS ${repository}/logs/HEAD)
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${repository}/logs/HEAD)
    endif()
endfunction()

# Writes support/version.hpp of the checkout at `source` to the file `copy`, with the commit in it.
function(_weft_write_version source copy)
    _weft_commit_of(${source} commit)
    file(READ ${source}/include/weft/support/version.hpp text)
    string(REPLACE "WEFT_DETAIL_COMMIT \"\"" "WEFT_DETAIL_COMMIT \"${commit}\"" text "${text}")
    file(CONFIGURE OUTPUT ${copy} CONTENT "${text}" @ONLY)
endfunction()
