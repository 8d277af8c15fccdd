#pragma once

#include <string_view>
#include <utility>
#include <weft/exec/argument.hpp>

// The weights of a graph, in the stores of a call.
namespace weft::detail::inline WEFT_ISA {

/// The form that a graph gives a weight. Without `values`, an extent that depends on dims is taken from `found`.
inline stored_form form_of(const port& weight, const std::int64_t* values, const stored_form& found = stored_form{}) {
    stored_form form{.type = weight.type, .rank = weight.declared.rank, .extents = {}};
    for (int a = 0; a < form.rank; ++a) {
        const term extent = weight.declared.extent[a];
        form.extents[a] = is_constant(extent) || values != nullptr ? value_of(extent, values) : found.extents[a];
    }
    return form;
}

WEFT_ONCE inline bool refuse_weight(message& complaint, std::string_view name, const stored_tensor* found,
                                    const stored_form& wanted) {
    about_tensor(complaint << "the weight ", name);
    if (found == nullptr) {
        complaint << ", " << wanted << ", is not in the store: load it, or call initialize";
        return false;
    }
    const stored_form& form = store_access::form(*found);
    complaint << " is " << form << " in the store, but the graph needs " << wanted;
    if (store_access::is_from_file(*found) && form.as(narrow_type_of(form.type)) == wanted)
        complaint << narrowing_advice;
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
        identities_[position] = store_access::identity(store);
        changed = true;
        found_ = false;
    }

    /// Writes the weights' arguments. Returns false after writing a complaint.
    bool find(argument* arguments, message& complaint) {
        for (int p = first; p < Plan.ports.size && !found_; ++p) {
            const port& weight = Plan.ports[p];
            const stored_tensor* tensor = tensors_[p - first] = stores_[weight.store]->find(Plan.spelled(weight.name));
            const stored_form form =
                form_of(weight, nullptr, tensor != nullptr ? store_access::form(*tensor) : stored_form{});
            if (tensor == nullptr || !store_access::serves_as(*tensor, form))
                return refuse_weight(complaint, Plan.spelled(weight.name), tensor, form);
            if (weight.kind == port_kind::var) store_access::settle(*stores_[weight.store], *tensor, form.type);
            argument& passed = arguments[p] = {.origin = address_of(store_access::elements_as(*tensor, form.type)),
                                               .extents = {1},
                                               .strides = {},
                                               .rank = form.rank};
            for (std::int64_t a = form.rank - 1, stride = 1; a >= 0; stride *= form.extents[a--]) {
                passed.extents[a] = form.extents[a];
                passed.strides[a] = stride;
            }
            versions_ = 0;
        }
        return found_ = true;
    }

    /// Whether a weight that the graph only reads has changed since this was last asked.
    WEFT_INLINE bool have_changed() {
        std::uint64_t total = 1;
        for (int p = first; p < Plan.ports.size; ++p)
            if (Plan.ports[p].invariant) total += store_access::version(*tensors_[p - first]);
        return std::exchange(versions_, total) != total;
    }

    /// Lasts for a call. However that ends, the weights that the graph updates then count as changed.
    class update_scope {
    public:
        WEFT_INLINE explicit update_scope(const store_binding& stores) : stores_(stores) {}
        update_scope(const update_scope&) = delete;
        update_scope& operator=(const update_scope&) = delete;

        WEFT_INLINE ~update_scope() {
            for (int p = first; p < Plan.ports.size; ++p)
                if (!Plan.ports[p].invariant) store_access::overwrite(*stores_.tensors_[p - first]);
        }

    private:
        const store_binding& stores_;
    };

    /// The tensor of weight `p`, once it is found, and the identity of its store.
    const stored_tensor& tensor_of(int p) const { return *tensors_[p - first]; }
    store_access::serial identity_of(int p) const { return identities_[Plan.ports[p].store]; }

private:
    const weights* stores_[room_for(first)]{};
    store_access::serial identities_[room_for(first)]{};
    const stored_tensor* tensors_[room_for(Plan.ports.size - first)]{};
    std::uint64_t versions_ = 0;  ///< of the invariant weights, added up. They never fall.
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

}  // namespace weft::detail::inline WEFT_ISA
