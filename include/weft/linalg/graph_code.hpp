#pragma once

#include <weft/expr/pointwise.hpp>
#include <weft/linalg/matrix.hpp>

// Runs an algorithm while the graph is traced. Each element of a matrix is a node with the shape of the batch, so the
// planner sees a pointwise formula.

namespace weft::detail::matrices {

/// A node, or a number that has not met one yet. The zeros and ones that an algorithm starts from take no operations.
template <class T>
struct graph_value {
    static constexpr bool is_graph_code = true;

    /// A `bool` node, or with no tracer a constant in `id`.
    struct condition {
        tracer* t;
        int id;

        friend constexpr bool any(const condition& c) { return c.t != nullptr || c.id != 0; }
    };

    tracer* t = nullptr;
    int id = none;
    T number = 0;

    constexpr graph_value() = default;
    constexpr graph_value(tracer* owner, int node) : t(owner), id(node) {}
    template <ops::scalar Number>
    WEFT_HOST_DEVICE constexpr explicit graph_value(Number value) : number(static_cast<T>(value)) {}

    constexpr bool is(T value) const { return t == nullptr && to_bits(number) == to_bits(value); }

    /// Its node, which gets this shape if it is a number.
    constexpr int node_in(tracer& owner, int shape_index) const {
        return t != nullptr ? id : owner.constant(type_of<T>, shape_index, to_bits(number));
    }

    /// At least one operand is a node.
    static constexpr graph_value apply(const operation* op, const graph_value& a, const graph_value& b,
                                       element_type type = type_of<T>) {
        if (a.t != nullptr && b.t != nullptr) return {a.t, a.t->map(op, type, a.id, b.id)};
        tracer& owner = a.t != nullptr ? *a.t : *b.t;
        const int shape_index = owner.g.nodes.data[a.t != nullptr ? a.id : b.id].shape;
        const int first = a.node_in(owner, shape_index);
        return {&owner, owner.map(op, type, first, b.node_in(owner, shape_index))};
    }

    template <class Op>
    constexpr graph_value apply() const {
        return {t, t->map(operation_of<Op>, type_of<T>, id)};
    }

    static constexpr condition compare(const operation* op, const graph_value& a, const graph_value& b, bool holds) {
        if (a.t == nullptr && b.t == nullptr) return {.t = nullptr, .id = holds ? 1 : 0};
        const graph_value found = apply(op, a, b, element_type::boolean);
        return {.t = found.t, .id = found.id};
    }

    friend constexpr graph_value operator-(const graph_value& a) {
        return a.t != nullptr ? a.template apply<ops::negate>() : a.is(0) ? a : graph_value(-a.number);
    }
    friend constexpr graph_value operator+(const graph_value& a, const graph_value& b) {
        if (a.t == nullptr && b.t == nullptr) return graph_value(a.number + b.number);
        return a.is(0) ? b : b.is(0) ? a : apply(operation_of<ops::add>, a, b);
    }
    friend constexpr graph_value operator-(const graph_value& a, const graph_value& b) {
        if (a.t == nullptr && b.t == nullptr) return graph_value(a.number - b.number);
        return b.is(0) ? a : apply(operation_of<ops::subtract>, a, b);
    }
    friend constexpr graph_value operator*(const graph_value& a, const graph_value& b) {
        if (a.t != nullptr && b.t != nullptr) return apply(operation_of<ops::multiply>, a, b);
        if (a.t == nullptr && b.t == nullptr) return graph_value(a.number * b.number);
        return a.is(0) || b.is(1) ? a : b.is(0) || a.is(1) ? b : apply(operation_of<ops::multiply>, a, b);
    }

    // An algorithm divides by no number, and takes neither the magnitude nor the root of one.
    friend constexpr graph_value operator/(const graph_value& a, const graph_value& b) {
        return apply(operation_of<ops::divide>, a, b);
    }
    friend constexpr graph_value abs(const graph_value& a) { return a.is(0) ? a : a.template apply<ops::abs_op>(); }
    friend constexpr graph_value sqrt(const graph_value& a) { return a.template apply<ops::sqrt_op>(); }

    friend constexpr condition operator<(const graph_value& a, const graph_value& b) {
        return compare(operation_of<ops::less>, a, b, a.t == b.t && a.number < b.number);
    }
    friend constexpr condition operator==(const graph_value& a, const graph_value& b) {
        return compare(operation_of<ops::equal>, a, b, a.t == b.t && a.number == b.number);
    }

    friend constexpr graph_value select(const condition& c, const graph_value& a, const graph_value& b) {
        if (c.t == nullptr) return c.id != 0 ? a : b;
        if (b.t == nullptr && a.is(b.number)) return a;
        const int shape_index = c.t->g.nodes.data[c.id].shape;
        const int first = a.node_in(*c.t, shape_index);
        return {c.t, c.t->map(operation_of<ops::where>, type_of<T>, c.id, first, b.node_in(*c.t, shape_index))};
    }
};

/// Takes tensors of one batch apart into matrices of values, and puts them together.
template <class T>
class graph_matrices {
public:
    using value = graph_value<T>;

    /// All matrices and the working memory have so many `elements` together.
    constexpr graph_matrices(tracer& t, int batch_shape, int elements)
        : t_(t), batch_shape_(batch_shape), memory_(elements + 1, value()) {}

    constexpr value* rest() const { return memory_.data + used_; }

    constexpr matrix<value> make(std::int64_t rows, std::int64_t columns) {
        const auto made = matrix<value>::packed(rest(), rows, columns);
        used_ += rows * columns;
        return made;
    }

    constexpr matrix<value> split(int id, std::int64_t rows, std::int64_t columns) {
        const matrix<value> parts = make(rows, columns);
        const int whole = t_.g.nodes.data[id].shape;
        for (std::int64_t i = 0; i < rows; ++i)
            for (std::int64_t j = 0; j < columns; ++j) parts(i, j) = {&t_, t_.look(id, view_of(whole, parts, i, j))};
        return parts;
    }

    constexpr int join(const matrix<value>& parts, int whole) {
        if (parts.rows * parts.columns == 0) return t_.constant(type_of<T>, whole, 0);
        if (parts.rows * parts.columns == 1) return parts(0, 0).node_in(t_, whole);
        int id = t_.uninitialized(type_of<T>, whole);
        for (std::int64_t i = 0; i < parts.rows; ++i) {
            for (std::int64_t j = 0; j < parts.columns; ++j) {
                const int piece = parts(i, j).node_in(t_, batch_shape_);
                id = t_.fill_gap(id, view_of(whole, parts, i, j), piece);
            }
        }
        return id;
    }

private:
    /// A shape has no axes of extent 1.
    constexpr int view_of(int whole, const matrix<value>& parts, std::int64_t i, std::int64_t j) {
        if (parts.rows * parts.columns == 1) return entire;
        view_map map{.shape = batch_shape_, .source = whole};
        int axis = 0;
        for (const int rank = t_.g.shapes.data[batch_shape_].rank; axis < rank; ++axis) {
            map.axis[axis] = axis;
            map.step[axis] = 1;
        }
        if (parts.rows != 1) map.start[axis++] = i;
        if (parts.columns != 1) map.start[axis] = j;
        return t_.add_view(map);
    }

    tracer& t_;
    int batch_shape_;
    vector<value> memory_;
    std::int64_t used_ = 0;
};

}  // namespace weft::detail::matrices
