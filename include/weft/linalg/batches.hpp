#pragma once

#include <tuple>
#include <utility>
#include <weft/core/sink.hpp>
#include <weft/linalg/matrix.hpp>

// Runs an algorithm in a call, on the matrices of a kernel's sinks and operands.

namespace weft::detail::matrices::inline WEFT_ISA {

/// The matrices of a sink or an operand, which are counted in row-major order.
template <class T>
struct matrix_stack {
    matrix<T> first;
    int axes;
    std::int64_t extent[max_rank];
    std::int64_t stride[max_rank];

    template <class Place>
    static matrix_stack of(const Place& place) {
        constexpr int batch = Place::rank - 2;
        matrix_stack made{.first = {.at = nullptr,
                                    .rows = place.extent(batch),
                                    .columns = place.extent(batch + 1),
                                    .next_row = place.stride(batch),
                                    .next_column = place.stride(batch + 1)},
                          .axes = batch,
                          .extent = {},
                          .stride = {}};
        // No algorithm writes to an operand.
        if constexpr (requires { place.data(); }) made.first.at = const_cast<T*>(place.data());
        else made.first.at = place.data(mode::write{});
        for (int a = 0; a < batch; ++a) {
            made.extent[a] = place.extent(a);
            made.stride[a] = place.stride(a);
        }
        return made;
    }

    WEFT_BODY std::int64_t size() const {
        std::int64_t count = 1;
        for (int a = 0; a < axes; ++a) count *= extent[a];
        return count;
    }

    WEFT_BODY matrix<T> operator[](std::int64_t index) const {
        matrix<T> found = first;
        if (first.rows == 0 || first.columns == 0) return found;
        for (int a = axes - 1; a > 0; --a) {
            found.at += index % extent[a] * stride[a];
            index /= extent[a];
        }
        found.at += index * stride[0];
        return found;
    }
};

/// `f(last, others...)`.
template <class Function, class... Arguments>
void with_last_first(const Function& f, const Arguments&... arguments) {
    const auto all = std::tie(arguments...);
    [&]<std::size_t... Ks>(std::index_sequence<Ks...>) {
        f(std::get<sizeof...(Ks)>(all), std::get<Ks>(all)...);
    }(std::make_index_sequence<sizeof...(Arguments) - 1>{});
}

/// A call on small matrices. The first `Results` of its stacks are results. One of each fits `Elements` values,
/// together with the working memory.
template <class Algorithm, class T, int Elements, int Results, int Count>
struct small_batch {
    using value_type = T;

    matrix_stack<T> stacks[unsigned{Count}];

    WEFT_BODY std::int64_t size() const { return stacks[0].size(); }

    /// Item `index` alone.
    WEFT_HOST_DEVICE void operator()(std::int64_t index) const { run<T>(index, 1); }

    /// `count` items, each in a lane of `V`. Spare lanes repeat the last item.
    template <class V>
    WEFT_HOST_DEVICE void run(std::int64_t first, int count) const {
        constexpr std::size_t value_bytes = sizeof(V);
        constexpr int lanes = value_bytes / sizeof(T);
        V memory[unsigned{Elements} + 1];
        matrix<V> own[unsigned{Count}];
        V* rest = memory;
        for (int s = 0; s < Count; ++s) {
            own[s] = matrix<V>::packed(rest, stacks[s].first.rows, stacks[s].first.columns);
            rest += own[s].rows * own[s].columns;
        }
        for (int s = Results; s < Count; ++s) transfer<true, lanes>(own[s], stacks[s], first, count);
        compute(rest, own, std::make_integer_sequence<int, Count>{});
        for (int s = 0; s < Results; ++s) transfer<false, lanes>(own[s], stacks[s], first, count);
    }

private:
    template <class V, int... Ss>
    WEFT_BODY static void compute(V* work, const matrix<V>* own, std::integer_sequence<int, Ss...>) {
        Algorithm::template compute<T>(work, own[Ss]...);
    }

    template <bool Loads, int Lanes, class V>
    WEFT_HOST_DEVICE static void transfer(const matrix<V> own, const matrix_stack<T>& stack, std::int64_t first,
                                          int count) {
        T* items[unsigned{Lanes}];
        for (int lane = 0; lane < Lanes; ++lane) items[lane] = stack[first + (lane < count ? lane : count - 1)].at;
        matrix<T> outer = stack.first;
        if constexpr (Lanes > 1) {
            const bool is_packed = outer.next_row == outer.columns && (outer.next_column == 1 || outer.columns == 1);
            if (is_packed && own.rows * own.columns >= Lanes)
                return transfer_squares<Loads, Lanes>(own.at, items, own.rows * own.columns);
        }
        for (int lane = 0; lane < (Loads ? Lanes : count); ++lane) {
            outer.at = items[lane];
            transfer_lane<Loads>(own, lane, outer);
        }
    }

    /// The last square moves back over its neighbour. A spare lane stores what the last item's does.
    template <bool Loads, int Lanes, class V>
    static void transfer_squares(V* own, T* const* items, std::int64_t elements) {
        for (std::int64_t next = 0; next < elements; next += Lanes) {
            const std::int64_t first = lesser(next, elements - Lanes);
            V square[unsigned{Lanes}];
            WEFT_UNROLLED_16 for (int k = 0; k < Lanes; ++k) {
                if constexpr (Loads) __builtin_memcpy(static_cast<void*>(square + k), items[k] + first, sizeof(V));
                else square[k] = own[first + k];
            }
            transpose_square(square);
            WEFT_UNROLLED_16 for (int k = 0; k < Lanes; ++k) {
                if constexpr (Loads) own[first + k] = square[k];
                else __builtin_memcpy(items[k] + first, square + k, sizeof(V));
            }
        }
    }

    template <bool Loads, class V>
    WEFT_BODY static void transfer_lane(const matrix<V> own, int lane, const matrix<T> outer) {
        char* place = reinterpret_cast<char*>(own.at) + static_cast<std::size_t>(lane) * sizeof(T);
        for (std::int64_t i = 0; i < outer.rows; ++i) {
            for (std::int64_t j = 0; j < outer.columns; ++j) {
                if constexpr (Loads) __builtin_memcpy(place, &outer(i, j), sizeof(T));
                else __builtin_memcpy(&outer(i, j), place, sizeof(T));
                place += sizeof(V);
            }
        }
    }
};

template <class Algorithm, int Elements, class First, class... Others>
auto small_batch_of(const First& first, const Others&... others) {
    using T = typename First::value_type;
    constexpr int results = (1 + ... + (requires { typename Others::mode_type; } ? 1 : 0));
    return small_batch<Algorithm, T, Elements, results, 1 + int{sizeof...(Others)}>{
        {matrix_stack<T>::of(first), matrix_stack<T>::of(others)...}};
}

/// `f(scratch, matrices...)` for each item, given the arguments of a kernel.
template <class Function, class... Arguments>
void for_each_item(const Function& f, const Arguments&... arguments) {
    const auto with_stacks = [&](auto scratch, const auto& first, const auto&... others) {
        for (std::int64_t index = 0; index < first.size(); ++index) f(scratch, first[index], others[index]...);
    };
    with_last_first(
        [&](auto scratch, const auto&... places) {
            with_stacks(scratch, matrix_stack<typename decltype(scratch)::value_type>::of(places)...);
        },
        arguments...);
}

}  // namespace weft::detail::matrices::inline WEFT_ISA
