#pragma once

#include <weft/derive/grad.hpp>
#include <weft/expr/params.hpp>
#include <weft/nn/settings.hpp>

namespace weft::detail {
class optimizer;
struct gradients_access;
}  // namespace weft::detail

namespace weft::nn {

/// The gradient of a loss by every trained weight under a prefix, for an optimiser.
class gradients {
    // clang needs these ahead of their first use.

    /// Calls `f(weight, gradient)` for each weight.
    template <class Function>
    constexpr void for_each(const Function& f) const {
        for (int i = first_; i < end_; ++i) {
            const auto [weight, gradient] = detail::weight_gradient_pair{graph().gradients[i]};
            f(detail::untyped{&graph(), weight}, detail::untyped{&graph(), gradient});
        }
    }

    template <class Function>
    constexpr gradients transformed(const Function& f) const {
        gradients changed = *this;
        changed.first_ = graph().gradients.size;
        for_each([&](auto w, auto g) { graph().gradients.push(detail::weight_gradient_pair{w.id, f(w, g).id}); });
        changed.end_ = graph().gradients.size;
        return changed;
    }

    /// In double. `root` is the norm of the gradients times `factor`, a power of two that keeps their squares in range.
    struct scaled_norm {
        detail::untyped root;
        detail::untyped factor;
    };

    constexpr scaled_norm measured() const {
        using namespace detail;
        tracer& t = graph();
        const untyped zero{&t, t.constant(element_type::f64, t.add_shape({}), 0)};
        const auto all_axes = [](untyped g) { return (1 << g.extents().rank) - 1; };
        // The squares of floats are always in range, so only doubles need a pass that finds the largest.
        bool has_doubles = false;
        for_each([&](untyped, untyped g) { has_doubles = has_doubles || g.type() == element_type::f64; });
        untyped factor = zero.like(1);
        if (has_doubles) {
            untyped largest = zero;
            for_each([&](untyped, untyped g) {
                largest = largest.apply<ops::maximum>(abs(g).reduced<ops::max>(all_axes(g)));
            });
            const untyped unless_small = (largest < 0x1p400).choose(factor, 0x1p-600);
            factor = (largest < 0x1p-400).choose(0x1p600, unless_small);
        }
        untyped total = zero;
        for_each([&](untyped, untyped g) {
            // Otherwise a product would store its squares, in double, for the sum.
            if (g.record().kind == family::contract) t.demand(g.id, write_mode);
            const untyped scaled = g.at(t.convert(g.id, element_type::f64)) * factor;
            total = plus(total, (scaled * scaled).reduced(all_axes(g)));
        });
        return {.root = sqrt(total), .factor = factor};
    }

public:
    /// Of the floating weights that the loss depends on.
    template <detail::tensor_like Loss>
    constexpr gradients(params p, Loss loss) : under_(p), where_(loss.where) {
        using namespace detail;
        tracer& t = enter(loss);
        if constexpr (passes<derive_check<"gradients", typed_t<Loss>, typed_t<int>>>) {
            vector<int> weights;
            for (const tracer::named_weight& each : t.weights)
                if (const port& it = port_of(each.id);
                    it.trained && has_fractions(it.type) && params_access::covers(p, it))
                    weights.push(each.id);
            for (const int id : weights)
                if (is_complex(port_of(id).type)) t.fail(reason::complex_weight);
            if (weights.size == 0) t.fail(reason::no_weights);
            const vector<int> found = pull_back(t, loss.node(), untyped{&t, loss.node()}.like(1).id, weights);
            first_ = t.gradients.size;
            for (int i = 0; i < weights.size; ++i) {
                if (untyped{&t, found[i]}.is_zero()) continue;
                if (is_storage_only(port_of(weights[i]).type)) t.fail(reason::trains_half);
                t.gradients.push({weights[i], found[i]});
            }
            end_ = t.gradients.size;
        } else {
            refused(t);
        }
    }

    /// The Euclidean norm of all of them together. No square overflows or underflows on the way.
    template <class T = float>
    constexpr tensor<T> norm() const {
        const scaled_norm size = measured();
        detail::tracer& t = graph();
        const int id = t.convert((size.root / size.factor).id, detail::type_of<T>);
        return detail::plain_result<T>(detail::extents<>{}, t, id);
    }

    /// Scaled down, if need be, to a norm of at most `limit`.
    constexpr gradients clip_norm(double limit) const {
        detail::require_setting(graph(), limit >= 0, "a limit is not negative");
        const scaled_norm size = measured();
        const detail::untyped margin = size.factor * 1e-6;
        const detail::untyped ratio = margin.like(limit) / (size.root + margin);
        // The scale for huge gradients would be subnormal, so it is applied in two parts.
        constexpr double part = 0x1p-100;
        const detail::untyped first = (ratio * size.factor < part).choose(part, ratio.like(1));
        const detail::untyped rest = (ratio * (size.factor / first)).apply<detail::ops::minimum>(1.0);
        return transformed([&](auto, auto g) { return g * first * rest; });
    }

    /// With each element kept within `limit` of 0.
    constexpr gradients clip_value(double limit) const {
        detail::require_setting(graph(), limit >= 0, "a limit is not negative");
        return transformed([&](auto, detail::untyped g) {
            return g.apply<detail::ops::maximum>(-limit).apply<detail::ops::minimum>(limit);
        });
    }

    /// For a micro-batch that is not the last: adds them to the store, under "gradient." and each weight's name.
    constexpr void accumulate() const {
        for_each([&](auto w, auto g) { assign(companion(w, "gradient"), companion(w, "gradient") + g); });
    }

    /// For the last micro-batch: these plus what `accumulate` has stored, which is set to zero.
    constexpr gradients with_accumulated() const {
        return transformed([&](auto w, auto g) {
            const detail::untyped stored = companion(w, "gradient");
            assign(stored, stored.like(0));
            return stored + g;
        });
    }

private:
    friend class detail::optimizer;
    friend struct detail::gradients_access;

    constexpr detail::tracer& graph() const {
        detail::tracer& t = detail::params_access::graph_of(under_);
        t.where = where_;
        return t;
    }

    constexpr const detail::port& port_of(int id) const {
        const detail::graph& g = detail::params_access::graph_of(under_).g;
        return g.ports[g.nodes[id].port_index()];
    }

    constexpr detail::untyped companion(detail::untyped w, std::string_view before, std::string_view after = "") const {
        return w.at(detail::params_access::companion(*w.t, detail::port(port_of(w.id)), before, after));
    }

    static constexpr detail::untyped assign(detail::untyped variable, detail::untyped value) {
        variable.t->update(variable.id, {}, value.id);
        return value;
    }

    params under_;
    detail::source_line where_;

    // A stretch of the tracer's list. g++ 12 would free a list of its own twice, in a conditional expression.
    int first_ = 0;
    int end_ = 0;
};

}  // namespace weft::nn
