#pragma once

#include <string_view>
#include <weft/expr/ports.hpp>

namespace weft::detail {
struct params_access;
}

namespace weft {

/// A port that names the tensors of a `weights` store. It has a prefix, which `/` extends with a dot between.
class params {
public:
    // What the tracer asks of every port. This one has no elements.
    using value_type = std::uint8_t;
    using shape_type = detail::extents<0>;
    static constexpr detail::port_kind kind = detail::port_kind::params;
    static constexpr layout order = row_major;

    constexpr explicit params(detail::tracer& t, int index) : graph_(&t), store_(index) {}

    /// A weight that optimisers train. The same name gives the same variable.
    template <class T, auto... Extents>
    constexpr var<T, Extents...> get(std::string_view name, init::rule start = {},
                                     detail::source_line line = detail::source_line::current()) const {
        return variable<T, Extents...>(name, true, start, line);
    }

    /// A variable of the store that is not trained.
    template <class T, auto... Extents>
    constexpr var<T, Extents...> state(std::string_view name, init::rule start = {},
                                       detail::source_line line = detail::source_line::current()) const {
        return variable<T, Extents...>(name, false, start, line);
    }

    /// The same store, with `part` added to the prefix. An empty part adds nothing.
    constexpr params operator/(std::string_view part) const {
        params longer = *this;
        if (part.empty()) return longer;
        detail::vector<char>& letters = graph_->g.letters;
        longer.prefix_.first = letters.size;
        for (int i = 0; i < prefix_.size; ++i) letters.push(char{letters.data[prefix_.first + i]});
        if (prefix_.size > 0) letters.push('.');
        for (const char letter : part) letters.push(letter);
        longer.prefix_.size = letters.size - longer.prefix_.first;
        return longer;
    }

    /// The same for the decimal digits of `index`.
    template <std::integral Integer>
    constexpr params operator/(Integer index) const {
        detail::text<24> digits;
        return *this / (digits << static_cast<std::int64_t>(index)).chars;
    }

private:
    friend struct detail::params_access;

    template <class T, auto... Extents>
    constexpr var<T, Extents...> variable(std::string_view name, bool trained, init::rule start,
                                          detail::source_line line) const {
        using variable_type = var<T, Extents...>;
        static_assert(variable_type::order == row_major, "weft: a weight is packed in row-major order");
        if (graph_->pinned == 0) graph_->where = line;
        return variable_type(*graph_, (*this / name)
                                          .weight(detail::type_of<T>,
                                                  graph_->terms_of(variable_type::shape_type::value), trained, start));
    }

    /// The node of the weight whose whole name is the prefix.
    constexpr int weight(detail::element_type type, const detail::shape& extents, bool trained,
                         init::rule start) const {
        return graph_->weight({.kind = detail::port_kind::var,
                               .type = type,
                               .declared = extents,
                               .name = prefix_,
                               .trained = trained,
                               .store = store_,
                               .start = start});
    }

    detail::tracer* graph_;
    int store_;
    detail::name_span prefix_{};
};

}  // namespace weft

namespace weft::detail {

/// What weft itself needs of a `params`. Optimisers work on weights of every type and shape.
struct params_access {
    static constexpr tracer& graph_of(const params& p) { return *p.graph_; }
    static constexpr int position_of(const params& p) { return p.store_; }
    static constexpr params root_of(const params& p) { return params(*p.graph_, p.store_); }

    /// Whether a weight lies under the prefix of `p`.
    static constexpr bool covers(const params& p, const port& weight) {
        const std::string_view name = p.graph_->g.spelled(weight.name);
        const std::string_view prefix = p.graph_->g.spelled(p.prefix_);
        return weight.store == p.store_ && name.starts_with(prefix) &&
               (prefix.empty() || name.size() == prefix.size() || name[prefix.size()] == '.');
    }

    /// The node of a variable like `weight` that is not trained, whose name is `weight`'s between two further parts.
    static constexpr int companion(tracer& t, const port& weight, std::string_view before, std::string_view after) {
        return between(t, weight.store, before, weight.name, after).weight(weight.type, weight.declared, false, {});
    }

    /// The same for an integer of rank 0.
    static constexpr int counter(tracer& t, const port& weight, std::string_view before, std::string_view after) {
        return between(t, weight.store, before, weight.name, after).weight(element_type::i64, {}, false, {});
    }

private:
    static constexpr params between(tracer& t, int store, std::string_view before, name_span middle,
                                    std::string_view after) {
        vector<char> name(1, 0);  // a copy, since the graph's letters move as they grow
        for (const char letter : t.g.spelled(middle)) name.push(letter);
        return params(t, store) / before / std::string_view(name.data + 1, static_cast<std::size_t>(middle.size)) /
               after;
    }
};

}  // namespace weft::detail
