#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <weft/io.hpp>
#include <weft/nn.hpp>

namespace harness {

/// What pytorch_cases.py has written.
inline weft::weights pytorch_cases() {
    weft::weights store;
    load_safetensors(store, std::filesystem::path(__FILE__).replace_filename("pytorch_cases.safetensors"));
    return store;
}

/// Runs `F` on the weights of the case `name`, and compares all that PyTorch has made of them.
template <auto F>
void matches_pytorch(const std::string& name, int calls = 1) {
    CAPTURE(name);
    const weft::weights cases = pytorch_cases();
    weft::weights store = cases;
    weft::program<F> run;
    run.initialize(store);
    for (int call = 0; call < calls; ++call) run(store);
    int compared = 0;
    for (const weft::stored_tensor& each : store) {
        const std::string key(each.name());
        CAPTURE(key);
        // A weight that PyTorch lacks has a wrong name.
        if (key.starts_with(name + '.') && key != name + ".y") CHECK(cases.find(key) != nullptr);
        if (!key.starts_with("expected." + name + '.') && !key.starts_with("expected.gradient." + name + '.')) continue;
        const weft::stored_tensor* got = store.find(key.substr(9));
        REQUIRE(got != nullptr);
        REQUIRE(std::ranges::equal(got->extents(), each.extents()));
        ++compared;
        if (!each.holds<double>()) CHECK(std::ranges::equal(got->bytes(), each.bytes()));
        for (std::size_t i = 0; each.holds<double>() && i < each.bytes().size() / 8; ++i)
            CHECK(store.get<double>(got->name())[i] == doctest::Approx(store.get<double>(key)[i]).epsilon(1e-10));
    }
    CHECK(compared >= 2);
}

}  // namespace harness
