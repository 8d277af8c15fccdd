#pragma once

#include <utility>
#include <weft/core/sink.hpp>
#include <weft/core/team.hpp>

// Sorting and searching as their definitions read, on a heap of positions.

namespace weft::detail::plain::inline WEFT_ISA {

template <class T>
bool is_less_or_only_number(T a, T b) {
    return a < b || (a == a && b != b);  // NOLINT(misc-redundant-expression): NaN
}

/// Fills `heap` with the first `count` of `length` positions in the order `is_before`.
void list_first(std::int64_t* heap, std::int64_t count, std::int64_t length, const auto& is_before) {
    const auto sink_into = [&](std::int64_t size, std::int64_t at, std::int64_t position) {
        for (std::int64_t child = 2 * at + 1; child < size; child = 2 * at + 1) {
            if (child + 1 < size && is_before(heap[child], heap[child + 1])) ++child;
            if (is_before(heap[child], position)) break;
            heap[at] = heap[child];
            at = child;
        }
        heap[at] = position;
    };
    for (std::int64_t i = count; i-- > 0;) sink_into(count, i, i);
    for (std::int64_t i = count; i < length; ++i)
        if (is_before(i, heap[0])) sink_into(count, 0, i);
    for (std::int64_t size = count; size-- > 1;) {
        const std::int64_t last = heap[size];
        heap[size] = heap[0];
        sink_into(size, 0, last);
    }
}

/// The element of `all` at these indices, but at `position` along `Axis`.
template <int Axis, int... Axes>
auto element_along(const auto& all, std::int64_t position, std::integer_sequence<int, Axes...>, auto... indices) {
    return all((Axes == Axis ? position : indices)...);
}

template <int Axis, bool Descends, bool GivesValues>
struct ordering_reference {
    static void run(auto y, auto x, const auto& work) {
        work.split(0, [&](share, auto scratch) {
            y.for_each_index([&](auto... indices) {
                if (const std::int64_t index[] = {indices...}; index[Axis] != 0) return;
                const std::make_integer_sequence<int, sizeof...(indices)> axes;
                const auto element = [&](std::int64_t i) { return element_along<Axis>(x, i, axes, indices...); };
                std::int64_t* const positions = scratch.data();
                list_first(positions, y.extent(Axis), x.extent(Axis), [&](std::int64_t i, std::int64_t j) {
                    if (is_less_or_only_number(element(i), element(j))) return !Descends;
                    return is_less_or_only_number(element(j), element(i)) ? Descends : i < j;
                });
                for (std::int64_t i = 0; i < y.extent(Axis); ++i) {
                    if constexpr (GivesValues) element_along<Axis>(y, i, axes, indices...) = element(positions[i]);
                    else element_along<Axis>(y, i, axes, indices...) = positions[i];
                }
            });
        });
    }
};

template <bool IsRight>
struct search_reference {
    static void run(auto y, auto table, auto x, const auto&) {
        y.for_each_index([&](auto... indices) {
            std::int64_t low = 0;
            for (std::int64_t high = table.extent(0); low < high;) {
                const std::int64_t middle = low + (high - low) / 2;
                if (IsRight ? is_less_or_only_number(x(indices...), table(middle))
                            : !is_less_or_only_number(table(middle), x(indices...)))
                    high = middle;
                else low = middle + 1;
            }
            y(indices...) = low;
        });
    }
};

}  // namespace weft::detail::plain::inline WEFT_ISA
