#pragma once

#include <utility>
#include <weft/exec/argument.hpp>

// Writes down the arguments of a call, and notes what differs from the last.

namespace weft::detail {

/// What differs from the last call that passed its checks.
struct dirty_flags {
    bool changed = true;
    bool moved = false;  ///< some origin
};

template <class T>
WEFT_INLINE void note(T& field, T value, bool& changed) {
    if (field != value) [[unlikely]] {
        field = value;
        changed = true;
    }
}

WEFT_INLINE void note_claims(argument& to, claims claimed, bool& changed) {
    note(to.claimed.is, claimed.is, changed);
    note(to.claimed.type, claimed.type, changed);
    note(to.claimed.read_only, claimed.read_only, changed);
    note(to.claimed.figure, claimed.figure, changed);
    note(to.claimed.device, claimed.device, changed);
}

/// Its elements are recorded only if its claims make them safe to look up. The binding refuses any others.
template <int Rank, class Tensor>
WEFT_INLINE void record_dlpack(argument& to, const Tensor* tensor, dirty_flags& since) {
    const claims claimed = claims_of(tensor);
    note_claims(to, claimed, since.changed);
    if (claimed.is != claims::flaw::sound || claimed.figure != Rank) return;
    const auto& it = unmanaged(*tensor);
    note(to.origin, it.data == nullptr ? 0 : address_of(static_cast<const char*>(it.data) + it.byte_offset),
         since.moved);
    note<std::int64_t>(to.rank, Rank, since.changed);
    if constexpr (Rank == 0) note<std::int64_t>(to.extents[0], 1, since.changed);
    std::uint64_t packed = 1;  // unsigned, since it is the binding that refuses extents that overflow
    for (int a = Rank - 1; a >= 0; packed *= static_cast<std::uint64_t>(it.shape[a--])) {
        note(to.extents[a], it.shape[a], since.changed);
        note(to.strides[a], it.strides != nullptr ? it.strides[a] : static_cast<std::int64_t>(packed), since.changed);
    }
}

/// A call checks an array's shape as it does a view's. If it or the port has under two axes, only its size counts.
template <int Rank, class T>
WEFT_INLINE void record_npy(argument& to, const npy_array<T>& array, dirty_flags& since) {
    const stored_form form = form_of_array(array);
    const int rank = Rank < 2 || form.rank < 2 ? 0 : form.rank;
    note(to.claimed.is, rank == 0 || rank == Rank ? claims::flaw::unclaimed : claims::flaw::rank, since.changed);
    note(to.origin, address_of(array.data()), since.moved);
    note<std::int64_t>(to.rank, rank, since.changed);
    if (rank == 0) note(to.extents[0], static_cast<std::int64_t>(array.size()), since.changed);
    std::int64_t stride = 1;
    for (int a = rank - 1; a >= 0; stride *= form.extents[a--]) {
        note(to.extents[a], form.extents[a], since.changed);
        note(to.strides[a], stride, since.changed);
    }
}

/// Elements that lie side by side, and take their shape from the port.
struct packed_elements {
    address origin;
    std::int64_t count;
};

/// A range of arrays keeps its shape, if that has the port's `Rank`.
template <int Rank, class Range>
WEFT_INLINE auto items_in(const Range& range) {
    using item = range_item_t<const Range>;
    using element = typename item_form<item>::element;
    constexpr std::size_t element_size = sizeof(element);
    const address first = address_of(std::data(range));
    if constexpr (Rank > 1 && rank_of_range<const Range> == Rank)
        return view_of_items<element>(first, std::size(range), sizeof(item), typename item_form<item>::extents{});
    else return packed_elements{first, static_cast<std::int64_t>(std::size(range) * (sizeof(item) / element_size))};
}

/// `source` as a view or as packed elements.
template <int Rank, class Source>
WEFT_INLINE auto elements_in(const Source& source) {
    if constexpr (is_view<Source>) return source;
    else if constexpr (eigen_array<Source> || mdspan_like<Source> || kokkos_view<Source>) return view_of<Rank>(source);
    else if constexpr (contiguous<const Source>) return items_in<Rank>(source);
    else return packed_elements{address_of(&source), 1};
}

template <int Rank, class Source>
inline constexpr bool is_recorded_as_view = is_view<decltype(elements_in<Rank>(std::declval<const Source&>()))>;

/// Writes `source` into `to`, and notes if that held anything else.
template <int Rank, class Source>
WEFT_INLINE void record(argument& to, const Source& source, dirty_flags& since) {
    if constexpr (dlpack_tensor<Source>) {
        if constexpr (std::is_pointer_v<Source>) record_dlpack<Rank>(to, source, since);
        else record_dlpack<Rank>(to, &source, since);
    } else if constexpr (is_npy_array<Source>) {
        record_npy<Rank>(to, source, since);
    } else {
        const auto it = elements_in<Rank>(source);
        note(to.claimed.is, off_host<Source> ? claims::flaw::off_host : claims::flaw::unclaimed, since.changed);
        if constexpr (is_recorded_as_view<Rank, Source>) {
            note(to.origin, address_of(it.data), since.moved);
            note<std::int64_t>(to.rank, Rank, since.changed);
            for (int a = 0; a < (Rank > 0 ? Rank : 1); ++a) {
                note(to.extents[a], it.extents[a], since.changed);
                note(to.strides[a], it.strides[a], since.changed);
            }
        } else {
            note(to.origin, it.origin, since.moved);
            note<std::int64_t>(to.rank, 0, since.changed);
            note(to.extents[0], it.count, since.changed);
        }
    }
}

}  // namespace weft::detail
