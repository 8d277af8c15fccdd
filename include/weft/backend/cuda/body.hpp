#pragma once

#include <utility>
#include <weft/backend/cuda/cursor.hpp>
#include <weft/ops/reduction.hpp>

// The body of a loop as a type, which is what nvcc takes in the signature of a kernel. It works line by line on a
// chunk. The host can run it too.

namespace weft::detail::gpu::inline WEFT_ISA {

template <int Line, class T, int Lanes>
struct line_value {
    chunk<T, Lanes> value;
};

template <int Line, class T, int Lanes>
WEFT_BODY chunk<T, Lanes>& value_of_line(line_value<Line, T, Lanes>& values) {
    return values.value;
}

/// Where a line's value comes from. `single` is memory that is the same element everywhere.
enum class origin_kind : unsigned char { literal, memory, single, immediate, iota, slot, product };

/// `Figure` is the bits of a literal, or else the number of a slot or of a route.
template <class T, origin_kind From, bits Figure>
struct loading {
    using type = T;
    static constexpr bool is_access = From == origin_kind::memory;

    template <class Cursor, class Values, int Lanes>
    WEFT_BODY static void run(Cursor& at, Values& values, chunk<T, Lanes>& to) {
        if constexpr (From == origin_kind::memory) at.read(Figure, to);
        else if constexpr (From == origin_kind::product) to = value_of_line<-1>(values);
        else {
            WEFT_DEVICE_UNROLL(16)
            for (int k = 0; k < Lanes; ++k) to.at[k] = lane(at, k);
        }
    }

    template <class Cursor>
    WEFT_BODY static T lane([[maybe_unused]] const Cursor& at, [[maybe_unused]] int k) {
        if constexpr (From == origin_kind::literal) return from_bits<T>(Figure);
        else if constexpr (From == origin_kind::slot) return from_bits<T>(at.slot[Figure]);
        else if constexpr (From == origin_kind::single) return at.routes[Figure].template load<T>(0);
        else if constexpr (From == origin_kind::immediate) return from_bits<T>(at.routes[Figure].value);
        else
            return static_cast<T>(at.routes[Figure].value + at.routes[Figure].offset(at.index) +
                                  at.routes[Figure].offset_of_lane(k, Cursor::width));
    }
};

template <class T, class Op, int... Operands>
struct applying {
    using type = T;

    template <class Cursor, class Values, int Lanes>
    WEFT_BODY static void run(Cursor&, Values& values, chunk<T, Lanes>& to) {
        WEFT_DEVICE_UNROLL(16)
        for (int k = 0; k < Lanes; ++k) {
            if constexpr (std::is_same_v<Op, ops::cast>)
                to.at[k] = ops::convert<T>(value_of_line<Operands>(values).at[k]...);
            else to.at[k] = static_cast<T>(Op::apply(value_of_line<Operands>(values).at[k]...));
        }
    }
};

/// `Op` joins the value to what the memory holds, unless it is `copy`.
template <class T, class Op, int Place, int Operand>
struct storing {
    using type = T;
    static constexpr bool is_access = true;

    template <class Cursor, class Values, int Lanes>
    WEFT_BODY static void run(Cursor& at, Values& values, chunk<T, Lanes>& to) {
        if constexpr (std::is_same_v<Op, ops::copy>) {
            to = value_of_line<Operand>(values);
        } else {
            at.read(Place, to);
            WEFT_DEVICE_UNROLL(16)
            for (int k = 0; k < Lanes; ++k) to.at[k] = Op::apply(to.at[k], value_of_line<Operand>(values).at[k]);
        }
        at.write(Place, to);
    }
};

template <class T, int Slot, int Operand>
struct keeping {
    using type = T;

    template <class Cursor, class Values>
    WEFT_BODY static void run(Cursor& at, Values& values, chunk<T, 1>&) {
        at.slot[Slot] = to_bits(value_of_line<Operand>(values).at[0]);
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
template <class T, class Wide, class Reduction, int Slot, int Operand, int... Positions>
struct reducing {
    using type = T;
    using total = running_total<Wide, Reduction>;
    static constexpr int slot = Slot;

    WEFT_BODY static void start(bits* slots) { total{Reduction::template start<Wide>()}.write(slots + Slot); }

    template <class Cursor, class Values, int Lanes>
    WEFT_BODY static void run(Cursor& at, Values& values, chunk<T, Lanes>&) {
        const chunk<T, Lanes>& terms = value_of_line<Operand>(values);
        auto found = total::read(at.slot + Slot).found;
        if constexpr (sizeof...(Positions) > 0) {
            WEFT_DEVICE_UNROLL(16)
            for (int k = 0; k < Lanes; ++k)
                if (at.holds(k)) found = Reduction::step(found, terms.at[k], value_of_line<Positions>(values).at[k]...);
        } else {
            // The few terms of a vector are combined in their own type, which is cheaper than a wide one.
            WEFT_DEVICE_UNROLL(4)
            for (int first = 0; first < Lanes; first += Cursor::width) {
                T own = terms.at[first];
                WEFT_DEVICE_UNROLL(4)
                for (int k = first + 1; k < first + Cursor::width; ++k)
                    if (at.holds(k)) own = Reduction::apply(own, terms.at[k]);
                if (at.holds(first)) found = Reduction::step(found, static_cast<Wide>(own), 0);
            }
        }
        total{found}.write(at.slot + Slot);
    }
};

template <class Line>
concept is_reducing = requires { typename Line::total; };

template <class Line>
concept is_wide_access = sizeof(typename Line::type) == 8 && Line::is_access;

template <class Numbers, bool PerResult, class... Lines>
struct numbered_phase;

template <int... Numbers, bool PerResult, class... Lines>
struct numbered_phase<std::integer_sequence<int, Numbers...>, PerResult, Lines...> {
    static constexpr bool per_result = PerResult;
    static constexpr bool has_wide_access = (is_wide_access<Lines> || ...);
    static constexpr int words = (0 + ... + (sizeof(typename Lines::type) == 8 ? 2 : 1));  ///< of one lane's values

    /// `product` is for the epilogue of one.
    template <int Lanes, class Cursor, class T = bool>
    WEFT_BODY static void run(Cursor& at, const chunk<T, Lanes>& product = {}) {
        file<T, Lanes> values;
        value_of_line<-1>(values) = product;
        (Lines::run(at, values, value_of_line<Numbers>(values)), ...);
    }

    WEFT_BODY static void start(bits* slots) { (start_line<Lines>(slots), ...); }

    /// Calls `visitor.visit<Line>(arguments...)` for each line.
    template <class Visitor, class... Arguments>
    WEFT_DEVICE static void each_line(const Visitor& visitor, Arguments&... arguments) {
        (visitor.template visit<Lines>(arguments...), ...);
    }

private:
    template <class T, int Lanes>
    struct file : line_value<-1, T, Lanes>, line_value<Numbers, typename Lines::type, Lanes>... {};

    template <class Line>
    WEFT_BODY static void start_line([[maybe_unused]] bits* slots) {
        if constexpr (is_reducing<Line>) Line::start(slots);
    }
};

template <bool PerResult, class... Lines>
struct phase_of : numbered_phase<std::make_integer_sequence<int, sizeof...(Lines)>, PerResult, Lines...> {};

template <class... Phases>
struct phase_list {};

}  // namespace weft::detail::gpu::inline WEFT_ISA
