#pragma once

#include <utility>
#include <weft/backend/cpu/loop/argmax.hpp>
#include <weft/backend/cpu/loop/register_file.hpp>
#include <weft/backend/cpu/math/division.hpp>
#include <weft/backend/cpu/math/elementary.hpp>
#include <weft/backend/cpu/math/literal_powers.hpp>
#include <weft/backend/cpu/math/power.hpp>
#include <weft/backend/cpu/runtime/cursor.hpp>
#include <weft/backend/cpu/simd/gather.hpp>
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

    WEFT_INLINE static address pair_at(const address* rows, const instruction& line, std::int64_t column) {
        return rows[line.partner] + column * rows[-1 - line.stride_from];
    }

    WEFT_INLINE static pack<T, Lanes> read(const address* rows, const instruction& line, std::int64_t column,
                                           int count) {
        if constexpr (is_paired)
            return field_pairs<T>::template load < Reach == addressing::first_field
                       ? 0
                       : 1 > (pair_at(rows, line, column), rows[-1 - line.stride_from]);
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
        return Reach != addressing::either || is_masked || stride != sizeof(T);
    }
};

template <const operation* Descriptor, instruction_form Form, action Act>
struct instruction_code;

template <const operation* Descriptor, instruction_form Form>
struct instruction_code<Descriptor, Form, action::literal> {
    WEFT_INLINE static void start_row(auto* file, const address*, const instruction& line, int self) {
        value_in<Form.result.type, Form.result.carrier>(file[self][0]) =
            repeat<Form.lanes>(from_bits<element_t<Form.result.type>>(line.literal));
    }
};

template <const operation* Descriptor, instruction_form Form>
struct instruction_code<Descriptor, Form, action::load> {
    using T = element_t<Form.result.type>;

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
        if constexpr (Form.result.carrier != Form.result.type)
            ((value(file[self][Vs]) = load_mask<element_t<Form.result.carrier>, is_masked>(
                  pointer_to<T>(rows[line.access]) + column + Vs * Form.lanes, count)),
             ...);
        else if constexpr (Form.reach == addressing::contiguous)
            ((value_in<Form.result.type, Form.result.carrier>(file[self][Vs]) =
                  load<count_of_lanes, is_masked>(pointer_to<T>(rows[line.access]) + column + Vs * Form.lanes, count)),
             ...);
        else if constexpr (Form.reach == addressing::held) ((value(file[self][Vs]) = value(running[Vs])), ...);
        else hold<How, Vs...>(file[self], rows, line, column, count);
    }

    template <transfer_kind How, int... Vs>
    WEFT_INLINE static void hold(auto* to, const address* rows, const instruction& line, std::int64_t column,
                                 int count) {
        using memory = vector_access<T, Form.lanes, Form.reach, How>;
        ((value(to[Vs]) = memory::read(rows, line, column + Vs * Form.lanes, count)), ...);
    }

    template <transfer_kind, int...>
    WEFT_INLINE static void release(auto*, const address*, const instruction&, std::int64_t, int) {}

private:
    WEFT_INLINE static auto& value(vector_register<Form.lanes>& room) {
        return value_in<Form.result.type, Form.result.carrier>(room);
    }
};

template <const operation* Descriptor, instruction_form Form>
struct instruction_code<Descriptor, Form, action::gather> {
    template <transfer_kind How, int... Vs>
    WEFT_INLINE static void run(auto* file, const address* rows, const instruction& line, int self, auto*,
                                std::int64_t column, int count) {
        std::int64_t pitch = 0;
        if constexpr (Form.reach == addressing::strided) pitch = rows[-1 - line.access];
        const bool is_partial = How == transfer_kind::masked || How == transfer_kind::padded;
        ((value_in<Form.result.type, Form.result.carrier>(file[self][Vs]) =
              gather_lanes<element_t<Form.result.type>, Form.has_packed_table>(
                  rows[line.access] + (column + Vs * Form.lanes) * pitch, pitch,
                  value_in<Form.operand[0].type, Form.operand[0].carrier>(file[line.operand[0]][Vs]),
                  *pointer_to<index_bounds>(rows[line.access + 1]), is_partial ? count : Form.lanes,
                  std::make_integer_sequence<int, Form.lanes>{})),
         ...);
    }
};

template <const operation* Descriptor, instruction_form Form>
struct instruction_code<Descriptor, Form, action::store> {
    using T = element_t<Form.result.type>;

    template <transfer_kind How, int... Vs>
    WEFT_INLINE static void run([[maybe_unused]] auto* file, [[maybe_unused]] const address* rows,
                                [[maybe_unused]] const instruction& line, int, [[maybe_unused]] auto* running,
                                [[maybe_unused]] std::int64_t column, [[maybe_unused]] int count) {
        if constexpr (!memory<How>::is_paired) {
            (write<How>(operand_in<Form.operand[0].type, Form.operand[0].carrier, T>(file[line.operand[0]][Vs]),
                        running, Vs, rows, line, column + Vs * Form.lanes, count),
             ...);
        } else if constexpr (Form.arity == 2) {
            constexpr int first = Form.reach == addressing::first_field ? 0 : 1;
            (field_pairs<T>::store(held(file[line.operand[first]][Vs]), held(file[line.operand[1 - first]][Vs]),
                                   memory<How>::pair_at(rows, line, column + Vs * Form.lanes),
                                   rows[-1 - line.stride_from]),
             ...);
        }
    }

    template <transfer_kind How, int... Vs>
    WEFT_INLINE static void hold(auto* to, const address* rows, const instruction& line, std::int64_t column,
                                 int count) {
        ((held(to[Vs]) = memory<How>::read(rows, line, column + Vs * Form.lanes, count)), ...);
    }

    template <transfer_kind How, int... Vs>
    WEFT_INLINE static void release(auto* from, const address* rows, const instruction& line, std::int64_t column,
                                    int count) {
        (memory<How>::write(held(from[Vs]), rows, line, column + Vs * Form.lanes, count), ...);
    }

private:
    template <transfer_kind How>
    using memory = vector_access<T, Form.lanes, Form.reach, How>;
    using joining = std::conditional_t<Form.code == opcode::add, ops::add, ops::subtract>;

    WEFT_INLINE static auto& held(vector_register<Form.lanes>& room) {
        return value_in<Form.result.type, Form.result.type>(room);
    }

    template <transfer_kind How>
    WEFT_INLINE static void write(pack<T, Form.lanes> value, [[maybe_unused]] auto* running, [[maybe_unused]] int v,
                                  [[maybe_unused]] const address* rows, [[maybe_unused]] const instruction& line,
                                  [[maybe_unused]] std::int64_t column, [[maybe_unused]] int count) {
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
    using T = element_t<Form.result.type>;
    using carrier = element_t<Form.result.carrier>;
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
        if constexpr (Form.code == opcode::cast && Form.operand[0].carrier != Form.operand[0].type) {
            using From = element_t<Form.operand[0].carrier>;
            return from_mask<T, From, lane_count>(operand<0, From>(file, line, v));
        } else if constexpr (Form.code == opcode::cast) {
            return convert<T, element_t<Form.operand[0].type>, lane_count>(operand<0, bool>(file, line, v));
        } else if constexpr (is_comparison(Form.code) && Form.result.carrier != Form.operand[0].carrier &&
                             is_floating(Form.result.carrier)) {
            return compare_integers<Form.code, carrier>(operand<Ks>(file, line, v)...) != 0;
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

/// The registers of a reduction hold running totals, from `start` to `finish`. Then these join the totals in memory,
/// which may have a wider type: all lanes one total if the reduction is uniform, and else each lane that of its column.
template <const operation* Descriptor, instruction_form Form>
struct instruction_code<Descriptor, Form, action::reduce> {
    template <int... Vs>
    WEFT_INLINE static void start([[maybe_unused]] auto* file, [[maybe_unused]] int self) {
        if constexpr (!finds_index) ((total(file[self][Vs]) = repeat<lane_count>(identity)), ...);
    }

    template <transfer_kind How, int... Vs>
    WEFT_INLINE static void run(auto* file, [[maybe_unused]] const address* rows, const instruction& line, int,
                                [[maybe_unused]] vector_register<Form.lanes>* running,
                                [[maybe_unused]] std::int64_t column, [[maybe_unused]] int count) {
        constexpr bool is_extreme = Form.code == opcode::maximum || Form.code == opcode::minimum;
        if constexpr (finds_index) {
            (update_index(file, rows, line, Vs, Form.uniform ? 0 : column + Vs * lane_count, count), ...);
        } else if constexpr (Form.uniform && sizeof...(Vs) == 4 && Form.has_narrow_terms && !counts) {
            add_pairwise(total(running[0]), file[line.narrow_terms]);
        } else if constexpr (Form.uniform && sizeof...(Vs) > 1 && is_extreme && std::is_same_v<totals, vec<T>>) {
            (update_extreme<Vs>(total(running[Vs]), file, line), ...);
        } else if constexpr (Form.uniform && (How == transfer_kind::masked || How == transfer_kind::padded)) {
            update(total(running[0]), keep_first<lane_count>(term(file, line, 0), count, identity));
        } else {
            (update(total(running[Vs]), term(file, line, Vs)), ...);
        }
    }

    /// Joins the running totals of `Count` vectors, as a tree, in the first of them.
    template <int Count>
    WEFT_INLINE static void join([[maybe_unused]] auto* file, [[maybe_unused]] int self,
                                 [[maybe_unused]] int first = 0) {
        if constexpr (!finds_index && Count > 1) {
            join<Count / 2>(file, self, first);
            join<Count / 2>(file, self, first + Count / 2);
            update(total(file[self][first]), total(file[self][first + Count / 2]));
        }
    }

    /// A uniform one has its terms in all lanes, unless `count` is 1.
    template <transfer_kind How, int... Vs>
    WEFT_INLINE static void finish([[maybe_unused]] auto* file, const address* rows, const instruction& line,
                                   [[maybe_unused]] int self, [[maybe_unused]] std::int64_t column,
                                   [[maybe_unused]] int count) {
        [[maybe_unused]] constexpr bool is_masked = How == transfer_kind::masked;
        [[maybe_unused]] wide* const to = pointer_to<wide>(rows[line.access]);
        if constexpr (finds_index) return;
        else if constexpr (Form.uniform)
            *to = op::apply(*to, static_cast<wide>(count == 1 ? first_of(total(file[self][0]))
                                                              : fold<op, lane_count>(total(file[self][0]))));
        else (add_to_columns<is_masked>(total(file[self][Vs]), to + column + Vs * lane_count, count), ...);
    }

    /// Folds one total in memory into that of the first row.
    WEFT_INLINE static void merge(const cursor* accesses, const instruction& line, std::int64_t column,
                                  std::int64_t row) {
        const cursor& values = accesses[line.access];
        wide& whole = pointer_to<wide>(values.at)[column];
        const wide part = pointer_to<wide>(values.at + row * values.next_row)[column];
        if constexpr (finds_index) {
            const cursor& indices = accesses[line.access + 1];
            std::int64_t& winner = pointer_to<std::int64_t>(indices.at)[column];
            const std::int64_t rival = pointer_to<std::int64_t>(indices.at + row * indices.next_row)[column];
            if (!op::replaces(part, rival, whole, winner)) return;
            whole = part;
            winner = rival;
        } else {
            whole = op::apply(whole, part);
        }
    }

private:
    static constexpr int lane_count = Form.lanes;
    static constexpr bool finds_index = ops::finds_index(Form.code);
    using op = described_t<Descriptor>;
    /// A sum of narrow integers or of truth values runs in 32 bits, which the few terms of a running total cannot fill.
    static constexpr bool counts = Form.has_narrow_terms && !is_floating(Form.result.type);
    using T = std::conditional_t<counts, std::int32_t, element_t<Form.result.type>>;
    using wide = ops::accumulator_t<op, element_t<Form.result.type>>;
    using totals = pack<T, lane_count>;
    static constexpr T identity = from_bits<T>(op::reduction.identity(Form.result.type));

    WEFT_INLINE static totals& total(vector_register<lane_count>& room) {
        return value_in<type_of<T>, type_of<T>>(room);
    }

    WEFT_INLINE static totals term(auto* file, const instruction& line, int v) {
        [[maybe_unused]] constexpr value_form narrow = Form.operand[1];
        if constexpr (counts && narrow.carrier != narrow.type)
            return from_mask<T, element_t<narrow.carrier>, lane_count>(
                value_in<narrow.type, narrow.carrier>(file[line.narrow_terms][v]));
        else if constexpr (counts)
            return convert<T, element_t<narrow.type>, lane_count>(
                value_in<narrow.type, narrow.type>(file[line.narrow_terms][v]));
        else return operand_in<Form.operand[0].type, Form.operand[0].carrier, T>(file[line.operand[0]][v]);
    }

    WEFT_INLINE static void update(totals& so_far, const totals& next) { so_far = apply<op, lane_count>(next, so_far); }

    /// A total that is NaN stays so by itself, and one comparison finds a new NaN in two vectors.
    template <int V>
    WEFT_INLINE static void update_extreme(totals& so_far, auto* file, const instruction& line) {
        const vec<T> next = term(file, line, V);
        so_far = Form.code == opcode::maximum ? larger(next, so_far) : smaller(next, so_far);
        if constexpr (V % 2 == 1) so_far = propagate_nan(so_far, term(file, line, V - 1), next);
    }

    /// Adds four vectors of `float` as a tree, and converts only their sum.
    WEFT_INLINE static void add_pairwise(totals& so_far, vector_register<lane_count>* narrow) {
        constexpr element_type type = type_of<float>;
        const vec<float> sum = (value_in<type, type>(narrow[0]) + value_in<type, type>(narrow[1])) +
                               (value_in<type, type>(narrow[2]) + value_in<type, type>(narrow[3]));
        update(so_far, convert<T, float, lane_count>(sum));
    }

    WEFT_INLINE static void update_index(auto* file, const address* rows, const instruction& line, int v,
                                         std::int64_t column, int count) {
        update_extremes<op, Form.uniform, T, lane_count>(
            term(file, line, v), value_in<Form.operand[1].type, Form.operand[1].carrier>(file[line.operand[1]][v]),
            pointer_to<T>(rows[line.access]) + column, pointer_to<std::int64_t>(rows[line.access + 1]) + column, count);
    }

    template <bool IsMasked>
    WEFT_INLINE static void add_to_columns(const totals& own, wide* to, int count) {
        const auto widened = convert<wide, T, lane_count>(own);
        store<lane_count, IsMasked>(apply<op, lane_count>(widened, load<lane_count, IsMasked>(to, count)), to, count);
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
