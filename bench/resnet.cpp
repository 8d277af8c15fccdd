#include "resnet/model.hpp"

#include "race.hpp"

using namespace weft;

int main() {
    const auto image = bench::random_array<float>(std::size_t{3} * bench::scale * 224 * 224);
    const auto logits = bench::random_array<float>(std::size_t{1000} * bench::scale);
    const std::vector<double> exact = bench::in_double<resnet::classify<bench::scale, double>>(
        logits.size(), std::vector<double>(image.begin(), image.end()));

    weights store(bench::memory(std::size_t{48} << 20U));
    program<resnet::classify<bench::scale>> classify(
        bench::memory(plan<resnet::classify<bench::scale>>.workspace_bytes()), exclusive);
    classify.initialize(store);
    bench::race race(bench::writes(logits, [&](std::size_t i) { return exact[i]; }));
    race.enter("weft", [&] { classify(store, image, logits); });
    race.run();
}
