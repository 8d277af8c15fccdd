#pragma once

#include <weft/expr/tensor.hpp>

// Checks on what layers and optimisers are given.
namespace weft::detail {

constexpr void require_setting(tracer& t, bool holds, const char* rule) {
    if (holds) return;
    fault problem = fault_at(t.where, reason::bad_setting);
    problem.words << ": " << rule;
    t.g.fail(problem);
}

/// A layer takes floating elements, a rank from `Least` to `Most`, and what else `Fits` says. `Needs` spells that out.
template <fixed_string Subject, fixed_string Needs, class Typed, int Least, int Most, bool Fits>
struct layer_check {
    static constexpr fault problem = [] {
        fault found = domain_check<Subject, ops::domain::floating, Typed>::problem;
        if (found || (Typed::shape::rank >= Least && Typed::shape::rank <= Most && Fits)) return found;
        (found = fault_in(Subject.chars, reason::shapes_differ)).words << ": " << Typed::shape::value << " is not "
                                                                       << Needs.chars;
        return found;
    }();
};

/// The extent of an axis if that exists and is static, and else 0.
template <int Axis, class X>
inline constexpr std::int64_t static_extent = Axis >= -X::rank && Axis < X::rank && X::shape_type::known
                                                  ? X::shape_type::get(Axis < 0 ? Axis + X::rank : Axis).size
                                                  : 0;

}  // namespace weft::detail
