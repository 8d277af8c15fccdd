#pragma once

#include <cmath>
#include <weft/backend/reference/elements.hpp>
#include <weft/core/random.hpp>
#include <weft/exec/argument.hpp>

// The weights of a graph, in the stores of a call.
namespace weft::detail::inline WEFT_ISA {

/// The form that a graph gives a weight. Without `values`, an extent that depends on dims is taken from `found`.
inline stored_form form_of(const port& weight, const std::int64_t* values, const stored_form& found = {}) {
    stored_form form{weight.type, weight.declared.rank, {}};
    for (int a = 0; a < form.rank; ++a) {
        const term extent = weight.declared.extent[a];
        form.extents[a] = is_constant(extent) || values != nullptr ? value_of(extent, values) : found.extents[a];
    }
    return form;
}

WEFT_ONCE inline bool refuse_weight(message& complaint, std::string_view name, const stored_tensor* found,
                                    const stored_form& wanted) {
    about_tensor(complaint << "the weight ", name);
    if (found != nullptr)
        complaint << " is " << store_access::form(*found) << " in the store, but the graph needs " << wanted;
    else complaint << ", " << wanted << ", is not in the store: load it, or call initialize";
    return false;
}

/// Finds the tensor of each weight. A program does so again only when it is passed another store.
template <const schedule& Plan>
class store_binding {
public:
    static constexpr int first = count_parameters(Plan);

    WEFT_INLINE void record(int position, const weights& store, bool& changed) {
        stores_[position] = &store;
        if (identities_[position] == store_access::identity(store)) return;
        identities_[position] = store_access::identity(store), changed = true, found_ = false;
    }

    /// Writes the weights' arguments. Returns false after writing a complaint.
    bool find(argument* arguments, message& complaint) {
        for (int p = first; p < Plan.ports.size && !found_; ++p) {
            const port& weight = Plan.ports[p];
            const stored_tensor* tensor = tensors_[p - first] = stores_[weight.store]->find(Plan.spelled(weight.name));
            const stored_form form =
                form_of(weight, nullptr, tensor != nullptr ? store_access::form(*tensor) : stored_form{});
            if (tensor == nullptr || !(store_access::form(*tensor) == form))
                return refuse_weight(complaint, Plan.spelled(weight.name), tensor, form);
            argument& passed = arguments[p] = {address_of(tensor->bytes().data()), form.rank, {1}, {}};
            for (std::int64_t a = form.rank - 1, stride = 1; a >= 0; stride *= form.extents[a--])
                passed.extents[a] = form.extents[a], passed.strides[a] = stride;
            versions_ = 0;
        }
        return found_ = true;
    }

    /// Counts the call as a change of the weights that it updates. Returns whether another one has changed since the
    /// last call.
    WEFT_INLINE bool begin_call() {
        std::uint64_t total = 1;
        for (int p = first; p < Plan.ports.size; ++p) {
            if (Plan.ports[p].steady) total += store_access::version(*tensors_[p - first]);
            else store_access::overwrite(*tensors_[p - first]);
        }
        return std::exchange(versions_, total) != total;
    }

private:
    const weights* stores_[room_for(first)]{};
    store_access::serial identities_[room_for(first)]{};
    const stored_tensor* tensors_[room_for(Plan.ports.size - first)]{};
    std::uint64_t versions_ = 0;  ///< of the steady weights, added up. They never fall.
    bool found_ = false;
};

/// For a graph without weights.
struct no_stores {
    WEFT_INLINE static void record(int, const weights&, bool&) {}
};

/// The port that is `params` port number `store`, or `none`.
constexpr int store_position(const graph& g, int store) {
    for (int p = 0; p < g.ports.size; ++p)
        if (g.ports[p].kind == port_kind::params && store-- == 0) return p;
    return none;
}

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
