#pragma once

#include <harness/run_time_calls.hpp>

// `segment_sum` and `sparse::matmul` for graphs that are planned at run time. They list their kernels, which count
// what they meet.

namespace harness {

struct sparse_census {
    unsigned segment_sums = 0;
    unsigned products = 0;
    unsigned derivatives = 0;
    unsigned narrow = 0;  ///< calls with starts of 32 bits
    unsigned wide = 0;
    unsigned with_empty_rows = 0;  ///< beside others that have entries
};

inline sparse_census sparse_calls;

template <class Call, class Caller, class Start, int Position, unsigned sparse_census::* Kind>
void count_and_run(const detail::located* places, const std::int64_t* values, const detail::team& threads) {
    const weft::operand<Start, 1> starts(places[1 + Position], 0);
    std::int64_t empty_rows = 0;
    for (std::int64_t r = 1; r < starts.extent(0); ++r) empty_rows += starts(r) == starts(r - 1) ? 1 : 0;
    ++(sparse_calls.*Kind);
    ++(sizeof(Start) == 4 ? sparse_calls.narrow : sparse_calls.wide);
    sparse_calls.with_empty_rows += empty_rows > 0 && empty_rows + 1 < starts.extent(0);
    Call::template invoke<Caller, detail::write_mode>(places, values, threads);
}

/// The starts are the operand at `Position`.
template <class Op, unsigned sparse_census::* Kind, int Position, class... Tensors>
void enlist_sparse(const Tensors&...) {
    using call = typename detail::signature_of<Op, Tensors...>::call;
    using start = typename std::tuple_element_t<Position, std::tuple<Tensors...>>::value_type;
    library_kernels[detail::operation_of<call>] = {
        .planned = count_and_run<call, void, start, Position, Kind>,
        .reference = count_and_run<call, detail::ops::for_reference, start, Position, Kind>};
}

template <class T, auto Entries, auto... Width>
auto summed_segments(weft::tensor<T, Entries, Width...> values, auto starts) {
    enlist_sparse<detail::segment_sum_op, &sparse_census::segment_sums, 1>(values, starts);
    enlist_sparse<detail::segment_of_entry<Entries>, &sparse_census::derivatives, 0>(starts);
    return weft::segment_sum(values, starts);
}

template <class T, auto Entries>
auto sparse_product(auto starts, auto columns, weft::tensor<T, Entries> values, auto x) {
    enlist_sparse<detail::sparse_product_op, &sparse_census::products, 0>(starts, columns, values, x);
    enlist_sparse<detail::segment_of_entry<Entries>, &sparse_census::derivatives, 0>(starts);
    return weft::sparse::matmul(starts, columns, values, x);
}

}  // namespace harness
