#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/type.hpp>
#include <tuple>
#include <type_traits>
#include <utility>
#include <weft/core/random.hpp>
#include <weft/core/status.hpp>
#include <weft/exec/argument.hpp>

// What a call knows of ports that reach other processes.

namespace weft::detail::inline WEFT_ISA {

/// Stands for the argument of a port that reaches other processes, during one call. `open(port)` gives the integer that
/// the port holds. `agree` is called even if the call is refused, so that the others hear of it, and `outcome` once it
/// has run.
template <class T>
concept is_session = std::remove_cvref_t<T>::is_session;

template <class Port>
concept needs_session = requires { typename Port::session; };

template <class Ports>
inline constexpr bool has_sessions = false;
template <class... Ports>
inline constexpr bool has_sessions<boost::hana::basic_tuple<boost::hana::basic_type<Ports>...>> =
    (needs_session<Ports> || ...);

/// The argument for port `Position`, or a session on it if the port needs one.
template <int Position, class... Ports, class Argument>
WEFT_INLINE decltype(auto) adapted(boost::hana::basic_tuple<boost::hana::basic_type<Ports>...>, Argument&& passed) {
    constexpr auto index =
        static_cast<std::size_t>(Position < 0 || Position >= int{sizeof...(Ports)} ? 0 : Position + 1);
    using port_type = std::tuple_element_t<index, std::tuple<int, Ports...>>;
    if constexpr (!needs_session<port_type>) return std::forward<Argument>(passed);
    else if constexpr (std::is_constructible_v<typename port_type::session, Argument&>)
        return typename port_type::session(passed);
    else return no_session{};
}

/// What a session sees of the ports of a call. Each array has an element for each port.
struct call_ports {
    const argument* arguments = nullptr;
    const bool* is_changed = nullptr;  ///< of a weight: something else has written it since the last good call
    std::uint64_t* memos = nullptr;    ///< of a session's port: a word that it keeps from call to call

    /// In a call on a device: a copy on the host of so many bytes of an argument, which lasts until the next one.
    address (*fetch)(void* fetcher, address origin, std::int64_t bytes) = nullptr;
    void* fetcher = nullptr;

    address on_host(address origin, std::int64_t bytes) const {
        return fetch != nullptr ? fetch(fetcher, origin, bytes) : origin;
    }
};

/// The sessions of one call.
template <class... Sessions>
struct session_group {
    const char* label;  ///< of the graph
    std::tuple<Sessions&...> sessions;

    /// Lets each `see` the ports, before it is asked to agree.
    void show(const call_ports& ports) const {
        std::apply([&](Sessions&... each) { (each.see(ports), ...); }, sessions);
    }

    /// The outcome of all processes. With several sessions, a second round carries what a later one finds to the
    /// earlier ones.
    status agree(const schedule& plan, const std::int64_t* values, const status& own) const {
        const auto ask = [&](auto& each, const status& so_far) { return each.agree(label, plan, values, so_far); };
        return sizeof...(Sessions) > 1 ? pass_along(pass_along(own, ask), ask) : pass_along(own, ask);
    }

    /// `own`, or else what has gone wrong in a session.
    status close(const status& own) const {
        return pass_along(own,
                          [&](auto& each, const status& so_far) { return so_far.ok() ? each.outcome(label) : so_far; });
    }

    template <std::size_t Next = 0, class Function>
    status pass_along(const status& so_far, [[maybe_unused]] const Function& f) const {
        if constexpr (Next == sizeof...(Sessions)) return so_far;
        else return pass_along<Next + 1>(f(std::get<Next>(sessions), so_far), f);
    }
};

template <class... Arguments>
auto sessions_among(const char* label, Arguments&... arguments) {
    const auto pick = []<class Argument>([[maybe_unused]] Argument& passed) {
        if constexpr (is_session<Argument>) return std::tie(passed);
        else return std::tuple{};
    };
    const auto group = [&]<class... Sessions>(std::tuple<Sessions&...> found) {
        return session_group<Sessions...>{label, found};
    };
    return group(std::tuple_cat(pick(arguments)...));
}

/// Remembers the weights that a program's last good call has left, so that a session need not check them again.
template <const schedule& Plan>
class weight_ledger {
public:
    /// Starts a call. The stores are read only if it `is_bound`.
    template <class Stores>
    void open(const Stores& stores, bool is_bound) {
        for (int p = first; p < Plan.ports.size; ++p)
            is_changed_[p] = std::exchange(stamps_[p], 0) != (is_bound ? stamp_of(stores, p) : 1);
    }

    call_ports ports(const argument* arguments) {
        return {.arguments = arguments, .is_changed = is_changed_, .memos = memos_};
    }

    /// Ends a call that has gone well.
    template <class Stores>
    void settle(const Stores& stores) {
        for (int p = first; p < Plan.ports.size; ++p) stamps_[p] = stamp_of(stores, p);
    }

private:
    static constexpr int first = count_parameters(Plan);

    /// Changes with the store and with each write to the weight. It is never 0.
    template <class Stores>
    static std::uint64_t stamp_of(const Stores& stores, int p) {
        const store_access::serial store = stores.identity_of(p);
        const std::uint64_t key = random_bits(static_cast<std::uint64_t>(address_of(store.counter)), store.number);
        return random_bits(key, store_access::version(stores.tensor_of(p))) | 1;
    }

    std::uint64_t stamps_[room_for(Plan.ports.size)]{};
    std::uint64_t memos_[room_for(Plan.ports.size)]{};
    bool is_changed_[room_for(Plan.ports.size)]{};
};

/// Takes the ledger's place where no session can ask about a weight.
struct no_ledger {
    WEFT_INLINE static void open(const auto&, bool) {}
    WEFT_INLINE static call_ports ports(const argument* arguments) { return {.arguments = arguments}; }
    WEFT_INLINE static void settle(const auto&) {}
};

constexpr bool needs_ledger(const schedule& plan) {
    if (count_parameters(plan) == plan.ports.size) return false;
    for (int i = 0; i < plan.requirements.size; ++i)
        if (plan.requirements[i].kind == requirement_kind::delegated) return true;
    return false;
}

template <const schedule& Plan>
using ledger_for = std::conditional_t<needs_ledger(Plan), weight_ledger<Plan>, no_ledger>;

}  // namespace weft::detail::inline WEFT_ISA
