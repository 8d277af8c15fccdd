#pragma once

#include <weft/exec/binding.hpp>
#include <weft/exec/failure.hpp>
#include <weft/exec/sizing.hpp>
#include <weft/exec/stores.hpp>
#include <weft/exec/workspace.hpp>

namespace weft::detail::inline WEFT_ISA {

/// Checks the arguments, finds room for the temporaries, and sets `scratch`. The checks are the same for every graph.
inline status bind(const schedule& plan, const char* name, const call_tables& tables, std::uint64_t given,
                   workspace_memory& memory, address& scratch) {
    message complaint;
    binding call(plan, tables, complaint);
    if (!call.check(given)) return failure(name, complaint);
    const workspace_layout needed = call.layout();
    if (!memory.ensure(needed.bytes, complaint) || !call.place_temporaries(address_of(memory.data()), needed.bytes))
        return failure(name, complaint);
    scratch = address_of(memory.data()) + needed.scratch;
    return {};
}

/// The state of a program. It remembers its last arguments, so a call that repeats them skips the checks.
template <const schedule& Plan, class Backend, const text<96>& Name>
class runner {
public:
    runner() = default;
    runner(std::span<std::byte> borrowed, bool is_exclusive) : memory_(borrowed), keeps_(is_exclusive) {}

    template <class... Dims>
    static status initialize(int position, weights& store, std::uint64_t seed, given_extent<Dims>... givens) {
        std::int64_t dims[room_for(Plan.dims.size)] = {};
        std::int64_t values[room_for(Plan.formulas.size)] = {};
        ((dims[dim_index<Plan, Dims>] = givens.value), ...);
        message complaint;
        if (!evaluate(Plan.formulas.data, Plan.formulas.size, dims, values)) complaint << "an extent overflows";
        else if (detail::initialize(Plan, values, position, store, seed, complaint)) return {};
        return failure(Name.chars, complaint);
    }

    template <int Store, class... Dims>
    using weights_check = initialize_check<Plan, Store, Dims...>;

    template <class... Dims>
    status reserve(given_extent<Dims>... givens) {
        message complaint;
        if (memory_.ensure(workspace_for<Plan, true>(givens...), complaint)) return {};
        return failure(Name.chars, complaint);
    }

    template <class... Arguments>
    using check = call_check<Plan, traits_of<Plan, Arguments>()...>;

    template <class... Dims>
    using dims_check = givens_check<Plan, Dims...>;

    /// Takes the leading givens off, one by one.
    template <class Dim, class... Arguments>
    WEFT_INLINE status call(std::uint64_t given, const given_extent<Dim>& first, const Arguments&... others) {
        constexpr int d = dim_index<Plan, Dim>;
        if (dims_[d] != first.value && (given >> d & 1) != 0) return contradiction(d, first.value);
        note(dims_[d], first.value, changed_);
        return call(given | std::uint64_t{1} << d, others...);
    }

    template <class... Arguments>
    WEFT_INLINE status call(std::uint64_t given, const Arguments&... arguments) {
        record_all(std::index_sequence_for<Arguments...>{}, arguments...);
        note(given_, given, changed_);
        return run();
    }

    WEFT_INLINE std::span<std::byte> workspace() const {
        const std::int64_t hidden = keeps_ ? lesser(kept, memory_.size()) : 0;
        return {memory_.data() + hidden, static_cast<std::size_t>(memory_.size() - hidden)};
    }

private:
    static constexpr bool has_weights = count_parameters(Plan) < Plan.ports.size;
    static constexpr std::int64_t kept = kept_bytes(Plan);

    template <int Port, class Argument>
    WEFT_INLINE void record_one(const Argument& passed) {
        if constexpr (std::is_same_v<Argument, weights>) stores_.record(Port, passed, changed_);
        else record<Plan.ports[Port].declared.rank>(arguments_[Port], passed, changed_);
    }

    template <std::size_t... Ports, class... Arguments>
    WEFT_INLINE void record_all(std::index_sequence<Ports...>, const Arguments&... arguments) {
        (record_one<int{Ports}>(arguments), ...);
    }

    status contradiction(int d, std::int64_t value) const {
        message complaint;
        complaint << Plan.dims[d].name.chars << " is given as " << dims_[d] << " and as " << value;
        return failure(Name.chars, complaint);
    }

    status run() {
        if (changed_ || bound_workspace_ != memory_.data()) {
            changed_ = true;
            if constexpr (has_weights)
                if (message complaint; !stores_.find(arguments_, complaint)) return failure(Name.chars, complaint);
            const call_tables tables{arguments_, footprints_, dims_, values_, buffers_, offsets_, heights_};
            if (status outcome = detail::bind(Plan, Name.chars, tables, given_, memory_, scratch_); !outcome.ok())
                return outcome;
            changed_ = false, bound_workspace_ = memory_.data();
        }
        frame current{&Plan, values_, buffers_, scratch_, {}};
        if constexpr (has_weights) current.stale = stores_.begin_call() || !keeps_ || filled_size_ != memory_.size();
        filled_size_ = none;  // in case a user's kernel throws
        Backend::template run<Plan>(current);
        if (!current.stray.seen) filled_size_ = memory_.size();
        return current.stray.seen ? failure(Name.chars, current.stray) : status();
    }

    workspace_memory memory_;
    bool keeps_ = true;                ///< nobody else writes to the workspace
    std::int64_t filled_size_ = none;  ///< of the workspace whose kept buffers are filled. A new one is always larger.
    std::conditional_t<has_weights, store_binding<Plan>, no_stores> stores_;
    bool changed_ = true;
    std::uint64_t given_ = 0;
    const std::byte* bound_workspace_ = nullptr;
    address scratch_ = 0;
    argument arguments_[room_for(Plan.ports.size)]{};
    footprint footprints_[room_for(Plan.ports.size)]{};
    std::int64_t dims_[room_for(Plan.dims.size)]{};
    std::int64_t values_[room_for(Plan.formulas.size)]{};
    strided buffers_[room_for(Plan.buffers.size)]{};
    std::int64_t offsets_[room_for(Plan.buffers.size)]{};
    std::int64_t heights_[room_for(Plan.steps.size)]{};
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
