#pragma once

#include <weft/ops/reduction.hpp>
#include <weft/schedule/cost.hpp>
#include <weft/schedule/tree.hpp>
#include <weft/target/tuning.hpp>

// Makes the choices of each body's loop, from its instructions and the target. They hold for every instruction set.

namespace weft::detail {

/// What the choices depend on.
struct body_survey {
    int results = 0;  ///< stores and reductions
    bool stores = false;
    bool is_real = true;        ///< all its values are floating numbers or their masks
    bool is_vectorized = true;  ///< all are those, or integers in one register
    bool has_wide = false;      ///< some value has eight bytes
    bool reduces = false;
    bool folds_lanes = false;  ///< a reduction runs along the vectors
    bool has_index = false;    ///< a reduction finds an index
    bool has_long_chains = false;
    bool has_user_body = false;
    bool has_strides = false;
    bool has_guards = false;

    constexpr body_survey(const instruction* lines, int count, int lane_bytes) {
        for (int i = 0; i < count; ++i) {
            const instruction& line = lines[i];
            is_real = is_real && has_fractions(line.carrier);
            if (!is_real && !is_floating(line.carrier) &&
                (line.carrier == element_type::boolean || size_of(line.carrier) > lane_bytes))
                is_vectorized = false;
            has_wide = has_wide || size_of(line.carrier) == 8;
            has_strides = has_strides || (line.reach != addressing::contiguous && line.act != action::count) ||
                          has_table(line.act);
            has_guards = has_guards || line.guard != none;
            has_user_body = has_user_body || line.code == opcode::user;
            has_long_chains = has_long_chains || (line.act == action::apply && !line.uniform && line.op->interleaves);
            if (line.act == action::store || line.act == action::reduce) ++results;
            stores = stores || line.act == action::store;
            if (line.act != action::reduce) continue;
            reduces = true;
            has_index = has_index || ops::finds_index(line.code);
            folds_lanes = folds_lanes || (line.uniform && !ops::finds_index(line.code));
        }
    }
};

class loop_chooser {
public:
    constexpr loop_chooser(schedule& plan, const tuning& how) : plan_(plan), how_(how), limits_(how.machine.loop) {}

    constexpr void run() {
        plan_.bodies.own();
        vector<int> lengths(plan_.bodies.size, 0);
        vector<body_use> uses(plan_.bodies.size, {});
        for (int b = 0; b < plan_.bodies.size; ++b) lengths.data[b] = plan_.bodies.data[b].count;
        for (const step& each : plan_.steps)
            for (int p = 0; p < each.phase_count; ++p) note_use(each, plan_.phases.data[each.first_phase + p], uses);
        std::int64_t budget = limits_.unrolled_instructions;
        for (const int b : sorted_order(lengths)) {
            body& code = plan_.bodies.data[b];
            code.loop.vector_math = how_.has(gain::vector_math);
            code.loop.uses_literals = how_.has(gain::literal_operands);
            code.loop.calls_functions = code.cost > limits_.inlined_functions_cost;
            code.loop.shifts_inwards = !uses.data[b].runs_once && code.loop.transposed == none;
            // The loop around a body takes as long to compile as a few more instructions.
            budget -= std::int64_t{code.count} + limits_.light_cost;
            if (uses.data[b].iterates) iterate(code, uses.data[b].has_vectors);
            else if (code.loop.transposed != none) transpose(code.loop);
            else if (budget >= 0 && code.cost <= limits_.unrolled_cost) unroll(code, uses.data[b]);
            code.loop.has_many_streams =
                code.loop.tail == tail_strategy::padded && uses.data[b].has_many_streams && how_.has(gain::streaming);
        }
    }

private:
    /// What some step does with a body.
    struct body_use {
        bool is_stencil = false;  ///< it works on circular buffers, whose rows come from L2
        bool may_stream = false;
        bool has_many_streams = false;
        bool has_rows = false;
        bool has_border = false;   ///< it also runs on single columns
        bool runs_once = false;    ///< running it twice on an element would change the result
        bool iterates = false;     ///< its rows are the iterations of a loop
        bool has_vectors = false;  ///< that loop has an axis for its vectors
    };

    constexpr void note_use(const step& each, const phase& loop, vector<body_use>& uses) const {
        body_use& use = uses.data[loop.body];
        for (int s = 0; s < loop.access_count && statement_of(plan_, each).bound && !skips_interior(each); ++s)
            if (is_folded(plan_.buffers.data[plan_.accesses.data[loop.first_access + s].source])) use.is_stencil = true;
        if (each.has_border) use.has_border = true;
        if (plan_.shapes.data[each.shape].rank > 1) use.has_rows = true;
        if (loop.access_count > limits_.followed_streams && has_many_streams(loop)) use.has_many_streams = true;
        if (could_stream(plan_, each, loop)) use.may_stream = true;
        if (iterates(each, loop)) {
            use.iterates = true;
            use.has_vectors = each.inner != none;
        }
        use.runs_once = use.runs_once || !is_pointwise(each) || iterates(each, loop) || each.scatters;
        for (int s = loop.first_access; s < loop.first_access + loop.access_count && !use.runs_once; ++s)
            use.runs_once = (plan_.accesses.data[s].mode & (add_to_mode | in_place_mode)) != 0;
    }

    /// Accesses that differ only in where they start along the row are one stream.
    constexpr bool are_one_stream(const access& a, const access& b, int inner) const {
        if (a.source != b.source || a.view == entire || b.view == entire) return a.source == b.source;
        const view_map& x = plan_.views.data[a.view];
        const view_map& y = plan_.views.data[b.view];
        for (int axis = 0; axis < max_rank; ++axis)
            if (axis != x.axis[inner] && x.start[axis] != y.start[axis]) return false;
        return true;
    }

    constexpr bool has_many_streams(const phase& loop) const {
        vector<const access*> streams;
        for (int s = 0; s < loop.access_count && loop.inner != none; ++s) {
            const access& it = plan_.accesses.data[loop.first_access + s];
            if (it.strided) return false;
            bool is_new = it.kind == access_kind::memory && !it.uniform && streams.size <= limits_.followed_streams;
            for (int i = 0; i < streams.size && is_new; ++i) is_new = !are_one_stream(*streams.data[i], it, loop.inner);
            if (is_new) streams.push(&it);
        }
        return streams.size > limits_.followed_streams;
    }

    static constexpr void transpose(loop_choices& loop) {
        loop.rows = row_blocking::transposed;
        loop.tail = tail_strategy::masked;
    }

    /// Each iteration waits for the one before it, so only other vectors can fill the time.
    constexpr void iterate(body& code, bool has_vectors) const {
        loop_choices& loop = code.loop;
        loop.tail = has_vectors ? tail_strategy::masked : tail_strategy::scalar;
        if (!has_vectors || !how_.has(gain::interleaving) || code.cost > limits_.interleaved_cost) return;
        loop.unroll = loop.interleave = code.cost <= limits_.memory_bound_cost ? 4 : 2;
    }

    constexpr void unroll(body& code, const body_use& use) const {
        const body_survey found(plan_.instructions.data + code.first, code.count, code.loop.lane_bytes);
        const bool is_memory_bound = code.cost <= limits_.memory_bound_cost;
        loop_choices& loop = code.loop;
        if (found.has_strides) {
            // Lane by lane, the loads and stores have enough to do in one vector.
            loop.tail = tail_strategy::masked;
            if (found.is_real && found.has_long_chains && how_.has(gain::interleaving))
                loop.unroll = loop.interleave = 2;
            return;
        }
        if (found.reduces && !found.folds_lanes && !found.has_index && is_memory_bound)
            loop.rows = row_blocking::column_totals;
        else if (use.is_stencil && code.cost <= limits_.moderate_cost) loop.rows = row_blocking::stencil;
        const bool has_light_integers = found.is_vectorized && !found.has_index && code.cost <= limits_.light_cost;
        if ((found.is_real || has_light_integers) && how_.has(gain::interleaving)) choose_vectors(code, found);
        // Vectors that go through a guard together can only skip it together.
        if (found.has_guards && !found.has_long_chains && loop.rows == row_blocking::single) loop.interleave = 1;
        loop.tail = tail_of(code, found);
        loop.has_short_row_loop = use.has_rows && loop.shifts_inwards && loop.rows == row_blocking::single &&
                                  loop.tail != tail_strategy::masked;
        loop.has_column_loop = loop.has_short_row_loop && use.has_border;
        const instruction& last = plan_.instructions.data[code.first + code.count - 1];
        if (found.reduces || !is_memory_bound || !is_floating(last.type) || size_of(last.type) != loop.lane_bytes)
            return;
        loop.aligned = last.access;
        loop.may_stream = found.results == 1 && use.may_stream && how_.has(gain::streaming);
    }

    /// A masked store costs a cheap body much of its time. A column's total would have to go down the rows for each
    /// element.
    constexpr tail_strategy tail_of(const body& code, const body_survey& found) const {
        if (code.loop.unroll == 1 || code.cost > limits_.moderate_cost) return tail_strategy::masked;
        if (code.cost > limits_.light_cost)
            return code.loop.unroll > 2 || code.loop.shifts_inwards ? tail_strategy::whole_then_masked
                                                                    : tail_strategy::masked;
        return code.loop.rows == row_blocking::single && found.stores ? tail_strategy::whole_then_scalar
                                                                      : tail_strategy::whole_then_masked;
    }

    /// More vectors in flight hide more latency, and cost registers and code.
    constexpr void choose_vectors(body& code, const body_survey& found) const {
        loop_choices& loop = code.loop;
        const bool is_light = code.cost <= limits_.light_cost;
        if (loop.rows == row_blocking::column_totals) {
            loop.unroll = loop.interleave = is_light ? 2 : 1;
        } else if (found.has_long_chains && code.cost <= limits_.interleaved_cost && !found.has_user_body) {
            loop.unroll = loop.interleave = 4;
        } else if (found.folds_lanes && code.cost <= limits_.moderate_cost) {
            const bool has_mixed_sizes = found.has_wide && loop.lane_bytes != 8;
            loop.unroll = code.cost <= limits_.trivial_cost && !has_mixed_sizes && found.results == 1 ? 8 : 4;
            loop.interleave = 4;  // g++ would spill a total, to hold the operands of eight vectors at once
        } else if (loop.rows == row_blocking::stencil) {
            loop.unroll = 2;  // in each of two rows
        } else if (!found.reduces && is_light) {
            loop.unroll = 4;
        } else {
            loop.unroll = loop.interleave = 2;
        }
    }

    schedule& plan_;
    const tuning& how_;
    const loop_tuning& limits_;
};

/// Runs after tiling, which tells the stencils.
constexpr void choose_loops(schedule& plan, const tuning& how) { loop_chooser(plan, how).run(); }

}  // namespace weft::detail
