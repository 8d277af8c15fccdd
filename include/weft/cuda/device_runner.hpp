#pragma once

#include <optional>
#include <vector>
#include <weft/backend/cuda/steps.hpp>
#include <weft/cuda/device_peers.hpp>
#include <weft/cuda/device_weights.hpp>
#include <weft/cuda/recording.hpp>
#include <weft/exec/program.hpp>

// The state of a program on a device. The checks of a call are those of the host, and then that its memory is on the
// device.

namespace weft::detail::gpu::inline WEFT_ISA {

template <class Option>
struct no_library {
    static bool open(queue&) { return true; }
};

/// What an option keeps from call to call, such as the handle of cuBLAS.
template <class Option>
constexpr auto library_type() {
    if constexpr (requires { typename Option::library; }) return std::type_identity<typename Option::library>{};
    else return std::type_identity<no_library<Option>>{};
}

template <class... Libraries>
struct queue_with : queue, Libraries... {
    device_block block;  ///< the flag of a bad index, the cells, the states of the loops and the partials
    std::shared_ptr<pending_work> work;

    bool open_libraries() { return (Libraries::open(*this) && ...); }
};

/// Whether a call changes a weight of the `params` port at `position`.
constexpr bool updates_store(const schedule& plan, int position) {
    for (const port& each : plan.ports)
        if (each.store == position && !each.invariant) return true;
    return false;
}

/// A container of Thrust's.
template <class T>
concept device_container = requires(T& all) { std::span(all.data().get(), all.size()); };

template <const schedule& Plan, const text<96>& Name, bool AllowsTf32, class Queue>
class device_runner {
    using binder = runner<Plan, void, Name, device_workspace>;
    using steps = device_steps<Plan, Queue>;
    static constexpr int cell_count = steps::cells.count + count_parameters(Plan) + 1;
    static constexpr bool has_loop = has_statement(Plan, statement_kind::loop);
    static constexpr bool has_backup = steps::is_gated_on_device && needs_backup(Plan);

    /// Whether an argument is a number that travels with the launch. A session does, as its address.
    template <int Port, class Argument>
    static constexpr bool is_by_value() {
        if constexpr (Port < 0 || Port >= Plan.ports.size) return false;
        else if constexpr (!host_number<std::remove_cvref_t<Argument>>) return is_session<Argument>;
        else return Plan.ports[Port].kind == port_kind::in && Plan.ports[Port].declared.rank == 0;
    }

    /// What the binding is given for an argument.
    template <int Port, class Argument>
    decltype(auto) adapt(Argument&& passed) {
        using plain = std::remove_cvref_t<Argument>;
        if constexpr (is_session<Argument>) {
            return adapt<Port>(passed.open(Port));
        } else if constexpr (is_by_value<Port, Argument>()) {
            cells_[steps::cells.count + Port] = to_bits(passed);
            return std::span(reinterpret_cast<const plain*>(queue_->cells + steps::cells.count + Port), 1);
        } else if constexpr (std::is_same_v<plain, device_weights>) {
            constexpr bool writes = updates_store(Plan, Port);
            if (const auto& memory = store_opener::memory(passed); memory != nullptr)
                uses_.stores.push_back({.store = memory, .writes = writes});
            return store_opener::tensors(passed);
        } else if constexpr (device_container<plain> && std::is_lvalue_reference_v<Argument>) {
            return std::span(passed.data().get(), passed.size());
        } else if constexpr (device_container<plain>) {
            return std::span(std::as_const(passed).data().get(), passed.size());
        } else {
            return std::forward<Argument>(passed);
        }
    }

public:
    device_runner() = default;
    explicit device_runner(std::span<std::byte> borrowed) : binder_(borrowed, false), is_borrowed_(true) {}

    template <class... Dims>
    using dims_check = givens_check<Plan, Dims...>;

    template <int Store, class... Dims>
    using weights_check = initialize_check<Plan, Store, Dims...>;

    template <class... Dims>
    static status initialize(int position, weights& store, std::uint64_t seed, prefix_list new_prefixes,
                             given_extent<Dims>... givens) {
        return binder::initialize(position, store, seed, new_prefixes, givens...);
    }

    template <class... Dims>
    status reserve(given_extent<Dims>... givens) {
        if (status opened = open(nullptr, false); !opened.ok()) return opened;
        if (status reserved = binder_.reserve(1, givens...); !reserved.ok()) return reserved;
        if constexpr (!dims_check<Dims...>::problem) {
            std::int64_t dims[room_for(Plan.dims.size)] = {};
            std::int64_t low[room_for(Plan.formulas.size)] = {};
            std::int64_t high[room_for(Plan.formulas.size)] = {};
            ((dims[dim_index<Plan, Dims>] = greater_of<std::int64_t>(givens.value, 0)), ...);
            bound_formulas(Plan, dims, low, high);
            if (message complaint; !ensure_spare(high, complaint)) return failure(Name.chars, complaint);
        }
        return {};
    }

    /// Enqueues a call, or captures it if there is a recording to go `into`.
    template <int... Positions, class... Arguments>
    auto call(cudaStream_t on, recording* into, std::integer_sequence<int, Positions...>, Arguments&&... arguments) {
        constexpr int givens = (0 + ... + int{is_given<Arguments>});
        using check = std::conditional_t<
            (std::is_same_v<std::remove_cvref_t<Arguments>, weights> || ...),
            refusal<"call", reason::argument_not_on_device>,
            typename binder::template check<decltype(adapt<Positions - givens>(std::declval<Arguments>()))...>>;
        if constexpr (passes<check>) {
            constexpr int cells =
                (is_by_value<Positions - givens, Arguments>() || ...) ? cell_count : steps::cells.count;
            constexpr bool has_peers = (is_session<Arguments> || ...);
            std::optional<device_scope> scope;
            status outcome = [&] {
                status opened = open(on, into == nullptr);
                const bool is_captured = binder_.memory().is_captured;
                if (has_peers && (into != nullptr || is_captured)) return refuse_to_capture(Name.chars);
                if (!opened.ok()) return opened;
                uses_.stores.clear();
                status bound = bind(adapt<Positions - givens>(std::forward<Arguments>(arguments))...);
                // A library may allocate. If the caller captures the stream, the caller's mode says if that is safe.
                if (!is_captured) scope.emplace(queue_->work->device());
                return bound.ok() ? prepare(on) : bound;
            }();
            const auto launch = [&](bool stale) { return launch_all<cells>(*queue_, stale); };
            if constexpr (has_peers)
                return peers_.call(sessions_among(Name.chars, arguments...), queue_.get(), uses_, outcome, launch);
            else if (!outcome.ok()) return outcome;
            else if (into != nullptr) return record<cells>(*into);
            else return enqueue_in_order(Name.chars, on, queue_->is_captured, uses_, queue_->complaint, launch);
        } else {
            return status();
        }
    }

    status synchronize(cudaStream_t on) {
        message complaint;
        int device = queue_ != nullptr ? queue_->work->device() : 0;
        if (queue_ == nullptr && !find_device(device, complaint)) return failure(Name.chars, complaint);
        const device_scope scope(device);
        if (!wait_for_stream(on, complaint) || (queue_ != nullptr && !queue_->work->wait(complaint)))
            return failure(Name.chars, complaint);
        return queue_ != nullptr ? queue_->work->take_bad_index() : status();
    }

    std::span<std::byte> workspace() const { return binder_.workspace(); }

private:
    /// The binder takes lvalues, and `adapt` returns temporaries.
    template <class... Arguments>
    status bind(Arguments&&... arguments) {
        return binder_.bind_to(arguments...);
    }

    /// Makes what every call needs, unless an earlier one has.
    status open(cudaStream_t on, bool uses_stream) {
        message complaint;
        int device = 0;
        bool& is_captured = binder_.memory().is_captured;
        is_captured = false;
        if (!find_device(device, complaint)) return failure(Name.chars, complaint);
        if (queue_ != nullptr && device != queue_->work->device())
            return failure(Name.chars, complaint << "the current device is " << device
                                                 << ", but the program is on device " << queue_->work->device());
        if (uses_stream && !find_capture(on, is_captured, complaint)) return failure(Name.chars, complaint);
        if (queue_ != nullptr) return {};
        const bool ok = is_captured ? refuse_to_allocate(complaint) : make_queue(device, complaint);
        return ok ? status() : failure(Name.chars, complaint);
    }

    /// The libraries free device memory as they end, so that has to follow the last kernel and spare any capture.
    static void destroy_queue(Queue* q) {
        const device_scope scope(q->work->device());
        q->work->end();
        delete q;
    }

    bool make_queue(int device, message& complaint) {
        const device_scope scope(device);
        const auto work = std::make_shared<pending_work>(Name.chars, device);
        const std::shared_ptr<Queue> made(new Queue(), &destroy_queue);
        made->work = work;
        constexpr std::int64_t loop_words = has_loop ? Plan.steps.size * int{sizeof(loop_state) / sizeof(bits)} : 0;
        constexpr std::int64_t words = 1 + cell_count + loop_words + most_slots(Plan) * partials_per_slot;
        if (!work->open(reads_indices(Plan), complaint) ||
            !allocate(made->block, words * std::int64_t{sizeof(bits)}, complaint))
            return false;
        made->allows_tf32 = AllowsTf32;
        made->cell_count = cell_count;
        made->cell_of = steps::cells.of;
        made->stray = {.call_has_failed = reads_indices(Plan) ? reinterpret_cast<int*>(made->block.get()) : nullptr,
                       .record = work->record()};
        made->cells = reinterpret_cast<bits*>(made->block.get()) + 1;
        made->loop_states = reinterpret_cast<loop_state*>(made->cells + cell_count);
        made->partials = made->cells + cell_count + loop_words;
        if (made->open_libraries()) load_kernels(*made);
        if (made->failed()) {
            complaint = made->complaint;
            return false;
        }
        queue_ = made;
        binder_.memory().user = work;
        spare_.user = work;
        uses_.work = work;
        if (can_cache(Plan) && !is_borrowed_) uses_.cache = std::make_shared<weight_cache>(count_parameters(Plan));
        return true;
    }

    /// The driver loads a kernel at its first launch, which may wait for the device. So a call without elements comes
    /// first.
    void load_kernels(Queue& q) {
        const std::vector<std::int64_t> values(room_for(Plan.formulas.size));
        std::vector<strided> buffers(room_for(Plan.buffers.size));
        frame empty{.plan = &Plan, .values = values.data(), .buffers = buffers.data(), .scratch = 0, .stray = {}};
        q.call = &empty;
        q.cells_on_host = cells_;
        q.only_loads = true;
        if constexpr (may_have_cells()) launch_cells<cells_at_once>(q, 1);
        steps::enqueue(q, true);
        q.call = nullptr;
        q.only_loads = false;
    }

    static constexpr int cells_at_once = cell_count <= 16 ? 16 : block_size;

    static constexpr bool may_have_cells() {
        for (const port& each : Plan.ports)
            if (each.kind == port_kind::in && each.declared.rank == 0 && each.store == none) return true;
        return steps::cells.count > 0;
    }

    bool ensure_spare(const std::int64_t* values, message& complaint) {
        const std::int64_t scratch = round_up(steps::scratch_bytes(values), sizeof(bits));
        const std::int64_t backup = has_backup ? backup_bytes(Plan, values) : 0;
        const std::int64_t staging = has_loop ? round_up(steps::staging_bytes(values), 256) : 0;
        spare_.is_captured = binder_.memory().is_captured;
        if (!spare_.ensure(lesser(staging + scratch + backup, too_many_bytes), complaint)) return false;
        if (spare_.is_captured) spare_.keep_block();
        queue_->staging = address_of(spare_.data());
        queue_->scratch = queue_->staging + staging;
        queue_->backup = queue_->scratch + scratch;
        return true;
    }

    /// A pointer that has passed is not looked up again.
    bool check_pointers(const frame& call, message& complaint) {
        for (int p = 0; p <= Plan.ports.size; ++p) {
            const bool is_port = p < Plan.ports.size;
            const address at = is_port ? call.buffers[p].origin : address_of(binder_.memory().data());
            const bool is_empty = is_port ? Plan.ports[p].kind == port_kind::params ||
                                                bytes_of(Plan.ports[p].declared, Plan.ports[p].type, call.values) == 0
                                          : binder_.memory().size() == 0;
            if (is_empty || at == checked_[p]) continue;
            if (!check_pointer(at, queue_->work->device(), complaint, [&]() -> message& {
                    return (is_port ? name_port(complaint, Plan, p) : complaint << "the borrowed workspace") << ": ";
                }))
                return false;
            checked_[p] = at;
        }
        return true;
    }

    /// Makes the queue ready for a call that has been bound.
    status prepare(cudaStream_t on) {
        const frame& call = call_ = binder_.bound();
        Queue& q = *queue_;
        device_workspace& memory = binder_.memory();
        q.complaint = {};
        q.call = &call_;
        q.cells_on_host = cells_;
        q.on = on;
        q.is_captured = memory.is_captured;
        if (!check_pointers(call, q.complaint) || !ensure_spare(call.values, q.complaint))
            return failure(Name.chars, q.complaint);
        steps::fill_cells(call, cells_);
        if (memory.is_captured) memory.keep_block();
        uses_.workspace = memory.block;
        return {};
    }

    template <int Cells>
    status record(recording& into) {
        Queue& q = *queue_;
        const auto made = std::make_shared<recorded_call>(uses_);
        made->memory = {binder_.memory().block, spare_.block, queue_};
        const auto launch_hoisted = [&] {
            start_call<Cells>(q);
            steps::enqueue_hoisted(q);
        };
        if (uses_.cache != nullptr) made->hoisted = instantiate(q, capture_graph(q, launch_hoisted));
        made->rest = instantiate(q, capture_graph(q, [&] { launch_all<Cells>(q, uses_.cache == nullptr); }));
        if (q.failed()) return failure(Name.chars, q.complaint);
        recorder::store(into, made);
        return {};
    }

    template <int Cells>
    static void start_call(Queue& q) {
        if constexpr (reads_indices(Plan))
            q.check(cudaMemsetAsync(q.stray.call_has_failed, 0, sizeof(int), q.on), "clearing memory");
        if constexpr (Cells > 0) launch_cells<cells_at_once>(q, Cells);
    }

    template <int Cells>
    static bool launch_all(Queue& q, bool stale) {
        start_call<Cells>(q);
        steps::enqueue(q, stale);
        return !q.failed();
    }

    binder binder_;
    device_workspace spare_;  ///< the staged slices, the scratch of a step, and the backup of state behind the gate
    std::shared_ptr<Queue> queue_;
    bool is_borrowed_ = false;
    frame call_{};  ///< the latest one
    call_uses uses_;
    device_peers<Plan> peers_;
    bits cells_[unsigned{cell_count}]{};
    address checked_[room_for(Plan.ports.size)]{};
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
