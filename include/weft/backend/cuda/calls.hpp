#pragma once

#include <tuple>
#include <weft/backend/call.hpp>
#include <weft/backend/cuda/conditions.hpp>
#include <weft/backend/cuda/elements.hpp>
#include <weft/ops/count_check.hpp>
#include <weft/ops/region_call.hpp>

// Hands an opaque operation, or a back end's region, to its launch hook. `Queue` has the libraries of the program as
// further bases.

namespace weft::detail::gpu::inline WEFT_ISA {

template <class Operation, int Line>
struct no_device_kernel {
    static_assert(Line < 0,
                  "weft: on_cuda: this Operation has no device kernel: give it a launch, or keep it out of the graph");
    static constexpr gpu::driver driver = nullptr;
};

/// The errors with which CUDA refuses a launch.
inline bool is_launch_error(cudaError_t error) {
    return error == cudaErrorInvalidValue || error == cudaErrorInvalidConfiguration ||
           error == cudaErrorLaunchOutOfResources || error == cudaErrorInvalidDeviceFunction ||
           error == cudaErrorNoKernelImageForDevice || error == cudaErrorInvalidResourceHandle;
}

/// A hook may return its error, or leave it as the last one. An earlier one is the caller's, unless it could hide an
/// equal one of the hook's.
template <class Hook>
void run_hook(queue& q, const char* name, const Hook& hook) {
    if (q.only_loads || q.failed()) return;
    if constexpr (std::is_void_v<decltype(hook())>) {
        const cudaError_t earlier = cudaPeekAtLastError();
        hook();
        const cudaError_t last = cudaPeekAtLastError();
        if (last != earlier) q.check(last, name);
        else if (is_launch_error(last)) q.check(last, (message{} << name << ", or an earlier call of CUDA").chars);
    } else {
        q.check(hook(), name);
    }
}

/// The driver has cleared the results of a kernel that can only add.
constexpr store_mode mode_for_hook(store_mode planned, unsigned declared) {
    return planned == write_mode && (declared & write_mode) == 0 ? add_to_mode : planned;
}

/// What the host does for a step, beside launching kernels of weft's or of its libraries.
enum class host_role : unsigned char {
    nothing,
    hook,          ///< it runs a user's `launch`
    communicates,  ///< it waits for the device, and calls MPI
};

/// The device form of an opaque operation. One that `exists` has `enqueue`, and may state a `role`.
template <class Call>
struct device_call {
    static constexpr bool exists = false;
};

template <>
struct device_call<ops::count_check> {
    static constexpr bool exists = true;

    template <class, store_mode, class Queue>
    static void enqueue(Queue& q, located* places) {
        const count_check_kernel<deferred<void, Queue>> kernel{.result = static_cast<std::int64_t*>(places[0].origin),
                                                               .count = static_cast<std::int64_t*>(places[1].origin),
                                                               .stray = q.stray,
                                                               .where = q.calling->where};
        q.launch(kernel, 1);
    }
};

template <class Op>
concept has_device_items = ops::is_library_operation<Op> && declares_device_items<Op>;

template <class Op, class... Results, class... Scratch, class... Arguments>
struct device_call<ops::user_call<Op, ops::slots<Results...>, ops::slots<Scratch...>, ops::slots<Arguments...>>> {
    static constexpr bool exists = declares_launch<Op> || declares_formula<Op> || has_device_items<Op>;
    static constexpr host_role role = declares_launch<Op> ? host_role::hook : host_role::nothing;

    template <class, store_mode... Modes, class Queue>
    static void enqueue(Queue& q, located* places) {
        with<Modes...>(q, places, std::index_sequence_for<Results...>{}, std::index_sequence_for<Arguments...>{});
    }

private:
    /// The host reads an attribute, so it is taken from the host's copy of its cell.
    static void move_to_host(queue& q, located& where) {
        bits* const cell = q.cell_on_host(address_of(where.origin));
        if (cell == nullptr && !q.only_loads)
            q.complaint << "an attribute of " << declared_name<Op>() << " is not known on the host";
        where.origin = cell != nullptr ? cell : q.cells_on_host;
        q.has_read_attribute = true;
    }

    template <store_mode... Modes, class Queue, std::size_t... Rs, std::size_t... Ks>
    static void with(Queue& q, located* places, std::index_sequence<Rs...>, std::index_sequence<Ks...>) {
        [[maybe_unused]] static constexpr store_mode chosen[] = {Modes..., no_mode};
        located* const arguments = places + sizeof...(Modes);
        ((Arguments::is_tensor ? void() : move_to_host(q, arguments[Ks])), ...);
        if constexpr (declares_launch<Op>)
            run_hook(q, declared_name<Op>(), [&] {
                return Op{}.launch(q.on, Results::template result<chosen[Rs], ~0U>(places[Rs])...,
                                   Arguments::argument(arguments[Ks])..., Scratch::scratch(places[sizeof...(Rs)])...);
            });
        else if constexpr (has_device_items<Op>)
            launch_items(q, Op::device_items(Results::template result<chosen[Rs], ~0U>(places[Rs])...,
                                             Arguments::argument(arguments[Ks])...));
        else
            evaluate(q, Results::template result<chosen[Rs], ~0U>(places[Rs])...,
                     Arguments::argument(arguments[Ks])...);
    }

    template <class Sink, class... Operands>
    static void evaluate(queue& q, const Sink& y, const Operands&... operands) {
        launch_formula(q, y, Op::element_formula(y, operands...));
    }
};

template <class Backend>
struct device_call<ops::region_call<Backend>> {
    static constexpr bool exists = declares_launch<Backend>;
    static constexpr bool is_library = requires { typename Backend::library; };
    static constexpr host_role role = is_library ? host_role::nothing : host_role::hook;

    template <class Enclosure, store_mode... Modes, class Queue>
    static void enqueue(Queue& q, located* places) {
        using region = ir::region<Enclosure>;
        with<region, Modes...>(q, places, std::make_integer_sequence<int, int{sizeof...(Modes)}>{},
                               std::make_integer_sequence<int, region::graph.port_count()>{});
    }

private:
    template <class Region, int Id>
    using slot = typename ops::region_call<Backend>::template slot<Region, Id>;

    template <class Region, store_mode... Modes, class Queue, int... Rs, int... Ks>
    static void with(Queue& q, located* places, std::integer_sequence<int, Rs...>, std::integer_sequence<int, Ks...>) {
        const Region region(q.call->values);
        const auto outputs =
            std::make_tuple(slot<Region, Region::graph.output(Rs).id()>::template result<Modes, ~0U>(places[Rs])...);
        const auto inputs = std::make_tuple(slot<Region, Ks>::argument(places[int{sizeof...(Rs)} + Ks])...);
        if constexpr (is_library) Backend::launch(q, region, outputs, inputs);
        else run_hook(q, declared_name<Backend>(), [&] { return Backend{}.launch(q.on, region, outputs, inputs); });
    }
};

template <const schedule& Plan, int Step, class Queue, int... Results>
void launch_call_with(Queue& q, const step& each, std::integer_sequence<int, Results...>) {
    constexpr step like = Plan.steps.data[Step];
    constexpr unsigned declared = like.op->kernel.modes;
    constexpr int count = count_arguments(Plan, like, false);
    located places[unsigned{count} + 1];
    q.calling = &each;
    for (int s = 0; s < count; ++s) {
        const access& it = Plan.accesses.data[each.first_access + s];
        location where;
        q.locate(it, where);
        places[s] = locate_argument(*q.call, it.type, it.shape, where.origin, where.stride);
        if constexpr ((declared & write_mode) == 0)
            if (it.mode == write_mode) copy_box(q, box(*q.call, it.shape), it.type, where, location{});
    }
    device_call<described_t<like.op>>::template enqueue<
        enclosure<Plan, like.region>, mode_for_hook(Plan.accesses.data[like.first_access + Results].mode, declared)...>(
        q, places);
}

template <const schedule& Plan, int Step, class Queue>
void launch_call(queue& q, const step& each) {
    launch_call_with<Plan, Step>(static_cast<Queue&>(q), each,
                                 std::make_integer_sequence<int, count_arguments(Plan, Plan.steps.data[Step], true)>{});
}

template <const schedule& Plan, int Step>
constexpr host_role role_of() {
    constexpr step each = Plan.steps.data[Step];
    if constexpr (each.kind == step_kind::call) {
        using call = device_call<described_t<each.op>>;
        if constexpr (requires { call::role; }) return call::role;
    }
    return host_role::nothing;
}

template <const schedule& Plan, int Step, class Queue>
constexpr auto call_driver() {
    constexpr step each = Plan.steps.data[Step];
    using call = described_t<each.op>;
    if constexpr (device_call<call>::exists) return &launch_call<Plan, first_like(Plan, each), Queue>;
    else if constexpr (requires { typename call::declared::known_as; })
        return no_device_kernel<typename call::declared::known_as, each.where.line>::driver;
    else return no_device_kernel<typename call::declared, each.where.line>::driver;
}

}  // namespace weft::detail::gpu::inline WEFT_ISA
