#pragma once

#include <array>
#include <cmath>
#include <concepts>
#include <span>
#include <string_view>
#include <weft/backend/reference/elements.hpp>
#include <weft/core/name_list.hpp>
#include <weft/core/random.hpp>
#include <weft/exec/stores.hpp>

// Adds to a store the weights that it lacks, with their first values.

namespace weft::detail::inline WEFT_ISA {

using prefix_list = std::span<const std::string_view>;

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
    case kind::constant: break;
    }
    return start.first;
}

/// A prefix is made of whole parts of a name, so "head" covers "head.bias" and not "header.bias".
inline bool is_under(std::string_view name, prefix_list prefixes) {
    for (const std::string_view prefix : prefixes) {
        if (!name.starts_with(prefix)) continue;
        if (prefix.empty() || prefix.back() == '.' || name.size() == prefix.size() || name[prefix.size()] == '.')
            return true;
    }
    return false;
}

/// Whether a model's results rest on the saved value of a weight. That holds for those that are trained, for a norm's
/// running statistics, and for frozen random numbers. Any other state has a start that is right for every model.
inline bool belongs_in_file(const port& weight, std::string_view name) {
    using kind = init::rule::kind;
    const std::string_view last_part = name.substr(name.rfind('.') + 1);
    const bool is_random = weight.start.is != kind::constant && weight.start.is != kind::key;
    return weight.trained || last_part == "running_mean" || last_part == "running_var" ||
           (is_random && weight.kind == port_kind::in);
}

inline bool names_weight(const graph& g, int position, std::string_view name) {
    for (const port& weight : g.ports)
        if (weight.store == position && g.spelled(weight.name) == name) return true;
    return false;
}

/// Checks that a file has left out no weight that it should have had. Returns false after writing a complaint.
WEFT_ON_DEMAND
WEFT_ONCE inline bool check_loaded(const graph& g, int position, const weights& store, prefix_list new_prefixes,
                                   message& complaint) {
    name_list missing;
    std::string_view first_missing;
    for (const port& weight : g.ports) {
        if (weight.store != position) continue;
        const std::string_view name = g.spelled(weight.name);
        if (store.find(name) != nullptr || !belongs_in_file(weight, name) || is_under(name, new_prefixes)) continue;
        if (missing.size() == 0) first_missing = name;
        missing.add(name);
    }
    if (missing.size() == 0) return true;
    name_list unused(first_missing);
    for (const stored_tensor& each : store)
        if (store_access::is_from_file(each) && !names_weight(g, position, each.name())) unused.add(each.name());
    missing.write(complaint << "the loaded file lacks ", 130) << ": name what is new with new_weights(prefix). ";
    if (unused.size() == 0) complaint << "The file has no unused names";
    else unused.write(complaint << "The file's unused names are ");
    return false;
}

/// Adds the weights of port `position` that a store lacks, or none. Returns false after writing a complaint.
WEFT_ON_DEMAND
inline bool initialize(const graph& g, const std::int64_t* values, int position, weights& store, std::uint64_t seed,
                       message& complaint, prefix_list new_prefixes = {}) {
    if (store_access::has_loaded(store) && !check_loaded(g, position, store, new_prefixes, complaint)) return false;
    store_access::growth added(store);
    for (const port& weight : g.ports) {
        if (weight.store != position) continue;
        const std::string_view name = g.spelled(weight.name);
        const stored_form form = form_of(weight, values);
        if (const stored_tensor* known = store.find(name); known != nullptr) {
            if (wide_form* const wide = store_access::wide_form_of(*known);
                wide != nullptr && wide->need != wide_form::needed)
                wide->need = wide->type == form.type ? wide_form::needed : wide_form::spare;
            if (store_access::serves_as(*known, form)) continue;
            refuse_weight(complaint, name, known, form);
            if (is_under(name, new_prefixes)) complaint << ": a new weight needs a name that the store does not have";
            return false;
        }
        const stored_tensor* made = added.add(name, form);
        if (made == nullptr) {
            about_tensor(complaint << "there is no memory for the weight ", name) << ", " << form;
            return false;
        }
        const address data = address_of(store_access::overwrite(*made));
        const std::uint64_t key = random_bits(scramble(seed), hash_of_name(name));
        // Each part of a complex number is drawn on its own, and a constant is real.
        const element_type part = part_of(form.type);
        const bool is_real_constant = is_complex(form.type) && weight.start.is == init::rule::kind::constant;
        for (std::int64_t i = 0; i < form.bytes() / size_of(part); ++i) {
            const double value =
                is_real_constant && i % 2 == 1 ? 0 : start_value(weight.start, key, static_cast<std::uint64_t>(i));
            const bool wraps =
                weight.start.is == init::rule::kind::key && is_integer(form.type) && form.type != element_type::boolean;
            plain::write(part, data + i * size_of(part), wraps ? static_cast<bits>(value) : from_real(part, value));
        }
    }
    added.commit();
    return true;
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Tells `initialize` the prefixes of the weights that a loaded file need not have, such as "head". "" covers all. It
/// borrows the strings. Any contiguous range of `std::string_view` serves in its place.
template <std::convertible_to<std::string_view>... Prefixes>
constexpr std::array<std::string_view, sizeof...(Prefixes)> new_weights(const Prefixes&... prefixes) {
    return {std::string_view(prefixes)...};
}

}  // namespace weft::inline WEFT_ISA
