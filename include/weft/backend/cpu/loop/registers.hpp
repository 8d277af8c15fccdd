#pragma once

#include <utility>
#include <weft/backend/cpu/loop/body_traits.hpp>
#include <weft/backend/cpu/loop/instructions.hpp>

// Runs the lines of a body on a few packs at one place. The loops in kernel.hpp choose the places.

namespace weft::detail::simd::inline WEFT_ISA {

/// Two vectors for a user's body, which is too long for the processor to overlap with its next call.
template <class Vector>
struct abreast {
    Vector low;
    Vector high;

    abreast() = default;
    WEFT_INLINE abreast(Vector first, Vector second) : low(first), high(second) {}
    WEFT_INLINE explicit abreast(ops::scalar auto value) : low(value), high(value) {}

    template <class Other>
    WEFT_INLINE static abreast<Other> with(Other first, Other second) {
        return {first, second};
    }
};

/// Names so many neighbouring packs, which take turns at each line.
template <int Count>
using packs = std::make_integer_sequence<int, Count>;

template <class Body, class Lines = std::make_integer_sequence<int, Body::size>>
class registers;

template <class Body, int... Is>
class registers<Body, std::integer_sequence<int, Is...>> {
public:
    /// The values of all lines, for one pack.
    struct file : cell<Body, Is>... {};

    /// Finds each access's row, and computes what is uniform along it.
    WEFT_INLINE void start_row(const cursor* accesses, std::int64_t row) { (start_line<Is>(accesses, row), ...); }

    /// The elements ahead of the anchor's first whole cache line.
    WEFT_INLINE std::int64_t unaligned_head() const {
        constexpr int anchor = Body::traits.anchor;
        if constexpr (anchor == none) return 0;
        else return (-static_cast<const row_start<anchor>&>(row_).at & 63) / size_of(Body::lines[anchor].type);
    }

    WEFT_INLINE void run(std::int64_t column, auto some) { (run_line<Is>(column, some), ...); }
    WEFT_INLINE void run_partial(std::int64_t column, int count) { (run_partial_line<Is>(column, count), ...); }
    WEFT_INLINE void fetch_ahead(std::int64_t column) const { (fetch_line<Is>(column), ...); }
    WEFT_INLINE void run_bypassing(std::int64_t column) { (run_bypassing_line<Is>(column), ...); }

    /// The pack that ends at `end`, of which only the last `count` elements are new. It needs no masked load.
    WEFT_INLINE void run_ending(std::int64_t end, std::int64_t count) {
        (run_ending_line<Is>(end - Body::count, count), ...);
    }

    /// One element, in all lanes. The `First` of a row starts its totals.
    template <bool First>
    WEFT_INLINE void run_alone(std::int64_t column) {
        (run_line_alone<Is, First>(column), ...);
    }

    /// The first two elements of a row.
    WEFT_INLINE void run_pair(const std::int64_t* next_columns) { (run_line_on_pair<Is>(next_columns), ...); }

    /// One pack in two halves: all lines but the last, which is the only store, and then that.
    WEFT_INLINE void run_up_to_store(file& own, std::int64_t column) { (run_unless_last<Is>(own, column), ...); }
    WEFT_INLINE void run_store(file& own, std::int64_t column) {
        execute<Body, Body::size - 1, false>(files_[0], own, row_, column, Body::count);
    }

    /// As `run`, or `run_partial` on `Count` elements, where the access `Held` is in registers.
    template <int Held, int First, int Count, class T>
    WEFT_INLINE void run_held(const vec<T>* held, auto some) {
        (run_held_line<Is, Held, First, Count>(held, some), ...);
    }

    WEFT_INLINE void start_totals(auto some) { (start_total<Is>(some), ...); }

    /// Folds the running totals of so many packs into the row's results. After `run_alone` there are 0 packs, and
    /// one lane is the total.
    template <int Packs>
    WEFT_INLINE void finish_totals() {
        (finish_total<Is, Packs>(), ...);
    }

    /// As `run`, but totals for each column stay in registers until `finish_column`.
    template <bool Partial>
    WEFT_INLINE void run_in_column(std::int64_t column, int count, auto some) {
        (run_line_in_column<Is, Partial>(column, count, some), ...);
    }

    template <bool Partial>
    WEFT_INLINE void finish_column(std::int64_t column, int count, auto some) {
        (finish_line_in_column<Is, Partial>(column, count, some), ...);
    }

    /// Whether all rows add to the same totals.
    WEFT_INLINE static bool totals_stay(const cursor* accesses) { return (total_stays<Is>(accesses) && ...); }

private:
    struct row_starts : row_start<Is>... {};

    template <int I>
    static constexpr bool is_hoisted = Body::lines[I].uniform && Body::lines[I].act < action::store;

    template <int I>
    WEFT_INLINE auto& value(int turn) {
        return static_cast<cell<Body, I>&>(files_[turn]).value;
    }

    template <int I>
    WEFT_INLINE static bool total_stays([[maybe_unused]] const cursor* accesses) {
        if constexpr (Body::lines[I].act == action::reduce) return accesses[Body::lines[I].access].next_row == 0;
        else return true;
    }

    template <int I>
    WEFT_INLINE void start_line(const cursor* accesses, std::int64_t row) {
        constexpr instruction line = Body::lines[I];
        using T = typename cell<Body, I>::element;
        row_start<I>& start = row_;
        if constexpr (line.act != action::literal && line.act != action::apply)
            start.at = accesses[line.access].at + row * accesses[line.access].next_row;
        if constexpr (ops::finds_index(line.code))
            start.indices = accesses[line.access + 1].at + row * accesses[line.access + 1].next_row;
        if constexpr (line.act == action::literal) value<I>(0) = repeat<Body::count>(from_bits<T>(line.literal));
        else if constexpr (is_hoisted<I> && line.act == action::load)
            value<I>(0) = repeat<Body::count>(read_element(pointer_to<T>(start.at)));
        else if constexpr (is_hoisted<I>)
            value<I>(0) = computed<Body, I>(files_[0], files_[0], operand_indices<Body, I>{});
    }

    template <int I, int... Turns>
    WEFT_INLINE void run_line(std::int64_t column, std::integer_sequence<int, Turns...>) {
        constexpr instruction line = Body::lines[I];
        if constexpr (sizeof...(Turns) > 1 && takes_bundles(line) && Body::traits.has_vector_math &&
                      !is_halves<decltype(cell<Body, I>::value)>) {
            const auto all = described_t<line.op>::apply(
                bundle<vec<element_t<line.type>>, Turns...>(value<line.operand[0]>(Turns)...));
            ((value<I>(Turns) = all.each[Turns]), ...);
        } else if constexpr (sizeof...(Turns) > 1 && folds_extreme<I>) {
            (fold_extreme<I, Turns>(), ...);
        } else if constexpr (sizeof...(Turns) == 4 && folds_lanes(line) && line.narrow_terms != none) {
            add_pairwise<I, Turns...>();
        } else if constexpr (sizeof...(Turns) == 2 && runs_abreast<I>()) {
            run_abreast<I>(operand_indices<Body, I>{});
        } else if constexpr (!is_hoisted<I>)
            (execute<Body, I, false>(files_[0], files_[Turns], row_, column + std::int64_t{Turns} * Body::count,
                                     Body::count),
             ...);
    }

    template <int I>
    static constexpr bool folds_extreme =
        folds_lanes(Body::lines[I]) &&
        (Body::lines[I].code == opcode::maximum || Body::lines[I].code == opcode::minimum) &&
        std::is_same_v<decltype(cell<Body, I>::value), vec<typename cell<Body, I>::element>>;

    /// A total that is NaN stays so by itself, and one comparison finds a new NaN in two packs.
    template <int I, int Turn>
    WEFT_INLINE void fold_extreme() {
        constexpr instruction line = Body::lines[I];
        const auto term = [&](int turn) WEFT_INLINE_LAMBDA {
            return operand<Body, line.operand[0], element_t<line.type>>(files_[0], files_[turn]);
        };
        auto& total = value<I>(Turn);
        total = line.code == opcode::maximum ? larger(term(Turn), total) : smaller(term(Turn), total);
        if constexpr (Turn % 2 == 1) total = spoiled(total, term(Turn - 1), term(Turn));
    }

    /// Adds four packs of `float` as a tree, and converts only their sum.
    template <int I, int First, int Second, int Third, int Fourth>
    WEFT_INLINE void add_pairwise() {
        const auto term = [&](int turn) WEFT_INLINE_LAMBDA {
            return operand<Body, Body::lines[I].narrow_terms, float>(files_[0], files_[turn]);
        };
        const vec<float> sum = (term(First) + term(Second)) + (term(Third) + term(Fourth));
        value<I>(First) = apply<ops::add, Body::count>(convert<double, float, Body::count>(sum), value<I>(First));
    }

    template <int I>
    static constexpr bool runs_abreast() {
        constexpr instruction line = Body::lines[I];
        if constexpr (line.code != opcode::user || line.uniform) return false;
        else return described_t<line.op>::vectorizes && !is_halves<decltype(cell<Body, I>::value)>;
    }

    template <int I, int... Ks>
    WEFT_INLINE void run_abreast(std::integer_sequence<int, Ks...>) {
        constexpr instruction line = Body::lines[I];
        using T = element_t<line.type>;
        const auto both =
            described_t<line.op>::apply(abreast<vec<T>>(operand<Body, line.operand[Ks], T>(files_[0], files_[0]),
                                                        operand<Body, line.operand[Ks], T>(files_[0], files_[1]))...);
        value<I>(0) = both.low, value<I>(1) = both.high;
    }

    template <int I>
    WEFT_INLINE void run_partial_line(std::int64_t column, int count) {
        if constexpr (!is_hoisted<I>) execute<Body, I, true>(files_[0], files_[0], row_, column, count);
    }

    template <int I>
    WEFT_INLINE void run_ending_line(std::int64_t column, [[maybe_unused]] std::int64_t count) {
        constexpr instruction line = Body::lines[I];
        using T = typename cell<Body, I>::element;
        if constexpr (folds_lanes(line) && Body::traits.only_folds)
            value<I>(0) = apply<described_t<line.op>, Body::count>(
                keep_last(operand<Body, line.operand[0], T>(files_[0], files_[0]), count,
                          from_bits<T>(ops::identity_of(line.code, line.type))),
                value<I>(0));
        else run_line<I>(column, packs<1>{});
    }

    template <int I, bool First>
    WEFT_INLINE void run_line_alone(std::int64_t column) {
        if constexpr (First) start_total<I>(packs<1>{});
        if constexpr (folds_lanes(Body::lines[I])) run_line_in_column<I, true>(column, 1, packs<1>{});
        else run_partial_line<I>(column, 1);
    }

    template <int I>
    WEFT_INLINE void run_line_on_pair([[maybe_unused]] const std::int64_t* next_columns) {
        using T = typename cell<Body, I>::element;
        if constexpr (Body::lines[I].act == action::load && !is_hoisted<I>)
            value<I>(0) = load_pair(pointer_to<T>(static_cast<row_start<I>&>(row_).at),
                                    next_columns[Body::lines[I].access], packs<Body::count>{});
        else run_partial_line<I>(0, 2);
    }

    /// A sweep that exceeds the cache waits for memory, and the processor's own prefetcher does not look far enough.
    template <int I>
    WEFT_INLINE void fetch_line([[maybe_unused]] std::int64_t column) const {
        constexpr instruction line = Body::lines[I];
        if constexpr (line.act == action::load && !line.uniform)
            __builtin_prefetch(
                pointer_to<element_t<line.type>>(static_cast<const row_start<I>&>(row_).at + fetch_distance) + column,
                0, 2);
    }

    template <int I>
    WEFT_INLINE void run_bypassing_line(std::int64_t column) {
        constexpr instruction line = Body::lines[I];
        using T = typename cell<Body, I>::element;
        const row_start<I>& start = row_;
        if constexpr (I == Body::traits.lone_store)
            store_bypassing(operand<Body, line.operand[0], T>(files_[0], files_[0]), pointer_to<T>(start.at) + column);
        else if constexpr (!is_hoisted<I>) execute<Body, I, false>(files_[0], files_[0], start, column, Body::count);
    }

    template <int I>
    WEFT_INLINE void run_unless_last(file& own, std::int64_t column) {
        if constexpr (!is_hoisted<I> && I < Body::size - 1)
            execute<Body, I, false>(files_[0], own, row_, column, Body::count);
    }

    template <int I, int Held, int First, int Count, class T, int... Turns>
    WEFT_INLINE void run_held_line(const vec<T>* held, std::integer_sequence<int, Turns...> some) {
        if constexpr (Body::lines[I].act == action::load && Body::lines[I].access == Held)
            ((value<I>(Turns) = held[Turns]), ...);
        else if constexpr (Count < Body::count) run_partial_line<I>(First, Count);
        else run_line<I>(First, some);
    }

    template <int I, int... Turns>
    WEFT_INLINE void start_total(std::integer_sequence<int, Turns...>) {
        constexpr instruction line = Body::lines[I];
        if constexpr (line.act == action::reduce && !ops::finds_index(line.code))
            ((value<I>(Turns) =
                  repeat<Body::count>(from_bits<element_t<line.type>>(ops::identity_of(line.code, line.type)))),
             ...);
    }

    template <int I, class Op, int First, int Count>
    WEFT_INLINE auto joint_total() {
        if constexpr (Count == 1) return value<I>(First);
        else
            return apply<Op, Body::count>(joint_total<I, Op, First, Count / 2>(),
                                          joint_total<I, Op, First + Count / 2, Count / 2>());
    }

    template <int I, int Packs>
    WEFT_INLINE void finish_total() {
        constexpr instruction line = Body::lines[I];
        if constexpr (folds_lanes(line)) {
            using Op = described_t<line.op>;
            using Wide = element_t<ops::accumulator_type(line.code, line.type)>;
            const auto total = joint_total<I, Op, 0, greater_of(Packs, 1)>();
            Wide& result = *pointer_to<Wide>(static_cast<row_start<I>&>(row_).at);
            if constexpr (Packs == 0) result = Op::apply(result, static_cast<Wide>(first_of(total)));
            else result = Op::apply(result, static_cast<Wide>(fold<Op, Body::count>(total)));
        }
    }

    template <int I, bool Partial, int... Turns>
    WEFT_INLINE void run_line_in_column(std::int64_t column, int count, std::integer_sequence<int, Turns...>) {
        constexpr instruction line = Body::lines[I];
        if constexpr (line.act == action::reduce)
            ((value<I>(Turns) = apply<described_t<line.op>, Body::count>(
                  operand<Body, line.operand[0], element_t<line.type>>(files_[0], files_[Turns]), value<I>(Turns))),
             ...);
        else if constexpr (!is_hoisted<I>)
            (execute<Body, I, Partial>(files_[0], files_[Turns], row_, column + std::int64_t{Turns} * Body::count,
                                       count),
             ...);
        if constexpr (line.act == action::load && !line.uniform && !Partial && !Body::is_cached)
            __builtin_prefetch(pointer_to<element_t<line.type>>(static_cast<row_start<I>&>(row_).at + 256) + column);
    }

    template <int I, bool Partial, int... Turns>
    WEFT_INLINE void finish_line_in_column(std::int64_t column, int count, std::integer_sequence<int, Turns...>) {
        if constexpr (Body::lines[I].act == action::reduce)
            (add_to_totals<Body, I, Partial>(value<I>(Turns), row_, column + std::int64_t{Turns} * Body::count, count),
             ...);
    }

    row_starts row_;
    file files_[static_cast<unsigned>(Body::traits.interleaved)];  ///< the first also holds what is uniform
};

}  // namespace weft::detail::simd::inline WEFT_ISA
