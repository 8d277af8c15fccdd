#pragma once

#include <initializer_list>
#include <string_view>
#include <type_traits>
#include <utility>
#include <weft/expr/marks.hpp>
#include <weft/expr/op.hpp>
#include <weft/ir/kinds.hpp>
#include <weft/ir/rebuilder.hpp>

// Runs a user's pass. It rebuilds the graph node by node, through the interning builder, so sharing is kept. Whatever
// the pass makes is checked, and it is never offered the writes to ports.

namespace weft::detail {

/// The built-in pointwise operations that a user can name.
using named_operations = decltype(chained(ops::arithmetic{}, ops::logic{}, ops::predicates{}, ops::functions<>{}));

template <class... Ops>
constexpr vector<const operation*> descriptors_of(types<Ops...>) {
    vector<const operation*> all;
    (all.push(operation_of<Ops>), ...);
    return all;
}

template <class T>
concept rewrite_operand = std::derived_from<T, ir::node> || std::is_arithmetic_v<T>;

template <class Pass, class Kind, class Rewriter>
concept rewrites = requires(Pass pass, Kind kind, Rewriter& r) { pass.rewrite(kind, r); };

template <class Pass>
constexpr void rewrite(graph& g);

}  // namespace weft::detail

namespace weft::ir::inline WEFT_ISA {

/// Makes the nodes that a pass puts in the place of others. A misuse is a compile error that names the pass.
class rewriter {
public:
    /// The built-in pointwise operation of this name, on nodes of one shape and on numbers.
    template <detail::rewrite_operand... Operands>
    constexpr node make(std::string_view name, const Operands&... values) {
        if constexpr (sizeof...(Operands) == 2)
            if (name == ">" || name == ">=")
                return [&](const auto& a, const auto& b) { return make(name == ">" ? "<" : "<=", b, a); }(values...);
        for (const detail::operation* each : detail::descriptors_of(detail::named_operations{}))
            if (name == each->name && each->arity == sizeof...(Operands)) return make_map(each, values...);
        detail::text<96> why;
        why << "no primitive of " << int{sizeof...(Operands)} << " operands is named ";
        for (const char letter : name) why << letter;
        return refuse(why.chars);
    }

    /// The same for a user's pointwise operation on elements of type `T`.
    template <class T, class Op, detail::rewrite_operand... Operands>
    constexpr node make(detail::user_function<Op>, const Operands&... values) {
        static_assert(detail::kind_of_body<Op, T, Operands...>() == detail::body_kind::computes &&
                          sizeof...(Operands) <= detail::max_map_operands,
                      "weft: make: apply does not take these operands, or returns another type");
        using adapter = detail::ops::user_map<Op, T, int{sizeof...(Operands)}>;
        const node made = make_map(detail::operation_of<adapter>, values...);
        return made.holds<T>() ? made : refuse("the operands have another element type than make names");
    }

    /// A constant with the type and shape of `like`.
    template <detail::ops::scalar Number>
    constexpr node constant_like(const node& like, Number value) {
        const detail::node model = record_of(like);
        return at(t_.constant(model.type, model.shape, bits_of(model.type, value)));
    }

    /// Whether `n` has the element type and the extents of `Tensor`, apart from those of 1.
    template <detail::tensor_like Tensor>
    constexpr bool is_a(const node& n) {
        detail::graph probe;  // so that asking adds no dim and no shape to the graph
        probe.shapes = t_.g.shapes;
        probe.formulas = t_.g.formulas;
        probe.dims = t_.g.dims;
        detail::geometry trial(probe);
        return n.holds<typename Tensor::value_type>() &&
               record_of(n).shape == trial.add_shape(trial.terms_of(Tensor::shape_type::value));
    }

    /// `n` as a tensor, for any expression of the language. Requires `is_a<Tensor>(n)`.
    template <detail::tensor_like Tensor>
    constexpr Tensor as(const node& n) {
        if (is_a<Tensor>(n)) return Tensor(detail::handle{.graph = &t_, .id = n.id()});
        refuse("a node is taken as a tensor of another type or shape");
        const int zeros =
            t_.constant(detail::type_of<typename Tensor::value_type>, Tensor::shape_type::index_in(t_), 0);
        return Tensor(detail::handle{.graph = &t_, .id = zeros});
    }

    /// The node of a tensor.
    constexpr node node_of(const detail::handle& value) {
        return value.graph == &t_ ? at(value.node()) : refuse("a tensor belongs to another graph");
    }

private:
    template <class Pass>
    friend constexpr void detail::rewrite(detail::graph&);

    constexpr rewriter(detail::graph& g, const char* pass) : t_(g), pass_(pass) { t_.pinned = 1; }

    constexpr node at(int id) const { return detail::handles::node_in(t_.g, id); }

    constexpr node refuse(const char* why) {
        detail::fault problem = detail::fault_at(t_.where, detail::reason::bad_rewrite);
        problem.words << ": " << pass_ << ": " << why;
        t_.g.fail(problem);
        return at(0);
    }

    constexpr const detail::node& record_of(const node& n) {
        if (n != at(n.id())) return t_.g.nodes[refuse("a node belongs to another graph").id()];
        if (t_.g.nodes[n.id()].kind == detail::family::call) refuse("a call has no value: use its results");
        return t_.g.nodes[n.id()];
    }

    template <class Number>
    constexpr detail::bits bits_of(element_type type, Number value) {
        if (std::is_floating_point_v<Number> && is_integer(type)) {
            refuse("a floating literal stands for an integer");
            return 0;
        }
        return with_type(type, [&]<class T>(T) { return detail::literal_bits<T>(t_, value); });
    }

    template <class... Operands>
    constexpr node make_map(const detail::operation* made, const Operands&... values) {
        static_assert((std::derived_from<Operands, node> || ...), "weft: make: one operand at least is a node");
        int last = 0;
        (
            [&] {
                if constexpr (!std::is_arithmetic_v<Operands>) {
                    record_of(values);
                    last = values.id();
                }
            }(),
            ...);
        if (t_.g.faults.size > 0) return at(0);
        const int ids[] = {[&] {
            if constexpr (std::is_arithmetic_v<Operands>) return constant_like(at(last), values).id();
            else return values.id();
        }()...};
        const detail::node model = t_.g.nodes[last];
        bool fits = !detail::check_domain("", made->takes, model.type);
        for (int k = 0; k < made->arity; ++k) {
            const bool is_condition = made->code == detail::opcode::where && k == 0;
            fits = fits && t_.g.nodes[ids[k]].shape == model.shape &&
                   t_.g.nodes[ids[k]].type == (is_condition ? element_type::boolean : model.type);
        }
        if (!fits) return refuse("the operands' types or shapes do not suit the operation");
        return at(t_.map(made, is_comparison(made->code) ? element_type::boolean : model.type, ids, made->arity));
    }

    template <class Pass, class Kind>
    constexpr node answer_of(Pass& pass, Kind kind) {
        [[maybe_unused]] rewriter& self = *this;
        if constexpr (!detail::rewrites<Pass, Kind, rewriter>) return kind;
        else if constexpr (detail::tensor_like<decltype(pass.rewrite(kind, self))>)
            return node_of(pass.rewrite(kind, self));
        else return pass.rewrite(kind, self);
    }

    template <class Pass>
    constexpr int offer(Pass& pass, int id) {
        const node made = detail::with_kind<node>(at(id), [&](auto kind) { return answer_of(pass, kind); });
        if (made == at(id)) return id;
        const detail::node& other = record_of(made);
        if (other.type != t_.g.nodes[id].type || other.shape != t_.g.nodes[id].shape)
            refuse("a node is replaced by one of another type or shape");
        return made.id();
    }

    template <class Pass>
    constexpr void run(Pass pass) {
        using detail::family;
        detail::graph& g = t_.g;
        const int calls = g.calls.size;
        detail::rebuilder nodes(g);
        nodes.start_rebuilding();
        const detail::vector<detail::node>& old = nodes.old;
        detail::vector<int>& made = nodes.made;
        detail::vector<bool> writes_port(old.size, false);
        for (int id : g.roots)
            for (; detail::is_mutation(old[id].kind); id = old[id].operand[0]) writes_port[id] = true;
        t_.expect(old.size);
        const auto rebuild = [&](int id) {
            detail::node n = nodes.translated(id);
            n.flags.demands = 0;
            made.data[id] = t_.intern(n);
        };
        for (int id = 0; id < old.size && g.faults.size == 0; ++id) {
            const detail::node& n = old.data[id];
            if (n.kind != family::result) rebuild(id);
            for (int next = id + 1; n.kind == family::call && next < old.size && old.data[next].kind == family::result;
                 ++next)
                rebuild(next);
            t_.where = n.where;
            if (n.kind != family::port && n.kind != family::uninitialized && n.kind != family::call &&
                !writes_port.data[id])
                made.data[id] = offer(pass, made.data[id]);
            t_.where = line_of_demand(g, n);
            for (unsigned mode = 1; mode <= n.flags.demands && g.faults.size == 0; mode *= 2)
                if ((n.flags.demands & mode) != 0)
                    made.data[id] = t_.demand(made.data[id], static_cast<detail::store_mode>(mode));
        }
        for (int i = calls; i < g.calls.size; ++i)
            if (g.calls[i] != 0) refuse("it adds an effect");
        nodes.finish_rebuilding();
        if (t_.has_marks()) bypass_marks(g);
    }

    detail::tracer t_;
    const char* pass_;
};

}  // namespace weft::ir::inline WEFT_ISA

namespace weft::detail {

template <class Pass, class... Kinds>
constexpr bool rewrites_any(kind_list<Kinds...>) {
    return (rewrites<Pass, Kinds, ir::rewriter> || ...);
}

template <class Pass>
constexpr void rewrite(graph& g) {
    static_assert(rewrites_any<Pass>(families), "weft: a pass's rewrite takes a node and an ir::rewriter&");
    const auto run = [&] { ir::rewriter(g, declared_name<Pass>()).run(Pass{}); };
    vector<bool> is_body(g.regions.size, false);
    for (const vector<node>* nodes : {&g.nodes, &g.enclosed})
        for (int id = 0; id < nodes->size && is_body.size > 0; ++id)
            if (is_scan(nodes->data[id])) is_body[nodes->data[id].region_index()] = true;
    for (int index = 0; index < is_body.size && g.faults.size == 0; ++index)
        if (is_body[index]) change_region(g, index, run);
    if (g.faults.size == 0) run();
}

}  // namespace weft::detail
