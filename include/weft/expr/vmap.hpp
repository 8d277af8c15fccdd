#pragma once

#include <weft/expr/batching.hpp>
#include <weft/expr/scan.hpp>

namespace weft::detail {

template <int Axis, class Length, class Returned>
constexpr auto check_item() {
    if constexpr (!tree<Returned>) return refusal<"vmap", reason::returns_no_tensors>{};
    else return axes_check<"vmap", Axis, true, Length, leaves_t<Returned>>{};
}

/// `std::apply`, with one frame in the backtrace of an error in the body.
template <class Body, class Tuple, std::size_t... Ks>
constexpr auto on_items(const Body& body, Tuple& items, std::index_sequence<Ks...>) {
    return body(std::get<Ks>(items)...);
}

/// What `vmap` returns.
template <int Axis, class Body>
struct mapped_function {
    Body body;
    source_line line;

    template <tree... Inputs>
        requires has_tensor<std::tuple<Inputs...>>
    constexpr auto operator()(const Inputs&... inputs) const {
        using all = leaves_t<std::tuple<Inputs...>>;
        using length = decltype(length_among<Axis>(all{}));
        tracer& t = enter_at(line, first_leaf(std::tie(inputs...)));
        if constexpr (passes<axes_check<"vmap", Axis, false, length, all>>) {
            using along = slicing_along<"vmap", Axis, length>;
            const term items = t.term_of(length::get(0));
            loop_builder loop(t, {.length = items});
            auto slices = along::sliced(t, loop, std::tie(inputs...));
            loop.number_iterations();
            const std::index_sequence_for<Inputs...> each;
            auto returned = on_items(body, slices, each);
            if constexpr (passes<decltype(check_item<Axis, length, decltype(returned)>())>) {
                vector<int> ids = nodes_in_tree(returned);
                if (along::loops) ids = batcher(t, items).map(loop, ids);
                else loop.cut_out({});
                const pinned_line pin(handle{.graph = &t, .id = 0, .where = t.where});
                return along::stacked(t, returned, ids.data);
            } else {
                return refused(t);
            }
        } else {
            return refused(t);
        }
    }
};

}  // namespace weft::detail

namespace weft {

/// A function that applies `body` to each slice of its arguments along an axis, and stacks what that returns along the
/// same axis. All items share what the body captures. The body may hold anything without an effect.
template <int Axis = 0, class Body>
constexpr detail::mapped_function<Axis, Body> vmap(Body body,
                                                   detail::source_line line = detail::source_line::current()) {
    return {.body = body, .line = line};
}

}  // namespace weft
