#pragma once

#include <weft/ops/pointwise.hpp>

// The operations that only complex numbers have. The real part is a `cast`. None of them has a body, since
// `split_complex` replaces them before any back end sees the graph.

namespace weft::detail::ops {

struct imaginary_part;

struct make_complex : pointwise<opcode::function, domain::floating, 2> {
    static constexpr const char* name = "make_complex";
    template <class Step>
    static constexpr auto derivative(const Step& d) {
        if (d.by == 0) return d.x.like(d.gradient);
        return d.x.at(d.x.t->map(operation_of<deferred<imaginary_part, Step>>, d.x.type(), d.gradient.id));
    }
};

struct imaginary_part : pointwise<opcode::function, domain::floating, 1> {
    static constexpr const char* name = "imag";
    template <class Step>
    static constexpr auto derivative(const Step& d) {
        const int zero = d.gradient.like(0.0).id;
        return d.x.at(d.x.t->map(operation_of<deferred<make_complex, Step>>, d.x.type(), zero, d.gradient.id));
    }
};

struct conjugate : pointwise<opcode::function, domain::floating, 1> {
    static constexpr const char* name = "conj";
    static constexpr auto derivative(const auto& d) { return d.gradient.conjugated(); }
};

}  // namespace weft::detail::ops
