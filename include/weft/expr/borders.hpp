#pragma once

#include <weft/expr/joins.hpp>
#include <weft/ops/logic.hpp>
#include <weft/ops/node_value.hpp>

// Padding that continues a tensor with its own elements.

namespace weft::detail {

enum class continuation_rule : unsigned char { wrap, edge, reflect };

/// The margins of one axis of a tensor, which may be wider than that axis.
class margins {
public:
    /// A margin of up to so many cells is a piece for each, which the planner can turn into a border of a view.
    static constexpr term most_pieces = 8;

    constexpr margins(tracer& t, int source, const extent_list& extents, int axis, continuation_rule rule)
        : t_(t), source_(source), whole_(t.terms_of(extents)), axis_(axis), size_(whole_.extent[axis]), rule_(rule) {}

    /// Appends the `width` cells from the index `first` on, which all lie on one side of the axis.
    constexpr void append_to(assembly& padded, term first, term width, bool is_low) const {
        if (width == 0) return;
        if (!is_constant(width)) t_.require_at_most(0, width);
        t_.require_at_most(t_.subtract(1, t_.maximum(t_.subtract(1, width), 0)), size_);
        if (rule_ == continuation_rule::edge)
            return padded.append(repeated(is_low ? 0 : t_.subtract(size_, 1), width), width);
        if (!is_constant(width) || width > most_pieces) return padded.append(gathered(first, width), width);
        for (term cell = 0; cell < width; ++cell) padded.append(repeated(source_of(t_.add(first, cell), width), 1), 1);
    }

private:
    constexpr term period() const {
        return rule_ == continuation_rule::wrap ? size_ : t_.maximum(t_.subtract(t_.multiply(size_, 2), 2), 1);
    }

    constexpr term source_of(term index, term width) const {
        if (rule_ == continuation_rule::wrap && width == 1) return index == -1 ? t_.subtract(size_, 1) : 0;
        const term phase = t_.modulo(index, period());
        if (rule_ == continuation_rule::wrap) return phase;
        return t_.multiply(t_.maximum(t_.multiply(phase, -1), t_.subtract(phase, period())), -1);
    }

    constexpr shape margin_shape(term width) const {
        shape cells = whole_;
        cells.extent[axis_] = width;
        return cells;
    }

    constexpr int repeating_view(term index, term width) const {
        view_map map = identity_map();
        map.axis[axis_] = none;
        map.start[axis_] = index;
        return t_.add_view(whole_, margin_shape(width), map);
    }

    constexpr int repeated(term index, term width) const { return t_.look(source_, repeating_view(index, width)); }

    constexpr int gathered(term first, term width) const {
        const node_value<tracer> cell{&t_, t_.iota(t_.add_shape(vector_shape(width)))};
        const auto cycle = cell.like(cell.at(t_.scalar(period())));
        auto index = (cell + cell.at(t_.scalar(first))).apply<ops::remainder>(cycle);
        if (rule_ == continuation_rule::reflect) index = index.apply<ops::minimum>(cycle - index);
        const shape cells = margin_shape(width);
        selection part{.view = repeating_view(0, width)};
        const int spread = t_.add_spread(t_.add_shape(cells), ~(1 << geometry::squeezed_axis(cells, axis_)));
        part.move_by(t_.look(index.id, spread), geometry::squeezed_axis(whole_, axis_));
        return t_.select(source_, part);
    }

    tracer& t_;
    int source_;
    shape whole_;
    int axis_;
    term size_;
    continuation_rule rule_;
};

}  // namespace weft::detail

namespace weft {

/// How `pad` continues an axis a b c d, as NumPy's modes of these names do.
namespace border {
inline constexpr auto wrap = detail::continuation_rule::wrap;        ///< c d | a b c d | a b
inline constexpr auto edge = detail::continuation_rule::edge;        ///< a a | a b c d | d d
inline constexpr auto reflect = detail::continuation_rule::reflect;  ///< c b | a b c d | c b
}  // namespace border

/// Continues an axis by `Before` and `After` of its own elements. It must then have one.
template <int Axis, auto Before, auto After, detail::tensor_like X>
constexpr auto pad(X x, detail::continuation_rule how) {
    using namespace detail;
    using rule = inferred<"pad", ops::pad_rule<Axis, Before, After>, shape_of<X>>;
    tracer& t = enter(x);
    if constexpr (passes<rule>) {
        const int id = x.node();
        const term size = t.term_of(shape_of<X>::get(rule::result.axis));
        const term before = t.term_of(extent_value<Before>);
        const margins around(t, id, shape_of<X>::value, rule::result.axis, how);
        assembly padded(t, type_of<typename X::value_type>, rule::result.to, rule::result.axis);
        around.append_to(padded, t.multiply(before, -1), before, true);
        padded.append(id, size);
        around.append_to(padded, size, t.term_of(extent_value<After>), false);
        return plain_result<typename X::value_type>(shape_t<rule>{}, t, padded.id());
    } else {
        return refused(t);
    }
}

}  // namespace weft
