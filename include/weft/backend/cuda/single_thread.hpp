#pragma once

#include <weft/backend/cuda/lines.hpp>
#include <weft/schedule/workspace.hpp>

// A whole plan with static extents as the code of one thread. Every stride and count is a template argument, so that
// small temporaries end up in registers.

namespace weft::detail::gpu::inline WEFT_ISA {

/// `Buffer` is `none` for a constant or an iota.
template <int Buffer, std::int64_t Origin, std::int64_t... Strides>
struct fixed_route {
    WEFT_BODY static route<sizeof...(Strides)> in([[maybe_unused]] char* const* buffers) {
        // nvcc takes no pack in a designated initialiser.
        route<sizeof...(Strides)> made{};
        if constexpr (Buffer == none) made.value = Origin;
        else made.origin = buffers[Buffer] + Origin;
        int axis = 0;
        ((made.stride[axis++] = Strides), ...);
        return made;
    }
};

/// Calls `f` for each index of the axes with these counts, of which the first runs fastest.
template <std::int64_t... Counts, class Function>
WEFT_BODY void for_each_fixed(std::int64_t* index, const Function& f) {
    constexpr std::int64_t total = (1 * ... * Counts);
    const std::int64_t count[] = {Counts..., 1};
    WEFT_DEVICE_UNROLL(total <= 64 && total > 0 ? total : 1)
    for (std::int64_t position = 0; position < total; ++position) {
        unravel<sizeof...(Counts)>(position, count, index);
        f();
    }
}

template <std::int64_t... Counts>
struct fixed_counts {};

template <class Phases, int Slots, class Swept, class Kept, class... Routes>
struct fixed_step;

template <class... Phases, int Slots, std::int64_t... Swept, std::int64_t... Kept, class... Routes>
struct fixed_step<phase_list<Phases...>, Slots, fixed_counts<Swept...>, fixed_counts<Kept...>, Routes...> {
    static constexpr int rank = sizeof...(Swept) + sizeof...(Kept);

    WEFT_BODY static void run(char* const* buffers) {
        const route<rank> routes[] = {Routes::in(buffers)...};
        cursor<rank, Slots, 1> at{.routes = routes, .index = {}, .valid = 1, .has_partial_vector = false, .slot = {}};
        for_each_fixed<Kept...>(at.index + sizeof...(Swept), [&] { (run_phase<Phases>(at), ...); });
    }

    template <class Phase>
    WEFT_BODY static void run_phase(cursor<rank, Slots, 1>& at) {
        Phase::start(at.slot);
        if constexpr (Phase::per_result) Phase::template run<1>(at);
        else for_each_fixed<Swept...>(at.index, [&] { Phase::template run<1>(at); });
    }
};

struct idle_step {
    WEFT_BODY static void run(char* const*) {}
};

/// A step on packed buffers that each start at 0, with its swept axes first.
template <int Routes>
struct packed_step {
    std::int64_t count[max_rank + 1];
    int buffer[unsigned{Routes}];
    std::int64_t origin[unsigned{Routes}];
    std::int64_t stride[unsigned{Routes}][max_rank + 1];
};

template <int Routes, int Buffers>
constexpr packed_step<Routes> pack_step(const schedule& plan, const step& each) {
    strided buffers[unsigned{Buffers}] = {};
    for (int b = 0; b < Buffers; ++b) {
        const shape& s = plan.shapes[plan.buffers[b].shape];
        for (std::int64_t level = 0, stride = size_of(plan.buffers[b].type); level < s.rank; ++level) {
            const std::int64_t a = plan.buffers[b].col_major ? level : s.rank - 1 - level;
            buffers[b].stride[a] = stride;
            stride *= s.extent[a];
        }
    }
    location found[unsigned{Routes}] = {};
    int sizes[unsigned{Routes}] = {};
    const loop_nest nest(frame{.plan = &plan, .values = nullptr, .buffers = buffers, .scratch = 0, .stray = {}}, each,
                         found, sizes);
    packed_step<Routes> made{.count = {1}, .buffer = {}, .origin = {}, .stride = {}};
    for (int s = each.first_access, r = 0; r < Routes; ++s) {
        if (!has_route(plan.accesses[s])) continue;
        made.buffer[r] = plan.accesses[s].kind == access_kind::memory ? plan.accesses[s].source : none;
        made.origin[r] = found[r].origin;
        ++r;
    }
    int next[] = {0, nest.axes.swept_rank};
    for (int axis = nest.axes.rank - 1; axis >= 0; --axis) {
        const int a = next[nest.axes.sweeps(axis) ? 0 : 1]++;
        made.count[a] = nest.domain.count[axis];
        for (int r = 0; r < Routes; ++r) made.stride[r][a] = found[r].stride[axis];
    }
    return made;
}

template <const schedule& Plan, int Step>
struct fixed_step_for {
    using types = step_types<Plan, Step, product_form::own_sum>;
    static constexpr loop_axes axes = axes_of(Plan, Plan.steps.data[Step]);
    static constexpr packed_step<types::routes> packed =
        pack_step<types::routes, Plan.buffers.size>(Plan, Plan.steps.data[Step]);

    template <int Route, int... Axes>
    static constexpr auto route_type(std::integer_sequence<int, Axes...>) {
        return fixed_route<packed.buffer[Route], packed.origin[Route], packed.stride[Route][Axes]...>{};
    }

    template <int... Swept, int... Kept, int... Routes>
    static constexpr auto with(std::integer_sequence<int, Swept...>, std::integer_sequence<int, Kept...>,
                               std::integer_sequence<int, Routes...>) {
        using all_axes = std::make_integer_sequence<int, axes.swept_rank + axes.kept_rank>;
        return fixed_step<decltype(types::phases()), types::slots, fixed_counts<packed.count[Swept]...>,
                          fixed_counts<packed.count[axes.swept_rank + Kept]...>,
                          decltype(route_type<Routes>(all_axes{}))...>{};
    }

    static constexpr auto type() {
        return with(std::make_integer_sequence<int, axes.swept_rank>{},
                    std::make_integer_sequence<int, axes.kept_rank>{},
                    std::make_integer_sequence<int, types::routes>{});
    }
};

template <class T, std::int64_t Count>
struct fixed_buffer {
    T elements[Count > 0 ? static_cast<std::size_t>(Count) : 1];
};

template <class... Buffers>
struct fixed_buffers {};

template <int Ports, class Temporaries, class... Steps>
struct fixed_plan;

template <int Ports, class... Temporaries, class... Steps>
struct fixed_plan<Ports, fixed_buffers<Temporaries...>, Steps...> {
    /// `buffers` has the ports, and room for the temporaries.
    WEFT_BODY static void run(char** buffers) { with(buffers, Temporaries{}...); }

    WEFT_BODY static void with(char** buffers, Temporaries&&... temporaries) {
        [[maybe_unused]] int next = Ports;
        ((buffers[next++] = reinterpret_cast<char*>(temporaries.elements)), ...);
        (Steps::run(buffers), ...);
    }
};

template <const schedule& Plan, int Step>
constexpr auto fixed_step_type() {
    if constexpr (does_work(Plan.steps.data[Step])) return fixed_step_for<Plan, Step>::type();
    else return idle_step{};
}

template <const schedule& Plan, int Buffer>
constexpr auto fixed_buffer_type() {
    constexpr buffer it = Plan.buffers.data[Buffer];
    constexpr std::int64_t count = bytes_of(Plan.shapes.data[it.shape], element_type::u8, nullptr);
    return fixed_buffer<element_t<it.type>, count>{};
}

template <const schedule& Plan, int... Temporaries, int... Steps>
constexpr auto fixed_plan_type(std::integer_sequence<int, Temporaries...>, std::integer_sequence<int, Steps...>) {
    return fixed_plan<Plan.ports.size,
                      fixed_buffers<decltype(fixed_buffer_type<Plan, Plan.ports.size + Temporaries>())...>,
                      decltype(fixed_step_type<Plan, Steps>())...>{};
}

}  // namespace weft::detail::gpu::inline WEFT_ISA
