#pragma once

#include <doctest/doctest.h>

#include <complex>
#include <filesystem>
#include <span>
#include <vector>
#include <weft/io.hpp>

namespace harness {

/// An array that cases.py has written.
template <class T = std::complex<double>>
std::span<const T> known(const std::string& name) {
    static const weft::weights store = [] {
        weft::weights loaded;
        load_safetensors(loaded, std::filesystem::path(__FILE__).replace_extension("safetensors"));
        return loaded;
    }();
    const std::span<const double> parts = store.get<double>(name);
    return {reinterpret_cast<const T*>(parts.data()), parts.size_bytes() / sizeof(T)};
}

/// Memory for a result like that array.
template <class T = std::complex<double>>
std::vector<T> room_like(const std::string& name) {
    return std::vector<T>(known<T>(name).size());
}

template <class T>
void check_against(const std::string& name, const std::vector<T>& got) {
    const auto wanted = known<T>(name);
    REQUIRE(got.size() == wanted.size());
    for (std::size_t i = 0; i < got.size(); ++i) {
        INFO(name, ", element ", i, ": ", got[i], " instead of ", wanted[i]);
        CHECK(std::abs(got[i] - wanted[i]) <= 1e-13 * (1 + std::abs(wanted[i])));
    }
}

}  // namespace harness
