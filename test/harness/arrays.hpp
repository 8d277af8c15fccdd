#pragma once

#include <cmath>
#include <cstring>
#include <map>
#include <random>
#include <string>
#include <vector>
#include <weft/backend/reference/elements.hpp>
#include <weft/exec/argument.hpp>

// Random arguments for any graph, with poison between and around their elements.

namespace harness {

namespace detail = weft::detail;

using dim_values = std::map<std::string, std::int64_t>;

struct array {
    detail::port port;
    std::vector<std::int64_t> extents;
    std::vector<std::int64_t> strides;
    std::int64_t first = 0;            ///< the position of the element whose indices are all 0
    std::vector<std::int64_t> memory;  ///< room for as many elements of any type

    [[nodiscard]] detail::address at(std::int64_t position) const {
        return detail::address_of(memory.data()) + position * size_of(port.type);
    }
    [[nodiscard]] std::int64_t size() const { return static_cast<std::int64_t>(memory.size()); }
};

inline detail::bits random_element(detail::element_type type, std::mt19937& random) {
    const double real = std::uniform_real_distribution<double>(-2, 2)(random);
    if (is_floating(type)) return detail::plain::converted(detail::element_type::f64, type, detail::to_bits(real));
    return static_cast<detail::bits>(random() % (type == detail::element_type::boolean ? 2 : 3));
}

/// Integers are 0, 1 or 2, so they can serve as indices. With `padded`, every stride that the port leaves free has a
/// gap.
inline array random_array(const detail::port& port, const std::int64_t* values, bool padded, std::mt19937& random) {
    const auto rank = static_cast<std::size_t>(port.declared.rank);
    array result{port, std::vector<std::int64_t>(rank), std::vector<std::int64_t>(rank), 17, {}};
    std::int64_t stride = padded && port.order == weft::any_stride ? 2 : 1;
    std::int64_t count = 1;
    for (std::size_t level = 0; level < rank; ++level) {
        const std::size_t axis = port.order == weft::col_major ? level : rank - 1 - level;
        count *= result.extents[axis] = detail::value_of(port.declared.extent[axis], values);
        const bool backwards =
            padded && port.order == weft::any_stride && result.extents[axis] > 0 && random() % 2 == 0;
        result.strides[axis] = backwards ? -stride : stride;
        result.first += backwards ? stride * (result.extents[axis] - 1) : 0;
        stride = stride * result.extents[axis] + (padded ? 3 : 0);
    }
    result.memory.assign(static_cast<std::size_t>(stride + 40), port.type == detail::element_type::boolean ? 0 : -1);
    for (std::int64_t i = 0; i < count && port.kind != detail::port_kind::out; ++i) {
        std::int64_t position = result.first;
        std::int64_t rest = i;
        for (std::size_t axis = 0; axis < rank; rest /= result.extents[axis++])
            position += rest % result.extents[axis] * result.strides[axis];
        detail::plain::write(port.type, result.at(position), random_element(port.type, random));
    }
    return result;
}

inline std::vector<array> random_arguments(const detail::graph& g, const dim_values& dims, bool padded,
                                           std::mt19937& random) {
    std::vector<std::int64_t> numbers;
    for (const auto& dim : g.dims) numbers.push_back(dims.at(dim.name.chars));
    std::vector<std::int64_t> values(static_cast<std::size_t>(g.formulas.size));
    evaluate(g.formulas.data, g.formulas.size, numbers.data(), values.data());
    std::vector<array> arrays;
    for (const detail::port& port : g.ports) arrays.push_back(random_array(port, values.data(), padded, random));
    return arrays;
}

inline bool is_close(detail::element_type type, detail::bits got, detail::bits wanted) {
    if (got == wanted || !is_floating(type)) return got == wanted;
    const auto real = [&](detail::bits value) {
        return detail::from_bits<double>(detail::plain::converted(type, detail::element_type::f64, value));
    };
    if (std::isnan(real(wanted))) return std::isnan(real(got)) && wanted != -1;
    return std::abs(real(got) - real(wanted)) <=
           (type == detail::element_type::f32 ? 1e-4 : 1e-9) * (1 + std::abs(real(wanted)));
}

/// Describes the first element, or piece of padding, in which two sets of arguments differ. Empty if there is none.
inline std::string difference(const std::vector<array>& got, const std::vector<array>& wanted) {
    for (std::size_t p = 0; p < got.size(); ++p) {
        const detail::element_type type = got[p].port.type;
        for (std::int64_t i = 0; i < got[p].size(); ++i) {
            const detail::bits a = detail::plain::read(type, got[p].at(i));
            const detail::bits b = detail::plain::read(type, wanted[p].at(i));
            if (is_close(type, a, b) || (got[p].port.kind == detail::port_kind::scratch && b != -1)) continue;
            const auto shown = [&](detail::bits value) {
                return std::to_string(
                    detail::from_bits<double>(detail::plain::converted(type, detail::element_type::f64, value)));
            };
            return "port " + std::to_string(p) + ", position " + std::to_string(i - got[p].first) + ": " + shown(a) +
                   " instead of " + shown(b);
        }
    }
    return "";
}

}  // namespace harness
