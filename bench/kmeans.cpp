#include <idx.hpp>
#include <kmeans/lloyd.hpp>

#include "race.hpp"

// One iteration on the images of an IDX file, from the first ten. Its peer is in scikit_kmeans.py.

int main(int count, char** arguments) try {
    const idx::images data = idx::read_images(count > 1 ? arguments[1] : "");
    const std::size_t pixels = data.rows * data.columns;
    const auto points = bench::random_array<float>(data.pixels.size());
    std::ranges::copy(data.brightness(), points.begin());
    double squares = 0;
    double inertia = 0;
    for (std::size_t i = 0; i < points.size(); i += pixels) {
        std::array<double, kmeans::k> distances{};
        for (std::size_t j = 0; j < pixels; ++j) {
            squares += double{points[i + j]} * points[i + j];
            for (std::size_t c = 0; c < kmeans::k; ++c)
                distances[c] += std::pow(double{points[i + j]} - points[c * pixels + j], 2);
        }
        inertia += std::ranges::min(distances);
    }

    std::vector<float> centroids(kmeans::k * pixels);
    std::array<std::int64_t, kmeans::k> sizes{};
    double excess = 0;
    bench::race race([&](const auto& work) {
        std::ranges::copy(points.first(centroids.size()), centroids.begin());
        work();
        return std::abs((squares + excess) / inertia - 1);
    });
    weft::program<kmeans::lloyd> step;
    race.enter("weft", [&] { step(points, centroids, sizes, excess); });
    race.run();
} catch (const std::exception& problem) {
    std::fprintf(stderr, "%s\n", problem.what());
    return 1;
}
