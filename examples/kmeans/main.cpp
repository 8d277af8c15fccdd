#include <array>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <numeric>
#include <random>

#include "../idx.hpp"
#include "lloyd.hpp"
#include "picture.hpp"

namespace kmeans {
namespace {

constexpr int iterations = 20;
constexpr const char* usage =
    "usage: kmeans [FILE [PICTURE]]\nClusters the images of an IDX file, and saves the centroids as a PNG (default: "
    "centroids.png).\n";
constexpr const char* fashion_mnist = "/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz";

using idx::images;

/// Noisy pictures of a bright bar in one of ten places.
images generate(std::size_t count) {
    constexpr std::size_t side = 28;
    images all{count, side, side, std::vector<std::uint8_t>(count * side * side)};
    std::mt19937 random(1);
    for (std::size_t i = 0; i < all.pixels.size(); ++i) {
        const std::size_t kind = i / (side * side) % 10;
        const std::size_t position = kind < 5 ? i % side : i / side % side;
        all.pixels[i] = static_cast<std::uint8_t>(random() % 96 + (position / 6 == kind % 5 ? 160 : 0));
    }
    return all;
}

images load(const std::string& path) {
    if (!path.empty()) return idx::read_images(path);
    if (std::filesystem::exists(fashion_mnist))
        return std::printf("Using the Fashion-MNIST training set.\n"), idx::read_images(fashion_mnist);
    std::printf("Fashion-MNIST is not installed (Debian: dataset-fashion-mnist). Using generated data.\n");
    return generate(60'000);
}

void cluster(const images& data, const std::string& picture) {
    if (data.count < k)
        throw std::runtime_error("10 clusters need at least 10 images, and the file has " + std::to_string(data.count));
    const std::size_t pixels = data.rows * data.columns;
    const std::vector<float> points = data.brightness();
    const double squares =
        std::accumulate(points.begin(), points.end(), 0.0, [](double sum, double x) { return sum + x * x; });
    std::printf("%zu images of %zu x %zu pixels\n", data.count, data.rows, data.columns);

    constexpr auto plan = weft::plan<lloyd>;
    std::printf("plan: %d nodes, %d kernels, %d temporaries, %zu bytes of workspace\n", plan.nodes, plan.kernels,
                plan.temporaries, plan.workspace_bytes(weft::given(n, data.count), weft::given(d, pixels)));

    weft::program<lloyd> step;
    std::vector<float> centroids(points.data(), points.data() + k * pixels);
    std::array<std::int64_t, k> sizes{};
    double excess = 0;
    const auto inertia = [&] { return std::max(squares + excess, 0.0); };
    for (int i = 1; i <= iterations; ++i) {
        const auto start = std::chrono::steady_clock::now();
        step(points, centroids, sizes, excess);
        const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
        std::printf("iteration %2d: from inertia %.1f, in %.1f ms\n", i, inertia(), time.count());
    }

    std::vector<float> moved_on = centroids;  // one more step, on a copy, measures the final centroids
    step(points, moved_on, sizes, excess);
    std::printf("cluster sizes:");
    for (const std::int64_t size : sizes) std::printf(" %lld", static_cast<long long>(size));
    std::printf("\n");
    save_picture(picture, centroids, data.rows, data.columns);
    std::printf("centroids saved as %s\ninertia=%.8g\n", picture.c_str(), inertia());
}

}  // namespace
}  // namespace kmeans

int main(int count, char** arguments) {
    try {
        const std::string file = count > 1 ? arguments[1] : "";
        if (file == "-h" || file == "--help") return std::fputs(kmeans::usage, stdout), 0;
        if (count > 3) return std::fputs(kmeans::usage, stderr), 2;
        kmeans::cluster(kmeans::load(file), count > 2 ? arguments[2] : "centroids.png");
    } catch (const std::exception& problem) {
        std::fprintf(stderr, "kmeans: %s\n", problem.what());
        return 1;
    }
}
