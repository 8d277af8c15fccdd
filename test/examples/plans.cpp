// What the plans of the published models promise. Nothing here runs them.

#include <doctest/doctest.h>

#include <gpt2/model.hpp>
#include <harness/words.hpp>
#include <minilm/model.hpp>
#include <resnet/model.hpp>
#include <weft/inspect.hpp>

using namespace weft;
using harness::count_in;

TEST_CASE("ResNet-18 folds its norms, transposes its input once, and adds each residual in place") {
    constexpr auto model = resnet::classify<1>;
    CHECK(plan<model>.workspace_bytes() - plan<model>.kept_bytes() <= 5'000'000);
    const std::string listing = describe<model>();
    const std::string hoisted = "hoisted: kernels 1 to ";
    const int last_hoisted = std::stoi(listing.substr(listing.find(hoisted) + hoisted.size()));
    const std::string each_call = listing.substr(listing.find("kernel " + std::to_string(last_hoisted + 1) + ":"));
    CHECK(count_in(each_call, "call of conv_channels_last") == 20);
    CHECK(count_in(each_call, "(add_to)") == 8);
    CHECK(count_in(each_call, "  copies  ") == 1);
    CHECK(count_in(each_call, "bn") + count_in(each_call, "rsqrt") + count_in(each_call, "multiply_add") == 0);
}

TEST_CASE("MiniLM never holds the scores of all its heads") {
    using minilm::b, minilm::s;
    constexpr auto& planned = plan<minilm::embed<float>>;
    const auto bytes = [&](int length) { return planned.workspace_bytes(given(b, 4), given(s, length)); };
    // What grows with the square of the length is less than two matrices of scores, of the 48 that there are.
    CHECK(bytes(1 << 16) < 2 * sizeof(float) * (std::size_t{1} << 32U));
    CHECK(bytes(512) - planned.kept_bytes() < std::size_t{4} * minilm::heads * 512 * 512 * sizeof(float) / 2);
}

TEST_CASE("a step of GPT-2 writes a row of each layer's cache, and holds no copy of it") {
    constexpr auto step = gpt2::predict<1>;
    CHECK(plan<step>.workspace_bytes(given(gpt2::past, 1023)) < 1024 * gpt2::width * sizeof(float) / 16);
    const std::string listing = describe<step>();
    CHECK(count_in(listing, "a view of port 2 (write)") == gpt2::layers);
    CHECK(count_in(listing, "a view of port 3 (write)") == gpt2::layers);
}
