#pragma once

#include <optional>
#include <weft/exec/binding.hpp>
#include <weft/exec/failure.hpp>
#include <weft/exec/initialize.hpp>
#include <weft/exec/origins.hpp>
#include <weft/exec/record.hpp>
#include <weft/exec/sessions.hpp>
#include <weft/exec/sizing.hpp>
#include <weft/exec/stores.hpp>
#include <weft/exec/workspace.hpp>

namespace weft::detail::inline WEFT_ISA {

/// Finds room for the temporaries of a checked call, and places the scratch. Returns false after writing a complaint.
template <class Memory>
bool find_room(binding& call, Memory& memory, address& scratch, team& threads, message& complaint) {
    const workspace_layout needed = call.layout(threads.size);
    if (!memory.ensure(needed.bytes, complaint) || !call.place_temporaries(address_of(memory.data()), needed.bytes))
        return false;
    scratch = address_of(memory.data()) + needed.scratch;
    threads.scratch = pointer_to<std::byte>(scratch);
    threads.scratch_bytes = needed.scratch_bytes;
    return true;
}

/// Whether a plan has a `debug::print`. That of `reference` keeps its nodes in the place of steps.
constexpr bool prints(const schedule& plan) {
    for (const step& each : plan.steps)
        if (each.kind == step_kind::call && each.op->kernel.prints) return true;
    for (const node& n : plan.nodes)
        if (prints(plan, n)) return true;
    return false;
}

/// A back end that can fail a call for a reason of its own. It then sets `frame::stray.seen` too.
template <class Backend>
concept complains = requires(Backend& backend) { backend.complaint; };

struct no_backend {};
struct no_output {};

/// The state of a program. It remembers its last arguments, so a call that repeats them skips the checks, and one
/// that only moves them skips most.
template <const schedule& Plan, class Backend, const text<96>& Name, class Memory = workspace_memory>
class runner {
public:
    runner() = default;
    runner(std::span<std::byte> borrowed, bool is_exclusive) : memory_(borrowed), keeps_(is_exclusive) {}

    template <class... Dims>
    static status initialize(int position, weights& store, std::uint64_t seed, prefix_list new_prefixes,
                             given_extent<Dims>... givens) {
        std::int64_t dims[room_for(Plan.dims.size)] = {};
        std::int64_t values[room_for(Plan.formulas.size)] = {};
        ((dims[dim_index<Plan, Dims>] = givens.value), ...);
        message complaint;
        if (!evaluate(Plan.formulas.data, Plan.formulas.size, dims, values)) complaint << "an extent overflows";
        else if (detail::initialize(Plan, values, position, store, seed, complaint, new_prefixes)) return {};
        return failure(Name.chars, complaint);
    }

    template <int Store, class... Dims>
    using weights_check = initialize_check<Plan, Store, Dims...>;

    template <class... Dims>
    status reserve(int threads, given_extent<Dims>... givens) {
        message complaint;
        if (memory_.ensure(workspace_for<Plan, true>(threads, givens...), complaint)) return {};
        return failure(Name.chars, complaint);
    }

    template <class... Arguments>
    using check =
        call_check<Plan, traits_of<Plan, std::conditional_t<is_session<Arguments>, std::int64_t, Arguments>>()...>;

    template <class... Dims>
    using dims_check = givens_check<Plan, Dims...>;

    template <bool HasThreads, class... Arguments>
    WEFT_INLINE status call(const team& threads, Arguments&... arguments) {
        note(team_.size, threads.size, dirty_.changed);
        if constexpr (HasThreads) {
            team_.least_work = static_cast<double>(target_of(Plan).threads.least_work);
            team_.launch = threads.launch;
            team_.pool = threads.pool;
        }
        const int contradicted = record_call(arguments...);
        if constexpr ((is_session<Arguments> || ...)) {
            const status prepared = prepare<HasThreads>(contradicted);
            ledger_.open(stores_, prepared.ok());
            const auto all = sessions_among(Name.chars, arguments...);
            all.show(ledger_.ports(arguments_));
            if (status agreed = all.agree(Plan, values_, prepared); !agreed.ok()) return agreed;
            status outcome = execute_with_peers<HasThreads>(all);
            if (outcome.ok()) ledger_.settle(stores_);
            return outcome;
        } else {
            if (!is_prepared(contradicted)) [[unlikely]]
                if (status outcome = prepare<HasThreads>(contradicted); !outcome.ok()) return outcome;
            return outcome_of(execute<HasThreads>());
        }
    }

    /// The checks of a call alone, for a back end that goes on with `bound()` itself.
    template <class... Arguments>
    status bind_to(Arguments&... arguments) {
        return prepare<false>(record_call(arguments...));
    }

    WEFT_INLINE frame bound(bool stale = true) {
        return {.plan = &Plan,
                .values = values_,
                .buffers = buffers_,
                .scratch = scratch_,
                .stray = {},
                .stale = stale,
                .threads = team_};
    }
    WEFT_INLINE Memory& memory() { return memory_; }
    WEFT_INLINE auto& backend() { return backend_; }
    WEFT_INLINE const auto& backend() const { return backend_; }

    void print_to([[maybe_unused]] const text_output& output) {
        if constexpr (prints(Plan)) output_ = output;
    }

    WEFT_INLINE std::span<std::byte> workspace() const {
        const std::int64_t hidden = keeps_ ? lesser(kept, memory_.size()) : 0;
        return {memory_.data() + hidden, static_cast<std::size_t>(memory_.size() - hidden)};
    }

private:
    static constexpr bool has_weights = count_parameters(Plan) < Plan.ports.size;
    static constexpr bool uses_workspace = needs_workspace(Plan);
    static constexpr std::int64_t kept = kept_bytes(Plan);
    static constexpr bool may_fail = reads_indices(Plan) || complains<Backend>;

    /// Returns a dim that is given two values, or `none`.
    template <class... Arguments>
    WEFT_INLINE int record_call(Arguments&... arguments) {
        std::uint64_t given = 0;
        int contradicted = none;
        record_all<0>(given, contradicted, arguments...);
        note(given_, given, dirty_.changed);
        return contradicted;
    }

    template <int Port>
    WEFT_INLINE void record_all(std::uint64_t&, int&) {}

    template <int Port, class First, class... Others>
    WEFT_INLINE void record_all(std::uint64_t& given, int& contradicted, First& first, Others&... others) {
        if constexpr (is_given<First>) {
            constexpr int d = dim_index<Plan, typename First::dim>;
            if (dims_[d] != first.value && (given >> d & 1) != 0) {
                contradicted = d;
                other_value_ = dims_[d];
            }
            note(dims_[d], first.value, dirty_.changed);
            given |= std::uint64_t{1} << d;
        } else if constexpr (std::is_same_v<const First, const weights>) {
            stores_.record(Port, first, dirty_.changed);
        } else if constexpr (is_session<First>) {
            record<0>(arguments_[Port], first.open(Port), dirty_);
        } else {
            record<Plan.ports[Port].declared.rank>(arguments_[Port], std::as_const(first), dirty_);
        }
        record_all<Port + (is_given<First> ? 0 : 1)>(given, contradicted, others...);
    }

    WEFT_INLINE bool is_prepared(int contradicted) const {
        return contradicted == none && !dirty_.changed && !dirty_.moved && bound_workspace_ == memory_.data();
    }

    template <bool HasThreads>
    __attribute__((noinline)) status prepare(int contradicted) {
        dirty_.moved =
            dirty_.moved && (dirty_.changed || !follow_origins(Plan, arguments_, footprints_, buffers_, workspace_));
        if (is_prepared(contradicted)) return {};
        dirty_.changed = true;
        message complaint;
        if (contradicted != none)
            return failure(Name.chars, complaint << Plan.dims[contradicted].name.chars << " is given as "
                                                 << other_value_ << " and as " << dims_[contradicted]);
        if constexpr (has_weights)
            if (!stores_.find(arguments_, complaint)) return failure(Name.chars, complaint);
        const call_tables tables{.arguments = arguments_,
                                 .footprints = footprints_,
                                 .dims = dims_,
                                 .values = values_,
                                 .buffers = buffers_,
                                 .offsets = offsets_,
                                 .heights = heights_};
        binding checks(Plan, tables, Memory::is_on_device, complaint);
        constexpr auto requirements = Plan.requirements.size > 0 ? &binding::meets : nullptr;
        if (!checks.check(given_, requirements)) return failure(Name.chars, complaint);
        if constexpr (HasThreads || uses_workspace)
            if (!find_room(checks, memory_, scratch_, team_, complaint)) return failure(Name.chars, complaint);
        dirty_ = {.changed = false, .moved = false};
        bound_workspace_ = memory_.data();
        workspace_ = {address_of(memory_.data()), address_of(memory_.data()) + memory_.size()};
        return {};
    }

    /// A bad index fails the call on all processes. They hear of it at the gate, or without one at the end.
    template <bool HasThreads, class Group>
    status execute_with_peers(const Group& all) {
        std::optional<status> shared;
        const auto share = [&](const bad_index& own) {
            const status here = all.close(own.seen ? failure_of(own) : status());
            return shared.emplace(may_fail ? all.agree({}, values_, here) : here).ok();
        };
        if constexpr (gate_of(Plan) == none) {
            share(execute<HasThreads>() ? bad_index{} : stray_);
        } else {
            const auto ask = [](const void* f, const bad_index& own) {
                return (*static_cast<decltype(&share)>(f))(own);
            };
            const peers others{.agree = ask, .argument = &share};
            peers_ = &others;
            execute<HasThreads>();
            peers_ = nullptr;
        }
        return all.close(shared.value_or(status()));
    }

    /// Returns false if the call has met a bad index.
    template <bool HasThreads>
    __attribute__((noinline)) bool execute() {
        if constexpr (has_weights) {
            const typename store_binding<Plan>::update_scope updating(stores_);
            const bool stale = stores_.have_changed() || !keeps_ || !memory_.is_filled;
            memory_.is_filled = false;  // in case a user's kernel or executor throws
            memory_.is_filled = run_plan<HasThreads>(stale);
            return memory_.is_filled;
        } else {
            return run_plan<HasThreads>(true);
        }
    }

    template <bool HasThreads>
    WEFT_INLINE bool run_plan(bool stale) {
        if constexpr (prints(Plan)) team_.output = &output_;
        if (Backend::template run_inlined<Plan>(bound(stale))) return true;
        frame current = bound(stale);
        if constexpr (gate_of(Plan) != none) current.others = peers_;
        backend_.template run<Plan, HasThreads>(current);
        if (current.stray.seen) stray_ = current.stray;
        return !current.stray.seen;
    }

    WEFT_INLINE status outcome_of([[maybe_unused]] bool is_sound) const {
        if constexpr (may_fail)
            if (!is_sound) return failure_of(stray_);
        return {};
    }

    WEFT_INLINE status failure_of(const bad_index& stray) const {
        if constexpr (complains<Backend>)
            if (backend_.complaint.size > 0) return failure(Name.chars, backend_.complaint);
        return failure(Name.chars, stray);
    }

    Memory memory_;
    bool keeps_ = true;  ///< nobody else writes to the workspace
    std::conditional_t<has_weights, store_binding<Plan>, no_stores> stores_;
    ledger_for<Plan> ledger_;
    dirty_flags dirty_;
    bad_index stray_{};
    const peers* peers_ = nullptr;  ///< of the running call
    std::uint64_t given_ = 0;
    const std::byte* bound_workspace_ = nullptr;
    interval_of_bytes workspace_{};
    std::int64_t other_value_ = 0;  ///< of a dim that is given twice
    address scratch_ = 0;
    team team_;
    argument arguments_[room_for(Plan.ports.size)]{};
    footprint footprints_[room_for(Plan.ports.size)]{};
    std::int64_t dims_[room_for(Plan.dims.size)]{};
    std::int64_t values_[room_for(Plan.formulas.size)]{};
    strided buffers_[room_for(Plan.buffers.size)]{};
    std::int64_t offsets_[room_for(Plan.buffers.size)]{};
    std::int64_t heights_[room_for(skyline_size(Plan))]{};
    [[no_unique_address]] std::conditional_t<std::is_void_v<Backend>, no_backend, Backend> backend_;
    [[no_unique_address]] std::conditional_t<prints(Plan), text_output, no_output> output_;
};

/// Stands in for the runner of a graph that was refused, so that its one error has no sequel.
struct no_runner {
    no_runner() = default;
    no_runner(std::span<std::byte>, bool) {}

    static constexpr fault problem{reason::already_reported};
    template <class...>
    using check = no_runner;
    template <class...>
    using dims_check = no_runner;

    template <int, class...>
    using weights_check = no_runner;

    static void print_to(const text_output&) {}
    static status reserve(const auto&...) { return {}; }
    static std::span<std::byte> workspace() { return {}; }
};

}  // namespace weft::detail::inline WEFT_ISA
