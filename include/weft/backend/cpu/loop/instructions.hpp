#pragma once

#include <weft/backend/cpu/loop/cursor.hpp>
#include <weft/backend/cpu/math/elementary.hpp>
#include <weft/backend/cpu/simd/pack.hpp>
#include <weft/backend/cpu/simd/transfers.hpp>
#include <weft/ops/reduction.hpp>

// What each instruction of a body does to packs. `Body::lines` are the instructions, and `Body::count` is the number of
// lanes. A register file has a base `cell<Body, I>` for each line, and the compiler dissolves it into registers.

namespace weft::detail::simd::inline WEFT_ISA {

template <class Body, int I>
struct cell {
    static constexpr const instruction& line = Body::lines[I];
    using element = element_t<line.type>;
    using carrier = element_t<line.carrier>;

    pack<element, Body::count, carrier> value;  ///< of a reduction: its running total
};

/// Where the current row of a line's access starts.
template <int I>
struct row_start {
    address at;
    address indices;  ///< of argmax and argmin
};

/// Operand `I` in the form of `Carrier`. What is uniform exists only in the `shared` file.
template <class Body, int I, class Carrier, class File>
WEFT_INLINE auto operand(const File& shared, const File& own) {
    using source = cell<Body, I>;
    const auto& value = static_cast<const source&>(source::line.uniform ? shared : own).value;
    if constexpr (source::line.type == element_type::boolean)
        return recarry<Carrier, typename source::carrier, Body::count>(value);
    else return value;
}

template <class Op, bool Vectorizes, class T, int Count, class... Packs>
WEFT_INLINE auto apply_op(const Packs&... packs) {
    if constexpr (Vectorizes || !std::is_floating_point_v<T>) return apply<Op, Count>(packs...);
    else return __builtin_bit_cast(pack<T, Count>, apply<Op, Count>(__builtin_bit_cast(lanes<T, Count>, packs)...));
}

/// `Op`, compiled once instead of at each use.
template <class Op>
struct out_of_line : Op {
    template <class... Values>
    WEFT_ONE_COPY static auto apply(Values... values) {
        return Op::apply(values...);
    }
};

template <class Body, int I, class File, int... Ks>
WEFT_INLINE auto computed(const File& shared, const File& own, std::integer_sequence<int, Ks...>) {
    constexpr instruction line = Body::lines[I];
    constexpr int count = Body::count;
    using T = typename cell<Body, I>::element;
    using C = typename cell<Body, I>::carrier;
    using first = cell<Body, line.operand[0]>;
    // In a user's body on plain numbers the compiler fuses as it likes, so all kernels have to share one copy of it.
    constexpr bool is_plain_body =
        line.code == opcode::user && is_floating(line.type) && !described_t<line.op>::vectorizes;
    using Op = std::conditional_t<is_plain_body || (Body::traits.is_long && line.op->costly),
                                  out_of_line<described_t<line.op>>, described_t<line.op>>;
    if constexpr (line.code == opcode::cast && first::line.carrier != first::line.type) {
        using From = typename first::carrier;
        return convert<T, From, count>(
            apply<one_where_set<From>, count>(operand<Body, line.operand[0], From>(shared, own)));
    } else if constexpr (line.code == opcode::cast) {
        return convert<T, typename first::element, count>(operand<Body, line.operand[0], bool>(shared, own));
    } else {
        constexpr bool vectorizes =
            Op::vectorizes && (Body::traits.has_vector_math || !line.op->costly || line.code == opcode::user);
        return apply_op<Op, vectorizes, T, count>(operand<Body, line.operand[Ks], C>(shared, own)...);
    }
}

template <class Body, int I>
using operand_indices = std::make_integer_sequence<int, Body::lines[I].arity>;

/// Lets `count` candidates challenge the best so far: one for all of them if `Uniform`, else one for each.
template <class Op, bool Uniform, class T, int Count>
WEFT_INLINE void challenge(const pack<T, Count>& values, const lanes<std::int64_t, Count>& positions, T* best,
                           std::int64_t* winner, int count) {
    if constexpr (Uniform && std::is_same_v<pack<T, Count>, vec<T>>)
        if (!any(!Op::beats(vec<T>(*best), values))) return;
    if constexpr (!Uniform && std::is_same_v<pack<T, Count>, vec<T>>) {
        const vec<T> held = load_first(best, count);
        const mask<T> wins = Op::beats(values, held);
        if (count == Count && !any(!either(wins, Op::beats(held, values)))) {
            select(wins, values, held).store(best);
            const auto won =
                __builtin_bit_cast(lanes<std::make_signed_t<word_t<T>>, Count>, select(wins, vec<T>(-1), vec<T>(0)));
            lanes<std::int64_t, Count> winners = load<Count, false>(winner, Count);
            for (int i = 0; i < Count; ++i)
                winners.at[i] =
                    winners.at[i] ^ ((positions.at[i] ^ winners.at[i]) & (won.at[i] >> (8 * sizeof(T) - 1)));
            return store<Count, false>(winners, winner, Count);
        }
    }
    const auto each = __builtin_bit_cast(lanes<T, Count>, values);
    for (int i = 0; i < count; ++i) {
        const int to = Uniform ? 0 : i;
        const bool wins = Op::replaces(each.at[i], positions.at[i], best[to], winner[to]);
        best[to] = wins ? each.at[i] : best[to];
        winner[to] = wins ? positions.at[i] : winner[to];
    }
}

/// For a reduction that has a total for each column.
template <class Body, int I, bool Partial, class Pack>
WEFT_INLINE void add_to_totals(const Pack& value, const row_start<I>& row, std::int64_t column, int count) {
    constexpr instruction line = Body::lines[I];
    using Wide = element_t<ops::accumulator_type(line.code, line.type)>;
    Wide* const totals = pointer_to<Wide>(row.at) + column;
    store<Body::count, Partial>(
        apply<described_t<line.op>, Body::count>(convert<Wide, element_t<line.type>, Body::count>(value),
                                                 load<Body::count, Partial>(totals, count)),
        totals, count);
}

template <class Body, int I, bool Partial, class File>
WEFT_INLINE void accumulate(const File& shared, File& own, const row_start<I>& row, std::int64_t column, int count) {
    constexpr instruction line = Body::lines[I];
    using T = typename cell<Body, I>::element;

    using Op = described_t<line.op>;
    auto value = operand<Body, line.operand[0], T>(shared, own);
    if constexpr (ops::finds_index(line.code)) {
        column = line.uniform ? 0 : column;
        challenge<Op, line.uniform, T, Body::count>(value, operand<Body, line.operand[1], bool>(shared, own),
                                                    pointer_to<T>(row.at) + column,
                                                    pointer_to<std::int64_t>(row.indices) + column, count);
    } else if constexpr (line.uniform) {
        auto& total = static_cast<cell<Body, I>&>(own).value;
        if constexpr (Partial)
            value = keep_first<Body::count>(value, count, from_bits<T>(ops::identity_of(line.code, line.type)));
        total = apply<Op, Body::count>(value, total);
    } else {
        add_to_totals<Body, I, Partial>(value, row, column, count);
    }
}

/// Runs line `I` on `count` elements from `column` on.
template <class Body, int I, bool Partial, class File>
WEFT_INLINE void execute(const File& shared, File& own, const row_start<I>& row, std::int64_t column, int count) {
    constexpr instruction line = Body::lines[I];
    using T = typename cell<Body, I>::element;
    if constexpr (line.act == action::load) {
        static_cast<cell<Body, I>&>(own).value = load<Body::count, Partial>(pointer_to<T>(row.at) + column, count);
    } else if constexpr (line.act == action::apply) {
        static_cast<cell<Body, I>&>(own).value = computed<Body, I>(shared, own, operand_indices<Body, I>{});
    } else if constexpr (line.act == action::reduce) {
        accumulate<Body, I, Partial>(shared, own, row, column, count);
    } else {
        T* const to = pointer_to<T>(row.at) + column;
        auto value = operand<Body, line.operand[0], T>(shared, own);
        if constexpr (line.mode == add_to_mode)
            value = apply<std::conditional_t<line.code == opcode::add, ops::add, ops::subtract>, Body::count>(
                load<Body::count, Partial>(to, count), value);
        // Where a vector fills a cache line, stores that miss queue up behind each other.
        if constexpr (!Partial && I == Body::traits.lone_store && sizeof value == 64)
            __builtin_prefetch(pointer_to<char>(address_of(to) + 1024));
        store<Body::count, Partial>(value, to, count);
    }
}

}  // namespace weft::detail::simd::inline WEFT_ISA
