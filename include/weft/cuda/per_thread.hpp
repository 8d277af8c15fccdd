#pragma once

#include <weft/backend/cuda/single_thread.hpp>
#include <weft/cuda/program.hpp>

namespace weft::detail::gpu::inline WEFT_ISA {

/// The most bytes that the temporaries of one thread may take.
inline constexpr std::int64_t most_thread_bytes = 16384;

constexpr fault check_for_one_thread(const schedule& plan) {
    fault problem = fault_in("per_thread", reason::not_for_one_thread);
    const auto because = [&](const auto&... words) {
        ((problem.words << ": ") << ... << words);
        return problem;
    };
    if (plan.dims.size > 0) return because("the dim ", plan.dims[0].name.chars);
    for (const port& each : plan.ports)
        if (each.store != none && !each.invariant) return because("an update of a weight");
    for (const step& each : plan.steps) {
        if (has_loops(each.kind)) continue;
        problem.line = each.where.line;
        return because(each.kind == step_kind::call ? each.op->name : name_of(each.kind));
    }
    std::int64_t bytes = 0;
    for (const int b : plan.stacking) bytes += bytes_of(plan, plan.buffers[b], nullptr);
    if (bytes > most_thread_bytes) return because(bytes, " bytes of temporaries, of at most ", most_thread_bytes);
    return {};
}

template <int Position, class T, std::int64_t Count, bool IsWritten>
struct fixed_port {
    template <class Argument>
    WEFT_BODY static void bind(char** buffers, Argument&& passed) {
        using plain = std::remove_reference_t<Argument>;
        using element = std::remove_all_extents_t<
            std::conditional_t<std::is_pointer_v<plain>, std::remove_pointer_t<plain>, plain>>;
        static_assert(std::is_same_v<std::remove_const_t<element>, T>,
                      "weft: per_thread: an argument is an array, a pointer or a number, of its port's element type");
        static_assert(std::is_pointer_v<plain> || sizeof(plain) == Count * sizeof(element),
                      "weft: per_thread: the numbers of elements of an argument and its port differ");
        static_assert(!IsWritten || (!std::is_const_v<element> &&
                                     (std::is_pointer_v<plain> || std::is_lvalue_reference_v<Argument>)),
                      "weft: per_thread: the port is written, but its argument is const or a temporary");
        if constexpr (std::is_pointer_v<plain>)
            buffers[Position] = const_cast<char*>(reinterpret_cast<const char*>(passed));
        else buffers[Position] = const_cast<char*>(reinterpret_cast<const char*>(&passed));
    }
};

template <class... Ports>
struct fixed_ports {
    template <class... Arguments>
    WEFT_BODY static void bind([[maybe_unused]] char** buffers, Arguments&&... arguments) {
        static_assert(sizeof...(Ports) == sizeof...(Arguments),
                      "weft: per_thread: a call takes an argument for each port but params");
        if constexpr (sizeof...(Ports) == sizeof...(Arguments))
            (Ports::bind(buffers, static_cast<Arguments&&>(arguments)), ...);
    }
};

/// The ports from `Position` on that take an argument, behind those in `Found`.
template <const schedule& Plan, int Position, class... Found>
constexpr auto fixed_ports_type() {
    if constexpr (Position == count_parameters(Plan)) {
        return fixed_ports<Found...>{};
    } else {
        constexpr port it = Plan.ports.data[Position];
        constexpr std::int64_t count = bytes_of(it.declared, element_type::u8, nullptr);
        if constexpr (it.kind == port_kind::params) return fixed_ports_type<Plan, Position + 1, Found...>();
        else
            return fixed_ports_type<Plan, Position + 1, Found...,
                                    fixed_port<Position, element_t<it.type>, count, it.kind != port_kind::in>>();
    }
}

/// The code of one thread has plain loops only, which nvcc unrolls itself.
using plain_loops = without<gain::borders, gain::inner_gathers, gain::inner_scans, gain::unrolling>;

template <auto F>
inline constexpr schedule thread_plan =
    keep<finished<F, device_option, plain_loops>>(with_call_tables(device_tables{}));

template <auto F, const schedule& Plan>
struct thread_planning {
    static constexpr fault problem = planning<F, device_option, plain_loops>::problem
                                         ? planning<F, device_option, plain_loops>::problem
                                         : check_for_one_thread(Plan);

    static constexpr auto code() {
        if constexpr (static_cast<bool>(problem)) return idle_step{};
        else
            return fixed_plan_type<Plan>(std::make_integer_sequence<int, Plan.buffers.size - Plan.ports.size>{},
                                         std::make_integer_sequence<int, Plan.steps.size>{});
    }

    static constexpr auto ports() {
        if constexpr (static_cast<bool>(problem)) return no_ports{};
        else return fixed_ports_type<Plan, 0>();
    }

    struct no_ports {
        template <class... Arguments>
        WEFT_BODY static void bind(char**, Arguments&&...) {}
    };
};

}  // namespace weft::detail::gpu::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The small static graph `F` as a function that one thread of your own kernel calls. Pass it to that kernel by value.
template <auto F>
class per_thread {
    using planned = detail::gpu::thread_planning<F, detail::gpu::thread_plan<F>>;
    static_assert(detail::report<planned>);

    static constexpr int first_weight = detail::count_parameters(detail::gpu::thread_plan<F>);
    static constexpr int port_count = detail::gpu::thread_plan<F>.ports.size;
    static constexpr int buffer_count = detail::gpu::thread_plan<F>.buffers.size;

public:
    /// For a graph without weights.
    WEFT_HOST_DEVICE per_thread() {
        static_assert(first_weight == port_count, "weft: per_thread: it takes a store for each params port");
    }

    /// Takes a store for each `params` port, which has to outlive the kernels, and waits for the calls and replays
    /// that update it. Throws `call_error` if one lacks a weight.
    template <std::same_as<device_weights>... Stores>
    explicit per_thread(const device_weights& first, const Stores&... others) {
        constexpr int count = 1 + sizeof...(Stores);
        static_assert(detail::store_position(detail::gpu::thread_plan<F>, count - 1) != detail::none &&
                          detail::store_position(detail::gpu::thread_plan<F>, count) == detail::none,
                      "weft: per_thread: it takes a store for each params port");
        detail::store_binding<detail::gpu::thread_plan<F>> stores;
        bool changed = false;
        int next = 0;
        for (const device_weights* each : {&first, &others...})
            stores.record(detail::store_position(detail::gpu::thread_plan<F>, next++),
                          detail::gpu::store_opener::tensors(*each), changed);
        detail::argument found[detail::room_for(port_count)]{};
        detail::message complaint;
        bool ok = stores.find(found, complaint);
        for (const device_weights* each : {&first, &others...})
            if (const auto& memory = detail::gpu::store_opener::memory(*each); memory != nullptr)
                ok = ok && memory->wait(false, complaint);
        if (!ok) detail::throw_if_failed(detail::failure(detail::graph_name<F>.chars, complaint));
        for (int p = first_weight; p < port_count; ++p)
            weights_[p - first_weight] = detail::pointer_to<char>(found[p].origin);
    }

    /// Takes an array, a pointer to packed elements or a number for each other port. Nothing checks that what is
    /// written overlaps no other argument.
    template <class... Arguments>
    WEFT_BODY void operator()(Arguments&&... arguments) const {
        char* buffers[unsigned{buffer_count} + 1] = {};
        ports::bind(buffers, static_cast<Arguments&&>(arguments)...);
        WEFT_DEVICE_UNROLL(port_count + 1)
        for (int p = first_weight; p < port_count; ++p) buffers[p] = weights_[p - first_weight];
        code::run(buffers);
    }

private:
    using code = decltype(planned::code());
    using ports = decltype(planned::ports());

    char* weights_[unsigned{port_count - first_weight} + 1]{};
};

}  // namespace weft::inline WEFT_ISA
