#pragma once

#include <utility>
#include <weft/passes/schedule/field_pairs.hpp>
#include <weft/passes/schedule/structs.hpp>
#include <weft/schedule/cost.hpp>
#include <weft/support/intern.hpp>
#include <weft/target/tuning.hpp>

// Chooses the axis along which each phase runs its vectors, finds what is constant along it, and merges equal bodies.

namespace weft::detail {

class loop_shaper {
public:
    constexpr loop_shaper(schedule& plan, const tuning& how) : plan_(plan), how_(how), limits_(target_of(plan).loop) {}

    constexpr void run() {
        plan_.steps.own();
        plan_.phases.own();
        plan_.accesses.own();
        const vector<body> separate = std::move(plan_.bodies);
        const vector<instruction> lines = std::move(plan_.instructions);
        plan_.instructions.reserve(lines.size + 1);
        for (step& each : plan_.steps) {
            phase* const phases = plan_.phases.data + each.first_phase;
            for (int p = 0; p < each.phase_count; ++p) {
                if (phases[p].per_result) continue;
                phases[p].inner =
                    each.kind == step_kind::product ? columns_of(each, phases[p]) : inner_axis(each, phases[p]);
                if (each.inner == none) each.inner = phases[p].inner;
            }
            for (int p = 0; p < each.phase_count; ++p) {
                if (phases[p].per_result) phases[p].inner = innermost_kept(each, each.inner);
                mark_uniform_accesses(each, phases[p]);
                if (how_.for_device ? iterates(each, phases[p]) : each.kind == step_kind::loop)
                    mark_strided_accesses(each, phases[p], lines.data + separate.data[phases[p].body].first,
                                          separate.data[phases[p].body].count);
                phases[p].body = finish_body(each, phases[p], lines.data + separate.data[phases[p].body].first,
                                             separate.data[phases[p].body].count);
            }
        }
    }

private:
    struct known_body {
        const instruction* lines;
        int count;
        int transposed;
        int lane_bytes;
        std::uint64_t hash;

        constexpr bool operator==(const known_body& other) const {
            if (count != other.count || transposed != other.transposed || lane_bytes != other.lane_bytes) return false;
            for (int i = 0; i < count; ++i) {
                const instruction& x = lines[i];
                const instruction& y = other.lines[i];
                if (x.act != y.act || x.type != y.type || x.uniform != y.uniform || x.mode != y.mode ||
                    x.reach != y.reach || x.stride_from != y.stride_from || x.home != y.home ||
                    x.partner != y.partner || x.is_packed != y.is_packed || x.field != y.field || x.guard != y.guard ||
                    x.is_due_if_set != y.is_due_if_set || x.code != y.code || x.arity != y.arity ||
                    x.narrow_terms != y.narrow_terms || x.access != y.access || x.literal != y.literal ||
                    !is_same_operation(x.op, y.op))
                    return false;
                for (int k = 0; k < x.arity; ++k)
                    if (x.operand[k] != y.operand[k]) return false;
            }
            return true;
        }
    };

    /// Of the axes from `first` on, the one along which most accesses have unit stride. Stores count for more.
    constexpr int best_axis(const phase& loop, int first, int rank) const {
        int votes[max_rank]{};
        for (int s = 0; s < loop.access_count && rank - first > 1; ++s) {
            const access& each = plan_.accesses.data[loop.first_access + s];
            if (each.kind != access_kind::memory) continue;
            const buffer& memory = plan_.buffers.data[each.source];
            const int weight = each.mode == no_mode ? 2 : 3;
            if (each.view == entire) {
                votes[memory.col_major ? 0 : rank - 1] += weight;
                continue;
            }
            const view_map& map = plan_.views.data[each.view];
            const int unit = map.flat || memory.col_major ? 0 : plan_.shapes.data[memory.shape].rank - 1;
            int moving = 0;
            for (int j = 0; j < rank; ++j) moving += map.axis[j] != none ? 1 : 0;
            // A repeated vector costs little in either direction.
            for (int j = 0; j < rank && moving > 1; ++j)
                votes[j] += map.axis[j] == unit && map.step[j] == 1 ? weight : 0;
        }
        int best = rank > first ? rank - 1 : none;
        for (int j = rank - 2; j >= first; --j) best = votes[j] > votes[best] ? j : best;
        return best;
    }

    /// They are those of a narrow operand, which so is the one that kernels load as vectors.
    constexpr int columns_of(const step& each, const phase& tail) const {
        const int rank = plan_.shapes.data[each.shape].rank;
        const int side = narrow_side_of(plan_, each);
        if (side != none && count_matrix_axes(each) == 2) return rank - 2 + side;
        return best_axis(tail, rank - count_matrix_axes(each), rank);
    }

    constexpr int innermost_kept(const step& each, int inner) const {
        const int rank = plan_.shapes.data[each.shape].rank;
        for (int depth = 0; depth < rank; ++depth)
            if (!is_reduced(each, nested_axis(inner, rank, depth))) return nested_axis(inner, rank, depth);
        return none;
    }

    constexpr int inner_axis(const step& each, const phase& loop) const {
        const shape& domain = plan_.shapes.data[each.shape];
        // The phases around item loops share their slots, and so their order.
        const phase all{.body = none,
                        .first_access = each.first_access,
                        .access_count = each.access_count,
                        .inner = none,
                        .per_result = false};
        const int inner = best_axis(each.has_item_loops ? all : loop, 0, domain.rank);
        if (inner == none || !is_reduced(each, inner) || !is_constant(domain.extent[inner]) ||
            domain.extent[inner] > limits_.short_reduction)
            return inner;
        bool reduces = false;
        for (int s = 0; s < loop.access_count; ++s)
            reduces = reduces || plan_.accesses.data[loop.first_access + s].accumulates;
        const int next = domain.rank > 1 ? nested_axis(inner, domain.rank, 1) : none;
        if (!reduces || next == none || is_reduced(each, next)) return inner;
        return !is_constant(domain.extent[next]) || domain.extent[next] > domain.extent[inner] ? next : inner;
    }

    constexpr void mark_uniform_accesses(const step& each, const phase& loop) {
        const shape& domain = plan_.shapes.data[each.shape];
        const int inner = loop.inner;
        // Short rows are laid end to end, so there only what is the same in all of them counts as uniform.
        const bool joins_rows = inner != none && each.kind == step_kind::loop && is_constant(domain.extent[inner]) &&
                                domain.extent[inner] <= limits_.short_row;
        int position = inner;
        for (int a = 0; a < inner && loop.per_result; ++a) position -= is_reduced(each, a) ? 1 : 0;
        for (int s = 0; s < loop.access_count; ++s) {
            access& it = plan_.accesses.data[loop.first_access + s];
            if (it.kind == access_kind::slot) {
                it.uniform = !loop.per_result && is_reduced(each, inner) &&
                             (it.accumulates || !joins_rows || innermost_kept(each, inner) == none);
            } else if (it.kind == access_kind::extent || it.kind == access_kind::bounds) {
                it.uniform = true;
            } else if (it.view != entire && inner != none && it.mode == no_mode) {
                const view_map& map = plan_.views.data[it.view];
                it.uniform = map.axis[position] == none;
                for (int j = 0; joins_rows && j < plan_.shapes.data[map.shape].rank; ++j)
                    it.uniform = it.uniform && map.axis[j] == none;
            }
        }
    }

    /// Whether an access takes one element of each short row of its buffer, and each of them once. Strips would only
    /// pay if the loop could turn whole rows around, or used them again.
    constexpr bool picks_from_short_rows(const access& it, int inner) const {
        if (it.kind != access_kind::memory || it.uniform) return false;
        const view_map& map = plan_.views.data[it.view];
        const buffer& memory = plan_.buffers.data[it.source];
        const shape& whole = plan_.shapes.data[memory.shape];
        const int along = map.axis[inner];
        if (map.flat || along == none || !is_constant(map.step[inner])) return false;
        std::int64_t stride = map.step[inner];
        if (stride == 1 && along == (memory.col_major ? 0 : whole.rank - 1)) return false;
        for (int a = 0; a < whole.rank; ++a) {
            if (memory.col_major ? a >= along : a <= along) continue;
            if (!is_constant(whole.extent[a]) || !checked_product(stride, whole.extent[a], stride)) return false;
        }
        for (int j = 0; j < plan_.shapes.data[map.shape].rank; ++j)
            if (map.axis[j] == none || (memory.col_major ? map.axis[j] < along : map.axis[j] > along)) return false;
        return stride != 1 && greater_of(stride, -stride) <= limits_.longest_lane_stride;
    }

    /// The totals of columns go down the rows, and leave no room for strides.
    constexpr void mark_strided_accesses(const step& each, const phase& loop, const instruction* lines, int count) {
        const bool may_stride =
            loop.inner != none && !loop.per_result && (is_pointwise(each) || is_reduced(each, loop.inner));
        // Short rows are laid end to end, and only strips can count along those. Beside `float`, the numbers fit no
        // register.
        const bool has_long_rows =
            may_stride && how_.has(gain::integer_vectors) &&
            may_hold(vector_shape(plan_.shapes.data[each.shape].extent[loop.inner]), limits_.ragged_row + 1);
        for (int s = 0; s < loop.access_count; ++s) {
            access& it = plan_.accesses.data[loop.first_access + s];
            if (iterates(each, loop) || it.kind == access_kind::table) it.strided = !it.uniform;
            else if (it.kind == access_kind::iota)
                it.strided = has_long_rows && !it.uniform && lane_bytes_of(lines, count, false) == 8;
            else if (may_stride && it.view != entire) it.strided = picks_from_short_rows(it, loop.inner);
        }
    }

    constexpr bool have_one_stride(const access& a, const access& b, int inner) const {
        if (&a == &b) return true;
        if (a.source != b.source || !a.strided || a.kind != access_kind::memory || b.kind != access_kind::memory ||
            a.view == entire || b.view == entire || inner == none)
            return false;
        const view_map& x = plan_.views.data[a.view];
        const view_map& y = plan_.views.data[b.view];
        return x.border == none && y.border == none && x.flat == y.flat && x.axis[inner] == y.axis[inner] &&
               x.step[inner] == y.step[inner];
    }

    /// In a kernel that iterates, what does not move from one iteration to the next is held in registers.
    constexpr void choose_addressing(const step& each, const phase& loop, instruction* lines, int position) const {
        const access* const accesses = plan_.accesses.data + loop.first_access;
        instruction& line = lines[position];
        const access& it = accesses[line.access];
        const bool is_port = it.kind == access_kind::memory && it.source < plan_.ports.size;
        const bool has_place = is_port || it.kind == access_kind::slot;
        const bool stays = !is_port || plan_.ports[it.source].carried || plan_.ports[it.source].invariant;
        line.reach = !iterates(each, loop) ? addressing::strided : stays ? addressing::held : addressing::either;
        line.stride_from = 0;
        while (!have_one_stride(accesses[line.stride_from], it, loop.inner)) ++line.stride_from;
        for (int i = position; i >= 0 && line.reach == addressing::held; --i) {
            if (lines[i].reach != addressing::held) continue;
            const access& other = accesses[lines[i].access];
            if (i == position ||
                (has_place && other.kind == it.kind && other.source == it.source && other.view == it.view))
                line.home = i;
        }
    }

    /// A floating sum of products that nothing else uses takes their factors as further operands, and fuses them in.
    static constexpr void take_factors(instruction& sum, const instruction* lines, int count) {
        const instruction& terms = lines[sum.operand[0]];
        if (sum.code != opcode::add || terms.act != action::apply || terms.code != opcode::multiply ||
            !is_floating(sum.type))
            return;
        int uses = 0;
        for (int i = 0; i < count; ++i)
            for (int k = 0; k < lines[i].arity; ++k) uses += lines[i].operand[k] == sum.operand[0] ? 1 : 0;
        for (int k = 0; k < 2 && uses == 1; ++k) sum.operand[sum.arity++] = terms.operand[k];
    }

    /// The floating type whose masks fill a register of a loop.
    static constexpr element_type mask_type(const body& code) {
        return code.loop.lane_bytes == 4 ? element_type::f32 : element_type::f64;
    }

    /// Comparing floating numbers gives a mask of their width, and so does logic on such masks. Integers that fill a
    /// register give the masks of the floating type of their width.
    constexpr element_type truth_carrier(const instruction& line, const instruction& a, const instruction& b,
                                         const body& code) const {
        if (is_comparison(line.code) && !is_floating(a.type))
            return size_of(a.type) == code.loop.lane_bytes && !how_.for_device ? mask_type(code) : line.type;
        if (is_comparison(line.code)) return a.type;
        return is_logical(line.code) && a.type == line.type && a.carrier == b.carrier ? a.carrier : line.type;
    }

    /// Whether the condition of a `where` on values of `type` can come from memory as a mask of their width.
    constexpr bool can_load_as_mask(const instruction& condition, element_type type, const body& code) const {
        return condition.act == action::load && !condition.uniform && condition.reach == addressing::contiguous &&
               is_floating(type) && size_of(type) == code.loop.lane_bytes && !how_.for_device;
    }

    /// The access that a light loop over a matrix should transpose in registers: the only one without unit stride, if
    /// that is read, fills whole vectors, and has unit stride the other way.
    constexpr int transposed_access(const step& each, const phase& loop, const body& code) const {
        if (!is_pointwise(each) || each.iterates || plan_.shapes.data[each.shape].rank != 2 ||
            code.cost > limits_.light_cost)
            return none;
        int found = none;
        for (int s = 0; s < loop.access_count; ++s) {
            const access& it = plan_.accesses.data[loop.first_access + s];
            if (it.strided) return none;
            if (it.uniform || has_unit_stride(plan_, it, loop.inner)) continue;
            if (found != none || it.mode != no_mode || !is_floating(it.type) ||
                size_of(it.type) != code.loop.lane_bytes || !has_unit_stride(plan_, it, 1 - loop.inner))
                return none;
            found = s;
        }
        return found;
    }

    /// Values of eight bytes take two registers only beside `float`, or a type that widens to it. Simple work on narrow
    /// integers fills a register too, if the loop `is_flat`.
    static constexpr int lane_bytes_of(const instruction* lines, int count, bool is_flat) {
        int bytes = 1;
        for (int i = 0; i < count; ++i) {
            const instruction& line = lines[i];
            if (compute_type_of(line.type) == element_type::f32) return 4;
            if (bytes == 8) continue;
            const bool is_plain = line.act == action::literal || line.act == action::load ||
                                  line.act == action::store ||
                                  (line.act == action::apply &&
                                   (has_integer_vectors(line.code) || is_logical(line.code) || is_bitwise(line.code)));
            bytes = greater_of(greater_of(bytes, size_of(line.type)), is_plain && is_flat ? 1 : 4);
        }
        return bytes;
    }

    constexpr bool has_strides(const phase& loop) const {
        for (int s = 0; s < loop.access_count; ++s)
            if (plan_.accesses.data[loop.first_access + s].strided) return true;
        return false;
    }

    /// Appends a body, or finds its equal.
    constexpr int finish_body(const step& each, const phase& loop, const instruction* source, int count) {
        body code{.first = plan_.instructions.size, .count = count};
        instruction* const lines = plan_.instructions.data + code.first;
        std::uint64_t hash = 0;
        code.loop.lane_bytes =
            lane_bytes_of(source, count,
                          is_pointwise(each) && !each.iterates && !how_.for_device && how_.has(gain::integer_vectors) &&
                              needs_no_strips(plan_, loop) && !has_strides(loop));
        for (int i = 0; i < count; ++i) {
            instruction& line = lines[i] = source[i];
            if (line.act == action::apply) {
                line.uniform = true;
                for (int k = 0; k < line.arity; ++k) line.uniform = line.uniform && lines[line.operand[k]].uniform;
                instruction& a = lines[line.operand[0]];
                if (line.code == opcode::where && can_load_as_mask(a, line.type, code)) a.carrier = line.type;
                if (line.type == element_type::boolean)
                    line.carrier = truth_carrier(line, a, lines[line.operand[line.arity - 1]], code);
            } else if (line.access != none) {
                const access& it = plan_.accesses.data[loop.first_access + line.access];
                line.uniform = it.uniform && !has_table(line.act);
                if (it.strided && it.kind == access_kind::iota) line.act = action::count;
                if (it.strided) choose_addressing(each, loop, lines, i);
                if (line.reach == addressing::held && line.type == element_type::boolean && !how_.for_device)
                    line.carrier = mask_type(code);
                if (line.act == action::reduce && how_.fusing && !how_.for_device) take_factors(line, source, count);
                if (const instruction& index = lines[line.operand[0]]; has_table(line.act) &&
                                                                       index.act == action::load && !index.uniform &&
                                                                       index.reach == addressing::contiguous)
                    line.home = index.access;
            }
            if (!line.uniform)
                code.cost += line.act == action::apply ? line.op->cost
                             : has_table(line.act)     ? line.arity * division_cost
                                                       : 1;
            hash = (hash + static_cast<std::uint64_t>(line.literal) +
                    static_cast<std::uint64_t>(static_cast<int>(line.code) * 512 + line.operand[0] + 1)) *
                   hash_factor;
        }
        if (code.cost <= limits_.unrolled_cost && how_.has(gain::paired_fields) && has_strides(loop)) {
            find_structs(plan_, loop, lines, count, code.loop.lane_bytes);
            pair_fields(plan_, loop, lines, count, code.loop.lane_bytes);
        }
        code.loop.transposed = transposed_access(each, loop, code);
        if (iterates(each, loop)) code.loop.rows = row_blocking::iterations;
        const int index = index_.intern(known_, known_body{.lines = lines,
                                                           .count = count,
                                                           .transposed = code.loop.transposed,
                                                           .lane_bytes = code.loop.lane_bytes,
                                                           .hash = hash});
        if (index < plan_.bodies.size) return index;
        plan_.instructions.size += count;
        return plan_.bodies.push(code);
    }

    schedule& plan_;
    const tuning& how_;
    const loop_tuning& limits_;
    vector<known_body> known_;
    intern_index index_;
};

constexpr void shape_loops(schedule& plan, const tuning& how) { loop_shaper(plan, how).run(); }

}  // namespace weft::detail
