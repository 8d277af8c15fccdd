# Sets WEFT_<name>_INCLUDE_DIR to the folder that holds `header`. Nothing is downloaded unless WEFT_DOWNLOAD is on.
# With OPTIONAL, a missing dependency leaves the variable false instead of ending the configuration.
function(weft_find_headers name header package repository tag folder)
    find_path(WEFT_${name}_INCLUDE_DIR ${header})
    if(WEFT_${name}_INCLUDE_DIR)
        return()
    elseif(WEFT_DOWNLOAD)
        include(FetchContent)
        # A SOURCE_SUBDIR that does not exist keeps the dependency's own CMake project out of this one.
        FetchContent_Declare(weft_${name} GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON
                             SOURCE_SUBDIR headers-only)
        FetchContent_MakeAvailable(weft_${name})
        FetchContent_GetProperties(weft_${name} SOURCE_DIR source)
        set(WEFT_${name}_INCLUDE_DIR ${source}/${folder} CACHE PATH "Where ${header} is" FORCE)
    elseif(NOT "OPTIONAL" IN_LIST ARGN)
        message(FATAL_ERROR "weft needs ${header}. Install it (Debian: ${package}), set WEFT_${name}_INCLUDE_DIR, "
                            "or pass -DWEFT_DOWNLOAD=ON to download release ${tag}.")
    endif()
endfunction()
