if(NOT MPI_CXX_FOUND)
    foreach(name IN ITEMS mpi.errors mpi.ranks examples.poisson examples.data_parallel)
        weft_skip_test(${name} "MPI is missing (Debian: libopenmpi-dev)")
    endforeach()
    return()
endif()

weft_add_program(mpi_cases main.cpp derivatives.cpp halos.cpp loops.cpp reductions.cpp replicas.cpp solvers.cpp)
target_link_libraries(mpi_cases PRIVATE weft_unoptimised MPI::MPI_CXX Threads::Threads ${CMAKE_DL_LIBS})

weft_add_errors_test(mpi.errors ${mpi_flags})

function(weft_add_ranks_test name program class)
    if(NOT TARGET ${program})
        weft_skip_test(${name} "${program} is not built: see docs/parallel.md")
        return()
    endif()
    weft_add_script(${name} NEEDS ${program} COMMAND ${WEFT_PYTHON} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/on_ranks.py
                    ${MPIEXEC_EXECUTABLE} $<TARGET_FILE:${program}> ${class})
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
    set_tests_properties(${name} PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)  # Open MPI leaks
endfunction()

weft_add_ranks_test(mpi.ranks mpi_cases Cases)
weft_add_ranks_test(examples.poisson poisson Poisson)
weft_add_ranks_test(examples.data_parallel data_parallel DataParallel)
