#pragma once

#include <cstdint>
#include <weft/weft.hpp>

namespace kmeans {

inline constexpr auto n = weft::dim<"n">;  // points
inline constexpr auto d = weft::dim<"d">;  // coordinates of each
inline constexpr int k = 10;               // clusters

/// One step of Lloyd's algorithm: each point joins its nearest centroid, and each centroid moves to the mean of its
/// points. `sizes` and `excess` describe the centroids as they were. The inertia is `excess` plus the sum of all
/// squared coordinates, which no step changes.
constexpr void lloyd(weft::in<float, n, d> points, weft::var<float, k, d> centroids, weft::out<std::int64_t, k> sizes,
                     weft::out<double> excess) {
    using namespace weft;
    const auto scores = sum<1>(centroids * centroids) - 2 * matmul(points, transpose(centroids));
    const auto nearest = argmin<1>(scores);
    excess = sum(cast<double>(min<1>(scores)));
    sizes = scatter_add<0>(zeros_like(sizes), nearest, 1);

    const auto totals = scatter_add<0>(zeros_like(centroids), nearest, points);
    const auto counts = expand_dims<1>(cast<float>(sizes));
    update(centroids, where(counts > 0, totals / maximum(counts, 1), centroids));
}

}  // namespace kmeans
