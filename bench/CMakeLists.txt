# One program for each row, so that bench/run builds only what it is asked for. Peers get the same flags as weft.

add_compile_options(-O3 -DNDEBUG)
find_path(WEFT_EIGEN_INCLUDE_DIR Eigen/Core PATH_SUFFIXES eigen3)
find_path(WEFT_CBLAS_INCLUDE_DIR cblas.h)
find_library(WEFT_OPENBLAS_LIBRARY openblas)
find_package(ZLIB REQUIRED)

foreach(row IN ITEMS adam black_scholes softmax layer_norm jacobi gemm kmeans user_op train_step)
    weft_add_program(bench_${row} ${row}.cpp)
    if(WEFT_EIGEN_INCLUDE_DIR)
        target_include_directories(bench_${row} SYSTEM PRIVATE ${WEFT_EIGEN_INCLUDE_DIR})
        target_compile_definitions(bench_${row} PRIVATE WEFT_WITH_EIGEN)
    endif()
endforeach()

if(WEFT_CBLAS_INCLUDE_DIR AND WEFT_OPENBLAS_LIBRARY)
    target_include_directories(bench_gemm SYSTEM PRIVATE ${WEFT_CBLAS_INCLUDE_DIR})
    target_link_libraries(bench_gemm PRIVATE ${WEFT_OPENBLAS_LIBRARY})
    target_compile_definitions(bench_gemm PRIVATE WEFT_WITH_OPENBLAS)
endif()
target_include_directories(bench_kmeans PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(bench_kmeans PRIVATE ZLIB::ZLIB)
