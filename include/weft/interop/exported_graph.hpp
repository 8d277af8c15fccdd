#pragma once

#include <string_view>
#include <tuple>
#include <utility>
#include <vector>
#include <weft/exec/program.hpp>
#include <weft/interop/manifest.hpp>

namespace weft::detail::c {

/// `Executor` is void for serial calls.
template <auto F, class Executor, class... Options>
struct graph_and_options {
    static_assert(report<planning<F, Options...>>);

    static constexpr side runs_on = (std::is_base_of_v<device_option, Options> || ...) ? side::device : side::host;
    static_assert(runs_on == side::host || std::is_void_v<Executor>, "weft: export: on_cuda takes no executor");
};

template <auto F>
constexpr auto with_any_options() {
    if constexpr (requires { +F; }) return graph_and_options<F, void>{};
    else return F;
}

}  // namespace weft::detail::c

namespace weft {

/// In `WEFT_EXPORT`, the graph `F` with the options of a `program`.
template <auto F, class... Options>
inline constexpr detail::c::graph_and_options<F, void, Options...> with_options{};

/// The same, run on an `Executor{}`.
template <auto F, executor Executor, class... Options>
inline constexpr detail::c::graph_and_options<F, Executor, Options...> with_executor{};

}  // namespace weft

namespace weft::detail::c::inline WEFT_ISA {

/// The C functions of a graph. Its `run` takes the `Wholes`, whose members are the `Parameters`.
template <class Graph, class Wholes, class Parameters>
class functions;

template <auto F, class Executor, class... Options, class... Wholes, class... Parameters>
class functions<graph_and_options<F, Executor, Options...>, types<Wholes...>, types<Parameters...>> {
public:
    struct dims {
        static constexpr int count = finished<F, Options...>::get().dims.size;
        static constexpr spelling at(int d) { return finished<F, Options...>::get().dims[d].name; }
    };

    template <std::size_t Index>
    using parameter = std::tuple_element_t<Index, std::tuple<typename Wholes::type...>>;

    static constexpr void describe_parameters(manifest& made, std::string_view names) {
        using declared = graph_signature<graph_parameters<F>>;
        const role roles[] = {Parameters::role...};
        int port = declared::count - int{sizeof...(Parameters)};
        int whole = 0;
        int next = 0;
        for (const int members : {length_of(typename Wholes::members{})...}) {
            const std::string_view name = name_at(names, whole++);
            for (int k = 0; k < members; ++k) {
                const std::string_view own = port < 0 ? "" : declared::names.of[port].chars;
                made.add_parameter(own.empty() ? name : own, roles[next++]);
                if (!own.empty()) made.add_membership(name, k + 1, members);
                ++port;
            }
        }
    }

    static constexpr side runs_on = graph_and_options<F, Executor, Options...>::runs_on;

private:
    static constexpr int stores = (0 + ... + std::is_same_v<typename Parameters::type, store*>);

    struct state : handle {
        program<F, Options...> call;
        any_stream stream;
    };

    template <int Store>
    static constexpr std::uint64_t dims_of_store =
        dims_of_weights(finished<F, Options...>::get(), store_position(finished<F, Options...>::get(), Store));

    template <int D>
    static auto given_from(const std::int64_t* values) {
        constexpr spelling name = dims::at(D);
        using dim_type = typename form<fixed_string<name.size + 1>(name.chars, name.size)>::type;
        return given_extent<dim_type>{values != nullptr ? values[D] : 0};
    }

    /// Calls `action` with a `given` for each dim.
    template <class Action>
    static status with_givens([[maybe_unused]] const std::int64_t* values, Action action) {
        return [&]<int... Dims>(std::integer_sequence<int, Dims...>) {
            return action(given_from<Dims>(values)...);
        }(std::make_integer_sequence<int, dims::count>{});
    }

    /// Calls `action` with the executor, if there is one.
    static status on_executor(const auto& action) {
        if constexpr (std::is_void_v<Executor> || runs_on == side::device) return action();
        else return action(Executor{});
    }

    static void destroy(handle* self) { delete static_cast<state*>(self); }

    static int reserve(handle* self, const std::int64_t* values) {
        return guarded(self, [&] {
            if (values == nullptr && dims::count > 0) return refuse_null(*self, "the dims");
            const auto action = [&](auto... givens) {
                return on_executor(
                    [&](auto... pool) { return static_cast<state*>(self)->call.try_reserve(pool..., givens...); });
            };
            return code_of(*self, with_givens(values, action));
        });
    }

    template <int Store = 0>
    static int initialize(handle* self, store* target, int which, std::uint64_t seed, const std::int64_t* values,
                          int prefix_count, const char* const* prefixes) {
        if constexpr (Store == stores) {
            return guarded(self,
                           [&] { return refuse(*self, refused, message() << "it has no params port " << which); });
        } else {
            if (which != Store) return initialize<Store + 1>(self, target, which, seed, values, prefix_count, prefixes);
            return guarded(self, [&] {
                if (target == nullptr) return refuse_null(*self, "the store");
                for (int d = 0; d < dims::count; ++d)
                    if ((dims_of_store<Store> >> d & 1) != 0 && (values == nullptr || values[d] < 0))
                        return refuse(*self, refused, message() << "a weight needs the value of dim number " << d);
                if (prefix_count < 0) return refuse(*self, refused, message() << "the number of prefixes is negative");
                std::vector<std::string_view> new_prefixes;
                for (int i = 0; i < prefix_count; ++i) {
                    if (prefixes == nullptr || prefixes[i] == nullptr) return refuse_null(*self, "a prefix");
                    new_prefixes.emplace_back(prefixes[i]);
                }
                if (const char* why = why_stale(*target, side::host)) return refuse(*self, refused, message() << why);
                const auto action = [&](auto... givens) {
                    return program<F, Options...>::template try_initialize<Store>(target->tensors, seed,
                                                                                  prefix_list(new_prefixes), givens...);
                };
                const std::size_t known = target->tensors.size();
                const int outcome = code_of(*self, with_givens(values, action));
                if (target->tensors.size() != known) target->newer = side::host;
                return outcome;
            });
        }
    }

    template <class Passed>
    static bool is_null(const Passed& passed) {
        if constexpr (std::is_pointer_v<Passed>) return passed == nullptr;
        else return false;
    }

    /// Other ranks are waiting to hear whether this one makes the call.
    template <class Parameter>
    static void decline(const typename Parameter::type& passed, [[maybe_unused]] const char* why) {
        if constexpr (requires { typename Parameter::port::session; }) {
            const status refusal = failure(graph_name<F>.chars, message() << why);
            static_cast<void>(
                typename Parameter::port::session(Parameter::argument(passed)).agree("", {}, nullptr, refusal));
        }
    }

    template <class Passed>
    static store* as_store([[maybe_unused]] const Passed& passed) {
        if constexpr (std::is_same_v<Passed, store*>) return passed;
        else return nullptr;
    }

    /// A bit for each parameter that is a store with a weight which the graph updates.
    static constexpr std::uint64_t updated_stores = [] {
        const auto& planned = finished<F, Options...>::get();
        const int givens = int{sizeof...(Parameters)} - count_parameters(planned);
        std::uint64_t found = 0;
        for (const port& each : planned.ports)
            if (each.store != none && !each.invariant) found |= std::uint64_t{1} << (givens + each.store);
        return found;
    }();

    static status call(state& self, typename Parameters::type... passed) {
        if constexpr (runs_on == side::device) return self.call.try_run(self.stream, Parameters::argument(passed)...);
        else
            return on_executor(
                [&](auto... pool) { return self.call.try_run(pool..., Parameters::argument(passed)...); });
    }

    static int run(handle* self, typename Wholes::type... passed) {
        return std::apply([&](const auto&... each) { return run_on_members(self, each...); },
                          std::tuple_cat(Wholes::values(passed)...));
    }

    static int run_on_members(handle* self, typename Parameters::type... passed) {
        if (self == nullptr || (is_null(passed) || ...)) (decline<Parameters>(passed, "a null pointer is passed"), ...);
        return guarded(self, [&]() -> int {
            if (int position = 0; ((++position > 0 && is_null(passed)) || ...))
                return refuse_null(*self, name_of_member(position).chars);
            store* const passed_stores[] = {as_store(passed)...};
            for (const store* each : passed_stores)
                if (const char* why = each != nullptr ? why_stale(*each, runs_on) : nullptr) {
                    (decline<Parameters>(passed, why), ...);
                    return refuse(*self, refused, message() << why);
                }
            const int outcome = code_of(*self, call(*static_cast<state*>(self), passed...));
            for (std::size_t p = 0; p < sizeof...(Parameters) && outcome == ok; ++p)
                if ((updated_stores >> p & 1) != 0) passed_stores[p]->newer = runs_on;
            return outcome;
        });
    }

    /// `position` counts from 1, as C's compilers do.
    static message name_of_member(int position) {
        using declared = graph_signature<graph_parameters<F>>;
        const int port = position - 1 + declared::count - int{sizeof...(Parameters)};
        if (port >= 0 && declared::names.of[port].size > 0) return message() << declared::names.of[port].chars;
        int whole = 0;
        for (const int members : {length_of(typename Wholes::members{})...}) {
            whole += position > 0 ? 1 : 0;
            position -= members;
        }
        return message() << "argument " << whole << " after the handle";
    }

    static int set_stream(handle* self, void* stream) {
        if (self == nullptr) return null_pointer;
        static_cast<state*>(self)->stream = {stream};
        return ok;
    }

    static int synchronize(handle* self) {
        return guarded(self, [&]() -> int {
            [[maybe_unused]] auto& it = *static_cast<state*>(self);
            if constexpr (runs_on == side::device) return code_of(it, it.call.try_synchronize(it.stream));
            else return ok;
        });
    }

    static int refuse(handle& self, code why, const message& complaint) {
        return fail(self, why, failure(graph_name<F>.chars, complaint).message());
    }

    static int refuse_null(handle& self, const char* what) {
        return refuse(self, null_pointer, message() << "a null pointer is passed for " << what);
    }

public:
    static constexpr entry_points<typename Wholes::type...> table{
        .instruction_set = runs_on == side::device ? "cuda" : &WEFT_QUOTE(WEFT_ISA)[sizeof "isa_" - 1],
        .create = create<state, handle>,
        .destroy = destroy,
        .reserve = reserve,
        .initialize = initialize<>,
        .run = run,
        .set_stream = set_stream,
        .synchronize = synchronize};
};

/// The graph `Graph`, exported as `Name`. `Names` has the dims that the caller gives, and then the parameters.
template <fixed_string Name, auto Graph, fixed_string Names>
struct exported_graph {
    template <int Index>
    static constexpr auto given_dim() {
        constexpr std::string_view name = name_at(Names.chars, Index);
        return typename form<fixed_string<name.size() + 1>(name.data(), static_cast<int>(name.size()))>::type{};
    }

    template <class Exported, class... Wholes>
    static constexpr auto functions_on(Wholes...) {
        return functions<Exported, types<Wholes...>, decltype(chained(typename Wholes::members{}...))>{};
    }

    template <class Exported, class... Parameters>
    static constexpr auto functions_for(Exported, types<Parameters...>) {
        constexpr int givens = count_names(Names.chars) - int{sizeof...(Parameters)};
        static_assert(givens >= 0, "weft: export: every port needs a name");
        return []<int... Givens>(std::integer_sequence<int, Givens...>) {
            return functions_on<Exported>(
                plain_parameter<dim_parameter<decltype(given_dim<Givens>())>>{}...,
                whole_parameter_for<Parameters, Exported::runs_on>(flattened(types<Parameters>{}))...);
        }(std::make_integer_sequence<int, greater_of(givens, 0)>{});
    }

    template <auto F, class Executor, class... Options>
    static constexpr auto functions_for(graph_and_options<F, Executor, Options...> graph) {
        return functions_for(graph, graph_parameters<F>{});
    }

    using type = decltype(functions_for(with_any_options<Graph>()));

    static constexpr manifest describe() {
        manifest made("graph", Name.chars);
        if (type::runs_on == side::device) made.add_flag("device");
        for (int d = 0; d < type::dims::count; ++d) made.add_dim(type::dims::at(d).chars);
        type::describe_parameters(made, Names.chars);
        return made;
    }
};

}  // namespace weft::detail::c::inline WEFT_ISA
