#pragma once

#include <weft/backend/cpu/loop/instructions.hpp>

// The code of the instruction that adds a vector of terms to the running totals of a reduction.

namespace weft::detail::simd::inline WEFT_ISA {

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
        } else if constexpr (Form.arity == 3) {
            ((total(running[Vs]) = apply<ops::multiply_add, lane_count>(
                  total(file[line.operand[1]][Vs]), total(file[line.operand[2]][Vs]), total(running[Vs]))),
             ...);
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
