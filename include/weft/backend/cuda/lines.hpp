#pragma once

#include <weft/backend/access.hpp>
#include <weft/backend/cuda/body.hpp>
#include <weft/ops/packet.hpp>

// Turns a loop or a product of a plan into types, and its streams into routes. Equal steps become the same type.

namespace weft::detail::gpu::inline WEFT_ISA {

constexpr bool has_route(const stream& it) { return it.kind != stream_kind::slot && it.kind != stream_kind::product; }

/// The routes of a step are its streams ahead of `end`, but for slots and the product.
constexpr int routes_before(const schedule& plan, const step& each, int end) {
    int count = 0;
    for (int s = each.first_stream; s < end; ++s) count += has_route(plan.streams.data[s]) ? 1 : 0;
    return count;
}

constexpr int end_of_routes(const schedule& plan, const step& each) {
    const phase& last = plan.phases.data[each.first_phase + each.phase_count - 1];
    return last.first_stream + last.stream_count;
}

constexpr origin_kind origin_of(const schedule& plan, const stream& it) {
    if (it.kind != stream_kind::memory)
        return it.kind == stream_kind::slot      ? origin_kind::slot
               : it.kind == stream_kind::product ? origin_kind::product
               : it.kind == stream_kind::iota    ? origin_kind::iota
                                                 : origin_kind::immediate;
    if (it.view == entire) return origin_kind::memory;
    const view_map& map = plan.views.data[it.view];
    for (int j = 0; j < plan.shapes.data[map.shape].rank; ++j)
        if (map.axis[j] != none) return origin_kind::memory;
    return origin_kind::single;
}

constexpr int slots_of(const step& each) { return each.kind == step_kind::product ? 1 : each.slots; }

/// A product as a reduction: its sum is in the first slot.
template <class T, class Wide>
struct finished_product {
    using type = T;

    template <class Cursor, class Values>
    WEFT_BODY static void run(Cursor& at, Values&, chunk<T, 1>& to) {
        to.at[0] = static_cast<T>(from_bits<Wide>(at.slot[0]));
    }
};

/// A product is its tail alone, or a reduction over its depth whose tail runs once for each result. That reduction
/// sums in the type of other reductions, or in its own.
enum class product_form : unsigned char { tail, wide_sum, own_sum };

template <const schedule& Plan, int Step, product_form Form = product_form::wide_sum>
class step_types {
    static constexpr step each = Plan.steps.data[Step];

    template <class T>
    using sum_of = std::conditional_t<Form == product_form::wide_sum && std::is_same_v<T, float>, double, T>;

    template <int Stream>
    static constexpr auto load() {
        constexpr stream it = Plan.streams.data[Stream];
        using T = element_t<it.type>;
        constexpr bits figure = it.kind == stream_kind::slot ? it.source : routes_before(Plan, each, Stream);
        if constexpr (it.kind == stream_kind::product && Form != product_form::tail)
            return finished_product<T, sum_of<T>>{};
        else return loading<T, origin_of(Plan, it), figure>{};
    }

    template <int Line, int... Ks>
    static constexpr auto apply(std::integer_sequence<int, Ks...>) {
        constexpr instruction line = Plan.instructions.data[Line];
        return applying<element_t<line.type>, described_t<line.op>, operand_of(line, Ks)...>{};
    }

    template <int Line, int Stream>
    static constexpr auto store() {
        constexpr instruction line = Plan.instructions.data[Line];
        constexpr stream to = Plan.streams.data[Stream];
        using T = element_t<line.type>;
        if constexpr (line.act == action::reduce && line.b != none)
            return reducing<T, T, described_t<line.op>, to.source, to.value, line.a, line.b>{};
        else if constexpr (line.act == action::reduce)
            return reducing<T, element_t<to.type>, described_t<line.op>, to.source, to.value, line.a>{};
        else if constexpr (to.kind == stream_kind::slot) return keeping<T, to.source, line.a>{};
        else {
            using joining = std::conditional_t<line.code == opcode::subtract, ops::subtract, ops::add>;
            return storing<T, std::conditional_t<line.mode == add_to_mode, joining, ops::copy>,
                           routes_before(Plan, each, Stream), line.a>{};
        }
    }

    template <int Line, int FirstStream>
    static constexpr auto line_type() {
        constexpr instruction line = Plan.instructions.data[Line];
        if constexpr (line.act == action::literal)
            return loading<element_t<line.type>, origin_kind::literal, line.literal>{};
        else if constexpr (line.act == action::load) return load<FirstStream + line.stream>();
        else if constexpr (line.act == action::apply)
            return apply<Line>(std::make_integer_sequence<int, arity_of(line)>{});
        else return store<Line, FirstStream + line.stream>();
    }

    template <int Phase, int... Lines>
    static constexpr auto phase_with(std::integer_sequence<int, Lines...>) {
        constexpr phase loop = Plan.phases.data[Phase];
        constexpr int first = Plan.bodies.data[loop.body].first;
        constexpr bool per_result = loop.per_result || each.kind == step_kind::product;
        return phase_of<per_result, decltype(line_type<first + Lines, loop.first_stream>())...>{};
    }

    template <int Phase>
    static constexpr auto phase_type() {
        return phase_with<Phase>(
            std::make_integer_sequence<int, Plan.bodies.data[Plan.phases.data[Phase].body].count>{});
    }

    template <int... Phases>
    static constexpr auto phases_with(std::integer_sequence<int, Phases...>) {
        if constexpr (each.kind != step_kind::product) {
            return phase_list<decltype(phase_type<each.first_phase + Phases>())...>{};
        } else if constexpr (Form != product_form::tail) {
            constexpr element_type type = Plan.streams.data[each.first_stream].type;
            using T = element_t<type>;
            using terms = phase_of<false, decltype(load<each.first_stream>()), decltype(load<each.first_stream + 1>()),
                                   applying<T, ops::loose_multiply, 0, 1>, reducing<T, sum_of<T>, ops::add, 0, 0, 2>>;
            return phase_list<terms, decltype(phase_type<each.first_phase>())>{};
        } else {
            return phase_type<each.first_phase>();
        }
    }

public:
    static constexpr auto phases() { return phases_with(std::make_integer_sequence<int, each.phase_count>{}); }

    static constexpr int routes = routes_before(Plan, each, end_of_routes(Plan, each));
    static constexpr int slots = slots_of(each);
};

/// The axes of a loop. A product's depth is an axis after those of its result.
struct loop_axes {
    int rank;
    unsigned swept;  ///< those along which the threads of one result move: all, if nothing is reduced
    int swept_rank;
    int kept_rank;

    constexpr bool sweeps(int axis) const { return (swept >> axis & 1) != 0; }
};

constexpr loop_axes axes_of(const schedule& plan, const step& each) {
    const int rank = plan.shapes.data[each.shape].rank;
    if (each.kind == step_kind::product) return {rank + 1, 1U << rank, 1, rank};
    if (each.attribute == 0) return {rank, ~0U, greater_of(rank, 1), 0};
    loop_axes axes{rank, static_cast<unsigned>(each.attribute), 0, 0};
    for (int a = 0; a < rank; ++a) ++(axes.sweeps(a) ? axes.swept_rank : axes.kept_rank);
    return axes;
}

/// Whether stream `s` of a step has strides for `axis` of its loop.
constexpr bool has_axis(const schedule& plan, const step& each, int s, int axis) {
    if (each.kind != step_kind::product)
        return !plan.streams.data[each.first_stream + s].per_result || (each.attribute >> axis & 1) == 0;
    const int rank = plan.shapes.data[each.shape].rank;
    const int columns = (each.attribute & has_columns) != 0 ? rank - 1 : none;
    const int rows = (each.attribute & has_rows) == 0 ? none : rank - (columns != none ? 2 : 1);
    if (axis == rank) return s < 2 && (each.attribute & has_depth) != 0;
    return s > 1 || axis != (s == 0 ? columns : rows);
}

/// Stream `s` of a step, with a stride for each axis of the loop. The origin of a constant is its value.
constexpr access locate_in_loop(const frame& call, const step& each, int s) {
    const schedule& plan = *call.plan;
    const stream& it = plan.streams.data[each.first_stream + s];
    access own{};
    if (it.kind == stream_kind::constant || it.kind == stream_kind::extent)
        return own.origin = immediate_of(call, it), own;
    own.stride[0] = 1;
    for (int a = 0; a < max_rank && it.kind == stream_kind::memory; ++a)
        own.origin = call.buffers[it.source].origin, own.stride[a] = call.buffers[it.source].stride[a];
    look_through(call, it.view, own);
    access spread{};
    spread.origin = own.origin;
    const int rank = axes_of(plan, each).rank;
    // The right operand of a product has its depth ahead of its columns.
    const bool swaps = each.kind == step_kind::product && s == 1 && (each.attribute & has_columns) != 0;
    for (int position = 0, taken = 0; position < rank; ++position) {
        const int a = swaps && position >= rank - 2 ? 2 * rank - 3 - position : position;
        if (has_axis(plan, each, s, a)) spread.stride[a] = own.stride[taken++];
    }
    return spread;
}

/// The extents of a loop's axes, and its routes with the sizes of their elements.
struct loop_nest {
    loop_axes axes;
    box domain;
    access* routes;
    int* sizes;
    int route_count = 0;

    constexpr loop_nest(const frame& call, const step& each, access* room, int* room_for_sizes)
        : axes(axes_of(*call.plan, each)), domain(call, each.shape), routes(room), sizes(room_for_sizes) {
        if (each.kind == step_kind::product) domain.count[domain.rank] = call.value(each.depth);
        for (int s = each.first_stream; s < end_of_routes(*call.plan, each); ++s) {
            if (!has_route(call.plan->streams.data[s])) continue;
            sizes[route_count] = size_of(call.plan->streams.data[s].type);
            routes[route_count++] = locate_in_loop(call, each, s - each.first_stream);
        }
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
