#pragma once

#include <weft/exec/binding.hpp>
#include <weft/exec/failure.hpp>
#include <weft/exec/initialize.hpp>
#include <weft/exec/origins.hpp>
#include <weft/exec/repetition.hpp>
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
    threads.scratch = pointer_to<std::byte>(scratch), threads.scratch_bytes = needed.scratch_bytes;
    return true;
}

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
        form_ = no_form;
        note(team_.size, threads.size, news_.changed);
        team_.least_work = static_cast<double>(target_of(Plan).threads.least_work);
        team_.launch = threads.launch, team_.pool = threads.pool;
        const int contradicted = record_call(arguments...);
        if constexpr ((is_session<Arguments> || ...)) {
            status outcome = prepare<HasThreads>(contradicted);
            ledger_.open(stores_, outcome.ok());
            show_ports(ledger_.ports(arguments_), arguments...);
            agree(Plan, outcome, arguments...);
            if (!outcome.ok()) return outcome;
            outcome = execute_with_peers<HasThreads>(arguments...);
            if (outcome.ok()) ledger_.settle(stores_);
            return outcome;
        } else {
            if (!is_prepared(contradicted)) [[unlikely]]
                if (status outcome = prepare<HasThreads>(contradicted); !outcome.ok()) return outcome;
            return outcome_of(execute<HasThreads>());
        }
    }

    /// A call on the caller's thread. It `Throws` its failure, or returns it.
    template <bool Throws, class... Arguments>
    WEFT_INLINE auto call_alone(Arguments&... arguments) {
        constexpr call_form own = form_of_call<Plan, 0, Arguments...>();
        if constexpr (own == no_form || has_weights || reads_indices(Plan) || !Backend::template can_be_quick<Plan>) {
            return delivered<Throws>(call<false>({}, arguments...));
        } else {
            if (form_ != own || !is_repeated<Plan, 0>(arguments_, dims_, {}, arguments...) ||
                (uses_workspace && bound_workspace_ != memory_.data())) [[unlikely]]
                return call_anew<Throws>(arguments...);
            if constexpr (std::is_void_v<typename Backend::template brief_form<Plan>>) run_at_length<false>(*this);
            else way_(*this);
            if constexpr (!Throws) return status();
        }
    }

    /// The checks of a call alone, for a back end that goes on with `bound()` itself.
    template <class... Arguments>
    status bind_to(Arguments&... arguments) {
        return prepare<false>(record_call(arguments...));
    }

    WEFT_INLINE frame bound(bool stale = true) { return {&Plan, values_, buffers_, scratch_, {}, stale, team_}; }
    WEFT_INLINE Memory& memory() { return memory_; }

    WEFT_INLINE std::span<std::byte> workspace() const {
        const std::int64_t hidden = keeps_ && !Memory::is_on_device ? lesser(kept, memory_.size()) : 0;
        return {memory_.data() + hidden, static_cast<std::size_t>(memory_.size() - hidden)};
    }

private:
    static constexpr bool has_weights = count_parameters(Plan) < Plan.ports.size;
    static constexpr bool uses_workspace = needs_workspace(Plan);
    static constexpr std::int64_t kept = kept_bytes(Plan);

    template <bool Throws>
    WEFT_INLINE static auto delivered(status&& outcome) {
        if constexpr (Throws) throw_if_failed(outcome);
        else return std::move(outcome);
    }

    /// Out of line, so that a repeated call needs no stack frame.
    template <bool Throws, class... Arguments>
    __attribute__((noinline)) auto call_anew(Arguments&... arguments) {
        status outcome = call<false>({}, arguments...);
        if (outcome.ok()) form_ = std::integral_constant<call_form, form_of_call<Plan, 0, Arguments...>()>::value;
        return delivered<Throws>(std::move(outcome));
    }

    /// Returns a dim that is given two values, or `none`.
    template <class... Arguments>
    WEFT_INLINE int record_call(Arguments&... arguments) {
        std::uint64_t given = 0;
        int contradicted = none;
        record_all<0>(given, contradicted, arguments...);
        note(given_, given, news_.changed);
        return contradicted;
    }

    template <int Port>
    WEFT_INLINE void record_all(std::uint64_t&, int&) {}

    template <int Port, class First, class... Others>
    WEFT_INLINE void record_all(std::uint64_t& given, int& contradicted, First& first, Others&... others) {
        if constexpr (is_given<First>) {
            constexpr int d = dim_index<Plan, typename First::dim>;
            if (dims_[d] != first.value && (given >> d & 1) != 0) contradicted = d, other_value_ = dims_[d];
            note(dims_[d], first.value, news_.changed), given |= std::uint64_t{1} << d;
        } else if constexpr (std::is_same_v<const First, const weights>) {
            stores_.record(Port, first, news_.changed);
        } else if constexpr (is_session<First>) {
            record<0>(arguments_[Port], first.open(Port), news_);
        } else {
            record<Plan.ports[Port].declared.rank>(arguments_[Port], std::as_const(first), news_);
        }
        record_all<Port + (is_given<First> ? 0 : 1)>(given, contradicted, others...);
    }

    /// With several sessions, a second round carries what a later one finds to the earlier ones.
    template <class... Arguments>
    void agree(const schedule& plan, status& outcome, Arguments&... arguments) const {
        const auto ask = [&]<class Argument>(Argument& passed) {
            if constexpr (is_session<Argument>) outcome = passed.agree(Name.chars, plan, values_, outcome);
        };
        for (int round = 0; round < lesser((int{is_session<Arguments>} + ...), 2); ++round) (ask(arguments), ...);
    }

    template <class Argument>
    WEFT_INLINE void close_session(Argument& passed, status& outcome) const {
        if constexpr (is_session<Argument>)
            if (outcome.ok()) outcome = passed.outcome(Name.chars);
    }

    WEFT_INLINE bool is_prepared(int contradicted) const {
        return contradicted == none && !news_.changed && !news_.moved && bound_workspace_ == memory_.data();
    }

    template <bool HasThreads>
    __attribute__((noinline)) status prepare(int contradicted) {
        news_.moved =
            news_.moved && (news_.changed || !follow_origins(Plan, arguments_, footprints_, buffers_, workspace_));
        if (is_prepared(contradicted)) return {};
        news_.changed = true;
        message complaint;
        if (contradicted != none)
            return failure(Name.chars, complaint << Plan.dims[contradicted].name.chars << " is given as "
                                                 << other_value_ << " and as " << dims_[contradicted]);
        if constexpr (has_weights)
            if (!stores_.find(arguments_, complaint)) return failure(Name.chars, complaint);
        const call_tables tables{arguments_, footprints_, dims_, values_, buffers_, offsets_, heights_};
        binding checks(Plan, tables, Memory::is_on_device, complaint);
        constexpr auto requirements = Plan.requirements.size > 0 ? &binding::meets : nullptr;
        if (!checks.check(given_, requirements)) return failure(Name.chars, complaint);
        if constexpr (HasThreads || uses_workspace)
            if (!find_room(checks, memory_, scratch_, team_, complaint)) return failure(Name.chars, complaint);
        news_ = {false, false}, bound_workspace_ = memory_.data();
        workspace_ = {address_of(memory_.data()), address_of(memory_.data()) + memory_.size()};
        return {};
    }

    /// A bad index fails the call on all processes. They hear of it at the gate, or without one at the end.
    template <bool HasThreads, class... Arguments>
    status execute_with_peers(Arguments&... arguments) {
        status outcome;
        const auto share = [&](const bad_index& own) {
            // Without the cast, nvcc takes the assignment for a discarded status.
            if (own.seen) static_cast<void>(outcome = failure(Name.chars, own));
            (close_session(arguments, outcome), ...);
            if constexpr (reads_indices(Plan)) agree({}, outcome, arguments...);
            return outcome.ok();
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
            (close_session(arguments, outcome), ...);
        }
        return outcome;
    }

    /// Every call of a graph with weights comes through here, whichever way it then takes. Returns false if it has met
    /// a bad index.
    template <bool HasThreads>
    WEFT_INLINE bool execute() {
        if constexpr (has_weights) {
            const typename store_binding<Plan>::update_scope updating(stores_);
            is_stale_ = stores_.have_changed() || !keeps_ || !memory_.is_filled;
            memory_.is_filled = false;  // in case a user's kernel or executor throws
            memory_.is_filled = choose_way<HasThreads>();
            return memory_.is_filled;
        } else {
            return choose_way<HasThreads>();
        }
    }

    template <bool HasThreads>
    WEFT_INLINE bool choose_way() {
        using brief = typename Backend::template brief_form<Plan>;
        if constexpr (!std::is_void_v<brief>) {
            const brevity how = brief::brevity_of(bound());
            if (how == brevity::at_length) way_ = &run_at_length<HasThreads>;
            else if (how == brevity::by_packs) way_ = &run_briefly<brevity::by_packs>;
            else way_ = &run_briefly<brief::briefest>;
            return way_(*this);
        } else {
            return run_at_length<HasThreads>(*this);
        }
    }

    template <brevity How>
    __attribute__((noinline)) static bool run_briefly(runner& self) {
        return Backend::template brief_form<Plan>::template run_briefly<How>(self.bound()), true;
    }

    template <bool HasThreads>
    __attribute__((noinline)) static bool run_at_length(runner& self) {
        const bool stale = !has_weights || self.is_stale_;
        if (!Backend::template run_directly<Plan>(self.bound(stale))) {
            frame current = self.bound(stale);
            if constexpr (gate_of(Plan) != none) current.others = self.peers_;
            Backend::template run<Plan, HasThreads>(current);
            if (current.stray.seen) return self.stray_ = current.stray, false;
        }
        return true;
    }

    WEFT_INLINE status outcome_of([[maybe_unused]] bool is_sound) const {
        if constexpr (reads_indices(Plan))
            if (!is_sound) return failure(Name.chars, stray_);
        return {};
    }

    Memory memory_;
    bool keeps_ = true;     ///< nobody else writes to the workspace
    bool is_stale_ = true;  ///< the running call has to fill the kept buffers
    std::conditional_t<has_weights, store_binding<Plan>, no_stores> stores_;
    ledger_for<Plan> ledger_;
    bool (*way_)(runner&) = nullptr;  ///< that the last call took, if the plan has a brief form
    call_form form_ = no_form;        ///< of the last call, if that ran and may be repeated
    news news_;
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

    static status reserve(const auto&...) { return {}; }
    static std::span<std::byte> workspace() { return {}; }
};

}  // namespace weft::detail::inline WEFT_ISA
