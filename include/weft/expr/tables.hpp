#pragma once

#include <array>
#include <weft/core/sink.hpp>
#include <weft/core/team.hpp>
#include <weft/expr/tensor.hpp>

// Tensors whose elements are written out in the source.

namespace weft::detail {

/// The tensor that a nest of arrays makes, behind the extents `Outer`.
template <class Table, auto... Outer>
struct table_traits {
    using element = std::remove_cv_t<Table>;
    using shape = extents<Outer...>;
};

template <class Row, std::size_t Size, auto... Outer>
struct table_traits<Row[Size], Outer...> : table_traits<std::remove_cv_t<Row>, Outer..., normal_form<Size>> {};

template <class Row, std::size_t Size, auto... Outer>
struct table_traits<std::array<Row, Size>, Outer...>
    : table_traits<std::remove_cv_t<Row>, Outer..., normal_form<Size>> {};

/// Of complex elements it appends the real parts, or the `imaginary` ones.
template <class Table>
constexpr void append_elements(vector<bits>& elements, const Table& table, [[maybe_unused]] bool imaginary) {
    if constexpr (complex_number<Table>) elements.push(to_bits(imaginary ? table.imag() : table.real()));
    else if constexpr (host_number<Table>) elements.push(to_bits(table));
    else
        for (const auto& row : table) append_elements(elements, row, imaginary);
}

/// Copies a table from the graph's lists, where each element is two entries. Its operand says where they start.
template <class T>
struct table_op : ops::opaque {
    static constexpr const char* name = "constant table";
    static constexpr kernel_traits kernel{.modes = write_mode};

    static T element(const int* halves, std::int64_t i) {
        return from_bits<T>(bits{halves[2 * i + 1]} << 32 | static_cast<std::uint32_t>(halves[2 * i]));
    }

    template <class, store_mode>
    static void invoke(const located* places, const std::int64_t*, const team& threads) {
        const int* halves = threads.site->lists + *static_cast<const std::int64_t*>(places[1].origin);
        for (std::int64_t i = 0; i < places[0].extent[0]; ++i)
            static_cast<T*>(places[0].origin)[i * places[0].stride[0]] = element(halves, i);
    }
};

/// A table of up to so many elements is a literal for each, which the planner can fold into what reads it.
inline constexpr int most_table_literals = 96;

constexpr int table_of_literals(tracer& t, element_type type, int shape_index, const vector<bits>& elements) {
    const shape whole = t.g.shapes[shape_index];
    const int scalar = t.add_shape({});
    if (elements.size <= 1) return t.constant(type, shape_index, elements.size == 1 ? elements[0] : 0);
    int made = t.uninitialized(type, shape_index);
    for (int i = 0; i < elements.size; ++i) {
        view_map element{.shape = scalar, .source = shape_index};
        term rest = i;
        for (int a = whole.rank - 1; a >= 0; rest /= whole.extent[a--]) element.start[a] = rest % whole.extent[a];
        made = t.fill_gap(made, t.add_view(element), t.constant(type, scalar, elements[i]));
    }
    return made;
}

template <class T>
constexpr int table_in_lists(tracer& t, int shape_index, const vector<bits>& elements) {
    const int first = t.scalar(t.g.lists.size);
    for (const bits each : elements) {
        t.g.lists.push(static_cast<int>(each));
        t.g.lists.push(static_cast<int>(each >> 32));
    }
    view_map split{.shape = shape_index, .source = t.add_shape(vector_shape(elements.size))};
    t.make_packed(split, t.g.shapes[shape_index]);
    return t.look(t.result(t.call(operation_of<table_op<T>>, &first, 1), 0, type_of<T>, split.source),
                  t.add_view(split));
}

}  // namespace weft::detail

namespace weft {

/// A tensor that copies a C array or a `std::array`, which may be nested. `x` is any value of the graph.
template <class Table>
constexpr auto constant(const detail::handle& x, const Table& table,
                        detail::source_line line = detail::source_line::current()) {
    using namespace detail;
    using given = typename table_traits<Table>::element;
    using shape_type = typename table_traits<Table>::shape;
    tracer& t = enter_at(line, x);
    if constexpr (passes<declaration<given, shape_type>>) {
        using T = element_t<type_of<given>>;
        const auto copied = [&](bool imaginary) {
            detail::vector<bits> elements;
            append_elements(elements, table, imaginary);
            if constexpr (shape_type::value.elements().size <= most_table_literals)
                return table_of_literals(t, type_of<part_t<T>>, shape_type::index_in(t), elements);
            else return table_in_lists<part_t<T>>(t, shape_type::index_in(t), elements);
        };
        int id = copied(false);
        if constexpr (complex_number<T>)
            id = t.map(operation_of<deferred<ops::make_complex, T>>, type_of<T>, id, copied(true));
        return plain_result<T>(shape_type{}, t, id);
    } else {
        return refused(t);
    }
}

}  // namespace weft
