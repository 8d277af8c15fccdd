#pragma once

#include <utility>
#include <weft/backend/cpu/loop/argmax.hpp>
#include <weft/backend/cpu/loop/register_file.hpp>
#include <weft/backend/cpu/math/angles.hpp>
#include <weft/backend/cpu/math/division.hpp>
#include <weft/backend/cpu/math/elementary.hpp>
#include <weft/backend/cpu/math/hyperbolic.hpp>
#include <weft/backend/cpu/math/literal_powers.hpp>
#include <weft/backend/cpu/math/power.hpp>
#include <weft/backend/cpu/math/representation.hpp>
#include <weft/backend/cpu/math/special.hpp>
#include <weft/backend/cpu/runtime/cursor.hpp>
#include <weft/backend/cpu/simd/halves.hpp>

#include <weft/backend/cpu/simd/bitwise.hpp>
#include <weft/backend/cpu/simd/pairs.hpp>
#include <weft/backend/cpu/simd/strided.hpp>
#include <weft/ops/reduction.hpp>

// The code of each kind of instruction. Its functions take a register `file`, the instruction as `line` and its
// position as `self`, and in `rows` the start of each access's current row. `start_row` computes an instruction that is
// the same along the row. `run` computes any other for the vectors `Vs`, which lie side by side from `column` on, and
// of which `count` lanes are live. A reduction adds them to its `running` totals, and a held access finds its
// elements there.

namespace weft::detail::simd::inline WEFT_ISA {

/// Reads and writes one vector of an access from `column` on. The stride of one that is not contiguous stands ahead of
/// `rows`.
template <class T, int Lanes, addressing Reach, transfer_kind How>
struct vector_access {
    static constexpr bool is_masked = How == transfer_kind::masked;
    static constexpr bool is_paired =
        (Reach == addressing::first_field || Reach == addressing::second_field) && How == transfer_kind::whole;
    static constexpr int field = Reach == addressing::first_field ? 0 : 1;

    WEFT_INLINE static address pair_at(const address* rows, const instruction& line, std::int64_t column) {
        return rows[line.partner] + column * rows[-1 - line.stride_from];
    }

    WEFT_INLINE static pack<T, Lanes> read(const address* rows, const instruction& line, std::int64_t column,
                                           int count) {
        if constexpr (is_paired)
            return field_pairs<T>::template load<field>(pair_at(rows, line, column), rows[-1 - line.stride_from]);
        else if constexpr (Reach != addressing::contiguous)
            if (const std::int64_t stride = rows[-1 - line.stride_from]; goes_by_lanes(stride))
                return load_strided<T, Lanes>(rows[line.access] + column * stride, stride, is_masked ? count : Lanes);
        return load<Lanes, is_masked>(pointer_to<T>(rows[line.access]) + column, count);
    }

    WEFT_INLINE static void write(const pack<T, Lanes>& value, const address* rows, const instruction& line,
                                  std::int64_t column, int count) {
        if constexpr (Reach != addressing::contiguous)
            if (const std::int64_t stride = rows[-1 - line.stride_from]; goes_by_lanes(stride))
                return store_strided<T, Lanes>(value, rows[line.access] + column * stride, stride,
                                               is_masked ? count : Lanes);
        if constexpr (How == transfer_kind::streaming)
            store_non_temporal(value, pointer_to<T>(rows[line.access]) + column);
        else store<Lanes, is_masked>(value, pointer_to<T>(rows[line.access]) + column, count);
    }

    WEFT_INLINE static bool goes_by_lanes(std::int64_t stride) {
        return (Reach != addressing::either && Reach != addressing::held) || is_masked || stride != sizeof(T);
    }
};

template <const operation* Descriptor, instruction_form Form, action Act>
struct instruction_code;

template <const operation* Descriptor, instruction_form Form>
struct instruction_code<Descriptor, Form, action::literal> {
    WEFT_INLINE static void start_row(auto* file, const address*, const instruction& line, int self) {
        value_in<Form.result.type, Form.result.carrier>(file[self][0]) =
            repeat<Form.lanes>(from_bits<moved_t<Form.result.type>>(line.literal));
    }
};

template <const operation* Descriptor, instruction_form Form>
struct instruction_code<Descriptor, Form, action::load> {
    using T = moved_t<Form.result.type>;

    WEFT_INLINE static void start_row(auto* file, const address* rows, const instruction& line, int self) {
        value_in<Form.result.type, Form.result.carrier>(file[self][0]) =
            repeat<Form.lanes>(read_element(pointer_to<T>(rows[line.access])));
    }

    template <transfer_kind How, int... Vs>
    WEFT_INLINE static void run(auto* file, [[maybe_unused]] const address* rows,
                                [[maybe_unused]] const instruction& line, int self, [[maybe_unused]] auto* running,
                                [[maybe_unused]] std::int64_t column, [[maybe_unused]] int count) {
        // The common case is spelled out, since each layer of functions costs a long body compile time.
        [[maybe_unused]] constexpr bool is_masked = How == transfer_kind::masked;
        [[maybe_unused]] constexpr int count_of_lanes = Form.lanes;
        if constexpr (Form.reach == addressing::held) ((value(file[self][Vs]) = value(running[Vs])), ...);
        else if constexpr (Form.result.carrier != Form.result.type)
            ((value(file[self][Vs]) = load_mask<element_t<Form.result.carrier>, is_masked>(
                  pointer_to<T>(rows[line.access]) + column + Vs * Form.lanes, count)),
             ...);
        else if constexpr (Form.reach == addressing::contiguous)
            ((value_in<Form.result.type, Form.result.carrier>(file[self][Vs]) =
                  load<count_of_lanes, is_masked>(pointer_to<T>(rows[line.access]) + column + Vs * Form.lanes, count)),
             ...);
        else hold<How, Vs...>(file[self], rows, line, column, count);
    }

    template <transfer_kind How, int... Vs>
    WEFT_INLINE static void hold(auto* to, const address* rows, const instruction& line, std::int64_t column,
                                 int count) {
        using memory = vector_access<T, Form.lanes, Form.reach, How>;
        ((value(to[Vs]) = carried_as<Form.result.type, Form.result.carrier, Form.result.type, Form.lanes>(
              memory::read(rows, line, column + Vs * Form.lanes, count))),
         ...);
    }

    template <transfer_kind, int...>
    WEFT_INLINE static void release(auto*, const address*, const instruction&, std::int64_t, int) {}

private:
    WEFT_INLINE static auto& value(vector_register<Form.lanes>& room) {
        return value_in<Form.result.type, Form.result.carrier>(room);
    }
};

template <const operation* Descriptor, instruction_form Form>
struct instruction_code<Descriptor, Form, action::count> {
    template <transfer_kind How, int... Vs>
    WEFT_INLINE static void run(auto* file, const address* rows, const instruction& line, int self, auto*,
                                std::int64_t column, int count) {
        const std::int64_t step = rows[-1 - line.access];
        const bool is_partial = How == transfer_kind::masked || How == transfer_kind::padded;
        const auto first = repeat<Form.lanes>(rows[line.access] + column * step);
        ((value_in<element_type::i64, element_type::i64>(file[self][Vs]) =
              apply<ops::add, Form.lanes>(first, ramp(Vs * Form.lanes, step, is_partial ? count : Form.lanes,
                                                      std::make_integer_sequence<int, Form.lanes>{}))),
         ...);
    }

private:
    template <int... Lanes>
    WEFT_INLINE static lanes<std::int64_t, Form.lanes> ramp(int first, std::int64_t step, int count,
                                                            std::integer_sequence<int, Lanes...>) {
        return {typename raw<std::int64_t, Form.lanes>::type{(Lanes < count ? first + Lanes : 0) * step...}};
    }
};

template <const operation* Descriptor, instruction_form Form>
struct instruction_code<Descriptor, Form, action::store> {
    using T = moved_t<Form.result.type>;

    template <transfer_kind How, int... Vs>
    WEFT_INLINE static void run([[maybe_unused]] auto* file, [[maybe_unused]] const address* rows,
                                [[maybe_unused]] const instruction& line, int, [[maybe_unused]] auto* running,
                                [[maybe_unused]] std::int64_t column, [[maybe_unused]] int count) {
        if constexpr (!memory<How>::is_paired) {
            (write<How>(operand_in<Form.operand[0].type, Form.operand[0].carrier, carrier>(file[line.operand[0]][Vs]),
                        running, Vs, rows, line, column + Vs * Form.lanes, count),
             ...);
        } else if constexpr (Form.arity == 2) {
            constexpr int first = memory<How>::field;
            (field_pairs<T>::store(held(file[line.operand[first]][Vs]), held(file[line.operand[1 - first]][Vs]),
                                   memory<How>::pair_at(rows, line, column + Vs * Form.lanes),
                                   rows[-1 - line.stride_from]),
             ...);
        }
    }

    template <transfer_kind How, int... Vs>
    WEFT_INLINE static void hold(auto* to, const address* rows, const instruction& line, std::int64_t column,
                                 int count) {
        instruction_code<Descriptor, Form, action::load>::template hold<How, Vs...>(to, rows, line, column, count);
    }

    template <transfer_kind How, int... Vs>
    WEFT_INLINE static void release(auto* from, const address* rows, const instruction& line, std::int64_t column,
                                    int count) {
        (memory<How>::write(operand_in<Form.result.type, Form.result.carrier, T>(from[Vs]), rows, line,
                            column + Vs * Form.lanes, count),
         ...);
    }

private:
    template <transfer_kind How>
    using memory = vector_access<T, Form.lanes, Form.reach, How>;
    using carrier = moved_t<Form.result.carrier>;
    using joining = std::conditional_t<Form.code == opcode::add, ops::add, ops::subtract>;

    WEFT_INLINE static auto& held(vector_register<Form.lanes>& room) {
        return value_in<Form.result.type, Form.result.carrier>(room);
    }

    template <transfer_kind How>
    WEFT_INLINE static void write(pack<T, Form.lanes, carrier> value, [[maybe_unused]] auto* running,
                                  [[maybe_unused]] int v, [[maybe_unused]] const address* rows,
                                  [[maybe_unused]] const instruction& line, [[maybe_unused]] std::int64_t column,
                                  [[maybe_unused]] int count) {
        if constexpr (Form.reach == addressing::held) {
            if constexpr (Form.mode == add_to_mode) value = apply<joining, Form.lanes>(held(running[v]), value);
            held(running[v]) = value;
        } else {
            if constexpr (Form.mode == add_to_mode)
                value = apply<joining, Form.lanes>(memory<How>::read(rows, line, column, count), value);
            memory<How>::write(value, rows, line, column, count);
        }
    }
};

/// Whether some lane of a truth value is `wanted`. It is tested as a mask of `Real`.
template <class Carrier, class Real, int Lanes>
WEFT_INLINE bool any_is(vector_register<Lanes>& room, bool wanted) {
    const auto all = operand_in<element_type::boolean, type_of<Carrier>, Real>(room);
    if constexpr (is_pair<decltype(all)>) return any(wanted ? either(all.low, all.high) : !both(all.low, all.high));
    else return any(wanted ? all : !all);
}

template <const operation* Descriptor, instruction_form Form>
struct instruction_code<Descriptor, Form, action::test> {
    template <transfer_kind, int... Vs>
    WEFT_INLINE static void run(auto* file, const address*, const instruction& line, int, auto* running, std::int64_t,
                                int) {
        (spread<element_type::boolean, Form.operand[0].carrier, Vs>(running, file[line.operand[0]][Vs]), ...);
    }

    template <int... Vs>
    WEFT_INLINE static bool holds(auto* masks, const instruction& line) {
        using real = std::conditional_t<Form.lanes == width<float>, float, double>;
        return (any_is<element_t<Form.operand[0].carrier>, real>(masks[Vs], line.is_due_if_set) || ...);
    }
};

/// `Op`, compiled once instead of at each use.
template <class Op>
struct out_of_line : Op {
    template <class... Values>
    WEFT_ONE_COPY static auto apply(Values... values) {
        return Op::apply(values...);
    }
};

template <const operation* Descriptor, instruction_form Form>
struct instruction_code<Descriptor, Form, action::apply> {
    WEFT_INLINE static void start_row(auto* file, const address*, const instruction& line, int self) {
        result(file[self][0]) = computed(file, line, 0, operands{});
    }

    template <transfer_kind, int... Vs>
    WEFT_INLINE static void run(auto* file, const address*, const instruction& line, int self, auto*, std::int64_t,
                                int) {
        if constexpr (Form.is_guarded) {
            if (!(any_is<element_t<Form.guard_carrier>, T>(file[line.guard][Vs], line.is_due_if_set) || ...)) {
                ((result(file[self][Vs]) = operand<0>(file, line, Vs)), ...);
                return;
            }
        }
        constexpr bool takes_several = is_vectorized && std::is_same_v<pack<T, lane_count, carrier>, vec<T>>;
        if constexpr (sizeof...(Vs) > 1 && takes_several && Descriptor->interleaves) {
            const auto all = declared::apply(interleaved<vec<T>, Vs...>(operand<0>(file, line, Vs)...));
            ((result(file[self][Vs]) = all.each[Vs]), ...);
        } else if constexpr (sizeof...(Vs) == 2 && takes_several && Form.code == opcode::user) {
            const auto both = computed_in_pair(file, line, 0, operands{});
            result(file[self][0]) = both.low;
            result(file[self][1]) = both.high;
        } else {
            ((result(file[self][Vs]) = computed(file, line, Vs, operands{})), ...);
        }
    }

private:
    static constexpr int lane_count = Form.lanes;
    using T = moved_t<Form.result.type>;
    using carrier = moved_t<Form.result.carrier>;
    using operands = std::make_integer_sequence<int, Form.arity>;
    using declared = described_t<Descriptor>;

    static constexpr bool is_vectorized = declared::vectorizes && Form.vector_math;

    /// The mask of a floating comparison chooses between integers of its width as it is.
    static constexpr bool selects_integers =
        Form.code == opcode::where && !is_floating(Form.result.type) && is_floating(Form.operand[0].carrier) &&
        size_of(Form.operand[0].carrier) == sizeof(T) && integer_vector<T, lane_count>;

    // In a user's body on plain numbers the compiler fuses as it likes, so all kernels have to share one copy of it.
    static constexpr bool is_called =
        Form.is_called || (Form.code == opcode::user && is_floating(Form.result.type) && !declared::vectorizes);
    using op = std::conditional_t<is_called, out_of_line<declared>, declared>;

    WEFT_INLINE static auto& result(vector_register<lane_count>& room) {
        return value_in<Form.result.type, Form.result.carrier>(room);
    }

    template <int K, class Wanted = carrier>
    WEFT_INLINE static auto operand(auto* file, const instruction& line, int v) {
        return operand_in<Form.operand[K].type, Form.operand[K].carrier, Wanted>(file[line.operand[K]][v]);
    }

    template <int... Ks>
    WEFT_INLINE static auto computed(auto* file, const instruction& line, int v, std::integer_sequence<int, Ks...>) {
        if constexpr (Form.code == opcode::cast &&
                      (is_storage_only(Form.result.type) || is_storage_only(Form.operand[0].type))) {
            return convert_halves<element_t<Form.result.type>, element_t<Form.operand[0].type>>(
                operand<0, bool>(file, line, v));
        } else if constexpr (Form.code == opcode::cast && Form.operand[0].carrier != Form.operand[0].type) {
            using From = element_t<Form.operand[0].carrier>;
            return from_mask<T, From, lane_count>(operand<0, From>(file, line, v));
        } else if constexpr (Form.code == opcode::cast) {
            return convert<T, element_t<Form.operand[0].type>, lane_count>(operand<0, bool>(file, line, v));
        } else if constexpr (is_comparison(Form.code) && Form.result.carrier != Form.operand[0].carrier &&
                             is_floating(Form.result.carrier)) {
            return compare_integers<Form.code, carrier>(operand<Ks>(file, line, v)...);
        } else if constexpr (is_bitwise(Form.code) && integer_vector<T, lane_count>) {
            return combine_bits<Form.code>(operand<Ks>(file, line, v)...);
        } else if constexpr (Form.doubled_exponent != 0) {
            return apply<literal_power<Form.doubled_exponent>, lane_count>(operand<Ks>(file, line, v)...);
        } else if constexpr (Form.has_literal_divisor && integer_vector<T, lane_count>) {
            return divide_integers<Form.code>(operand<Ks>(file, line, v)...);
        } else if constexpr (Form.has_literal_divisor && std::is_floating_point_v<T>) {
            return apply<by_split_reciprocal<T>, lane_count>(operand<Ks>(file, line, v)...);
        } else if constexpr (Form.zero_arm > 0) {
            return apply<masked_by<Form.zero_arm == 2>, lane_count>(operand<0>(file, line, v),
                                                                    operand<3 - Form.zero_arm>(file, line, v));
        } else if constexpr (selects_integers) {
            using Real = element_t<Form.operand[0].carrier>;
            const vec<Real> chosen =
                select(operand<0, Real>(file, line, v), as_reals<Real>(operand<1>(file, line, v).at),
                       as_reals<Real>(operand<2>(file, line, v).at));
            return lanes<T, lane_count>{__builtin_bit_cast(typename raw<T, lane_count>::type, chosen.lanes)};
        } else if constexpr (is_vectorized || !std::is_floating_point_v<T>) {
            return apply<op, lane_count>(operand<Ks>(file, line, v)...);
        } else {
            return __builtin_bit_cast(pack<T, lane_count>, apply<op, lane_count>(__builtin_bit_cast(
                                                               lanes<T, lane_count>, operand<Ks>(file, line, v))...));
        }
    }

    template <int... Ks>
    WEFT_INLINE static auto computed_in_pair(auto* file, const instruction& line, int v,
                                             std::integer_sequence<int, Ks...>) {
        return declared::apply(interleaved_pair<vec<T>>(operand<Ks>(file, line, v), operand<Ks>(file, line, v + 1))...);
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
