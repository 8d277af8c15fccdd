#pragma once

#include <harness/run_time_calls.hpp>

// Sorts and searches for graphs that are planned at run time. They list their kernels, which count their calls.

namespace harness {

inline unsigned order_calls = 0;

template <class Call, class Caller, detail::store_mode... Scratch>
void count_and_order(const detail::located* places, const std::int64_t* values, const detail::team& threads) {
    ++order_calls;
    Call::template invoke<Caller, detail::write_mode, Scratch...>(places, values, threads);
}

template <class Op, detail::store_mode... Scratch, class... Tensors>
void enlist_ordering(const Tensors&...) {
    using call = typename detail::signature_of<Op, Tensors...>::call;
    library_kernels[detail::operation_of<call>] = {
        .planned = count_and_order<call, void, Scratch...>,
        .reference = count_and_order<call, detail::ops::for_reference, Scratch...>};
}

template <int Axis>
auto sorted_along(auto x) {
    enlist_ordering<detail::sort_op<Axis>, detail::write_mode>(x);
    enlist_ordering<detail::argsort_op<Axis>, detail::write_mode>(x);
    return weft::sorted<Axis>(x);
}

/// The greatest element of each row.
auto top_of(auto x) {
    enlist_ordering<detail::top_positions_op<1, 1>, detail::write_mode>(x);
    return weft::squeeze<1>(weft::top_k<1>(x).first);
}

auto places_among(auto unsorted, auto x) {
    enlist_ordering<detail::search_op<false>>(unsorted, x);
    return weft::searchsorted(sorted_along<0>(unsorted), x);
}

}  // namespace harness
