#pragma once

#include <weft/backend/frame.hpp>

// Turns the accesses of a plan into addresses and strides.

namespace weft::detail::inline WEFT_ISA {

/// Stands for an axis that a loop lacks. Every stride along it is 0.
inline constexpr int no_axis = max_rank;

/// What a gather or a scatter in a loop needs to know of its index.
struct index_bounds {
    std::int64_t choices;

    std::int64_t stride;  ///< of the table, in bytes
    frame* call;
    const source_line* where;
};

/// One access during a step. The "address" of an iota is its value, and its strides count in ones.
struct location {
    address origin;
    std::int64_t stride[max_rank + 1];
    address home;         ///< in a `simd::cell_walker`: the origin that it had before it was moved to a cell
    address at;           ///< in a `simd::nest`: where the current plane starts
    std::int64_t staged;  ///< likewise: the offset of its strip, or `none` if it needs none
    union {
        alignas(bits) char held[sizeof(bits)];  ///< the value of a constant or an extent
        index_bounds bounds;
    };
};

/// Moves `where` from a tensor to a view of it.
constexpr void look_through(const frame& call, int view, location& where) {
    if (view == entire) return;
    const view_map& map = call.plan->views[view];
    const int rank = call.plan->shapes[map.source].rank;
    std::int64_t source[max_rank] = {};
    for (int a = 0; a < (map.flat ? 1 : rank); ++a) {
        source[a] = where.stride[map.flat ? rank - 1 : a];
        where.origin += call.value(map.start[a]) * source[a];
    }
    for (int j = 0; j < max_rank; ++j) {
        const bool moves = j < call.plan->shapes[map.shape].rank && map.axis[j] != none;
        where.stride[j] = moves ? call.value(map.step[j]) * source[map.axis[j]] : 0;
    }
}

/// The one element of an access that is a constant or an extent.
WEFT_INLINE constexpr bits immediate_of(const frame& call, const access& it) {
    return it.kind == access_kind::extent ? call.value(it.value) : it.value;
}

/// Puts `where` at a view of `memory`.
WEFT_INLINE void locate_in(const frame& call, const strided& memory, int view, location& where) {
    where.origin = memory.origin;
    for (int a = 0; a < max_rank; ++a) where.stride[a] = memory.stride[a];
    where.stride[no_axis] = 0;
    look_through(call, view, where);
}

/// Puts `where` at one value, which it holds itself.
WEFT_INLINE void locate_value(bits value, location& where) {
    for (int a = 0; a <= max_rank; ++a) where.stride[a] = 0;
    __builtin_memcpy(&where.held, &value, sizeof value);
    where.origin = address_of(&where.held);
}

/// Slots and products are left to the driver, which owns their memory.
inline void locate(const frame& call, const access& it, location& where) {
    if (has_buffer(it.kind)) return locate_in(call, call.buffers[it.source], it.view, where);
    for (int a = 0; a <= max_rank; ++a) where.stride[a] = 0;
    where.origin = 0;
    if (it.kind == access_kind::iota) {
        where.stride[0] = 1;
        look_through(call, it.view, where);
    } else if (it.kind == access_kind::constant || it.kind == access_kind::extent) {
        locate_value(immediate_of(call, it), where);
    }
}

/// Puts `where` at the bounds of an access of that kind, which it holds itself.
inline void locate_bounds(frame& call, const access& it, location& where) {
    const lookup& index = call.plan->lookups[static_cast<int>(it.value)];
    locate(call, it, where);
    const std::int64_t stride = index.axis == none ? 0 : where.stride[index.axis];
    locate_value(0, where);
    where.bounds = {.choices = greater_of<std::int64_t>(call.value(index.choices), 0),
                    .stride = stride,
                    .call = &call,
                    .where = &index.where};
}

/// An index of a type for which `is_index_type` holds. From 2^63 on it is negative, and so a bad one.
WEFT_INLINE std::int64_t read_index(element_type type, address at) {
    if (type == element_type::i64) return *pointer_to<std::int64_t>(at);
    if (type == element_type::i32) return *pointer_to<std::int32_t>(at);
    return with_word(size_of(type), [&]<class Word>(Word) WEFT_INLINE_LAMBDA {
        return wrapped_to(type, to_bits(*pointer_to<Word>(at)));
    });
}

/// The extents of a shape. Those of the axes that it lacks are 1.
struct box {
    int rank;
    std::int64_t count[max_rank + 1];

    WEFT_INLINE constexpr box(const frame& call, int shape_index) : rank(call.plan->shapes[shape_index].rank) {
        for (int a = 0; a < max_rank; ++a)
            count[a] = a < rank ? call.value(call.plan->shapes[shape_index].extent[a]) : 1;
        count[no_axis] = 1;
    }

    WEFT_INLINE bool empty() const {
        for (int a = 0; a < rank; ++a)
            if (count[a] == 0) return true;
        return false;
    }

    WEFT_INLINE std::int64_t elements() const {
        std::int64_t product = 1;
        for (int a = 0; a < rank; ++a) product *= count[a];
        return product;
    }

    /// Moves `index` on in row-major order, leaving the axes in the mask `fixed` alone. Returns false after the last.
    WEFT_INLINE bool advance(std::int64_t* index, unsigned fixed) const {
        for (int a = rank - 1; a >= 0; --a) {
            if ((fixed >> a & 1) != 0) continue;
            if (++index[a] < count[a]) return true;
            index[a] = 0;
        }
        return false;
    }

    WEFT_INLINE address place(const location& where, const std::int64_t* index) const {
        static_assert(max_rank == 6, "there is a term for each axis");
        const std::int64_t* stride = where.stride;
        const address at = where.origin + index[0] * stride[0] + index[1] * stride[1];
        return rank <= 2
                   ? at
                   : at + index[2] * stride[2] + index[3] * stride[3] + index[4] * stride[4] + index[5] * stride[5];
    }
};

/// How many values index operand `k` of a gather or a scatter can take.
inline std::int64_t choices_of(const frame& call, const step& each, int k) {
    const int axis = indexed_axis(each.indexed_axes, k);
    if (axis == none || each.table_view == entire) return 1;
    const view_map& map = call.plan->views[each.table_view];
    const shape& domain = call.plan->shapes[each.shape];
    std::int64_t choices = call.value(call.plan->shapes[map.source].extent[axis]);
    for (int j = 0; j < domain.rank; ++j)
        if (map.axis[j] == axis) choices -= call.value(domain.extent[j]) - 1;
    return choices;
}

}  // namespace weft::detail::inline WEFT_ISA
