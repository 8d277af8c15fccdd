#pragma once

// Stands in for cuBLAS. It checks the arguments as its manual does, and hands them to column-major CBLAS.

#include <cblas.h>
#include <cuda_runtime.h>

// NOLINTBEGIN(readability-identifier-naming): the names are those of cuBLAS

enum cublasStatus_t { CUBLAS_STATUS_SUCCESS, CUBLAS_STATUS_INVALID_VALUE };
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T };
enum cublasMath_t { CUBLAS_DEFAULT_MATH, CUBLAS_TF32_TENSOR_OP_MATH };

struct emulated_cublas {
    cudaStream_t stream = nullptr;
    void* workspace = nullptr;
    cublasMath_t math = CUBLAS_DEFAULT_MATH;
};
using cublasHandle_t = emulated_cublas*;

inline const char* cublasGetStatusName(cublasStatus_t) { return "CUBLAS_STATUS_INVALID_VALUE"; }
inline cublasStatus_t cublasCreate(cublasHandle_t* made) {
    if (emulated::voids_a_capture() || emulated::is_to_fail()) return CUBLAS_STATUS_INVALID_VALUE;
    *made = new emulated_cublas;
    return CUBLAS_STATUS_SUCCESS;
}
inline cublasStatus_t cublasDestroy(cublasHandle_t it) {
    delete it;
    return emulated::voids_a_capture() ? CUBLAS_STATUS_INVALID_VALUE : CUBLAS_STATUS_SUCCESS;
}
inline cublasStatus_t cublasSetMathMode(cublasHandle_t it, cublasMath_t math) {
    return it->math = math, CUBLAS_STATUS_SUCCESS;
}
inline cublasStatus_t cublasSetStream(cublasHandle_t it, cudaStream_t stream) {
    return it->stream = stream, it->workspace = nullptr, CUBLAS_STATUS_SUCCESS;
}
inline cublasStatus_t cublasSetWorkspace(cublasHandle_t it, void* memory, std::size_t) {
    return it->workspace = memory, CUBLAS_STATUS_SUCCESS;
}

template <class T, auto Routine>
cublasStatus_t emulated_batch(cublasHandle_t it, cublasOperation_t a_is, cublasOperation_t b_is, int m, int n, int k,
                              const T* alpha, const T* a, int lda, long long a_pitch, const T* b, int ldb,
                              long long b_pitch, const T* beta, T* c, int ldc, long long c_pitch, int count) {
    if (lda < std::max(1, a_is == CUBLAS_OP_N ? m : k) || ldb < std::max(1, b_is == CUBLAS_OP_N ? k : n) ||
        ldc < std::max(1, m))
        return CUBLAS_STATUS_INVALID_VALUE;
    emulated::device.allocations += it->workspace == nullptr ? 1 : 0;
    emulated::device.library_calls.push_back("gemm x" + std::to_string(count) + (*beta == 1 ? " adds" : "") +
                                             (it->math == CUBLAS_DEFAULT_MATH ? "" : " tf32"));
    const auto work = [=, factor = *alpha, kept = *beta] {
        for (int i = 0; i < count; ++i)
            Routine(CblasColMajor, a_is == CUBLAS_OP_N ? CblasNoTrans : CblasTrans,
                    b_is == CUBLAS_OP_N ? CblasNoTrans : CblasTrans, m, n, k, factor, a + i * a_pitch, lda,
                    b + i * b_pitch, ldb, kept, c + i * c_pitch, ldc);
    };
    return emulated::enqueue(it->stream, work) == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

template <class T, auto Routine>
cublasStatus_t emulated_single(cublasHandle_t it, cublasOperation_t a_is, cublasOperation_t b_is, int m, int n, int k,
                               const T* alpha, const T* a, int lda, const T* b, int ldb, const T* beta, T* c, int ldc) {
    return emulated_batch<T, Routine>(it, a_is, b_is, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, 0, 1);
}

inline constexpr auto cublasSgemm = emulated_single<float, cblas_sgemm>;
inline constexpr auto cublasDgemm = emulated_single<double, cblas_dgemm>;
inline constexpr auto cublasSgemmStridedBatched = emulated_batch<float, cblas_sgemm>;
inline constexpr auto cublasDgemmStridedBatched = emulated_batch<double, cblas_dgemm>;

// NOLINTEND(readability-identifier-naming)
