#pragma once

#include <weft/expr/scan.hpp>
#include <weft/expr/slice.hpp>
#include <weft/expr/sources.hpp>
#include <weft/nn/linear.hpp>

// One layer and one direction at a time, on [time, inputs] or [time, batch, inputs]. The weights are "weight_ih",
// "weight_hh", "bias_ih" and "bias_hh", each followed by a suffix, as PyTorch's are.
namespace weft::detail {

template <class T, std::int64_t Gates, std::int64_t Hidden>
class recurrent_weights {
public:
    constexpr recurrent_weights(const params& p, std::string_view suffix) : p_(p), suffix_(suffix) {}

    /// `x` through the matrix and the bias of one side, which is "ih" or "hh".
    template <class X>
    constexpr auto apply(const char* side, const X& x) const {
        const auto weight = get<Gates * Hidden, X::template extent<-1>>("weight_", side);
        return matmul(x, transpose(weight)) + get<Gates * Hidden>("bias_", side);
    }

    /// The part of the last axis that belongs to one gate.
    template <std::int64_t Gate, class X>
    static constexpr auto gate(const X& x) {
        if constexpr (X::rank == 1) return tensor(x(range<Gate * Hidden, (Gate + 1) * Hidden>));
        else return tensor(x(whole, range<Gate * Hidden, (Gate + 1) * Hidden>));
    }

private:
    template <auto... Extents>
    constexpr auto get(const char* kind, const char* side) const {
        text<128> name;
        name << kind << side;
        for (const char letter : suffix_) name << letter;
        return p_.get<T, Extents...>(name.chars, init::fan_in(Hidden));
    }

    params p_;
    std::string_view suffix_;
};

/// Zeros of the shape that a layer's state has for the sequence `x`.
template <std::int64_t Hidden, class X>
constexpr auto zero_state(const X& x) {
    if constexpr (X::rank == 3) return zeros<typename X::value_type, X::template extent<1>, Hidden>(x);
    else return zeros<typename X::value_type, Hidden>(x);
}

template <fixed_string Subject, class X>
using sequence_check = layer_check<Subject, "[time, a static number of inputs] or [time, batch, that]", typed_t<X>, 2,
                                   3, (static_extent<-1, X> > 0)>;

template <fixed_string Subject, class State, class... Given>
struct state_check {
    static constexpr fault problem =
        first_fault(check_element<typename State::element, Given>(Subject.chars)...,
                    ops::check_same(Subject.chars, Given::shape::value, State::shape::value)...);
};

template <fixed_string Subject, std::int64_t Hidden, class X, class... States>
constexpr bool is_recurrence() {
    if constexpr (!passes<sequence_check<Subject, X>>) return false;
    else return passes<state_check<Subject, typed_t<decltype(zero_state<Hidden>(X{}))>, typed_t<States>...>>;
}

}  // namespace weft::detail

namespace weft::nn {

/// A GRU that starts from the state `h`. Returns the pair of its outputs and its last state.
template <std::int64_t Hidden, detail::tensor_like X, detail::tensor_like H>
constexpr auto gru(params p, X x, H h, std::string_view suffix = "_l0") {
    using namespace detail;
    using layer = recurrent_weights<typename X::value_type, 3, Hidden>;
    const pinned_line pin(x);
    if constexpr (is_recurrence<"gru", Hidden, bare_t<X>, H>()) {
        const layer w(p, suffix);
        const auto [last, outputs] = scan<0>(h, w.apply("ih", x), [&](auto state, auto given) {
            const auto own = w.apply("hh", state);
            const auto reset = sigmoid(layer::template gate<0>(given) + layer::template gate<0>(own));
            const auto keep = sigmoid(layer::template gate<1>(given) + layer::template gate<1>(own));
            const auto fresh = tanh(layer::template gate<2>(given) + reset * layer::template gate<2>(own));
            const auto next = fresh + keep * (state - fresh);
            return std::pair{next, next};
        });
        return std::pair{outputs, last};
    } else {
        return std::pair{refused(enter(x)), refused(enter(x))};
    }
}

/// The same from zeros.
template <std::int64_t Hidden, detail::tensor_like X>
constexpr auto gru(params p, X x, std::string_view suffix = "_l0") {
    const detail::pinned_line pin(x);
    return gru<Hidden>(p, x, detail::zero_state<Hidden>(x), suffix);
}

/// An LSTM that starts from the state `h` and the cell `c`. Returns the tuple of its outputs, its last state and its
/// last cell.
template <std::int64_t Hidden, detail::tensor_like X, detail::tensor_like H, detail::tensor_like C>
constexpr auto lstm(params p, X x, H h, C c, std::string_view suffix = "_l0") {
    using namespace detail;
    using layer = recurrent_weights<typename X::value_type, 4, Hidden>;
    const pinned_line pin(x);
    if constexpr (is_recurrence<"lstm", Hidden, bare_t<X>, H, C>()) {
        const layer w(p, suffix);
        const auto start = std::pair{bare_t<H>(h), bare_t<C>(c)};
        const auto [last, outputs] = scan<0>(start, w.apply("ih", x), [&](auto state, auto given) {
            const auto gates = given + w.apply("hh", state.first);
            const auto retained = sigmoid(layer::template gate<1>(gates)) * state.second;
            const auto cell = retained + sigmoid(layer::template gate<0>(gates)) * tanh(layer::template gate<2>(gates));
            const auto next = sigmoid(layer::template gate<3>(gates)) * tanh(cell);
            return std::pair{std::pair{next, cell}, next};
        });
        return std::tuple{outputs, last.first, last.second};
    } else {
        return std::tuple{refused(enter(x)), refused(enter(x)), refused(enter(x))};
    }
}

/// The same from zeros.
template <std::int64_t Hidden, detail::tensor_like X>
constexpr auto lstm(params p, X x, std::string_view suffix = "_l0") {
    const detail::pinned_line pin(x);
    return lstm<Hidden>(p, x, detail::zero_state<Hidden>(x), detail::zero_state<Hidden>(x), suffix);
}

}  // namespace weft::nn
