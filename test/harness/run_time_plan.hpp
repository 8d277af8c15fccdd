#pragma once

#include <doctest/doctest.h>

#include <array>
#include <harness/arrays.hpp>
#include <harness/run_time_calls.hpp>
#include <weft/weft.hpp>

// Runs a plan that was made at run time. The drivers are the real ones, and an interpreter stands in for the kernels.

namespace harness {

/// Serves graphs of float, double, `float16`, `std::int64_t` and bool.
class body_interpreter {
public:
    static inline const detail::schedule* plan = nullptr;

    template <int Body>
    static void run(const detail::simd::cursor* accesses, std::int64_t columns, std::int64_t rows) {
        body_interpreter(Body, accesses).run_rows(columns, rows);
    }

    template <int Body>
    static void merge(const detail::simd::cursor* accesses, std::int64_t columns, std::int64_t rows) {
        body_interpreter(Body, accesses).merge_rows(columns, rows);
    }

private:
    body_interpreter(int body, const detail::simd::cursor* accesses)
        : lines_(plan->instructions.data + plan->bodies[body].first,
                 static_cast<std::size_t>(plan->bodies[body].count)),
          accesses_(accesses),
          transposed_(plan->bodies[body].loop.transposed) {}

    [[nodiscard]] std::int64_t stride_of(int access, detail::element_type type) const {
        for (const detail::instruction& line : lines_)
            if (line.access == access && line.stride_from != detail::none)
                return accesses_[line.stride_from].next_column;
        return access == transposed_ ? accesses_[access].next_column : size_of(type);
    }

    [[nodiscard]] detail::address at(int access, detail::element_type type, std::int64_t column,
                                     std::int64_t row) const {
        return accesses_[access].at + row * accesses_[access].next_row + column * stride_of(access, type);
    }

    void accumulate(const detail::instruction& line, std::int64_t column, std::int64_t row, detail::bits value,
                    detail::bits position) const {
        const detail::element_type type = line.op->reduction.accumulator(line.type);
        const detail::address total = at(line.access, type, column, row);
        const bool has_index = detail::ops::finds_index(line.code);
        const detail::address index = has_index ? at(line.access + 1, detail::element_type::i64, column, row) : 0;
        detail::plain::reduction_state state{{detail::plain::read(type, total)}};
        if (has_index) state.field[1] = detail::plain::read(detail::element_type::i64, index);
        functions_for(line.op, type).reduction.step(state, value, position);
        detail::plain::write(type, total, state.field[0]);
        if (has_index) detail::plain::write(detail::element_type::i64, index, state.field[1]);
    }

    /// Returns what a gather reads.
    [[nodiscard]] detail::bits look_up(const detail::instruction& line, std::int64_t index, detail::bits term,
                                       std::int64_t column, std::int64_t row) const {
        const auto& bounds = *detail::pointer_to<detail::index_bounds>(accesses_[line.partner].at);
        if (index < 0 || index >= bounds.choices) return bounds.call->report(index, bounds.choices, *bounds.where), 0;
        const bool moves = line.reach == detail::addressing::strided;
        const detail::address chosen = at(line.access, line.type, moves ? column : 0, row) +
                                       index * (line.is_packed ? size_of(line.type) : bounds.stride);
        const detail::bits found = detail::plain::read(line.type, chosen);
        if (line.act == detail::action::scatter)
            detail::plain::write(line.type, chosen,
                                 function_for(detail::operation_of<detail::ops::add>, line.type)({found, term}));
        return found;
    }

    /// Whether the body has the condition of a loop, which holds in no column.
    [[nodiscard]] bool has_ended(std::int64_t columns) const {
        const detail::instruction& last = lines_.back();
        if (last.act != detail::action::test || last.partner == detail::none) return false;
        const detail::instruction& condition = lines_[static_cast<std::size_t>(last.partner)];
        for (std::int64_t column = 0; column < columns; ++column)
            if (detail::plain::read(condition.type, place_of(condition, column, 0)) != 0) return false;
        return true;
    }

    /// An element leaves the iterations of a loop as soon as its own test allows. As in a kernel, a few stragglers of
    /// an
    /// unbounded loop are left to the driver.
    void run_rows(std::int64_t columns, std::int64_t rows) const {
        if (has_ended(columns)) return;
        std::vector<detail::bits> values(lines_.size());
        std::vector<bool> has_left(static_cast<std::size_t>(columns));
        const std::int64_t stragglers = rows == detail::unbounded ? columns / detail::simd::straggling_share : 0;
        for (std::int64_t row = 0; row < rows && std::ranges::count(has_left, false) > stragglers; ++row) {
            for (std::int64_t column = 0; column < columns; ++column) {
                auto is_done = has_left[static_cast<std::size_t>(column)];
                for (std::size_t k = 0; k < lines_.size() && !is_done; ++k) {
                    values[k] = execute(lines_[k], values.data(), lines_[k].uniform ? 0 : column, row);
                    if (lines_[k].act == detail::action::test) is_done = (values[k] != 0) != lines_[k].is_due_if_set;
                }
            }
        }
    }

    /// The second field of a pair lies behind the first.
    [[nodiscard]] detail::address place_of(const detail::instruction& line, std::int64_t column,
                                           std::int64_t row) const {
        if (line.reach != detail::addressing::second_field) return at(line.access, line.type, column, row);
        return at(line.partner, line.type, column, row) + size_of(line.type);
    }

    detail::bits execute(const detail::instruction& line, const detail::bits* values, std::int64_t column,
                         std::int64_t row) const {
        const auto operand = [&](int k) { return k < line.arity ? values[line.operand[k]] : 0; };
        const auto type_of = [&](int position) { return lines_[static_cast<std::size_t>(position)].type; };
        switch (line.act) {
        case detail::action::literal: return line.literal;
        case detail::action::load: return detail::plain::read(line.type, place_of(line, column, row));
        case detail::action::count: return at(line.access, line.type, column, row);
        case detail::action::test: return operand(0);
        case detail::action::gather:
        case detail::action::scatter: return look_up(line, operand(0) + line.literal, operand(1), column, row);
        case detail::action::reduce:
            accumulate(line, column, row, converted(line.type, line.op->reduction.accumulator(line.type), operand(0)),
                       operand(1));
            return 0;
        case detail::action::apply:
            if (line.guard != detail::none && (values[line.guard] != 0) != line.is_due_if_set) return operand(0);
            if (line.code == opcode::cast)
                return detail::plain::converted(type_of(line.operand[0]), line.type, operand(0));
            return function_for(line.op, type_of(line.operand[0]))({operand(0), operand(1), operand(2)});
        default: break;
        }
        const detail::address to = place_of(line, column, row);
        const bool adds = line.mode == detail::add_to_mode;
        const detail::operation* const joins = line.code == opcode::subtract
                                                   ? detail::operation_of<detail::ops::subtract>
                                                   : detail::operation_of<detail::ops::add>;
        detail::plain::write(
            line.type, to,
            adds ? function_for(joins, line.type)({detail::plain::read(line.type, to), operand(0)}) : operand(0));
        return 0;
    }

    void merge_rows(std::int64_t columns, std::int64_t rows) const {
        for (const detail::instruction& line : lines_) {
            for (std::int64_t i = columns; i < rows * columns && line.act == detail::action::reduce; ++i) {
                const auto part = [&](int access, detail::element_type type) {
                    return detail::plain::read(type, at(access, type, i % columns, i / columns));
                };
                accumulate(line, i % columns, 0, part(line.access, line.op->reduction.accumulator(line.type)),
                           detail::ops::finds_index(line.code) ? part(line.access + 1, detail::element_type::i64) : 0);
            }
        }
    }

    std::span<const detail::instruction> lines_;
    const detail::simd::cursor* accesses_;
    int transposed_;
};

template <detail::element_type Type, int... Kinds>
detail::simd::driver driver_for(detail::simd::driving how, std::integer_sequence<int, Kinds...>) {
    return std::array{detail::simd::driver_of<static_cast<detail::simd::driving>(Kinds), Type>()...}.at(
        static_cast<std::size_t>(how));
}

inline void run_steps(detail::frame& call) {
    static constexpr auto kernels = []<int... Bodies>(std::integer_sequence<int, Bodies...>) {
        return std::array<detail::simd::kernel, sizeof...(Bodies)>{
            {{body_interpreter::run<Bodies>, body_interpreter::merge<Bodies>}...}};
    }(std::make_integer_sequence<int, 600>{});
    REQUIRE(call.plan->bodies.size <= std::ssize(kernels));
    body_interpreter::plan = call.plan;
    std::vector<detail::location> locations(static_cast<std::size_t>(most_accesses(*call.plan)));
    std::vector<detail::simd::cursor> cursors(locations.size());
    std::vector<detail::simd::driver> drivers;
    for (int s = 0; s < call.plan->steps.size; ++s) {
        const auto [how, type, first] = detail::simd::key_of(*call.plan, s);
        const auto kinds = std::make_integer_sequence<int, static_cast<int>(detail::simd::driving::call)>{};
        drivers.push_back(first != detail::none               ? run_call_by_table
                          : type == detail::element_type::f32 ? driver_for<detail::element_type::f32>(how, kinds)
                          : type == detail::element_type::f16 ? driver_for<detail::element_type::f16>(how, kinds)
                          : is_floating(type)                 ? driver_for<detail::element_type::f64>(how, kinds)
                                                              : driver_for<detail::element_type::i64>(how, kinds));
    }
    detail::simd::context run{
        .call = call, .kernels = kernels.data(), .locations = locations.data(), .cursors = cursors.data()};
    detail::simd::execute<true, detail::simd::feature::all>(run, drivers.data(), detail::simd::unobserved{});
}

inline void run_nodes(detail::frame& call) {
    std::vector<detail::plain::node_function> functions;
    for (int id = 0; id < call.plan->placements.size; ++id) {
        const detail::node& n = *detail::plain::entry_at(*call.plan, id);
        functions.push_back({});
        if (call.plan->placements[id].buffer == detail::none || n.arity == 0 || is_scan(n)) continue;
        if (n.kind == detail::family::call) functions.back().kernel = reference_kernel_for(n.op);
        else if (n.kind == detail::family::cumsum)
            functions.back() = functions_for(detail::operation_of<detail::ops::sum>, n.type);
        else if (is_fusible(n.kind) && n.kind != detail::family::contract && n.code != opcode::cast)
            functions.back() = functions_for(n.op, detail::plain::operand_type(*call.plan, id));
    }
    detail::plain::interpret(call, functions.data());
}

/// Plans a traced graph, and the bodies of its scans.
inline void finish(detail::schedule& plan, bool fusing, const weft::target_record& machine = weft::default_target) {
    run_passes(
        plan, 0, detail::pass_count,
        {.fusing = fusing, .gains_off = detail::gains_off<weft::without<weft::gain::inlining>>, .machine = machine});
    const detail::scan_list scans = find_scans(plan);
    std::vector<detail::schedule> bodies;
    for (const int step : scans.firsts) {
        bodies.push_back(open_body(plan, step, bodies.empty() ? plan : bodies.back()));
        finish(bodies.back(), fusing, machine);
    }
    if (!bodies.empty()) detail::body_joiner(plan, scans, bodies.data()).run();
}

/// Binds the arrays, poisons the workspace, and lets `backend` run. `threads` cut even the least work, and run one
/// after another on the calling thread.
inline weft::status call(const detail::schedule& plan, std::vector<array>& arrays, void (*backend)(detail::frame&),
                         int threads = 1) {
    std::vector<detail::argument> arguments;
    for (const array& each : arrays) {
        detail::argument& passed =
            arguments.emplace_back(detail::argument{each.origin(), {1}, {}, each.target().declared.rank});
        for (int a = 0; a < passed.rank; ++a) passed.extents[a] = each.extents[a], passed.strides[a] = each.strides[a];
    }
    const auto numbers = [](int count) { return std::vector<std::int64_t>(detail::room_for(count)); };
    std::vector<detail::footprint> footprints(arrays.size());
    std::vector<detail::strided> buffers(detail::room_for(plan.buffers.size));
    auto dims = numbers(plan.dims.size);
    auto values = numbers(plan.formulas.size);
    auto offsets = numbers(plan.buffers.size);
    auto heights = numbers(skyline_size(plan));
    detail::workspace_memory memory;
    detail::frame current{&plan, values.data(), buffers.data(), 0, {}};
    current.threads.size = threads;
    current.threads.least_work = 1;
    current.threads.launch = [](void*, int count, weft::task work) {
        while (count-- > 0) work(count);
    };
    const detail::call_tables tables{arguments.data(), footprints.data(), dims.data(),   values.data(),
                                     buffers.data(),   offsets.data(),    heights.data()};
    detail::message complaint;
    detail::binding checks(plan, tables, false, complaint);
    if (!checks.check(0, &detail::binding::meets) ||
        !detail::find_room(checks, memory, current.scratch, current.threads, complaint))
        return detail::failure("", complaint);
    if (memory.size() > 0) std::memset(memory.data(), 0xff, static_cast<std::size_t>(memory.size()));
    backend(current);
    return current.stray.seen ? detail::failure("", current.stray) : weft::status();
}

}  // namespace harness
