#include <array>
#include <harness/files.hpp>
#include <thread>
#include <weft/io.hpp>
#include <weft/weft.hpp>

// A narrow tensor that a file adds to a store serves in a wider type too.

using namespace weft;
using namespace harness;

namespace {

using floats = std::vector<float>;

template <class T>
constexpr void reads(params p, out<float, 2> y) {
    y = cast<float>(p.get<T, 2>("w")) * 2;
}

template <class T>
constexpr void doubles(params p) {
    const auto w = p.get<T, 2>("w");
    update(w, cast<T>(cast<float>(w) * 2));
}

/// Another program's file with the tensor "w".
template <class T>
std::string file_of(std::initializer_list<T> elements) {
    const std::string header = std::string(R"({"w":{"dtype":")") + facts_of(detail::type_of<T>).names.safetensors +
                               R"(","shape":[)" + std::to_string(elements.size()) + R"(],"data_offsets":[0,)" +
                               std::to_string(elements.size() * sizeof(T)) + "]}}";
    return packed<std::uint64_t>({header.size()}) + header + packed<T>(elements);
}

template <class T>
weights loaded(std::initializer_list<T> elements, weights store = {}) {
    load_safetensors(store, bytes_of(file_of(elements)));
    return store;
}

weights saved_and_loaded(const weights& store) {
    std::vector<std::byte> bytes;
    save_safetensors(store, bytes);
    weights again;
    load_safetensors(again, bytes);
    return again;
}

floats result_of(auto& run, const weights& store) {
    floats y(2);
    run(store, y);
    return y;
}

}  // namespace

TEST_CASE("a narrow tensor stays narrow, serves graphs of both types, and is saved as it came") {
    const weights store = loaded<bfloat16>({1.5, -3});
    program<reads<bfloat16>> narrow;
    program<reads<float>> wide;
    CHECK(result_of(wide, store) == floats{3, -6});
    CHECK(result_of(narrow, store) == floats{3, -6});
    for (const weights& each : {store, saved_and_loaded(store)}) {
        CHECK(each.find("w")->holds<bfloat16>());
        CHECK(each.find("w")->bytes().size() == 4);
        CHECK(listed(each.get<float>("w")) == floats{1.5, -3});
    }
    CHECK_THROWS_WITH(store.get<double>("w"), doctest::Contains("is bfloat16[2], not double"));
}

TEST_CASE("narrow integers serve as the wide ones that hold them") {
    CHECK(loaded<std::int8_t>({-128}).get<std::int32_t>("w")[0] == -128);
    CHECK(loaded<std::int8_t>({-128}).get<std::int8_t>("w")[0] == -128);
    CHECK(loaded<std::uint16_t>({65535}).get<std::int32_t>("w")[0] == 65535);
    CHECK(loaded<std::uint32_t>({UINT32_MAX}).get<std::int64_t>("w")[0] == UINT32_MAX);
    CHECK(saved_and_loaded(loaded<std::uint64_t>({UINT64_MAX})).get<std::uint64_t>("w")[0] == UINT64_MAX);
}

TEST_CASE("a further load reaches both types, at their addresses") {
    weights store = loaded<float16>({1, 2});
    program<reads<float>> wide;
    const std::span<const float> seen = store.get<float>("w");
    CHECK(result_of(wide, store) == floats{2, 4});
    load_safetensors(store, bytes_of(file_of<float16>({3, 4})));
    CHECK(result_of(wide, store) == floats{6, 8});
    CHECK(store.find("w")->holds<float16>());
    load_safetensors(store, bytes_of(file_of<float>({0.1F, 5})));
    CHECK(listed(seen) == floats{0.1F, 5});
    CHECK(store.find("w")->holds<float>());
}

TEST_CASE("a write settles the type, and a program of the other type is then refused") {
    program<reads<float16>> narrow;
    program<reads<float>> wide;
    floats y(2);
    weights store = loaded<float16>({1, 2});
    narrow(store, y);
    wide(store, y);
    SUBCASE("a graph that trains it as float") {
        program<doubles<float>> step;
        step.initialize(store);
        step(store);
        step(store);
        CHECK(result_of(wide, store) == floats{8, 16});
        CHECK(saved_and_loaded(store).find("w")->holds<float>());
        check_refused(narrow.try_run(store, y), "is float[2] in the store");
    }
    SUBCASE("set") {
        store.set("w", floats{0.1F, 7}, {2});
        CHECK(result_of(wide, store) == floats{0.2F, 14});
        check_refused(narrow.try_run(store, y), "is float[2] in the store");
    }
    SUBCASE("a graph that updates it as float16") {
        program<doubles<float16>>()(store);
        CHECK(result_of(narrow, store) == floats{4, 8});
        check_refused(wide.try_run(store, y), "is float16[2] in the store");
    }
}

TEST_CASE("threads may be the first to ask for the wide type together") {
    weights source;
    source.set("w", std::vector<float16>(1 << 18, 1.5), {1 << 18});
    const weights store = saved_and_loaded(source);
    std::array<float, 4> last{};
    {
        std::vector<std::thread> threads;
        threads.reserve(last.size());
        for (float& each : last) threads.emplace_back([&] { each = store.get<float>("w").back(); });
        for (std::thread& each : threads) each.join();
    }
    CHECK(last == std::array{1.5F, 1.5F, 1.5F, 1.5F});
}

TEST_CASE("an arena widens a tensor as it loads, unless it has that tensor already or lacks the room") {
    const std::initializer_list<float16> elements{1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2};
    alignas(64) std::byte memory[256];
    CHECK(loaded(elements, weights(memory)).find("w")->holds<float>());
    CHECK(loaded(elements, weights(std::span(memory).first(192))).find("w")->holds<float16>());
    weights declared(memory);
    declared.set("w", std::vector<float16>(20), {20});
    CHECK(loaded(elements, std::move(declared)).get<float16>("w")[19] == 2);
}

TEST_CASE("in a .npy file, bfloat16 is what ml_dtypes writes, and loads only where that type is asked for") {
    const scratch_folder folder;
    save_npy(std::vector<bfloat16>{1.5, -2}, folder / "brain");
    CHECK(load_npy<bfloat16>(folder / "brain")[1] == -2);
    weights store;
    check_refused(try_load_npy(store, "w", folder / "brain"), "<V2[2], which loads only as bfloat16");
    save_npy(loaded<bfloat16>({1.5, -2}), "w", folder / "wide");
    CHECK(load_npy<float>(folder / "wide")[0] == 1.5F);
    save_npy(loaded<float16>({1.5, -2}), "w", folder / "half");
    CHECK(load_npy<float16>(folder / "half")[0] == 1.5F);
}
