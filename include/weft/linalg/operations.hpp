#pragma once

#include <span>
#include <tuple>
#include <weft/expr/marks.hpp>
#include <weft/expr/op.hpp>
#include <weft/linalg/batches.hpp>
#include <weft/linalg/graph_code.hpp>
#include <weft/linalg/lapack_scratch.hpp>
#include <weft/linalg/shapes.hpp>
#include <weft/target/fixed.hpp>
#if !defined(__CUDACC__)
#include <weft/backend/cpu/simd/transpose.hpp>
#include <weft/linalg/lapack.hpp>
#endif

// Applies an algorithm to tensors. Small static matrices are graph code as long as that has few operations. Other small
// ones take a kernel with a matrix in each lane, which shares a tile loop with its neighbours. The rest go to LAPACK.
// None of the three has a derivative: `with_rule` gives a result that of its formula.

namespace weft::detail::matrices {

template <class X, class... Items>
auto results_like(types<Items...>) -> std::tuple<stack_t<X, Items>...>;

template <class Algorithm, class First, class... Others>
struct results_of {
    using items = decltype(Algorithm::results(item_t<First>{}, item_t<Others>{}...));
    using type = decltype(results_like<First>(items{}));
};

/// `Axes` counts those of the batch, but for any of extent 1.
template <class Algorithm, int Axes>
struct matrix_operation : ops::library_operation {
    static constexpr const char* name = Algorithm::name;
    static constexpr batching batch{.axes = Axes, .operands = ~0U};

    template <class... Xs>
    static auto shape(Xs...) {
        return typename results_of<Algorithm, Xs...>::type{};
    }
};

template <class Algorithm, int Axes, int Elements>
struct small_operation : matrix_operation<Algorithm, Axes> {
    using mapped = small_operation<Algorithm, Axes + 1, Elements>;
    static constexpr batching batch{.axes = Axes, .operands = ~0U, .takes_tiles = true};
    static constexpr bool shares_work = true;

    static auto device_items(const auto&... places) { return small_batch_of<Algorithm, Elements>(places...); }

    struct reference {
        static void run(const auto&... arguments) {
            with_last_first(
                [](const auto&, const auto&... places) {
                    const auto items = small_batch_of<Algorithm, Elements>(places...);
                    for (std::int64_t index = 0; index < items.size(); ++index) items(index);
                },
                arguments...);
        }
    };

    static void run(const auto&... arguments) {
#if defined(__CUDACC__)
        reference::run(arguments...);
#else
        with_last_first(
            [](const auto& work, const auto&... places) {
                run_in_lanes(small_batch_of<Algorithm, Elements>(places...), work);
            },
            arguments...);
    }

private:
    template <class Items>
    static void run_in_lanes(const Items& items, const teamwork<>& work) {
        using T = typename Items::value_type;
        constexpr std::int64_t lanes = simd::width<T>;
        const std::int64_t groups = (items.size() + lanes - 1) / lanes;
        work.split(8.0 * Elements * static_cast<double>(items.size()), [&](share own, auto) {
            for (std::int64_t group = own.begin(groups); group < own.end(groups); ++group)
                items.template run<simd::vec<T>>(group * lanes,
                                                 static_cast<int>(lesser(lanes, items.size() - group * lanes)));
        });
#endif
    }
};

/// What the error on CUDA shows.
template <class Function>
struct needs_static_matrices_up_to_16x16;

template <class Algorithm, int Axes>
struct lapack_operation : matrix_operation<Algorithm, Axes> {
    using known_as = needs_static_matrices_up_to_16x16<typename Algorithm::function>;

    template <class First, class... Others>
    static auto scratch(First, Others...) {
        return stack_t<First, decltype(lapack_scratch(Algorithm{}, item_t<First>{}, item_t<Others>{}...)), extents<>>{};
    }

    struct reference {
        static void run(const auto&... arguments) {
            for_each_item([]<class T>(std::span<T> memory,
                                      auto... each) { Algorithm::template compute<T>(memory.data(), each...); },
                          arguments...);
        }
    };

    static void run(const auto&... arguments) {
#if defined(__CUDACC__)
        reference::run(arguments...);
#else
        for_each_item([]<class T>(std::span<T> memory,
                                  auto... each) { call_lapack(Algorithm{}, lapack_memory<T>(memory), each...); },
                      arguments...);
#endif
    }
};

template <class Shape>
inline constexpr bool is_small = [] {
    for (int a = 0; a < Shape::rank; ++a)
        if (!Shape::get(a).is_static() || Shape::get(a).size > small_matrices.side) return false;
    return true;
}();

template <class... Items>
constexpr int count_elements(types<Items...>) {
    return static_cast<int>((... + (Items::get(0).size * Items::get(1).size)));
}

template <class... Items>
constexpr problem_size size_of_problem(types<Items...>) {
    const std::int64_t rows[] = {Items::get(0).size...};
    const std::int64_t columns[] = {Items::get(1).size...};
    return {.m = rows[0], .n = columns[0], .k = columns[sizeof...(Items) - 1]};
}

template <class Shape>
inline constexpr int axes_beyond_one = [] {
    int count = 0;
    for (int a = 0; a < Shape::rank; ++a) count += Shape::get(a).is(1) ? 0 : 1;
    return count;
}();

template <class Algorithm, class... Results, class T, class... Xs>
constexpr std::tuple<Results...> trace_algorithm(graph_matrices<T>& parts, const Xs&... xs) {
    tracer& t = enter(xs...);
    const matrix<graph_value<T>> all[] = {parts.make(Results::template extent<-2>, Results::template extent<-1>)...,
                                          parts.split(xs.node(), Xs::template extent<-2>, Xs::template extent<-1>)...};
    [&]<std::size_t... Ks>(std::index_sequence<Ks...>) {
        Algorithm::template compute<T>(parts.rest(), all[Ks]...);
    }(std::index_sequence_for<Results..., Xs...>{});
    const matrix<graph_value<T>>* next = all;
    return map_tree(std::tuple<Results...>{},
                    [&]<class Y>(const Y&) { return tensor_at<Y>(t, parts.join(*next++, shape_of<Y>::index_in(t))); });
}

/// The algorithm as graph code.
template <class Algorithm, class... Results, class First, class... Others>
constexpr std::tuple<Results...> unrolled(std::type_identity<std::tuple<Results...>>, int elements, const First& first,
                                          const Others&... others) {
    tracer& t = enter(first);
    graph_matrices<typename First::value_type> parts(t, batch_t<First>::index_in(t), elements);
    return trace_algorithm<Algorithm, Results...>(parts, first, others...);
}

/// Has the call check the extents of `x` against LAPACK's integers.
template <class Algorithm, class X>
constexpr void require_lapack_size(const X& x) {
    constexpr auto rows = X::template extent<-2>;
    constexpr auto columns = X::template extent<-1>;
    tracer& t = enter(x);
    const auto require = [&](const extent& size, std::int64_t most) {
        if (size.is_static() && size.size <= most) return;
        t.g.requirements.push(
            {.kind = requirement_kind::fits_library, .a = t.term_of(size), .b = most, .where = t.where});
    };
    require(extent_value<rows>, INT32_MAX);
    require(extent_value<columns>, INT32_MAX);
    require(extent_value<min_extent(rows, columns)>, most_lapack_rank<Algorithm>);
}

template <class Algorithm, class First, class... Others>
constexpr auto chosen_form(const First& first, const Others&... others) {
    using operands = types<item_t<First>, item_t<Others>...>;
    constexpr int axes = axes_beyond_one<batch_t<First>>;
    if constexpr ((is_small<item_t<First>> && ... && is_small<item_t<Others>>)) {
        constexpr problem_size size = size_of_problem(operands{});
        constexpr int elements = count_elements(operands{}) + static_cast<int>(Algorithm::work(size)) +
                                 count_elements(typename results_of<Algorithm, First, Others...>::items{});
        constexpr std::int64_t operations = Algorithm::operations(size);
        constexpr std::type_identity<typename results_of<Algorithm, First, Others...>::type> results;
        if constexpr (operations <= small_matrices.few_operations) {
            return unrolled<Algorithm>(results, elements, first, others...);
        } else {
            if constexpr (operations <= small_matrices.unrolled_operations)
                if (const graph& g = enter(first).g;
                    g.nodes.size + g.enclosed.size + operations <= small_matrices.unrolled_nodes)
                    return unrolled<Algorithm>(results, elements, first, others...);
            return op<small_operation<Algorithm, axes, elements>>(first, others...);
        }
    } else {
        require_lapack_size<Algorithm>(first);
        WEFT_FOR_EACH(require_lapack_size<Algorithm>(others));
        return op<lapack_operation<Algorithm, axes>>(first, others...);
    }
}

/// The tuple of an algorithm's results, which derivatives take to be constant. The operands have one batch.
template <class Algorithm, class... Xs>
constexpr auto computed(const Xs&... xs) {
    return map_tree(chosen_form<Algorithm>(bare_t<Xs>(xs)...), [](const auto& y) { return stop_gradient(y); });
}

/// `Rule` returns the gradients by the first few operands. The others are constant.
template <class Rule>
struct leading_gradients {
    template <class... Xs>
    static constexpr auto derivative(const auto& gradient, const Xs&... xs) {
        int ids[] = {zeros_like(xs).node()...};
        int* next = ids;
        for_each_leaf(Rule::derivative(gradient, xs...), [&](const handle& each) { *next++ = each.node(); });
        return tree_at(enter(gradient), std::tuple<Xs...>{}, ids);
    }
};

/// `y`, whose derivative is `Rule::derivative(gradient, xs...)`. Those may include what has been `computed`, so that a
/// rule need not compute it again.
template <class Rule, class Y, class... Xs>
constexpr bare_t<Y> with_rule(const Y& y, const Xs&... xs) {
    tracer& t = enter(y);
    const int inputs[] = {xs.node()...};
    const int id = t.mark(y.node(), node_role::overridden, inputs, int{sizeof...(Xs)});
    declare_derivative<leading_gradients<Rule>, bare_t<Y>>(t, id, xs...);
    return tensor_at<Y>(t, id);
}

}  // namespace weft::detail::matrices
