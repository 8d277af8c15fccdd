// Static matrices up to 16 x 16. This program does not link LAPACK.

#include "hard_matrices.hpp"

using namespace hard;

TEST_CASE("graph code decomposes hard matrices") {
    check_solutions<float, 3>(3, 301);
    check_eigh_and_cholesky<double, 3>(3, 1001);
    check_qr_and_svd<float, 3, 2>(3, 2, 301);
}

TEST_CASE("the kernels across the batch decompose hard matrices") {
    check_solutions<double, 16>(16);
    check_eigh_and_cholesky<float, 16>(16);
    check_qr_and_svd<double, 9, 16>(9, 16);
    check_qr_and_svd<double, 9, 16, reference>(9, 16);
}
