#pragma once

#include <tuple>
#include <weft/expr/indexing.hpp>
#include <weft/expr/op.hpp>
#include <weft/expr/pointwise.hpp>
#include <weft/expr/reductions.hpp>
#include <weft/expr/sources.hpp>
#include <weft/expr/views.hpp>
#include <weft/kernels/sparse/cpu.hpp>
#include <weft/kernels/sparse/reference.hpp>

// Sums over segments, and products by compressed rows. Their derivatives are gathers and scatters by the segment of
// each entry, which have further derivatives of their own.

namespace weft::detail {

struct segment_operation : ops::library_operation {
    static constexpr bool checks_indices = true;
    static constexpr bool shares_work = true;
};

/// What a back end knows `segment_of_entry` by, whatever its extent.
struct segment_finder : segment_operation {};

/// The segment of each of so many entries, or -1 for one that lies in none.
template <auto Entries>
struct segment_of_entry : segment_finder {
    static constexpr const char* name = "segment of each entry";
    using reference = segment_of_entry;

    template <class Index, auto Starts>
    static tensor<std::conditional_t<sizeof(Index) == 8, std::int64_t, std::int32_t>, Entries> shape(
        tensor<Index, Starts>) {
        return {};
    }

    static void run(auto y, auto starts, const auto& work) {
        using T = typename decltype(y)::value_type;
        const bool is_sound = check_starts(teamwork_access::site(work), starts, y.extent(0));
        std::int64_t entry = 0;
        for (std::int64_t r = 0; is_sound && r < starts.extent(0); ++r)
            for (const std::int64_t end = starts(r); entry < end; ++entry) y(entry) = static_cast<T>(r - 1);
        for (; entry < y.extent(0); ++entry) y(entry) = -1;
    }
};

struct segment_sum_op : segment_operation {
    static constexpr const char* name = "segment_sum";
    using reference = plain::segment_sum_reference;

    template <class T, auto Entries, auto... Width, class Index, auto Starts>
    static auto shape(tensor<T, Entries, Width...>, tensor<Index, Starts>) {
        return tensor<T, normal_form<Starts - 1>, Width...>{};
    }

    static void run(auto y, auto values, auto starts, const auto& work) {
        simd::run_segment_sum(y, values, starts, work);
    }

    template <class Values>
    static constexpr auto derivative(auto gradient, Values, auto starts) {
        return take<0>(gradient, op<segment_of_entry<Values::template extent<0>>>(starts), outside(0));
    }
};

struct sparse_product_op : segment_operation {
    static constexpr const char* name = "sparse::matmul";
    using reference = plain::sparse_product_reference;

    template <class Start, auto Starts, class Index, class T, auto Entries, auto Columns, auto... Width>
    static auto shape(tensor<Start, Starts>, tensor<Index, Entries>, tensor<T, Entries>, tensor<T, Columns, Width...>) {
        return tensor<T, normal_form<Starts - 1>, Width...>{};
    }

    static void run(auto y, auto starts, auto columns, auto values, auto x, const auto& work) {
        simd::run_sparse_product(y, starts, columns, values, x, work);
    }

    /// An entry that lies in no row may hold anything.
    template <class Columns, class X>
    static constexpr auto derivative(auto gradient, auto starts, Columns columns, auto values, X x) {
        const auto rows = op<segment_of_entry<Columns::template extent<0>>>(starts);
        const auto used = where(rows >= 0, cast<std::int64_t>(columns), -1);
        const auto by_term = take<0>(gradient, rows, outside(0));
        const auto by_value = by_term * take<0>(x, used, outside(0));
        if constexpr (X::rank == 1)
            return std::tuple{by_value, scatter_add<0>(zeros_like(x), used, values * by_term, skip_outside)};
        else
            return std::tuple{sum<1>(by_value),
                              scatter_add<0>(zeros_like(x), used, expand_dims<1>(values) * by_term, skip_outside)};
    }
};

template <fixed_string Subject, class Indices>
struct index_list_check {
    static constexpr fault problem = [] {
        if (!Indices::shape_type::known) return fault{.why = reason::already_reported};
        if (Indices::rank != 1) return operand_fault(Subject.chars, reason::needs_vector, types<Indices>{});
        return index_check<Subject, typed_t<Indices>>::problem;
    }();
};

template <class Values>
struct segment_values_check {
    static constexpr fault problem =
        first_fault(domain_check<"segment_sum", ops::domain::numbers, typed_t<Values>>::problem,
                    Values::rank == 0 ? fault_in("segment_sum", reason::no_such_axis) : fault{});
};

template <class Columns, class Values, class X>
struct sparse_operands_check {
    static constexpr fault problem = first_fault(
        domain_check<"sparse::matmul", ops::domain::numbers, typed_t<Values>>::problem,
        check_element<typename Values::value_type, typed_t<X>>("sparse::matmul"),
        ops::check_same("sparse::matmul", shape_of<Columns>::value, shape_of<Values>::value),
        X::rank == 1 || X::rank == 2 ? fault{}
                                     : operand_fault("sparse::matmul", reason::needs_vector_or_matrix, types<X>{}));
};

/// The kernels compare indices with signed numbers. From 2^63 on an index becomes negative, and so stays a bad one.
template <class Indices>
constexpr auto comparable(const Indices& indices) {
    if constexpr (std::is_same_v<typename Indices::value_type, std::uint64_t>) return cast<std::int64_t>(indices);
    else return indices;
}

template <class T, auto Entries, auto... Others>
constexpr auto sum_wide_segments(const tensor<T, Entries, Others...>& values, const auto& starts) {
    const auto sums = op<segment_sum_op>(reshape<Entries, (Others * ...)>(values), starts);
    return reshape<decltype(sums)::template extent<0>, Others...>(sums);
}

}  // namespace weft::detail

namespace weft {

/// For each `r`, the sum of `values` from index `starts(r)` up to `starts(r + 1)` of its first axis. Starts that fall,
/// or that leave `values`, are a bad index.
template <detail::tensor_like Values, detail::tensor_like Starts>
constexpr auto segment_sum(Values values, Starts starts) {
    using namespace detail;
    const pinned_line pin(values);
    if constexpr (!(passes<index_list_check<"segment_sum", bare_t<Starts>>> &&
                    passes<segment_values_check<bare_t<Values>>>))
        return refused(enter(values));
    else if constexpr (Values::rank > 2) return sum_wide_segments(bare_t<Values>(values), comparable(starts));
    else return op<segment_sum_op>(values, comparable(starts));
}

namespace sparse {

/// A matrix in compressed rows times a vector or a matrix. Row `r` has the entries of `columns` and `values` from index
/// `starts(r)` up to `starts(r + 1)`.
template <detail::tensor_like Starts, detail::tensor_like Columns, detail::tensor_like Values, detail::tensor_like X>
constexpr auto matmul(Starts starts, Columns columns, Values values, X x) {
    using namespace detail;
    const pinned_line pin(starts);
    if constexpr (!passes<index_list_check<"sparse::matmul", bare_t<Starts>>>) return refused(enter(x));
    else if constexpr (!passes<index_list_check<"sparse::matmul", bare_t<Columns>>>) return refused(enter(x));
    else if constexpr (!passes<sparse_operands_check<bare_t<Columns>, bare_t<Values>, bare_t<X>>>)
        return refused(enter(x));
    else return op<sparse_product_op>(comparable(starts), comparable(columns), values, x);
}

}  // namespace sparse
}  // namespace weft
