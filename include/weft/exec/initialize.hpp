#pragma once

#include <cmath>
#include <weft/backend/reference/elements.hpp>
#include <weft/core/random.hpp>
#include <weft/exec/stores.hpp>

// Adds to a store the weights that it lacks, with their first values.

namespace weft::detail::inline WEFT_ISA {

/// A bit for each dim that a weight of port `position` has.
constexpr std::uint64_t dims_of_weights(const graph& g, int position) {
    std::uint64_t dims = 0;
    for (const port& weight : g.ports)
        for (int a = 0; a < weight.declared.rank && weight.store == position; ++a)
            if (!is_constant(weight.declared.extent[a]))
                dims |= g.formulas[static_cast<int>(weight.declared.extent[a] - first_formula)].dims;
    return dims;
}

/// Checks that a graph has a `params` port number `Store`, counted among those alone, and that `Dims` settle its
/// weights.
template <const schedule& Plan, int Store, class... Dims>
struct initialize_check {
    static constexpr int position = store_position(Plan, Store);

    static constexpr fault problem = [] {
        if (position == none) return fault_in("initialize", reason::no_store);
        if (((dim_index<Plan, Dims> == none) || ...)) return fault_in("initialize", reason::unknown_dim);
        std::uint64_t missing = dims_of_weights(Plan, position);
        ((missing &= ~(std::uint64_t{1} << greater_of(dim_index<Plan, Dims>, 0))), ...);
        fault found;
        if (missing != 0)
            (found = fault_in("initialize", reason::missing_dim)).words
                << ": " << Plan.dims[__builtin_ctzll(missing)].name.chars;
        return found;
    }();
};

/// Element `i` of a weight, whose random numbers come from `key`.
inline double start_value(const init::rule& start, std::uint64_t key, std::uint64_t i) {
    using kind = init::rule::kind;
    const double unit = unit_interval<double>(random_bits(key, 2 * i));
    switch (start.is) {
    case kind::uniform: return start.first + (start.second - start.first) * unit;
    case kind::fan_in: return start.first > 0 ? (2 * unit - 1) * start.second / std::sqrt(start.first) : 0;
    case kind::normal:
        return start.first + start.second * std::sqrt(-2 * std::log1p(-unit)) *
                                 std::cos(6.283185307179586 * unit_interval<double>(random_bits(key, 2 * i + 1)));
    case kind::key: return std::floor(unit * 0x1p53);
    default: return start.first;
    }
}

/// Adds the weights of port `position` that a store lacks, or none. Returns false after writing a complaint.
inline bool initialize(const graph& g, const std::int64_t* values, int position, weights& store, std::uint64_t seed,
                       message& complaint) {
    store_access::growth added(store);
    for (const port& weight : g.ports) {
        if (weight.store != position) continue;
        const std::string_view name = g.spelled(weight.name);
        const stored_form form = form_of(weight, values);
        if (const stored_tensor* known = store.find(name); known != nullptr) {
            if (store_access::form(*known) == form) continue;
            return refuse_weight(complaint, name, known, form);
        }
        const stored_tensor* made = added.add(name, form);
        if (made == nullptr)
            return about_tensor(complaint << "there is no memory for the weight ", name) << ", " << form, false;
        const address data = address_of(store_access::overwrite(*made));
        const std::uint64_t key = random_bits(scramble(seed), hash_of_name(name));
        for (std::int64_t i = 0; i < form.bytes() / size_of(form.type); ++i) {
            const bits value = to_bits(start_value(weight.start, key, static_cast<std::uint64_t>(i)));
            plain::write(form.type, data + i * size_of(form.type),
                         plain::converted(element_type::f64, form.type, value));
        }
    }
    return added.commit(), true;
}

}  // namespace weft::detail::inline WEFT_ISA
