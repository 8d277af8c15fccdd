#pragma once

#include <weft/derive/untyped.hpp>
#include <weft/mpi/messages.hpp>
#include <weft/mpi/records.hpp>
#include <weft/mpi/session.hpp>
#include <weft/ops/arithmetic.hpp>

// The nodes that ask a communicator or reduce over it, and their kernels.
namespace weft::detail {

template <bool IsSize>
struct rank_op : ops::opaque {
    using declared = void;
    static constexpr const char* name = IsSize ? "mpi::size" : "mpi::rank";
    static constexpr kernel_traits kernel{.modes = write_mode};

    template <class, store_mode>
    static void invoke(const located* places, const std::int64_t*, const team&) {
        const mpi_session& session = mpi_session::at(places[1]);
        *static_cast<std::int64_t*>(places[0].origin) = IsSize ? session.size() : session.rank();
    }
};

template <bool IsSize>
constexpr untyped ask_communicator(tracer& t, int communicator) {
    const int call = t.call(operation_of<rank_op<IsSize>>, &communicator, 1);
    return {&t, t.result(call, 0, element_type::i64, t.add_shape({}))};
}

/// (communicator, packed elements, their number). Its pass joins such calls.
template <class Fold, class T>
struct all_reduce_op : ops::opaque {
    using declared = void;
    static constexpr const char* name = Fold::code == opcode::add       ? "all_sum"
                                        : Fold::code == opcode::maximum ? "all_max"
                                                                        : "all_min";
    static constexpr kernel_traits kernel{.modes = write_mode | in_place_mode,
                                          .in_step = 1U << 1,
                                          .has_effect = true,
                                          .is_repeatable = true,
                                          .batch = {.is_elementwise = true},
                                          .pass = &message_packing,
                                          .facts = &all_reduce_marker};

    template <class, store_mode Mode>
    static void invoke(const located* places, const std::int64_t*, const team&) {
        mpi_session& session = mpi_session::at(places[1]);
        T* const to = static_cast<T*>(places[0].origin);
        const std::int64_t count = *static_cast<const std::int64_t*>(places[3].origin);
        if (Mode == write_mode && count > 0)
            __builtin_memcpy(to, places[2].origin, static_cast<std::size_t>(count) * sizeof(T));
        reduce(session, to, count);
    }

    /// In place.
    static void reduce(mpi_session& session, T* to, std::int64_t count) {
        MPI_Op fold = Fold::code == opcode::add ? MPI_SUM : Fold::code == opcode::maximum ? MPI_MAX : MPI_MIN;
        if (is_own && !session.succeeds(MPI_Op_create(combine, 1, &fold))) return;
        constexpr std::int64_t longest = (std::int64_t{1} << 30) / std::int64_t{sizeof(T)};  // MPI counts in an int
        for (std::int64_t first = 0; first < count; first += longest)
            session.succeeds(MPI_Allreduce(MPI_IN_PLACE, to + first, static_cast<int>(lesser(longest, count - first)),
                                           datatype(), fold, session.comm()));
        if (is_own) MPI_Op_free(&fold);
    }

    static constexpr bool adds = Fold::code == opcode::add;

    /// Open MPI's vector code saturates sums of small integers, and MPI's extremes may lose a NaN or the sign of a
    /// zero, or take an unsigned number for a signed one.
    static constexpr bool is_own = sizeof(T) < 4 || (!adds && (std::is_floating_point_v<T> || std::is_unsigned_v<T>));

private:
    /// Integers are added as unsigned ones, since only those are sure to wrap.
    static MPI_Datatype datatype() {
        if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 4 ? MPI_FLOAT : MPI_DOUBLE;
        else if constexpr (sizeof(T) < 4) return sizeof(T) == 1 ? MPI_UINT8_T : MPI_UINT16_T;
        else if constexpr (adds || std::is_unsigned_v<T>) return sizeof(T) == 4 ? MPI_UINT32_T : MPI_UINT64_T;
        else return sizeof(T) == 4 ? MPI_INT32_T : MPI_INT64_T;
    }

    /// Ranks meet their operands in different orders, and must all end with the same bits. So -0 is less than 0.
    static T folded(T a, T b) {
        if constexpr (std::is_floating_point_v<T>) {
            const bits x = to_bits(a);
            const bits y = to_bits(b);
            if (a != a && b != b) return from_bits<T>(x | y);
            if (a == b) return from_bits<T>(Fold::code == opcode::maximum ? x & y : x | y);
        }
        return Fold::apply(a, b);
    }

    static void combine(void* from, void* to, int* count, MPI_Datatype*) {
        for (int i = 0; i < *count; ++i)
            static_cast<T*>(to)[i] = folded(static_cast<T*>(to)[i], static_cast<T*>(from)[i]);
    }
};

template <class Fold, class T>
constexpr auto all_reduce(int communicator, untyped x) {
    tracer& t = *x.t;
    const term count = t.count_of(x.extents());
    for (int a = 1; a < x.extents().rank; ++a)
        require_of_ranks(t, communicator, rank_check::agreed, x.extents().extent[a]);
    require_of_ranks(t, communicator, rank_check::agreed, count,
                     static_cast<int>(Fold::code) * element_type_count + static_cast<int>(type_of<T>));
    const int operands[] = {communicator, x.id, t.scalar(count)};
    const int call = t.call(operation_of<all_reduce_op<Fold, T>>, operands, 3);
    return x.at(t.result(call, 0, type_of<T>, x.shape_index()));
}

/// Gives node `id` a derivative by `count` operands, which adds up gradients from the ranks of the communicator that is
/// its attribute.
constexpr void declare_sum(tracer& t, int id, int communicator, derivative_function derivative, int count) {
    for (int k = 0; k < count; ++k) t.attributes.push(communicator);
    t.declare(id, derivative, count);
    ranks_of(t).sums.push({.rule = t.rule_of(id), .communicator = communicator});
}

/// Every rank's result depends on every rank's operand, so the derivative is the same sum of the gradients.
template <class T>
struct summed {
    static constexpr untyped of(int communicator, untyped x) {
        const untyped total = all_reduce<ops::add, T>(communicator, x);
        declare_sum(*x.t, total.record().operand[0], communicator, derivative, 3);
        return total;
    }

    static constexpr void derivative(tracer& t, const int*, const bits* communicator, const int* gradient, int* by) {
        by[1] = of(static_cast<int>(*communicator), {&t, *gradient}).id;
    }
};

constexpr untyped sum_of_ranks(int communicator, untyped x) {
    if (x.type() == element_type::f64) return summed<double>::of(communicator, x);
    return summed<float>::of(communicator, x.computed()).as(x.type());
}

/// As in `max`, equal extremes share the gradient, and one that is NaN gives NaN to all ranks.
template <class Fold, class T>
struct extreme_of_ranks {
    static constexpr untyped of(int communicator, untyped x) {
        tracer& t = *x.t;
        const int extreme = all_reduce<Fold, T>(communicator, x).id;
        const int inputs[] = {x.id, t.mark(extreme, node_role::stopped)};
        const int id = t.mark(extreme, node_role::overridden, inputs, 2);
        declare_sum(t, id, communicator, derivative, 2);
        return x.at(id);
    }

    static constexpr void derivative(tracer& t, const int* inputs, const bits* communicator, const int* gradient,
                                     int* by) {
        const auto sum = [&](untyped own) { return summed<T>::of(static_cast<int>(*communicator), own); };
        const untyped extreme{&t, inputs[1]};
        const untyped lost = Fold::loses(extreme.at(inputs[0]), extreme);
        const untyped winners = sum(lost.choose(0.0, extreme.like(1)));
        const untyped total = sum(extreme.at(*gradient));
        const untyped divisor = extreme.equals(extreme).choose(winners, __builtin_nan(""));
        by[0] = lost.choose(0.0, unless_zero(total, total / divisor)).id;
    }
};

/// Whether node `id` is the result of a reduction over this communicator.
constexpr bool is_reduced_over(const graph& g, int id, int communicator) {
    const node& n = g.nodes[id];
    return n.kind == family::result && is_all_reduce(n) && g.nodes[n.operand[0]].operand[0] == communicator;
}

}  // namespace weft::detail
