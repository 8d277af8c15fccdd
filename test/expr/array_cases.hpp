#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <weft/io.hpp>
#include <weft/weft.hpp>

// Compares the results of a graph with those that array_cases.py has written.

namespace harness {

/// Reads the inputs, and stores results under their numbers.
class numbered_results {
public:
    constexpr explicit numbered_results(weft::params root) : root_(root) {}

    template <class T, auto... Extents>
    [[nodiscard]] constexpr weft::tensor<T, Extents...> input(std::string_view name) const {
        return watch((root_ / "in").state<T, Extents...>(name));
    }

    template <class T, auto... Extents>
    constexpr void add(const weft::tensor<T, Extents...>& result) {
        update((root_ / "got" / count_++).state<T, Extents...>("y"), result);
    }

    constexpr void add(const weft::detail::has_branches auto& results) {
        weft::detail::for_each_leaf(results, [&](const auto& each) { add(each); });
    }

    /// Adds what `derivatives` in the script gives.
    constexpr void add_derivatives(const auto& y, const auto& first, const auto&... others) {
        const auto slope = grad(sum(sin(y)), first);
        add(slope);
        (add(grad(sum(sin(y)), others)), ...);
        add(grad(sum(slope * slope), first));
    }

private:
    weft::params root_;
    int count_ = 0;
};

/// Runs `F`, and compares its results with those of the case `name`. So many of the first must have equal bits.
template <auto F, class... Options>
void matches_numpy(const std::string& name, int exact_results = 0) {
    weft::weights store;
    load_safetensors(store, std::filesystem::path(__FILE__).replace_filename("array_cases.safetensors"));
    weft::program<F, Options...> run;
    run.initialize(store, 1, weft::new_weights("got"));
    run(store);
    int number = 0;
    for (; const auto* wanted = store.find("expected." + name + '.' + std::to_string(number)); ++number) {
        CAPTURE(number);
        const weft::stored_tensor* got = store.find("got." + std::to_string(number) + ".y");
        REQUIRE(got != nullptr);
        REQUIRE(std::ranges::equal(got->extents(), wanted->extents()));
        if (!wanted->template holds<double>() || number < exact_results)
            CHECK(std::ranges::equal(got->bytes(), wanted->bytes()));
        else
            CHECK(std::ranges::equal(store.get<double>(got->name()), store.get<double>(wanted->name()),
                                     [](double a, double b) {
                                         return std::isfinite(b) ? std::abs(a - b) <= 1e-12 * (1 + std::abs(b))
                                                                 : a == b || (std::isnan(a) && std::isnan(b));
                                     }));
    }
    CHECK(number > 0);
    CHECK(store.find("got." + std::to_string(number) + ".y") == nullptr);
}

}  // namespace harness
