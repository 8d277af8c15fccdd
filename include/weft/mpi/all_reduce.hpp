#pragma once

#include <weft/expr/pointwise.hpp>
#include <weft/mpi/communicator.hpp>
#include <weft/nn/gradients.hpp>
#include <weft/ops/arithmetic.hpp>

namespace weft::detail {

/// (communicator, packed elements, their number). The planner joins such calls, in passes/messages.hpp.
template <class Fold, class T>
struct all_reduce_op : ops::opaque {
    using declared = void;
    static constexpr const char* name = Fold::code == opcode::add       ? "all_sum"
                                        : Fold::code == opcode::maximum ? "all_max"
                                                                        : "all_min";
    static constexpr kernel_traits kernel{write_mode | in_place_mode, 2, true, false, false, true};

    template <class, store_mode Mode>
    static void invoke(const located* places, const std::int64_t*, const team&) {
        mpi_session& session = mpi_session::at(places[1]);
        T* const to = static_cast<T*>(places[0].origin);
        const std::int64_t count = *static_cast<const std::int64_t*>(places[3].origin);
        if (Mode == write_mode && count > 0)
            __builtin_memcpy(to, places[2].origin, static_cast<std::size_t>(count) * sizeof(T));
        MPI_Op fold = Fold::code == opcode::add ? MPI_SUM : Fold::code == opcode::maximum ? MPI_MAX : MPI_MIN;
        if (is_own && !session.succeeds(MPI_Op_create(combine, 1, &fold))) return;
        constexpr std::int64_t longest = (std::int64_t{1} << 30) / std::int64_t{sizeof(T)};  // MPI counts in an int
        for (std::int64_t first = 0; first < count; first += longest)
            session.succeeds(MPI_Allreduce(MPI_IN_PLACE, to + first, static_cast<int>(lesser(longest, count - first)),
                                           datatype(), fold, session.comm()));
        if (is_own) MPI_Op_free(&fold);
    }

private:
    static constexpr bool adds = Fold::code == opcode::add;

    /// Open MPI's vector code saturates sums of bytes, and MPI's extremes may lose a NaN or the sign of a zero.
    static constexpr bool is_own = sizeof(T) == 1 || (!adds && std::is_floating_point_v<T>);

    /// Integers are added as unsigned ones, since only those are sure to wrap.
    static MPI_Datatype datatype() {
        if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 4 ? MPI_FLOAT : MPI_DOUBLE;
        else if constexpr (sizeof(T) == 1) return MPI_UINT8_T;
        else if constexpr (adds) return sizeof(T) == 4 ? MPI_UINT32_T : MPI_UINT64_T;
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
        require_of_ranks(t, communicator, requirement_kind::agreed, x.extents().extent[a]);
    require_of_ranks(t, communicator, requirement_kind::agreed, count,
                     static_cast<int>(Fold::code) * 8 + static_cast<int>(type_of<T>));
    const int operands[] = {communicator, x.id, t.scalar(count)};
    const int call = t.call(operation_of<all_reduce_op<Fold, T>>, operands, 3);
    return x.at(t.result(call, 0, type_of<T>, x.shape_index()));
}

/// Every rank's result depends on every rank's operand, so the derivative is the same sum of the gradients.
template <class T>
struct summed {
    static constexpr untyped of(int communicator, untyped x) {
        const untyped total = all_reduce<ops::add, T>(communicator, x);
        for (int k = 0; k < 3; ++k) x.t->attributes.push(communicator);
        return x.t->declare(total.record().operand[0], derivative, 3), total;
    }

    static constexpr void derivative(tracer& t, const int*, const bits* communicator, const int* gradient, int* by) {
        by[1] = of(static_cast<int>(*communicator), {&t, *gradient}).id;
    }
};

constexpr untyped sum_of_ranks(int communicator, untyped x) {
    return x.type() == element_type::f32 ? summed<float>::of(communicator, x) : summed<double>::of(communicator, x);
}

template <bool Ok, class Fold, class X>
constexpr auto across_ranks(const mpi::communicator& comm, const X& x) {
    using T = typename X::value_type;
    tracer& t = enter(x);
    if constexpr (!Ok) return refused(t);
    else if constexpr (Fold::code == opcode::add) return tensor_at<X>(t, summed<T>::of(comm.id, {&t, x.node()}).id);
    else return tensor_at<X>(t, all_reduce<Fold, T>(comm.id, {&t, x.node()}).id);
}

}  // namespace weft::detail

namespace weft::mpi {

/// For each element, the sum over all ranks. `x` has the same shape on each.
template <detail::tensor_like X>
constexpr auto all_sum(const communicator& comm, X x) {
    using namespace detail;
    return across_ranks<passes<domain_check<"all_sum", ops::domain::numbers, typed_t<X>>>, ops::add>(comm, x);
}

/// Likewise the greatest, which is NaN if any is. Here -0 is less than 0.
template <detail::tensor_like X>
constexpr auto all_max(const communicator& comm, X x) {
    return detail::across_ranks<X::shape_type::known, detail::ops::maximum>(comm, x);
}

/// Likewise the least.
template <detail::tensor_like X>
constexpr auto all_min(const communicator& comm, X x) {
    return detail::across_ranks<X::shape_type::known, detail::ops::minimum>(comm, x);
}

/// Likewise the mean.
template <detail::tensor_like X>
constexpr auto all_mean(const communicator& comm, X x) {
    using namespace detail;
    const pinned_line pin(x);
    if constexpr (passes<domain_check<"all_mean", ops::domain::floating, typed_t<X>>>)
        return all_sum(comm, x) / cast<typename X::value_type>(size(comm));
    else return refused(enter(x));
}

/// The sum over all ranks of each gradient.
constexpr nn::gradients all_sum(const communicator& comm, const nn::gradients& found) {
    return detail::gradients_access::mapped(found, [&](detail::untyped g) { return sum_of_ranks(comm.id, g); });
}

/// The mean over all ranks of each gradient.
constexpr nn::gradients all_mean(const communicator& comm, const nn::gradients& found) {
    const detail::untyped ranks{comm.graph, size(comm).id};
    return detail::gradients_access::mapped(all_sum(comm, found), [&](detail::untyped g) { return g / ranks; });
}

}  // namespace weft::mpi
