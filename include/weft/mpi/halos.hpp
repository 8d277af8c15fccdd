#pragma once

#include <weft/core/team.hpp>
#include <weft/mpi/communicator.hpp>
#include <weft/mpi/exchange.hpp>

namespace weft::mpi {

/// Which halos an exchange fills. A five-point or a seven-point stencil reads only the faces.
enum class halos : unsigned char { all, faces };

}  // namespace weft::mpi

namespace weft::detail {

template <halo_layout Layout>
void copy_array(const located& target, const located& source) {
    for_each_run(Layout, target, source, [](void* to, const void* from, std::int64_t count) {
        __builtin_memcpy(to, from, static_cast<std::size_t>(count * Layout.element_bytes));
    });
}

/// (communicator, array). It may return while the halos travel.
template <halo_layout Layout>
struct exchange_op : ops::opaque {
    using declared = void;
    static constexpr const char* name = "exchange_halos";
    static constexpr kernel_traits kernel{.modes = write_mode | in_place_mode,
                                          .in_step = 1U << 1,
                                          .has_effect = true,
                                          .is_repeatable = true,
                                          .is_asynchronous = true,
                                          .takes_complex = true};

    template <class, store_mode Mode>
    static void invoke(const located* places, const std::int64_t*, const team& threads) {
        static constexpr halo_layout layout = Layout;
        mpi_session& session = mpi_session::at(places[1]);
        if (Mode == write_mode) copy_array<Layout>(places[0], places[2]);
        if (!halo_exchange(session, places[0], layout).start()) return;
        if (threads.pending == nullptr) return session.wait();
        *threads.pending = {[](void* owner) { static_cast<mpi_session*>(owner)->wait(); }, &session};
        for (int a = 0; a < layout.rank; ++a) threads.pending->margin[a] = layout.width[a];
    }
};

/// (communicator, gradient), with working memory for the halos that arrive.
template <halo_layout Layout, class T>
struct transposed_exchange_op : ops::opaque {
    using declared = void;
    static constexpr const char* name = "transpose of exchange_halos";
    static constexpr kernel_traits kernel{.modes = write_mode | in_place_mode,
                                          .in_step = 1U << 1,
                                          .has_effect = true,
                                          .is_repeatable = true,
                                          .has_scratch = true,
                                          .takes_complex = true};

    template <class, store_mode Mode, store_mode>
    static void invoke(const located* places, const std::int64_t*, const team&) {
        static constexpr halo_layout layout = Layout;
        if (Mode == write_mode) copy_array<Layout>(places[0], places[3]);
        halo_exchange(mpi_session::at(places[2]), places[0], layout).send_back(static_cast<T*>(places[1].origin));
    }
};

/// An exchange is linear, so it and its transpose are each other's derivative.
template <halo_layout Layout, class T>
struct exchanged {
    static constexpr int of(tracer& t, int communicator, int x) {
        const int operands[] = {communicator, x};
        const int call = t.call(operation_of<exchange_op<Layout>>, operands, 2);
        if constexpr (has_fractions(type_of<T>)) declare_sum(t, call, communicator, derivative, 2);
        return t.result(call, 0, type_of<T>, t.g.nodes[x].shape);
    }

private:
    static constexpr void derivative(tracer& t, const int* exchanges, const bits*, const int* gradient, int* by) {
        const int operands[] = {exchanges[0], *gradient};
        const int whole = t.g.nodes[*gradient].shape;
        const int inbox = t.add_shape(vector_shape(halo_elements(t, t.g.shapes[whole])));
        const int call = t.call(operation_of<transposed_exchange_op<Layout, part_t<T>>>, operands, 2);
        declare_sum(t, call, exchanges[0], derivative_of_transpose, 2);
        by[1] = t.result(call, 0, type_of<T>, whole);
        t.result(call, 1, type_of<T>, inbox);
    }

    static constexpr void derivative_of_transpose(tracer& t, const int* operands, const bits*, const int* gradient,
                                                  int* by) {
        by[1] = of(t, operands[0], *gradient);
    }

    /// It counts the corners more than once.
    static constexpr term halo_elements(tracer& t, shape whole) {
        term count = 0;
        for (int a = 0; a < whole.rank; ++a) {
            shape both_sides = whole;
            both_sides.extent[a] = 2 * Layout.width[a];
            count = t.add(count, t.count_of(both_sides));
        }
        return count;
    }
};

/// Whether a value is a port, or comes from one by views, partial writes and exchanges alone.
constexpr bool is_callers_array(const graph& g, int id) {
    for (;;) {
        const node& n = g.nodes[id];
        if (n.kind == family::result && n.op->kernel.is_asynchronous) id = g.nodes[n.operand[0]].operand[1];
        else if (n.kind == family::view || is_mutation(n.kind)) id = n.operand[0];
        else return n.kind == family::port;
    }
}

template <class X, int... Widths>
struct halo_check {
    static constexpr int widths[sizeof...(Widths) + 1] = {Widths..., 0};
    static constexpr int axes = (0 + ... + (Widths > 0 ? 1 : 0));

    static constexpr fault problem = [] {
        const extent_list& all = X::shape::value;
        if (!X::shape::known) return fault{.why = reason::already_reported};
        fault found;
        if (sizeof...(Widths) != all.rank || ((Widths < 0) || ...) || axes < 1 || axes > most_grid_axes)
            (found = fault_in("exchange_halos", reason::bad_setting)).words
                << ": " << all << " needs a width for each axis, 1 to 3 above 0";
        for (int a = 0; a < all.rank && !found; ++a)
            if ((all.at[a] - 2 * widths[a]).always_negative())
                (found = fault_in("exchange_halos", reason::slice_does_not_fit)).words << ": two halos of " << widths[a]
                                                                                       << " in " << all;
        return found;
    }();

    static constexpr halo_layout layout(bool has_corners) {
        constexpr element_type type = type_of<typename X::element>;
        halo_layout found{.element_bytes = size_of(part_of(type)), .has_corners = has_corners};
        for (int a = 0; a < X::shape::rank; ++a)
            if (!X::shape::get(a).is(1)) found.width[found.rank++] = widths[a];
        if (is_complex(type) && found.rank < max_rank) ++found.rank;  // the axis of the parts
        return found;
    }
};

}  // namespace weft::detail

namespace weft::mpi {

/// `x` with its halos filled from the neighbours on a Cartesian communicator. There is a width for each axis of `x`,
/// and those above 0 are the grid's axes, in order. A halo without a neighbour stays as it is. A port's array is
/// exchanged in place, or it is a compile error.
template <int... Widths, detail::tensor_like X>
constexpr auto exchange_halos(const communicator& comm, X x, halos which = halos::all) {
    using namespace detail;
    using check = halo_check<typed_t<X>, Widths...>;
    tracer& t = enter(x);
    if constexpr (passes<check>) {
        require_of_ranks(t, comm.id, rank_check::neighbours, check::axes, static_cast<int>(which));
        for (int a = 0; a < X::rank; ++a) {
            const term whole = t.term_of(shape_of<X>::get(a));
            t.require_at_most(2 * check::widths[a], whole);
            t.require_at_most(whole, INT32_MAX);
            if (check::widths[a] > 0)
                require_of_ranks(t, comm.id, rank_check::interior, t.subtract(whole, 2 * check::widths[a]),
                                 check::widths[a]);
        }
        using T = typename X::value_type;
        const int filled = which == halos::all ? exchanged<check::layout(true), T>::of(t, comm.id, x.node())
                                               : exchanged<check::layout(false), T>::of(t, comm.id, x.node());
        return tensor_at<X>(t, is_callers_array(t.g, x.node()) ? t.demand(filled, in_place_mode) : filled);
    } else {
        return refused(t);
    }
}

}  // namespace weft::mpi
