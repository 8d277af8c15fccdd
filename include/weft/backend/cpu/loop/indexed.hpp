#pragma once

#include <weft/backend/cpu/runtime/context.hpp>
#include <weft/backend/cpu/runtime/staging.hpp>
#include <weft/backend/cpu/simd/rows.hpp>

// The driver of gather and scatter. It moves a whole row at a time where that shares its indices.

namespace weft::detail::simd::inline WEFT_ISA {

WEFT_INLINE plane plane_of(const location& where, const box& domain, const std::int64_t* index, int inner, int outer) {
    return {.at = domain.place(where, index), .next_column = where.stride[inner], .next_row = where.stride[outer]};
}

/// Checks the indices of a gather or a scatter, and turns them into offsets in the table.
class index_reader {
public:
    /// Leaves the first access looking through the step's view.
    index_reader(const context& run, const step& each) : run_(run), step_(each), count_(each.access_count - 2) {
        const frame& call = run.call;
        for (int k = 0; k < count_; ++k) {
            const int axis = indexed_axis(each.indexed_axes, k);
            stride_[k] = axis == none ? 0 : run.locations[0].stride[axis];
            choices_[k] = choices_of(call, each, k);
            types_[k] = call.plan->accesses[each.first_access + 2 + k].type;
        }
        look_through(call, each.table_view, run.locations[0]);
        run.move_to_part(run.locations[0]);
        if (run.targets.count > 1) {
            least_ = run.targets.begin(choices_[0]);
            end_ = run.targets.end(choices_[0]);
        }
    }

    bool is_uniform(int axis) const {
        for (int k = 0; k < count_; ++k)
            if (run_.locations[2 + k].stride[axis] != 0) return false;
        return true;
    }

    WEFT_INLINE void start_plane(const box& domain, const std::int64_t* index, int inner, int outer) {
        for (int k = 0; k < count_; ++k) planes_[k] = plane_of(run_.locations[2 + k], domain, index, inner, outer);
    }

    /// Moves `at` by the indices of one element of the plane. Returns false if one is out of range, which it reports,
    /// or is left to another thread.
    WEFT_INLINE bool move(address& at, std::int64_t column, std::int64_t row) const {
        for (int k = 0; k < count_; ++k) {
            const std::int64_t index = read_index(types_[k], moved(planes_[k], column, row).at);
            if (index < 0 || index >= choices_[k]) [[unlikely]] {
                run_.call.report(index, choices_[k], step_.where);
                return false;
            }
            if (index < least_ || index >= end_) return false;
            at += index * stride_[k];
        }
        return true;
    }

    /// Whether each element has one index of a common type, all of whose values are this thread's.
    bool is_single() const {
        const element_type type = types_[0];
        return count_ == 1 && least_ == 0 && end_ == INT64_MAX &&
               (size_of(type) == 8 || type == element_type::i32 || type == element_type::u8);
    }

    /// `transfer` for the elements of one row, if `is_single`.
    template <class T, store_mode Mode, class Table>
    WEFT_INLINE void transfer_singly(const plane& table, const plane& dense, std::int64_t row,
                                     std::int64_t count) const {
        if (size_of(types_[0]) == 8) transfer_by<std::int64_t, T, Mode, Table>(table, dense, row, count);
        else if (types_[0] == element_type::i32) transfer_by<std::int32_t, T, Mode, Table>(table, dense, row, count);
        else transfer_by<std::uint8_t, T, Mode, Table>(table, dense, row, count);
    }

private:
    /// The common case of a scatter, with fewer instructions. It stops at a bad index, or where equal indices follow
    /// each other, and returns how far it went.
    template <class Index, class T, class Table>
    WEFT_INLINE std::int64_t add_to_packed(Table* table, const Index* indices, row_of<T> terms,
                                           std::int64_t count) const {
        const auto choices = static_cast<std::uint64_t>(greater_of<std::int64_t>(choices_[0], 0));
        std::int64_t i = 0;
        for (; i + 4 <= count; i += 4) {
            const std::int64_t at[] = {indices[i], indices[i + 1], indices[i + 2], indices[i + 3]};
            if (std::is_floating_point_v<T> && at[0] == at[3] && at[0] == at[1]) break;
            WEFT_UNROLLED for (int k = 0; k < 4; ++k) {
                if (static_cast<std::uint64_t>(at[k]) >= choices) [[unlikely]]
                    return i + k;
                table[at[k]] = ops::add::apply(table[at[k]], static_cast<Table>(terms[i + k]));
            }
        }
        return i;
    }

    /// Floating terms with equal indices in succession add up in a register.
    template <class Index, class T, store_mode Mode, class Table>
    __attribute__((noinline)) void transfer_by(const plane& table, const plane& dense, std::int64_t row,
                                               std::int64_t count) const {
        const row_of<Index> indices{moved(planes_[0], 0, row).at, planes_[0].next_column};
        const row_of<T> own{moved(dense, 0, row).at, dense.next_column};
        const address start = moved(table, 0, row).at;
        const std::int64_t step = table.next_column;
        const std::int64_t stride = stride_[0];
        const std::int64_t choices = choices_[0];
        std::int64_t first = 0;
        if constexpr (Mode == add_to_mode)
            if (indices.packed() && step == 0 && stride == sizeof(Table))
                first = add_to_packed(pointer_to<Table>(start), &indices[0], own, count);
        for (std::int64_t i = first; i < count; ++i) {
            const std::int64_t index = indices[i];
            if (static_cast<std::uint64_t>(index) >= static_cast<std::uint64_t>(choices)) [[unlikely]] {
                run_.call.report(index, choices, step_.where);
                if constexpr (Mode == write_mode) own[i] = T{};
                continue;
            }
            Table& chosen = *pointer_to<Table>(start + i * step + index * stride);
            if constexpr (Mode == write_mode) {
                own[i] = read_element(&chosen);
            } else if constexpr (Mode == add_to_mode) {
                Table total = ops::add::apply(chosen, static_cast<Table>(own[i]));
                while (std::is_floating_point_v<T> && step == 0 && i + 1 < count && indices[i + 1] == index)
                    total = ops::add::apply(total, static_cast<Table>(own[++i]));
                chosen = total;
            } else {
                chosen = read_element(&own[i]);
            }
        }
    }

    const context& run_;
    const step& step_;
    int count_;
    std::int64_t least_ = 0;
    std::int64_t end_ = INT64_MAX;
    std::int64_t stride_[max_rank]{};
    std::int64_t choices_[max_rank]{};
    element_type types_[max_rank]{};
    plane planes_[max_rank]{};
};

/// Moves `count` elements of one row, which share their indices.
template <class T, store_mode Mode, class Table>
WEFT_INLINE void transfer(const index_reader& indices, const plane& table, const plane& dense, std::int64_t column,
                          std::int64_t row, std::int64_t count) {
    row_of<Table> chosen{moved(table, column, row).at, table.next_column};
    const row_of<T> own{moved(dense, column, row).at, dense.next_column};
    if (!indices.move(chosen.at, column, row)) {
        for (std::int64_t j = 0; j < count && Mode == write_mode; ++j) own[j] = T{};
    } else if constexpr (Mode == write_mode) {
        copy_row(own, chosen, count);
    } else if constexpr (Mode == add_to_mode) {
        add_row(chosen, own, count);
    } else {
        copy_row(chosen, own, count);
    }
}

/// The two axes of a step's planes.
struct plane_axes {
    int inner;
    int outer;

    template <class T>
    WEFT_INLINE static plane_axes of(const box& domain, const location& dense) {
        const int inner = row_axis<T>(domain, dense);
        return {.inner = inner, .outer = domain.rank < 2 ? no_axis : inner == 0 ? 1 : inner - 1};
    }
};

/// Calls `in_plane(index)` for each plane, and what that returns with `(column, row, count)` for each row of it, or
/// without `by_rows` for each element.
template <class Function>
WEFT_INLINE void for_each_transfer(index_reader& indices, const box& domain, plane_axes axes, bool by_rows,
                                   const Function& in_plane) {
    const std::int64_t columns = domain.count[axes.inner];
    const std::int64_t rows = domain.count[axes.outer];
    std::int64_t index[max_rank] = {};
    do {
        indices.start_plane(domain, index, axes.inner, axes.outer);
        const auto visit = in_plane(index);
        for (std::int64_t row = 0; row < rows && by_rows; ++row) visit(0, row, columns);
        for (std::int64_t row = 0; row < rows && !by_rows; ++row)
            for (std::int64_t column = 0; column < columns; ++column) visit(column, row, 1);
    } while (domain.advance(index, 1U << axes.inner | 1U << axes.outer));
}

/// Runs a step whose accesses are located. The table holds `Table`, and the other side `T`.
template <class T, store_mode Mode, class Table = T>
WEFT_INLINE void transfer_all(const context& run, const step& each, const box& domain) {
    index_reader indices(run, each);
    const plane_axes axes = plane_axes::of<T>(domain, run.locations[1]);
    const bool shares_indices = indices.is_uniform(axes.inner);
    const bool goes_singly = !shares_indices && indices.is_single();
    for_each_transfer(indices, domain, axes, shares_indices || goes_singly, [&](const std::int64_t* index) {
        return [&, table = plane_of(run.locations[0], domain, index, axes.inner, axes.outer),
                dense = plane_of(run.locations[1], domain, index, axes.inner, axes.outer)](
                   std::int64_t column, std::int64_t row, std::int64_t count) WEFT_INLINE_LAMBDA {
            if (goes_singly) indices.transfer_singly<T, Mode, Table>(table, dense, row, count);
            else transfer<T, Mode, Table>(indices, table, dense, column, row, count);
        };
    });
}

/// With `write_mode` a gather. With the others, a scatter that adds or replaces.
template <class T, store_mode Mode>
void run_indexed(const context& run, const step& each) {
    const box domain = run.domain_of(each);
    if (domain.empty()) return;
    run.enter(each);
    transfer_all<T, Mode>(run, each, domain);
}

}  // namespace weft::detail::simd::inline WEFT_ISA
