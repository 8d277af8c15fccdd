#pragma once

#include <map>
#include <random>
#include <string>
#include <vector>
#include <weft/check/guarded.hpp>

// Random arguments for any graph. The functions are templates so that instances.hpp can list them.

namespace harness {

namespace detail = weft::detail;

using dim_values = std::map<std::string, std::int64_t>;
using array = detail::guarded_array;

template <class = void>
std::vector<array> random_arguments(const detail::graph& g, const dim_values& dims, bool padded, std::mt19937& random) {
    std::vector<std::int64_t> numbers;
    for (const auto& dim : g.dims) numbers.push_back(dims.at(dim.name.chars));
    std::vector<std::int64_t> values(static_cast<std::size_t>(g.formulas.size));
    evaluate(g.formulas.data, g.formulas.size, numbers.data(), values.data());
    std::vector<array> arrays;
    for (const detail::port& port : g.ports) {
        arrays.emplace_back(port, values.data(), static_cast<detail::spacing>(padded ? 1 + random() % 4 : 0), -1);
        if (port.kind != detail::port_kind::out) arrays.back().randomize(random);
    }
    return arrays;
}

/// Describes the first element, or piece of padding, in which two sets of arguments differ. Empty if there is none.
template <class = void>
std::string difference(const std::vector<array>& got, const std::vector<array>& wanted) {
    for (std::size_t p = 0; p < got.size(); ++p) {
        const std::string port = "port " + std::to_string(p);
        if (!got[p].guards_hold() || !wanted[p].guards_hold()) return port + ": its padding is written";
        if (got[p].target().kind == detail::port_kind::scratch) continue;
        const std::int64_t i =
            got[p].first_difference(wanted[p], got[p].type() == detail::element_type::f32 ? 1e-4 : 1e-9);
        if (i != detail::none)
            return port + ", element " + std::to_string(i) + ": " + std::to_string(got[p].real(i)) + " instead of " +
                   std::to_string(wanted[p].real(i));
    }
    return "";
}

}  // namespace harness
