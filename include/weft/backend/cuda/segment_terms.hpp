#pragma once

#include <weft/backend/cuda/segments.hpp>
#include <weft/backend/cuda/vectors.hpp>
#include <weft/ops/reduction.hpp>

// The terms of `segment_sum` and of `sparse::matmul`. A thread reads several at once, so that their loads overlap. No
// load has a condition, since nvcc would move its first use under that condition too, ahead of the next load. So a
// thread that has too few terms reads one again.

namespace weft::detail::gpu::inline WEFT_ISA {

/// Some entries from `origin` on, and the columns from `column` on.
struct term_batch {
    std::int64_t origin;
    unsigned first;
    unsigned step;
    unsigned last;  ///< stands in for all later ones
    std::int64_t column;
};

/// A matrix, or a vector as one column.
template <class T>
struct matrix_rows {
    route<1> columns;
    std::int64_t row_bytes;
    std::int64_t rows;

    /// One without elements reads the memory at `spare` instead.
    template <int Rank>
    static matrix_rows of(const weft::operand<T, Rank>& all, address spare) {
        const std::int64_t size = all.size() > 0 ? std::int64_t{sizeof(T)} : 0;
        const int order[] = {0};
        location where{};
        where.origin = all.size() > 0 ? address_of(all.data()) : spare;
        where.stride[0] = all.stride(Rank - 1) * size;
        matrix_rows made{.columns = route_of<1>(where, order, vector_width<T>, sizeof(T)),
                         .row_bytes = all.stride(0) * size,
                         .rows = all.extent(0)};
        allow_steps<T>(made.columns, made.row_bytes);
        allow_steps<T>(made.columns, all.extent(Rank - 1) * size);
        return made;
    }

    /// `Width` columns from `column` on, in the rows that lie `picked` behind row `origin`. More than one need packed
    /// columns.
    template <class Row, int Width, unsigned Count>
    WEFT_DEVICE void read(std::int64_t origin, const Row (&picked)[Count], std::int64_t column,
                          chunk<T, Width> (&to)[Count]) const {
        const char* const corner = columns.origin + origin * row_bytes + columns.offset(&column);
        WEFT_DEVICE_UNROLL(16)
        for (unsigned k = 0; k < Count; ++k)
            to[k] =
                *reinterpret_cast<const chunk<T, Width>*>(corner + static_cast<std::int64_t>(picked[k]) * row_bytes);
    }

    /// The entries of `batch`.
    template <int Width, unsigned Count>
    WEFT_DEVICE void read(const term_batch& batch, std::int64_t column, chunk<T, Width> (&to)[Count]) const {
        unsigned entries[Count];
        WEFT_DEVICE_UNROLL(16)
        for (unsigned k = 0; k < Count; ++k) entries[k] = lesser(batch.first + k * batch.step, batch.last);
        read(batch.origin, entries, column, to);
    }
};

template <class T>
struct stored_terms {
    matrix_rows<T> values;

    bool has_packed_columns() const { return values.columns.is_packed; }

    /// Calls `use(k, lane, term)` for each of `Count` terms and `Width` lanes.
    template <int Count, int Width, class Use>
    WEFT_DEVICE void read(const term_batch& batch, const segment_faults&, const Use& use) const {
        chunk<T, Width> terms[unsigned{Count}];
        values.read(batch, batch.column, terms);
        WEFT_DEVICE_UNROLL(16)
        for (int k = 0; k < Count; ++k) {
            WEFT_DEVICE_UNROLL(4)
            for (int lane = 0; lane < Width; ++lane) use(k, lane, ops::sum_t<T>{terms[k].at[lane]});
        }
    }
};

template <class T, class Index>
struct product_terms {
    matrix_rows<Index> indices;
    matrix_rows<T> values;
    matrix_rows<T> x;

    bool has_packed_columns() const { return x.columns.is_packed; }

    /// A bad index reads row 0 of `x`.
    template <int Count, int Width, class Use>
    WEFT_DEVICE void read(const term_batch& batch, const segment_faults& faults, const Use& use) const {
        chunk<Index, 1> given[unsigned{Count}];
        chunk<T, 1> factors[unsigned{Count}];
        indices.read(batch, 0, given);
        values.read(batch, 0, factors);
        const auto end = static_cast<row_number>(lesser(x.rows, most_rows));
        row_number rows[unsigned{Count}];
        row_number greatest = 0;
        WEFT_DEVICE_UNROLL(16)
        for (int k = 0; k < Count; ++k) {
            const auto row = static_cast<row_number>(given[k].at[0]);
            greatest = greater_of(greatest, row);
            rows[k] = row < end ? row : 0;
        }
        chunk<T, Width> terms[unsigned{Count}];
        x.read(0, rows, batch.column, terms);
        using wide = ops::sum_t<T>;
        WEFT_DEVICE_UNROLL(16)
        for (int k = 0; k < Count; ++k) {
            WEFT_DEVICE_UNROLL(4)
            for (int lane = 0; lane < Width; ++lane)
                use(k, lane, ops::multiply::apply(wide{factors[k].at[0]}, wide{terms[k].at[lane]}));
        }
        if (greatest >= end)
            faults.report(faults.flags->has_bad_column, index_fault::out_of_range,
                          static_cast<std::make_signed_t<row_number>>(greatest), x.rows);
    }

private:
    /// In it, negative indices lie above all others.
    using row_number = std::conditional_t<sizeof(Index) == 8, std::uint64_t, std::uint32_t>;

    static constexpr std::int64_t most_rows = sizeof(Index) == 8 ? INT64_MAX : std::int64_t{1} << 31;
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
