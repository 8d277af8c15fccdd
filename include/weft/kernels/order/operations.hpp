#pragma once

#include <weft/expr/indexing.hpp>
#include <weft/expr/op.hpp>
#include <weft/expr/sources.hpp>
#include <weft/kernels/order/cpu.hpp>
#include <weft/kernels/order/reference.hpp>

// Sorting and searching as library kernels, for rows that are long or of run-time length.

namespace weft::detail {

/// The base of the sorts along `Axis`, which is not negative. A back end knows them by it.
template <int Axis, bool Descends, bool GivesValues>
struct ordering_operation : ops::library_operation {
    using reference = plain::ordering_reference<Axis, Descends, GivesValues>;
    static constexpr bool shares_work = true;
    static constexpr int axis = Axis;
    static constexpr bool descends = Descends;
    static constexpr bool gives_values = GivesValues;

    static void run(auto y, auto x, const auto& work) {
        using T = typename decltype(x)::value_type;
        if constexpr (GivesValues) simd::sort_each_row(y, x, Axis, work, simd::sort_values<T>);
        else simd::sort_each_row(y, x, Axis, work, simd::find_first<Descends, T>);
    }
};

template <int Axis>
struct argsort_op : ordering_operation<Axis, false, false> {
    static constexpr const char* name = "argsort";

    template <class T, auto... Extents>
    static tensor<std::int64_t, Extents...> shape(tensor<T, Extents...>) {
        return {};
    }

    /// Two copies of a row's keys with their positions.
    template <class X>
    static auto scratch(X) {
        return tensor<std::int64_t, 4, X::template extent<Axis>>{};
    }
};

template <int Axis>
struct sort_op : ordering_operation<Axis, false, true> {
    static constexpr const char* name = "sorted";

    template <class X>
    static X shape(X) {
        return {};
    }

    /// Two copies of a row's keys.
    template <class X>
    static auto scratch(X) {
        return tensor<std::int64_t, (sizeof(typename X::value_type) + 3) / 4, X::template extent<Axis>>{};
    }

    static constexpr auto derivative(auto gradient, auto x) {
        return scatter_add<Axis>(zeros_like(x), op<argsort_op<Axis>>(x), gradient);
    }
};

/// Leaves `Count` elements of an axis.
template <auto Count, int Axis>
struct top_rule {
    static constexpr ops::along_axis apply(const char* subject, const extent_list& from) {
        ops::along_axis result = ops::axis_rule<Axis>::apply(subject, from);
        result.to.at[result.axis] = extent_value<Count>;
        if (result.problem || !(from.at[result.axis] - extent_value<Count>).always_negative()) return result;
        result.problem = ops::axis_fault(subject, reason::too_few_elements, result.axis, from);
        result.problem.words << ", and k is " << extent_value<Count>;
        return result;
    }
};

/// The positions of the `Count` greatest elements.
template <auto Count, int Axis>
struct top_positions_op : ordering_operation<Axis, true, false> {
    static constexpr const char* name = "top_k";

    template <class X>
    static auto shape(X) {
        return decltype(bare<std::int64_t>(shape_t<inferred<"top_k", top_rule<Count, Axis>, shape_of<X>>>{})){};
    }

    /// Two copies of the candidates. They are twice as many as stay, so sorting them takes log k steps for each.
    template <class X>
    static auto scratch(X) {
        return tensor<std::int64_t, 4, normal_form<min_extent(X::template extent<Axis>, 2 * Count + 8)>>{};
    }
};

/// The position of one element of `x` in the table, for a thread of a device.
template <bool IsRight, class T, int Rank>
struct search_formula {
    weft::operand<T, 1> table;
    weft::operand<T, Rank> x;

    WEFT_BODY std::int64_t operator()(const std::int64_t* index) const {
        const T* place = x.data();
        for (int a = 0; a < Rank; ++a) place += index[a] * x.stride(a);
        return place_in<IsRight>(table, table.extent(0), read_element(place));
    }
};

template <bool IsRight>
struct search_op : ops::library_operation {
    using reference = plain::search_reference<IsRight>;
    static constexpr const char* name = "searchsorted";
    static constexpr bool shares_work = true;

    template <class T, auto Length, auto... Extents>
    static tensor<std::int64_t, Extents...> shape(tensor<T, Length>, tensor<T, Extents...>) {
        return {};
    }

    static void run(auto y, auto table, auto x, const auto& work) { simd::search_each<IsRight>(y, table, x, work); }

    template <class T, int Rank>
    static search_formula<IsRight, T, Rank> element_formula(const auto&, weft::operand<T, 1> table,
                                                            weft::operand<T, Rank> x) {
        return {table, x};
    }
};

}  // namespace weft::detail
