#pragma once

#include <type_traits>
#include <weft/kernels/sparse/starts.hpp>
#include <weft/target/target.hpp>

// Sums over segments on the CPU. Threads take whole segments, and a segment's terms are added in an order that only
// their number decides, so neither threads nor strides change a bit.

namespace weft::detail::simd::inline WEFT_ISA {

/// What sums of `T` are kept in. Integers wrap.
template <class T>
using segment_total = std::conditional_t<std::is_floating_point_v<T>, sum_t<T>, std::uint64_t>;

/// The elements of an operand of rank 1 or 2. With `IsPacked` its last axis has unit stride.
template <class T, int Rank, bool IsPacked>
struct entries_of {
    const T* data;
    std::int64_t first_stride;
    std::int64_t last_stride;

    WEFT_INLINE explicit entries_of(const weft::operand<T, Rank>& from)
        : data(from.data()), first_stride(from.stride(0)), last_stride(from.stride(Rank - 1)) {}

    WEFT_INLINE T operator()(std::int64_t i, std::int64_t j = 0) const {
        if constexpr (Rank == 1) return data[IsPacked ? i : i * first_stride];
        else return data[i * first_stride + (IsPacked ? j : j * last_stride)];
    }

    /// Asks for memory some way beyond entry `i`. The processor would not look past the end of a segment.
    WEFT_INLINE void prefetch([[maybe_unused]] std::int64_t i) const {
        constexpr std::int64_t ahead = 256 * sizeof(T);
        if constexpr (IsPacked) __builtin_prefetch(pointer_to<char>(address_of(data + i) + ahead));
    }
};

/// The terms of `segment_sum`.
template <class T, int Rank, bool IsPacked>
struct stored_terms {
    entries_of<T, Rank, IsPacked> values;

    WEFT_INLINE static bool is_valid(std::int64_t) { return true; }
    WEFT_INLINE void prefetch(std::int64_t entry) const { values.prefetch(entry); }
    WEFT_INLINE segment_total<T> plus(segment_total<T> total, std::int64_t entry, std::int64_t j) const {
        return total + static_cast<segment_total<T>>(values(entry, j));
    }
};

/// The terms of a sparse product.
template <class T, class Index, int Rank, bool IsPacked>
struct product_terms {
    entries_of<Index, 1, IsPacked> columns;
    entries_of<T, 1, IsPacked> values;
    entries_of<T, Rank, IsPacked> x;
    std::uint64_t choices;

    WEFT_INLINE bool is_valid(std::int64_t entry) const {
        return static_cast<std::uint64_t>(std::int64_t{columns(entry)}) < choices;
    }

    WEFT_INLINE void prefetch(std::int64_t entry) const {
        columns.prefetch(entry);
        values.prefetch(entry);
    }

    /// The rounding is spelled out, since compilers fuse a product into a sum in one copy of a loop and not in the
    /// next.
    WEFT_INLINE segment_total<T> plus(segment_total<T> total, std::int64_t entry, std::int64_t j) const {
        const auto a = static_cast<segment_total<T>>(values(entry));
        const auto b = static_cast<segment_total<T>>(x(columns(entry), j));
#if defined(__FMA__) || defined(__aarch64__)
        if constexpr (std::is_floating_point_v<T>) return __builtin_fma(a, b, total);
#endif
        return total + a * b;
    }
};

/// Sums the entries of a segment for `Width` columns from `j` on. Returns false at a bad index.
template <int Width, class Sink, class Terms>
WEFT_INLINE bool sum_columns(const Sink& y, const Terms& terms, std::int64_t r, std::int64_t j, std::int64_t first,
                             std::int64_t end) {
    using T = typename Sink::value_type;
    segment_total<T> totals[unsigned{Width}] = {};
    for (std::int64_t entry = first; entry < end; ++entry) {
        if (!terms.is_valid(entry)) [[unlikely]]
            return false;
        WEFT_UNROLLED_16 for (int i = 0; i < Width; ++i) totals[i] = terms.plus(totals[i], entry, j + i);
    }
    for (int i = 0; i < Width; ++i) y(r, j + i) = static_cast<T>(totals[i]);
    return true;
}

/// Sums the entries of a segment of numbers, and prefetches for each cache line of them. Returns false at a bad index.
template <class Sink, class Terms>
WEFT_INLINE bool sum_entries(const Sink& y, const Terms& terms, std::int64_t r, std::int64_t entry, std::int64_t end) {
    using T = typename Sink::value_type;
    constexpr int line = 8;
    segment_total<T> total = 0;
    const auto add = [&](std::int64_t at) WEFT_INLINE_LAMBDA {
        if (!terms.is_valid(at)) [[unlikely]]
            return false;
        total = terms.plus(total, at, 0);
        return true;
    };
    terms.prefetch(entry);
    for (; entry + line < end; terms.prefetch(entry += line))
        WEFT_UNROLLED_16 for (int i = 0; i < line; ++i) if (!add(entry + i)) return false;

    for (; entry < end; ++entry)
        if (!add(entry)) return false;
    y(r) = static_cast<T>(total);
    return true;
}

/// Sums the segments from `first` up to `end`. Returns false at a bad index.
template <class Sink, class Starts, class Terms>
__attribute__((noinline)) bool sum_some_segments(Sink y, Starts starts, Terms terms, std::int64_t first,
                                                 std::int64_t end) {
    for (std::int64_t r = first; r < end; ++r) {
        const std::int64_t low = starts(r);
        const std::int64_t high = starts(r + 1);
        if constexpr (Sink::rank == 1) {
            if (!sum_entries(y, terms, r, low, high)) return false;
        } else {
            bool is_sound = true;
            std::int64_t j = 0;
            for (; j + 16 <= y.extent(1); j += 16) is_sound = sum_columns<16>(y, terms, r, j, low, high) && is_sound;
            for (; j + 4 <= y.extent(1); j += 4) is_sound = sum_columns<4>(y, terms, r, j, low, high) && is_sound;
            for (; j < y.extent(1); ++j) is_sound = sum_columns<1>(y, terms, r, j, low, high) && is_sound;
            if (!is_sound) return false;
        }
    }
    return true;
}

/// The starts are valid. Returns false if some term has a bad index.
template <class Sink, class Index>
bool sum_segments(const Sink& y, const weft::operand<Index, 1>& starts, const auto& terms, const teamwork<>& work) {
    const std::int64_t entries = starts(y.extent(0)) - starts(0) + y.extent(0);
    const auto cost = static_cast<double>(teamwork_access::machine(work)->threads.indexed_work);
    bool is_sound = true;
    work.split(
        cost * static_cast<double>(entries) * static_cast<double>(Sink::rank == 1 ? 1 : y.extent(Sink::rank - 1)),
        [&](share part, auto) {
            if (!sum_some_segments(y, starts, terms, first_segment(starts, part.index, part.count),
                                   first_segment(starts, part.index + 1, part.count)))
                __atomic_store_n(&is_sound, false, __ATOMIC_RELAXED);
        });
    return is_sound;
}

template <class T, int Rank, class Index>
void run_segment_sum(const auto& y, const weft::operand<T, Rank>& values, const weft::operand<Index, 1>& starts,
                     const teamwork<>& work) {
    if (!check_starts(teamwork_access::site(work), starts, values.extent(0))) return y.clear();
    const auto run = [&]<bool IsPacked>(std::bool_constant<IsPacked>) {
        sum_segments(y, starts, stored_terms<T, Rank, IsPacked>{entries_of<T, Rank, IsPacked>(values)}, work);
    };
    if (values.stride(Rank - 1) == 1) run(std::true_type{});
    else run(std::false_type{});
}

template <class T, int Rank, class Start, class Index>
void run_sparse_product(const auto& y, const weft::operand<Start, 1>& starts, const weft::operand<Index, 1>& columns,
                        const weft::operand<T, 1>& values, const weft::operand<T, Rank>& x, const teamwork<>& work) {
    const auto run = [&]<bool IsPacked>(std::bool_constant<IsPacked>) {
        const product_terms<T, Index, Rank, IsPacked> terms{.columns = entries_of<Index, 1, IsPacked>(columns),
                                                            .values = entries_of<T, 1, IsPacked>(values),
                                                            .x = entries_of<T, Rank, IsPacked>(x),
                                                            .choices = static_cast<std::uint64_t>(x.extent(0))};
        return sum_segments(y, starts, terms, work);
    };
    const call_site& site = teamwork_access::site(work);
    if (!check_starts(site, starts, values.extent(0))) return y.clear();
    const bool is_packed = columns.stride(0) == 1 && values.stride(0) == 1 && x.stride(Rank - 1) == 1;
    if (y.size() > 0 && (is_packed ? run(std::true_type{}) : run(std::false_type{}))) return;
    check_columns(site, starts, columns, x.extent(0));
    y.clear();
}

}  // namespace weft::detail::simd::inline WEFT_ISA
