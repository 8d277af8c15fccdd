#pragma once

#include <tuple>
#include <utility>
#include <vector>
#include <weft/check/guarded.hpp>
#include <weft/exec/program.hpp>
#include <weft/expr/must.hpp>
#include <weft/expr/op.hpp>
#include <weft/expr/ports.hpp>

// The graphs in which the checker tries an operation. Their ports are its operands and then its results.

namespace weft::detail::inline WEFT_ISA {

/// How a trial stores the results. `result` is the one that `in_place_mode` puts over `operand`, or that `skip_mode`
/// keeps.
struct trial_key {
    store_mode mode;
    int result = 0;
    int operand = 0;
};

/// One graph, with its types erased.
struct trial {
    trial_key key;
    const schedule* plan;
    status (*run)(const std::vector<guarded_array>& arrays, std::span<std::byte> workspace);
};

template <template <class, auto...> class Port, class T, auto... Extents>
auto port_like_this(const tensor<T, Extents...>&) -> Port<T, Extents..., any_stride>;

template <template <class, auto...> class Port, class Tensor>
using port_for = decltype(port_like_this<Port>(Tensor{}));

/// Element `I` of a tuple or a pair, or a lone tensor.
template <std::size_t I, class Returned>
constexpr auto nth(const Returned& returned) {
    if constexpr (tensor_like<Returned>) return returned;
    else return std::get<I>(returned);
}

template <auto F, class... Options, class... Ports>
trial trial_of(trial_key key, void (*)(Ports...)) {
    return {key, &kept_plan<F, table_list<&schedule::accesses>, Options...>,
            [](const std::vector<guarded_array>& arrays, std::span<std::byte> workspace) {
                return [&]<std::size_t... Ps>(std::index_sequence<Ps...>) {
                    return program<F, Options...>(workspace).try_run(
                        arrays[Ps].template argument<typename Ports::value_type, Ports::rank>()...);
                }(std::index_sequence_for<Ports...>{});
            }};
}

template <class Function, class Operands, class Results, class Positions>
class trials;

template <class Function, class... Operands, class... Results, std::size_t... Rs>
class trials<Function, types<Operands...>, types<Results...>, std::index_sequence<Rs...>> {
public:
    static trial oracle() { return make<write_mode, 0, 0, reference>(); }
    static trial writing() { return make<write_mode, 0, 0>(); }

    /// One for each other use of a mode that the operation declares.
    static std::vector<trial> others() {
        std::vector<trial> all;
        if constexpr ((declared.modes & add_to_mode) != 0 &&
                      !(std::is_same_v<typename Results::value_type, bool> && ...))
            all.push_back(make<add_to_mode, 0, 0>());
        (add_for_result<int{Rs}>(all, std::make_integer_sequence<int, int{sizeof...(Operands)}>{}), ...);
        return all;
    }

private:
    template <store_mode Mode, int Result, std::size_t R, class Tensor>
    static constexpr store_mode mode_for =
        Mode == add_to_mode ? (std::is_same_v<typename Tensor::value_type, bool> ? write_mode : add_to_mode)
        : Mode == in_place_mode && Result == R ? in_place_mode
        : Mode == skip_mode && Result != R     ? skip_mode
                                               : write_mode;

    /// A result that goes elsewhere leaves its port alone.
    template <store_mode Mode, class Tensor>
    using result_port = std::conditional_t<Mode == write_mode, port_for<out, Tensor>, port_for<acc, Tensor>>;

    template <store_mode Mode>
    static constexpr void store(auto port, auto replaced, auto value) {
        if constexpr (Mode == write_mode) port = value;
        else if constexpr (Mode == add_to_mode) port += must<mode::add_to>(value);
        else if constexpr (Mode == in_place_mode) update(replaced, must<mode::in_place>(value));
    }

    template <store_mode Mode, int Result, int Operand>
    struct graph {
        static constexpr void trace(
            std::conditional_t<Mode == in_place_mode, port_for<var, Operands>, port_for<in, Operands>>... operands,
            result_port<mode_for<Mode, Result, Rs, Results>, Results>... results) {
            [[maybe_unused]] const auto replaced = std::get<Operand>(std::tie(operands...));
            if constexpr (sizeof...(Rs) == 0) {
                Function{}(Operands(operands)...);
            } else {
                const auto returned = Function{}(Operands(operands)...);
                (store<mode_for<Mode, Result, Rs, Results>>(results, replaced, nth<Rs>(returned)), ...);
            }
        }
    };

    template <store_mode Mode, int Result, int Operand, class... Options>
    static trial make() {
        constexpr auto f = &graph<Mode, Result, Operand>::trace;
        return trial_of<f, Options...>({Mode, Result, Operand}, f);
    }

    struct declaration {
        unsigned modes = 0;
        std::uint64_t replaceable[sizeof...(Rs) + 1]{};  ///< for each result, a bit for each operand
    };

    /// Read from the nodes that make the results.
    static constexpr declaration declared = [] {
        const schedule g = traced<&graph<write_mode, 0, 0>::trace>::get();
        constexpr unsigned every_mode = write_mode | add_to_mode | in_place_mode | skip_mode;
        declaration found{g.roots.size > 0 ? every_mode : 0U};
        for (int r = 0; r < g.roots.size; ++r) {
            const node& result = g.nodes[g.nodes[g.roots[r]].operand[1]];
            const node& maker = result.kind == family::result ? g.nodes[result.operand[0]] : result;
            found.modes &= supported_modes(result);
            for (int k = 0; k < maker.arity; ++k) {
                const node& from = g.nodes[operand_of(g, maker, k)];
                if (from.kind == family::port && from.shape == result.shape && from.type == result.type &&
                    (maker.kind == family::map ||
                     (maker.kind == family::call && (maker.op->kernel.in_step >> k & 1) != 0) ||
                     (is_mutation(maker.kind) && k == 0)))
                    found.replaceable[r] |= std::uint64_t{1} << from.port_index();
            }
        }
        return found;
    }();

    template <int R, int K>
    static void add_in_place(std::vector<trial>& all) {
        using replaced = std::tuple_element_t<K, std::tuple<Operands...>>;
        using result = std::tuple_element_t<R, std::tuple<Results...>>;
        if constexpr ((declared.modes & in_place_mode) != 0 && (declared.replaceable[R] >> K & 1) != 0 &&
                      std::is_same_v<typed_t<replaced>, typed_t<result>>)
            all.push_back(make<in_place_mode, R, K>());
    }

    template <int R, int... Ks>
    static void add_for_result(std::vector<trial>& all, std::integer_sequence<int, Ks...>) {
        (add_in_place<R, Ks>(all), ...);
        if constexpr ((declared.modes & skip_mode) != 0 && sizeof...(Rs) > 1) all.push_back(make<skip_mode, R, 0>());
    }

public:
    static constexpr const schedule& plan = kept_plan<&graph<write_mode, 0, 0>::trace, table_list<>>;
};

template <class Function, class... Operands>
using results_of = typename results_in<decltype(Function{}(Operands{}...))>::type;

template <class Function, class... Operands>
using trials_of = trials<Function, types<Operands...>, results_of<Function, Operands...>,
                         decltype(positions_in(results_of<Function, Operands...>{}))>;

/// The graph of a derivative. Its ports are the operands, the gradients by the results, and those by the operands.
template <class Derivative, class Returned, class Operands, class Results, class Gradients>
struct derivative_trial;

template <class Derivative, class Returned, class... Operands, class... Results, class... Gradients>
struct derivative_trial<Derivative, Returned, types<Operands...>, types<Results...>, types<Gradients...>> {
    static constexpr void trace(port_for<in, Operands>... operands, port_for<in, Results>... given,
                                port_for<out, Gradients>... gradients) {
        const auto returned = Derivative{}(Returned(Results(given)...), Operands(operands)...);
        [&]<std::size_t... Is>(std::index_sequence<Is...>) {
            ((gradients = nth<Is>(returned)), ...);
        }(std::index_sequence_for<Gradients...>{});
    }
};

}  // namespace weft::detail::inline WEFT_ISA
