#pragma once

#include <concepts>
#include <utility>
#include <weft/expr/tensor.hpp>
#include <weft/ops/slice_rule.hpp>

namespace weft::detail {

enum class open_end : unsigned char {};

template <auto Begin, auto End, std::int64_t Step>
struct range_index {
    static_assert(fatal<length_check<Begin, End>>);

    static constexpr ops::slicer value = [] {
        if constexpr (std::is_same_v<const decltype(End), const open_end>)
            return ops::slicer{.begin = extent_value<Begin>, .step = Step};
        else return ops::slicer{.begin = extent_value<Begin>, .end = extent_value<End>, .open = false, .step = Step};
    }();
};

template <auto Length, class Start>
struct window_index {
    Start start;
};

template <class Index>
concept integer_index = std::integral<Index> && !std::same_as<Index, bool>;

/// An index that is known when the graph is traced, at least as a formula.
template <class Index>
concept plain_index = integer_index<Index> || symbolic<Index>;

template <class Index>
concept tensor_index = tensor_like<Index> && Index::rank == 0 && integer_index<typename Index::value_type>;

template <class Index>
concept index_array = tensor_like<Index> && Index::rank > 0 && integer_index<typename Index::value_type>;

template <class Index>
struct slicer_of {
    using kind = ops::slicer::kind;
    static constexpr ops::slicer value{.is = std::same_as<Index, absent>                 ? kind::absent
                                             : plain_index<Index>                        ? kind::number
                                             : tensor_index<Index> || index_array<Index> ? kind::tensor
                                                                                         : kind::invalid};
};

template <auto Begin, auto End, std::int64_t Step>
struct slicer_of<range_index<Begin, End, Step>> : range_index<Begin, End, Step> {};

template <auto Length, class Start>
struct slicer_of<window_index<Length, Start>> {
    static constexpr ops::slicer value{
        .is = plain_index<Start> || tensor_index<Start> ? ops::slicer::kind::window : ops::slicer::kind::invalid,
        .begin = extent_value<Length>};
};

template <class... Indices>
struct slicing : ops::slice_rule<slicer_of<Indices>...> {};

template <class Index>
struct index_shape : std::type_identity<extents<>> {};
template <index_array Index>
struct index_shape<Index> : std::type_identity<shape_of<Index>> {};

template <class Owner, class... Indices>
constexpr auto find_slice_rule() {
    using from = typename Owner::shape;
    if constexpr ((index_array<Indices> || ...))
        return inferred<"slice", ops::array_slice_rule<slicer_of<Indices>...>, from,
                        typename index_shape<Indices>::type...>{};
    else return inferred<"slice", slicing<Indices...>, from>{};
}

/// The view that repeats an index of the shape `Shape` along the other axes of a slice.
template <class Rule, class Shape>
struct spread_index {
    static constexpr ops::mapped result = ops::repeat(Shape::value, Rule::result.to, Rule::result.trailing);
};

/// The arguments of one `x(...)` that its type does not hold.
struct slice_arguments {
    enum class is : unsigned char { nothing, number, start, tensor } kind[max_rank]{};
    term value[max_rank]{};  ///< a term, or a node
    int count = 0;
    bool from_end[max_rank]{};
    bool is_array[max_rank]{};  ///< the node is a tensor of indices, which `view` gives the shape of the slice
    int view[max_rank]{};

    template <class Index>
    constexpr int push(tracer& t, const Index& index, is plain = is::number) {
        if constexpr (requires { index.start; }) {
            return push(t, index.start, is::start);
        } else if constexpr (tensor_like<Index>) {
            kind[count] = is::tensor;
            value[count] = index.node();
        } else if constexpr (symbolic<Index>) {
            const extent e = to_extent(index);
            kind[count] = plain;
            value[count] = t.term_of(e);
            from_end[count] = e.counts_down();
        } else if constexpr (integer_index<Index>) {
            kind[count] = plain;
            value[count] = static_cast<term>(index);
            from_end[count] = value[count] < 0;
        }
        return ++count;
    }
};

constexpr int slice_view(tracer& t, const ops::sliced& rule, const slice_arguments& arguments) {
    const shape from = t.terms_of(rule.from);
    const shape to = t.terms_of(rule.to);
    view_map map = t.terms_of_view(rule);
    for (int a = 0; a < from.rank; ++a) {
        term low = t.term_of(rule.low[a]);
        term high = t.term_of(rule.high[a]);
        if (arguments.kind[a] == slice_arguments::is::number) {
            low = map.start[a] = arguments.from_end[a] ? t.add(from.extent[a], arguments.value[a]) : arguments.value[a];
            high = t.add(low, 1);
            if (arguments.from_end[a]) t.require_at_most(t.multiply(arguments.value[a], -1), from.extent[a]);
        } else if (arguments.kind[a] == slice_arguments::is::start) {
            low = map.start[a] = arguments.value[a];
            high = t.add(low, high);
        }
        t.require_at_most(0, low);
        if (low != 0) t.require_at_most(low, high);
        t.require_at_most(high, from.extent[a]);
    }
    return t.add_view(from, to, map);
}

constexpr selection select_slice(tracer& t, const ops::sliced& rule, std::uint64_t key,
                                 const slice_arguments& arguments) {
    bool moves = false;
    for (int a = 0; a < rule.from.rank; ++a) {
        if (arguments.kind[a] == slice_arguments::is::nothing) continue;
        moves = moves || arguments.kind[a] == slice_arguments::is::tensor;
        key = mix(mix(key, a * 4 + static_cast<int>(arguments.kind[a])),
                  arguments.kind[a] == slice_arguments::is::tensor ? 0 : arguments.value[a]);
    }
    selection part{.view = t.remembered(key, [&] { return slice_view(t, rule, arguments); })};
    for (int a = 0; moves && a < rule.from.rank; ++a) {
        if (arguments.kind[a] != slice_arguments::is::tensor) continue;
        const int index = t.convert(static_cast<int>(arguments.value[a]), element_type::i64);
        part.may_repeat = part.may_repeat || arguments.is_array[a];
        part.move_by(
            arguments.is_array[a] ? t.look(index, arguments.view[a]) : t.fill(index, t.add_shape(t.terms_of(rule.to))),
            geometry::squeezed_axis(t.terms_of(rule.from), a));
    }
    return part;
}

namespace inert {

/// `x(...)`: a tensor that also knows what it is a part of. Assigning to it on the spot writes to that. Once it has a
/// name it is a value like any other.
template <rights Rights, class Owner, class T, auto... Extents>
class slice : public tensor<T, Extents...> {
public:
    using owner_type = Owner;
    static constexpr rights owner_rights = Rights;

    handle port;             ///< the owner, if that is a port
    handle* name = nullptr;  ///< else the owner. Only the statement that made the slice follows it.
    selection part;
    int selected = none;  ///< the node that the slice was made with

    constexpr slice(const handle& value, const handle& owner, handle* owner_name, const selection& region)
        : tensor<T, Extents...>(value), port(owner), name(owner_name), part(region), selected(value.id) {}
    constexpr slice(const slice& other, source_line line = source_line::current())
        : tensor<T, Extents...>(other, line), port(other.port), part(other.part), selected(other.selected) {
        if constexpr (Rights == rights::name) is_copy_ = true;
    }

    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it rebinds a name, and owns nothing
    constexpr slice& operator=(const slice& other) & {
        tensor<T, Extents...>::operator=(other);
        return *this;
    }

    WEFT_ASSIGNMENTS(&, Rights == rights::acc ? rights::temporary : rights::name, *this, {})
    WEFT_ASSIGNMENTS(&&, Rights, target(), part)

private:
    constexpr handle& target() {
        port.where = this->where;
        if (is_copy_) enter(*this).fail(reason::write_to_temporary);
        if (Rights != rights::name || is_copy_) return port;
        name->where = this->where;
        return *name;
    }

    bool is_copy_ = false;
};

}  // namespace inert

template <rights Rights, class Owner, auto... Extents>
constexpr auto make_slice(extents<Extents...>, tracer& t, const handle& owner, handle* name, const selection& part) {
    // A slice of an acc stands for the port, so that reading it is refused as reading the port is.
    constexpr bool is_port = Rights == rights::acc;
    // The left side of an assignment must make no node. g++ evaluates it first and nvcc last, and the two have to
    // arrive at the same kernels.
    const bool waits = (Rights == rights::name || Rights == rights::out) && part.count == 0;
    const handle value{.graph = &t,
                       .id = is_port ? owner.id
                             : waits ? owner.node()
                                     : t.select(owner.node(), part),
                       .is_port = is_port,
                       .where = t.where,
                       .view = waits ? part.view : entire};
    using T = typename Owner::element;
    return inert::slice<Rights, decltype(bare<T>(typename Owner::shape{})), T, Extents...>(value, owner, name, part);
}

template <rights Rights, class Owner, class... Indices>
constexpr auto slice_of(const handle& owner, handle* name, source_line where, const Indices&... indices) {
    using rule = decltype(find_slice_rule<Owner, Indices...>());
    tracer& t = enter_at(owner.line_of_copy(where), owner);
    if constexpr (passes<rule>) {
        constexpr std::uint64_t key = mix(rule::result.hash(), -1);
        slice_arguments arguments;
        ((std::is_same_v<Indices, absent> ? ++arguments.count : arguments.push(t, indices)), ...);
        if constexpr ((index_array<Indices> || ...)) {
            int axis = 0;
            WEFT_FOR_EACH(arguments.is_array[axis++] = index_array<Indices>);
            axis = 0;
            WEFT_FOR_EACH(arguments.view[axis++] = view_in<spread_index<rule, typename index_shape<Indices>::type>>(t));
        }
        return make_slice<Rights, Owner>(shape_t<rule>{}, t, owner, name,
                                         select_slice(t, rule::result, key, arguments));
    } else {
        return refused(t);
    }
}

/// Argument `Position` of the `x(...)` that takes `index` along `Axis`.
template <int Position, int Axis, class Index>
constexpr auto index_for(const Index& index) {
    if constexpr (Position == Axis) return index;
    else if constexpr (Position < Axis) return range_index<0, open_end{}, 1>{};
    else return absent{};
}

}  // namespace weft::detail

namespace weft {

/// As the end of a range: as far as the axis goes, in the direction of the step.
inline constexpr auto to_end = detail::open_end{};

/// The indices from `Begin` up to, but without, `End`. Negative bounds count from the end. A range never clamps.
template <auto Begin, auto End = to_end, std::int64_t Step = 1>
inline constexpr detail::range_index<Begin, End, Step> range{};

/// All of an axis.
inline constexpr auto whole = range<0>;

/// `Length` indices from `start` on, which may be a rank-0 integer tensor.
template <auto Length, class Start>
constexpr detail::window_index<Length, Start> window(Start start) {
    return {start};
}

/// `x(whole, ..., whole, index)`, with `index` in the place of an axis. It can be assigned to like that.
template <int Axis, detail::tensor_like X, class Index>
constexpr auto slice(X&& x, const Index& index, detail::source_line line = detail::source_line::current()) {
    using rule = detail::inferred<"slice", detail::ops::axis_rule<Axis>, detail::shape_of<std::remove_cvref_t<X>>>;
    if constexpr (detail::passes<rule>) {
        return [&]<int... Axes>(std::integer_sequence<int, Axes...>) {
            return std::forward<X>(x)(detail::index_for<Axes, rule::result.axis>(index)..., line);
        }(std::make_integer_sequence<int, detail::max_rank>{});
    } else {
        return detail::refused(detail::enter_at(line, x));
    }
}

}  // namespace weft
