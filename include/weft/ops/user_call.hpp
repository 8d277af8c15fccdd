#pragma once

#include <span>
#include <type_traits>
#include <utility>
#include <weft/core/sink.hpp>
#include <weft/core/team.hpp>
#include <weft/ir/operation_facts.hpp>
#include <weft/ops/pointwise.hpp>
#include <weft/support/members.hpp>
#include <weft/support/text.hpp>

// Makes a user's struct with a `run` into the operation of a call. Its type leaves the extents out, so that layers of
// different sizes share one kernel.

namespace weft::detail::ops {

template <class Op>
constexpr unsigned modes_of() {
    if constexpr (requires { Op::modes::bits; }) return Op::modes::bits;
    else return declares_modes<Op> ? no_mode : write_mode;
}

template <class Op>
constexpr bool effect_of() {
    if constexpr (declares_effect<Op>) return Op{}.has_effect;
    else return false;
}

template <class Op>
concept shares_work = requires { requires Op::shares_work; };

/// The base of a library kernel, which declares more than a user's operation does: see kernels/contract.hpp. Only with
/// this base do those further members count, so a user's struct is free to use their names.
struct library_operation {
    static constexpr bool checks_indices = false;
    static constexpr batching batch{};
    static constexpr const operation_pass* pass = nullptr;
};

template <class Op>
concept is_library_operation = std::is_base_of_v<library_operation, Op>;

/// Holds the facts of `Op`, for a call with these results and arguments.
template <class Op, class... Slots>
struct stated_facts {
    using type = boxed_facts<decltype(Op::template facts<Slots...>())>;
    static constexpr type box{Op::template facts<Slots...>()};
};

/// As the first argument of `invoke`: the call is one of `reference`. It puts the instruction set in that symbol.
struct WEFT_PER_ISA for_reference{};

/// A tensor among a kernel's arguments. `UnitAxes` has a bit for each axis of static extent 1.
template <class T, int Rank, unsigned UnitAxes = 0>
struct tensor_slot {
    using element = T;
    using passed = weft::operand<T, Rank>;
    template <store_mode Mode>
    using sink_in = sink<mode_type<Mode>, T, Rank>;

    using mapped = tensor_slot<T, Rank + 1, 2 * UnitAxes>;

    static constexpr bool is_tensor = true;
    static constexpr int rank = Rank;
    static constexpr unsigned unit_axes = UnitAxes;

    static constexpr bool is_complex = complex_number<T>;

    /// The back ends count the strides of a complex tensor in parts.
    WEFT_INLINE static decltype(auto) in_elements(const located& where) {
        if constexpr (is_complex) {
            located whole = where;
            for (int a = 0; a < Rank - __builtin_popcount(UnitAxes); ++a) whole.stride[a] /= 2;
            return whole;
        } else {
            return where;
        }
    }

    WEFT_INLINE static passed argument(const located& where) { return {in_elements(where), UnitAxes}; }

    /// A kernel that can only add gets zeros to add to.
    template <store_mode Mode, unsigned Declared>
    WEFT_INLINE static auto result(const located& where) {
        if constexpr (Mode == write_mode && (Declared & write_mode) == 0) {
            sink<mode::write, T, Rank>(in_elements(where), UnitAxes).clear();
            return sink<mode::add_to, T, Rank>(in_elements(where), UnitAxes);
        } else {
            return sink<mode_type<Mode>, T, Rank>(in_elements(where), UnitAxes);
        }
    }

    WEFT_INLINE static std::span<T> scratch(const located& where) {
        return {static_cast<T*>(where.origin), static_cast<std::size_t>(argument(where).size())};
    }
};

/// A number or an enumerator among them. The graph holds it as a constant of rank 0.
template <class T>
struct attribute_slot {
    using passed = T;
    using held = std::conditional_t<std::is_floating_point_v<T>, double, std::int64_t>;

    static constexpr bool is_tensor = false;
    static constexpr bool is_complex = false;

    WEFT_INLINE static T argument(const located& where) {
        held value{};
        __builtin_memcpy(&value, where.origin, sizeof value);
        return static_cast<T>(value);
    }
};

template <class... Slots>
struct slots {};

template <class... Slots>
struct first_element : std::type_identity<std::byte> {};
template <class Slot>
struct first_element<Slot> : std::type_identity<typename Slot::element> {};

/// A bit for each slot that is complex.
template <class... Slots>
constexpr unsigned complex_among() {
    const bool is_complex[] = {Slots::is_complex..., false};
    unsigned mask = 0;
    for (unsigned k = 0; k != sizeof...(Slots) && k < 32; ++k) mask |= is_complex[k] ? 1U << k : 0;
    return mask;
}

template <class... Slots>
concept has_room_for_items = ((Slots::rank < max_rank) && ...);

/// `Scratch` has one slot or none.
template <class Op, class Results, class Scratch, class Arguments>
struct user_call;

template <class Op, class... Results, class... Scratch, class... Arguments>
struct user_call<Op, slots<Results...>, slots<Scratch...>, slots<Arguments...>> : opaque {
    using declared = Op;

    static constexpr const char* name = declared_name<Op>();

    static constexpr kernel_traits kernel = [] {
        kernel_traits traits{.modes = modes_of<Op>(),
                             .has_effect = effect_of<Op>(),
                             .has_scratch = sizeof...(Scratch) > 0,
                             .shares_work = shares_work<Op>,
                             .takes_complex = true,
                             .interleaved_operands = complex_among<Arguments...>(),
                             .interleaved_results = complex_among<Results..., Scratch...>()};
        if constexpr (is_library_operation<Op>) {
            traits.checks_indices = Op::checks_indices;
            traits.batch = Op::batch;
            traits.pass = Op::pass;
            if constexpr (requires { typename Op::mapped; } && has_room_for_items<Arguments...>) {
                traits.takes_items = true;
                traits.mapped = operation_of<user_call<typename Op::mapped, slots<typename Results::mapped...>, slots<>,
                                                       slots<typename Arguments::mapped...>>>;
            }
            if constexpr (requires { Op::template facts<Results..., Arguments...>(); })
                traits.facts = &stated_facts<Op, Results..., Arguments...>::box;
        }
        if constexpr (requires { Op::reads::in_step; }) {
            const bool is_tensor[] = {Arguments::is_tensor...};
            for (int k = 0, tensors = 0; k < int{sizeof...(Arguments)} && tensors < Op::reads::size; ++k)
                if (is_tensor[k] && Op::reads::in_step[tensors++] && (traits.modes & in_place_mode) != 0)
                    traits.in_step |= 1U << k;
        }
        return traits;
    }();

    using team_argument = teamwork<typename first_element<Scratch...>::type>;

    /// The kernel's arguments with all its results in `Mode`.
    template <store_mode Mode, class... Last>
    using ending_with = slots<typename Results::template sink_in<Mode>..., typename Arguments::passed..., Last...>;

    template <store_mode Mode>
    using parameters = std::conditional_t<shares_work<Op>, ending_with<Mode, team_argument>,
                                          ending_with<Mode, std::span<typename Scratch::element>...>>;

    template <class Caller, store_mode... Modes>
    static void invoke(const located* places, const std::int64_t*, const team& threads) {
        run<decltype(kernel_of<Caller>()), Modes...>(places, threads, std::index_sequence_for<Results...>{},
                                                     std::index_sequence_for<Arguments...>{});
    }

private:
    template <class Caller>
    static auto kernel_of() {
        if constexpr (is_library_operation<Op> && std::is_same_v<Caller, for_reference>)
            return typename Op::reference{};
        else return Op{};
    }

    template <class Kernel, store_mode... Modes, std::size_t... Rs, std::size_t... Ks>
    WEFT_INLINE static void run(const located* places, [[maybe_unused]] const team& threads, std::index_sequence<Rs...>,
                                std::index_sequence<Ks...>) {
        [[maybe_unused]] static constexpr store_mode chosen[] = {Modes..., no_mode};
        if constexpr (shares_work<Op>)
            Kernel{}.run(Results::template result<chosen[Rs], kernel.modes>(places[Rs])...,
                         Arguments::argument(places[sizeof...(Modes) + Ks])...,
                         team_argument(threads, {Scratch::scratch(places[sizeof...(Rs)])...}));
        else
            Kernel{}.run(Results::template result<chosen[Rs], kernel.modes>(places[Rs])...,
                         Arguments::argument(places[sizeof...(Modes) + Ks])...,
                         Scratch::scratch(places[sizeof...(Rs)])...);
    }
};

}  // namespace weft::detail::ops
