#pragma once

#include <weft/backend/cpu/runtime/cursor.hpp>
#include <weft/backend/location.hpp>
#include <weft/schedule/workspace.hpp>

// What a driver is given: the call, and the part of a step that is its to do.

namespace weft::detail::simd::inline WEFT_ISA {

/// A part of a step's indices. It has all of an axis that is not in `axes`.
struct window {
    unsigned axes = 0;
    std::int64_t first[max_rank];
    std::int64_t count[max_rank];

    WEFT_INLINE bool cuts(int axis) const { return (axes >> axis & 1) != 0; }
    WEFT_INLINE std::int64_t start(int axis) const { return cuts(axis) ? first[axis] : 0; }

    /// Keeps `length` indices of an axis, from the `offset`th of those that it has now.
    WEFT_INLINE void narrow(int axis, std::int64_t offset, std::int64_t length) {
        first[axis] = start(axis) + offset;
        count[axis] = length;
        axes |= 1U << axis;
    }
};

/// The iterations of a scan, for a kernel that runs them itself.
struct scan_iterations {
    std::int64_t count = 1;
    int first_port = 0;
    const strided* ports = nullptr;       ///< of the body, in the first iteration
    const std::int64_t* moves = nullptr;  ///< of each port, in bytes for each iteration

    WEFT_INLINE const strided& port_of(int buffer) const { return ports[buffer - first_port]; }
    WEFT_INLINE std::int64_t move_of(int buffer) const { return moves[buffer - first_port]; }
};

struct context;

using driver = void (*)(const context&, const step&);

/// Does part `index` of some work, on a context of its own.
struct part_function {
    void (*function)(const void*, context&, std::int64_t);
    const void* argument;

    template <class Function>
    WEFT_INLINE part_function(const Function& f)
        : function([](const void* self, context& own, std::int64_t index) {
              (*static_cast<const Function*>(self))(own, index);
          }),
          argument(&f) {}
};

/// What every driver is given. `accesses` and `cursors` have room for the accesses of any step.
struct context {
    frame& call;
    const kernel* kernels;  ///< one for each body
    location* locations;
    cursor* cursors;
    bool stale = true;  ///< a product has to fill its cached panels
    window part{};
    std::int64_t siblings = 1;        ///< the parts of this size that make up the step
    share targets{};                  ///< of the indexed axis, which a scatter keeps to
    const address* shifts = nullptr;  ///< in a tile loop: how far each access lies from where a whole buffer has it
    scan_iterations scan{};
    bool follows_bad_index = false;  ///< on a thread, whose own `call` tells only of those in its part

    /// Spreads `parts` over some threads. Set if the call has more than one.
    void (*fan_out)(const context&, int threads, std::int64_t parts, part_function) = nullptr;

    /// Likewise: runs a driver on the parts of a step.
    void (*cut)(const context&, driver, const step&) = nullptr;

    /// Set for a reduction whose first sweep has to stay within `early` until this has finished.
    transit* awaited = nullptr;
    const window* early = nullptr;

    WEFT_INLINE box part_of(box whole) const {
        for (int a = 0; part.axes >> a != 0; ++a) whole.count[a] = part.cuts(a) ? part.count[a] : whole.count[a];
        return whole;
    }

    WEFT_INLINE box domain_of(const step& each) const { return part_of(box(call, each.shape)); }

    WEFT_INLINE void move_to_part(location& where) const {
        for (int a = 0; part.axes >> a != 0; ++a) where.origin += part.start(a) * where.stride[a];
    }

    WEFT_INLINE address shift_of(int s) const { return shifts != nullptr ? shifts[s] : 0; }

    /// Makes the gathers among some accesses of a step report to this context's call.
    void hold_bounds(const step& each, int first, int end) const {
        const access* accesses = call.plan->accesses.data + each.first_access;
        for (int s = first; s < end; ++s)
            if (accesses[s].kind == access_kind::bounds) locate_bounds(call, accesses[s], locations[s]);
    }

    /// Locates the accesses of a step, and returns them. A product or a reduction is cut along its first axis, or those
    /// of its batch.
    const access* enter(const step& each) const {
        const access* accesses = call.plan->accesses.data + each.first_access;
        for (int s = 0; s < each.access_count; ++s) locate(call, accesses[s], locations[s]);
        if (each.gathers) hold_bounds(each, 0, each.access_count);
        for (int s = 0; s < each.access_count && part.axes != 0; ++s)
            if (follows_rows(*call.plan, each, s)) move_to_part(locations[s]);
        for (int s = 0; s < each.access_count && shifts != nullptr; ++s) locations[s].origin += shifts[s];
        return accesses;
    }
};

/// Calls `f` with the windows that lie around `inside`, and with it make up `domain`.
template <class Function>
WEFT_INLINE void for_each_boundary(const box& domain, const window& inside, const Function& f) {
    window between{};
    for (int a = domain.rank - 1; a >= 0; --a) {
        if (!inside.cuts(a)) continue;
        for (const bool high : {false, true}) {
            const std::int64_t first = high ? inside.first[a] + inside.count[a] : 0;
            window side = between;
            side.narrow(a, first, high ? domain.count[a] - first : inside.first[a]);
            if (side.count[a] > 0) f(side);
        }
        between.narrow(a, inside.first[a], inside.count[a]);
    }
}

/// The rough number of operations on elements in one sweep of a phase.
inline double work_of(const schedule& plan, const phase& loop, const box& size) {
    return static_cast<double>(work_per_element(plan, loop)) * static_cast<double>(size.elements());
}

}  // namespace weft::detail::simd::inline WEFT_ISA
