#pragma once

#include <utility>
#include <weft/backend/cuda/places.hpp>
#include <weft/ops/reduction.hpp>

// The body of a loop as a type, which is what nvcc takes in the signature of a kernel. It works line by line on a
// chunk. The host can run it too.

namespace weft::detail::gpu::inline WEFT_ISA {

/// The line that an epilogue finds the sums of its product in.
inline constexpr int product_line = -1;

/// The values of a body's lines, behind those sums. The compiler dissolves it into registers. It is no
/// tuple, whose name would grow with the body, in the name of every line's code.
template <int Lines, int Lanes>
struct register_file {
    bits at[unsigned{Lines} + 1][unsigned{Lanes}];

    template <class T>
    WEFT_BODY T get(int line, int k) const {
        return from_bits<T>(at[line + 1][k]);
    }

    template <class T>
    WEFT_BODY void set(int line, const chunk<T, Lanes>& value) {
        WEFT_DEVICE_UNROLL(32)
        for (int k = 0; k < Lanes; ++k) at[line + 1][k] = to_bits(value.at[k]);
    }
};

/// The value of an earlier line, as an operand.
template <class T, int Line>
struct value_in {
    template <class Values>
    WEFT_BODY static T lane(const Values& values, int k) {
        return values.template get<T>(Line, k);
    }
};

/// The same, in the type in which it is computed.
template <class T, int Line>
struct widened_in {
    template <class Values>
    WEFT_BODY static compute_t<T> lane(const Values& values, int k) {
        return values.template get<T>(Line, k);
    }
};

template <class T, class Place>
struct loading {
    using type = T;
    static constexpr int address_words = Place::has_border ? 2 : 0;
    static constexpr bool is_access = Place::is_memory;

    template <class Cursor, class Values, int Lanes>
    WEFT_BODY static void run(Cursor& at, const Values&, chunk<T, Lanes>& to) {
        Place::read(at, to);
    }
};

/// Loads from `Table` at `Index + Offset`. A bad index gives 0, and stays in the cursor until the kernel reports it.
template <class T, class Table, int Lookup, bits Offset, class Index>
struct gathering {
    using type = T;
    static constexpr int address_words = 8;

    template <class Cursor, class Values, int Lanes>
    WEFT_BODY static void run(Cursor& at, const Values& values, chunk<T, Lanes>& to) {
        const lookup_bounds& bounds = at.lookups[Lookup];
        WEFT_DEVICE_UNROLL(32)
        for (int k = 0; k < Lanes; ++k) {
            const auto given = Index::lane(values, k);
            const bits index = to_bits(ops::add::apply(given, static_cast<decltype(given)>(Offset)));
            const bool is_valid = static_cast<std::uint64_t>(index) < static_cast<std::uint64_t>(bounds.choices);
            std::int64_t offset = 0;
            const bool is_needed = Table::find(at, k, offset) && at.holds(k);
            const char* const element = Table::origin(at) + offset + (is_valid ? index : 0) * bounds.stride;
            to.at[k] = is_needed && is_valid ? read_element(reinterpret_cast<const T*>(element)) : T{};
            if (!is_needed || is_valid || is_idle(index, bounds.choices)) continue;
            at.stray_lookup = Lookup;
            at.stray_index = index;
        }
    }
};

template <class T, class Op, class... Operands>
struct applying {
    using type = T;

    template <class Cursor, class Values, int Lanes>
    WEFT_BODY static void run(Cursor&, const Values& values, chunk<T, Lanes>& to) {
        WEFT_DEVICE_UNROLL(32)
        for (int k = 0; k < Lanes; ++k) {
            if constexpr (std::is_same_v<Op, ops::cast>) to.at[k] = ops::convert<T>(Operands::lane(values, k)...);
            else to.at[k] = static_cast<T>(Op::apply(Operands::lane(values, k)...));
        }
    }
};

/// `Op` joins the value to what the place holds, unless it is `copy`.
template <class T, class Op, class Place, class Operand>
struct storing {
    using type = T;
    static constexpr bool is_access = Place::is_memory;

    template <class Cursor, class Values, int Lanes>
    WEFT_BODY static void run(Cursor& at, const Values& values, chunk<T, Lanes>& to) {
        if constexpr (!std::is_same_v<Op, ops::copy>) Place::read(at, to);
        WEFT_DEVICE_UNROLL(32)
        for (int k = 0; k < Lanes; ++k) {
            if constexpr (std::is_same_v<Op, ops::copy>) to.at[k] = Operand::lane(values, k);
            else to.at[k] = Op::apply(to.at[k], Operand::lane(values, k));
        }
        Place::write(at, to);
    }
};

/// Ends the loop of a thread once `Mask` differs from `GoesOnIf`.
template <bool GoesOnIf, class Mask>
struct testing {
    using type = bool;

    template <class Cursor, class Values>
    WEFT_BODY static void run(Cursor& at, const Values& values, chunk<bool, 1>& to) {
        to.at[0] = at.goes_on = Mask::lane(values, 0) == GoesOnIf;
    }
};

/// What `Reduction` has found so far, in values of type `T`. It takes `slots` consecutive slots.
template <class T, class Reduction>
struct running_total {
    using state = typename Reduction::template state<T>;
    static constexpr int slots = state::fields;

    state found;

    WEFT_BODY static running_total read(const bits* from) { return {ops::load_state<state>(from)}; }
    WEFT_BODY void write(bits* to) const { ops::store_state(found, to); }
    WEFT_BODY running_total with(running_total later) const { return {Reduction::merge(found, later.found)}; }

    WEFT_DEVICE running_total partner(int bit) const {
        state other = found;
        other.each_field(exchange_with{bit});
        return {other};
    }

private:
    struct exchange_with {
        int bit;

        template <class Field>
        WEFT_BODY void operator()([[maybe_unused]] Field& field) const {
#if defined(__CUDA_ARCH__) || !defined(__CUDACC__)
            field = from_partner(field, bit);
#endif
        }
    };
};

/// Takes a chunk into the total, whose type `Wide` may be wider than `T`. A second operand holds positions.
template <class T, class Wide, class Reduction, int Slot, class Terms, class... Positions>
struct reducing {
    using type = T;
    using total = running_total<Wide, Reduction>;
    static constexpr int slot = Slot;

    WEFT_BODY static void start(bits* slots) { total{Reduction::template start<Wide>()}.write(slots + Slot); }

    template <class Cursor, class Values, int Lanes>
    WEFT_BODY static void run(Cursor& at, const Values& values, chunk<T, Lanes>&) {
        auto found = total::read(at.slot + Slot).found;
        if constexpr (sizeof...(Positions) > 0) {
            WEFT_DEVICE_UNROLL(32)
            for (int k = 0; k < Lanes; ++k)
                if (at.holds(k)) found = Reduction::step(found, Terms::lane(values, k), Positions::lane(values, k)...);
        } else {
            // The few terms of a vector are combined in their own type, which is cheaper than a wide one.
            WEFT_DEVICE_UNROLL(8)
            for (int first = 0; first < Lanes; first += Cursor::width) {
                T own = Terms::lane(values, first);
                WEFT_DEVICE_UNROLL(4)
                for (int k = first + 1; k < first + Cursor::width; ++k)
                    if (at.holds(k)) own = Reduction::apply(own, Terms::lane(values, k));
                if (at.holds(first)) found = Reduction::step(found, static_cast<Wide>(own), 0);
            }
        }
        total{found}.write(at.slot + Slot);
    }
};

template <class Line>
concept is_reducing = requires { typename Line::total; };

template <class Line>
concept is_memory_access = Line::is_access;

template <class Line>
concept is_wide_access = is_memory_access<Line> && sizeof(typename Line::type) == 8;

/// The registers that a line takes for each lane: for its value, and for an address that the lane has of its own.
template <class Line>
constexpr int words_of() {
    constexpr int value = sizeof(typename Line::type) == 8 ? 2 : 1;
    if constexpr (requires { Line::address_words; }) return value + Line::address_words;
    else return value;
}

/// It stands outside the phase, whose name would else be part of that of each line's code.
template <class Line, class Cursor, int Lines, int Lanes>
WEFT_BODY void run_line(Cursor& at, register_file<Lines, Lanes>& values, int number) {
    chunk<typename Line::type, Lanes> value{};
    Line::run(at, values, value);
    values.set(number, value);
}

template <class Line>
WEFT_BODY void start_line([[maybe_unused]] bits* slots) {
    if constexpr (is_reducing<Line>) Line::start(slots);
}

template <bool PerResult, class... Lines>
struct phase_of {
    static constexpr bool per_result = PerResult;
    static constexpr bool has_wide_access = (is_wide_access<Lines> || ...);
    static constexpr int words = (0 + ... + words_of<Lines>());  ///< of one lane's values
    static constexpr int accesses = (0 + ... + int{is_memory_access<Lines>});

    /// `product` is for the epilogue of one.
    template <int Lanes, class Cursor, class T = bool>
    WEFT_BODY static void run(Cursor& at, const chunk<T, Lanes>& product = {}) {
        register_file<sizeof...(Lines), Lanes> values;
        values.set(product_line, product);
        int number = 0;
        (run_line<Lines>(at, values, number++), ...);
    }

    WEFT_BODY static void start(bits* slots) { (start_line<Lines>(slots), ...); }

    /// Calls `visitor.visit<Line>(arguments...)` for each line.
    template <class Visitor, class... Arguments>
    WEFT_DEVICE static void each_line(const Visitor& visitor, Arguments&... arguments) {
        (visitor.template visit<Lines>(arguments...), ...);
    }
};

/// A phase that a thread repeats, while the slot `Condition` is set, if there is one.
template <class Body, int Condition, bool HasCount>
struct iterating : Body {
    static constexpr bool has_count = HasCount;
    static constexpr int condition = Condition;
};

template <class Phase>
concept is_iterating = requires { Phase::condition; };

template <class... Phases>
struct phase_list {};

}  // namespace weft::detail::gpu::inline WEFT_ISA
