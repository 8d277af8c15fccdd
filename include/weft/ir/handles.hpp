#pragma once

#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>
#include <weft/ir/region.hpp>

// The graph as visitors, passes and back ends see it: handles that can read it, and cannot change it.

namespace weft::detail {

/// Lets weft's own passes make handles and look into them.
struct handles;

/// Not constexpr: reaching it stops the compilation with its name.
[[noreturn]] WEFT_RARE inline void the_node_has_no_such_operand_or_axis() {
#if defined(__cpp_exceptions)
    throw std::out_of_range("weft: the node has no such operand or axis");
#else
    std::abort();
#endif
}

WEFT_INLINE constexpr int within(int position, int count) {
    if (position < 0 || position >= count) the_node_has_no_such_operand_or_axis();
    return position;
}

}  // namespace weft::detail

namespace weft::ir::inline WEFT_ISA {

/// `f32`, `f64`, `i32`, `i64`, `u8` or `boolean`.
using element_type = detail::element_type;

/// `in`, `scratch`, `out`, `acc`, `var` or `params`.
using port_kind = detail::port_kind;

/// An extent, a start or a step, which may depend on dims.
class size {
public:
    /// Whether it depends on no dim.
    constexpr bool is_static() const { return detail::is_constant(term_); }

    /// Requires `is_static()`.
    constexpr std::int64_t value() const { return term_; }

    /// As in `2 * n + 1`, with the dims' names. `/` and `%` round down.
    std::string text() const {
        std::vector<std::string> texts;
        const auto whole = [&](detail::term t) {
            return detail::is_constant(t) ? std::to_string(t)
                                          : texts[static_cast<std::size_t>(t - detail::first_formula)];
        };
        const auto factor = [&](detail::term t) {
            const bool bare = detail::is_constant(t) ||
                              g_->formulas.data[t - detail::first_formula].kind == detail::formula_kind::dim ||
                              g_->formulas.data[t - detail::first_formula].kind == detail::formula_kind::counter;
            return bare ? whole(t) : '(' + whole(t) + ')';
        };
        for (int i = 0; !is_static() && i <= term_ - detail::first_formula; ++i) {
            const detail::formula& f = g_->formulas[i];
            switch (f.kind) {
            case detail::formula_kind::dim: texts.emplace_back(g_->dims.data[f.a].name.chars); break;
            case detail::formula_kind::counter: texts.emplace_back(g_->letters.data + f.b); break;
            case detail::formula_kind::sum: texts.push_back(whole(f.a) + " + " + whole(f.b)); break;
            case detail::formula_kind::product: texts.push_back(factor(f.a) + " * " + factor(f.b)); break;
            case detail::formula_kind::quotient: texts.push_back(factor(f.a) + " / " + factor(f.b)); break;
            case detail::formula_kind::modulo: texts.push_back(factor(f.a) + " % " + factor(f.b)); break;
            case detail::formula_kind::maximum: texts.push_back("max(" + whole(f.a) + ", " + whole(f.b) + ')'); break;
            case detail::formula_kind::affine:
                texts.push_back(f.b == 1 ? whole(f.a) : whole(f.b) + " * " + factor(f.a));
                if (f.offset != 0)
                    texts.back() += (f.offset < 0 ? " - " : " + ") + whole(f.offset < 0 ? -f.offset : f.offset);
            }
        }
        return whole(term_);
    }

    friend constexpr bool operator==(const size&, const size&) = default;
    friend constexpr bool operator==(const size& a, std::int64_t b) { return a.term_ == b; }

private:
    friend detail::handles;
    friend class node;

    constexpr size(const detail::graph* g, detail::term value) : g_(g), term_(value) {}

    const detail::graph* g_;
    detail::term term_;
};

/// A value of a graph. Its shape leaves out the axes of static extent 1.
class node {
public:
    /// Its position in the graph. Operands come earlier.
    constexpr int id() const { return id_; }

    /// That of its operation, as in "+", "tanh" and "matmul", or else that of its kind.
    constexpr std::string_view name() const {
        const detail::node& n = record();
        const char* const kind = detail::traits_of(n.kind).name;
        return *kind != 0 ? kind : n.op->name;
    }

    /// Whether it is the built-in operation or the kind of this name. A user's operation never is.
    constexpr bool is(std::string_view built_in) const {
        return record().code != detail::opcode::user && record().kind != detail::family::result && name() == built_in;
    }

    /// Whether it is, or is a result of, the user's `op<Op>`.
    template <class Function, class Op = typename Function::declared>
    constexpr bool is(Function) const {
        return (record().code == detail::opcode::user || record().kind == detail::family::result) &&
               detail::is_same_operation(record().op->declared, &detail::identity<Op>);
    }

    constexpr element_type type() const { return record().type; }

    /// Whether its element type is `T`.
    template <class T>
    constexpr bool holds() const {
        return type() == detail::type_of<T>;
    }

    constexpr int rank() const { return g_->shapes[record().shape].rank; }

    /// Throws `std::out_of_range` if there is no such axis.
    constexpr size extent(int axis) const {
        return size_of(g_->shapes[record().shape].extent[detail::within(axis, rank())]);
    }

    constexpr int arity() const { return record().arity; }

    /// Throws `std::out_of_range` if there is no such operand.
    constexpr node operand(int k) const {
        return {g_, first_, detail::operand_of(*g_, record(), detail::within(k, record().arity))};
    }

    /// Where the statement is that made it. The line is 0 if there is none.
    constexpr std::string_view file() const { return line() > 0 ? record().where.file : ""; }
    constexpr int line() const { return record().where.line; }

    friend constexpr bool operator==(const node&, const node&) = default;

protected:
    constexpr const detail::node& record() const {
        return first_ == detail::none ? g_->nodes.data[id_] : g_->enclosed.data[first_ + id_];
    }
    constexpr const detail::graph& tables() const { return *g_; }
    constexpr size size_of(detail::term value) const { return {g_, value}; }
    constexpr bool is_enclosed() const { return first_ != detail::none; }

private:
    friend detail::handles;
    friend class graph;

    constexpr node(const detail::graph* g, int first, int id) : g_(g), first_(first), id_(id) {}

    const detail::graph* g_;
    int first_;  ///< of its region in `enclosed`, or `none`
    int id_;
};

/// A whole graph, or a region of one. It starts with its ports, and no node comes before its operands.
class graph {
public:
    /// The number of nodes.
    constexpr int size() const { return is_region() ? bounds().size : g_->nodes.size; }

    /// Requires `0 <= id < size()`.
    constexpr node operator[](int id) const { return {g_, is_region() ? bounds().first : detail::none, id}; }

    /// Port `i` is node `i`. Those of a region are its inputs.
    constexpr int port_count() const { return is_region() ? bounds().inputs : g_->ports.size; }

    /// The outputs of a whole graph are the last splices and scatters into its ports.
    constexpr int output_count() const { return is_region() ? bounds().outputs : g_->roots.size; }
    constexpr node output(int i) const {
        return (*this)[is_region() ? detail::output_of(*g_, bounds(), i) : g_->roots[i]];
    }

    class iterator;
    constexpr iterator begin() const;
    constexpr iterator end() const;

private:
    friend detail::handles;

    constexpr graph(const detail::graph* g, int region_index) : g_(g), region_(region_index) {}

    constexpr bool is_region() const { return region_ != detail::none; }
    constexpr const detail::region& bounds() const { return g_->regions[region_]; }

    const detail::graph* g_;
    int region_;
};

class graph::iterator {
public:
    constexpr iterator(const graph& owner, int id) : owner_(owner), id_(id) {}

    constexpr node operator*() const { return owner_[id_]; }
    constexpr iterator& operator++() {
        ++id_;
        return *this;
    }
    constexpr bool operator==(const iterator& other) const { return id_ == other.id_; }

private:
    graph owner_;
    int id_;
};

constexpr graph::iterator graph::begin() const { return {*this, 0}; }
constexpr graph::iterator graph::end() const { return {*this, size()}; }

}  // namespace weft::ir::inline WEFT_ISA

namespace weft::detail {

struct handles {
    static constexpr ir::graph graph_in(const graph& g, int region = none) { return {&g, region}; }
    static constexpr ir::node node_in(const graph& g, int id, int region = none) { return graph_in(g, region)[id]; }
    static constexpr ir::size size_in(const graph& g, term value) { return {&g, value}; }

    WEFT_INLINE static constexpr const node& record(const ir::node& n) { return n.record(); }
    WEFT_INLINE static constexpr term term_in(const ir::size& s) { return s.term_; }
};

}  // namespace weft::detail
