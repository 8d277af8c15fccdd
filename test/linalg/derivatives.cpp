// Values and derivatives against PyTorch, to second order. All forms of a function share its formula, and only a
// determinant of up to 3 x 3 has another.

#include "cases.hpp"

using namespace cases;

TEST_CASE("graph code agrees with PyTorch") { matches_pytorch<systems, 3, 3>("systems", 3, 3); }

TEST_CASE("square matrices of run-time extents agree with PyTorch") {
    for (const long side : {3, 5, 10}) matches_pytorch<systems, n, n>("systems", side, side);
    for (const long side : {3, 6}) matches_pytorch<triangles, n, n>("triangles", side, side);
    for (const long side : {2, 5}) matches_pytorch<symmetric, n, n>("symmetric", side, side);
    for (const long side : {3, 4}) matches_pytorch<products, n, n>("products", side, side);
}

TEST_CASE("one graph takes tall, square and wide matrices") {
    for (const auto& [rows, columns] : {std::pair{6, 3}, {4, 4}, {3, 6}}) {
        matches_pytorch<qr, m, n>("qr", rows, columns);
        matches_pytorch<singular, m, n>("singular", rows, columns);
    }
    matches_pytorch<qr, m, n>("qr", 3, 2);
    matches_pytorch<singular, m, n>("singular", 2, 3);
    matches_pytorch<norms, m, n>("norms", 3, 4);
}

TEST_CASE("tridiagonal systems of any length agree with PyTorch") {
    for (const long length : {1, 4, 19}) matches_pytorch<bands, n, 5>("bands", length, 5);
}
