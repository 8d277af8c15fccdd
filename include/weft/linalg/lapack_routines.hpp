#pragma once

#include <cstddef>
#include <weft/support/config.hpp>

// LAPACK's routines, with integers of 32 bits. They are overloads under names of their own, and only the assembler sees
// Fortran's. So they clash with no other declaration of LAPACK. The length of each letter follows the arguments.

#define WEFT_FORTRAN_NAME(letter, routine) __asm__(WEFT_QUOTE(__USER_LABEL_PREFIX__) #letter #routine "_")

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WEFT_LAPACK_ROUTINES(T, letter) \
    void getrf(const int& m, const int& n, T* a, const int& lda, int* pivots, int& info) \
        WEFT_FORTRAN_NAME(letter, getrf); \
    void getrs(const char& transposition, const int& n, const int& columns, const T* a, const int& lda, \
               const int* pivots, T* b, const int& ldb, int& info, std::size_t = 1) WEFT_FORTRAN_NAME(letter, getrs); \
    void trtrs(const char& triangle, const char& transposition, const char& diagonal, const int& n, \
               const int& columns, const T* a, const int& lda, T* b, const int& ldb, int& info, std::size_t = 1, \
               std::size_t = 1, std::size_t = 1) WEFT_FORTRAN_NAME(letter, trtrs); \
    void potrf(const char& triangle, const int& n, T* a, const int& lda, int& info, std::size_t = 1) \
        WEFT_FORTRAN_NAME(letter, potrf); \
    void geqrf(const int& m, const int& n, T* a, const int& lda, T* weights, T* work, const int& room, int& info) \
        WEFT_FORTRAN_NAME(letter, geqrf); \
    void orgqr(const int& m, const int& n, const int& k, T* a, const int& lda, const T* weights, T* work, \
               const int& room, int& info) WEFT_FORTRAN_NAME(letter, orgqr); \
    void syevd(const char& job, const char& triangle, const int& n, T* a, const int& lda, T* values, T* work, \
               const int& room, int* integers, const int& integer_room, int& info, std::size_t = 1, std::size_t = 1) \
        WEFT_FORTRAN_NAME(letter, syevd); \
    void gesdd(const char& job, const int& m, const int& n, T* a, const int& lda, T* values, T* u, const int& ldu, \
               T* vh, const int& ldvh, T* work, const int& room, int* integers, int& info, std::size_t = 1) \
        WEFT_FORTRAN_NAME(letter, gesdd);
// NOLINTEND(bugprone-macro-parentheses)

namespace weft::detail::lapack {

WEFT_LAPACK_ROUTINES(float, s)
WEFT_LAPACK_ROUTINES(double, d)

}  // namespace weft::detail::lapack

#undef WEFT_LAPACK_ROUTINES
#undef WEFT_FORTRAN_NAME
