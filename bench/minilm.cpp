#include "minilm/model.hpp"

#include <array>

#include "race.hpp"

using namespace weft;

int main() {
    constexpr std::size_t count = std::size_t{128} * bench::scale;
    const auto tokens = bench::random_array<std::int64_t>(count, 0, minilm::vocabulary);
    const auto ids = view(tokens.data(), {bench::scale, 128});
    std::array<bool, count> mask{};
    mask.fill(true);
    const auto embedding = bench::random_array<float>(std::size_t{minilm::width} * bench::scale);
    const std::vector<double> exact = bench::in_double<minilm::embed<double>>(embedding.size(), ids, mask);

    weights store(bench::memory(std::size_t{92} << 20U));
    const std::size_t bytes =
        plan<minilm::embed<float>>.workspace_bytes(given(minilm::b, bench::scale), given(minilm::s, 128));
    program<minilm::embed<float>> embed(bench::memory(bytes), exclusive);
    embed.initialize(store);
    bench::race race(bench::writes(embedding, [&](std::size_t i) { return exact[i]; }));
    race.enter("weft", [&] { embed(store, ids, mask, embedding); });
    race.run();
}
