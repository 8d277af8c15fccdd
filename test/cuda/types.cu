#include <harness/files.hpp>
#include <harness/halves.hpp>
#include <weft/npy.hpp>

#include "device.hpp"

using namespace weft;
using namespace harness;

namespace {

template <class T>
constexpr void doubles(params p, out<float, 2> y) {
    const auto w = p.get<T, 2>("w");
    y = cast<float>(update(w, cast<T>(cast<float>(w) * 2)));
}

template <class T>
constexpr void reads(params p, out<float, 2> y) {
    y = cast<float>(p.get<T, 2>("w"));
}

/// As a file leaves it: narrow, and ready to serve as `float`.
weights loaded() {
    const scratch_folder folder;
    save_npy(std::vector<float16>{1.5, -3}, folder / "w");
    weights store;
    load_npy(store, "w", folder / "w");
    return store;
}

template <auto F>
floats result_of(device_weights& store) {
    device_floats y(2);
    program<F, on_cuda>()(store, y);
    return on_host(y);
}

}  // namespace

TEST_CASE("a device moves and casts 16 bits as the reference does") {
    agree_on_device<moves_halves>({{{"n", 5}, {"m", 3}}, {{"n", 33}, {"m", 68}}});
}

TEST_CASE("a device's products read narrow operands, also where K is split") {
    agree_on_device<multiplies_halves<bfloat16>>(
        {{{"n", 3}, {"terms", 5}, {"m", 7}}, {{"n", 40}, {"terms", 516}, {"m", 68}}});
}

TEST_CASE_TEMPLATE("a device has the integers of either sign", T, std::int8_t, std::uint64_t) {
    agree_on_device<integer_kernels<T>>({{{"n", 5}, {"m", 3}}, {{"n", 33}, {"m", 68}}});
}

TEST_CASE("a narrow tensor from a file serves graphs of both types on a device, and comes back as it was trained") {
    weights store = loaded();
    device_weights on_device(store);
    CHECK(result_of<reads<float16>>(on_device) == floats{1.5, -3});
    CHECK(result_of<reads<float>>(on_device) == floats{1.5, -3});
    weights copy;
    on_device.download(copy);
    CHECK((copy.find("w")->holds<float16>() && copy.get<float>("w")[1] == -3));
    CHECK(result_of<doubles<float>>(on_device) == floats{3, -6});
    on_device.download(store);
    CHECK((store.find("w")->holds<float>() && store.get<float>("w")[1] == -6));
    on_device.upload(copy);
    CHECK(result_of<reads<float>>(on_device) == floats{1.5, -3});
}

TEST_CASE("after initialize has seen a narrow graph, a tensor goes to the device in that type alone") {
    weights store = loaded();
    program<reads<float16>, on_cuda>().initialize(store);
    device_weights on_device(store);
    CHECK(result_of<reads<float16>>(on_device) == floats{1.5, -3});
    CHECK_THROWS_WITH(result_of<reads<float>>(on_device), doctest::Contains("is float16[2] in the store"));
}
