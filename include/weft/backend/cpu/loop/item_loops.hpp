#pragma once

#include <weft/backend/cpu/loop/nest.hpp>
#include <weft/backend/cpu/loop/stragglers.hpp>

// The driver of a kernel with item loops. A tile of items goes through all its phases, which pass values on in slots on
// the stack. The items of a tile lie end to end in each slot, so to a loop they are one row whatever their shape is.

namespace weft::detail::simd::inline WEFT_ISA {

/// A template, so that a plan without such a kernel does not compile it.
template <class = void>
class tiled_items {
public:
    tiled_items(const context& run, const step& each)
        : run_(run), plan_(*run.call.plan), step_(each), domain_(run.domain_of(each)), tile_(domain_) {}

    void run() {
        if (domain_.empty()) return;
        alignas(64) char slots[capacity];
        place_slots(address_of(slots), choose_tile());
        std::int64_t corner[max_rank] = {};
        do {
            box size = tile_;
            for (int a = 0; a < domain_.rank; ++a) size.count[a] = lesser(tile_.count[a], domain_.count[a] - corner[a]);
            for (int p = step_.first_phase; p < step_.first_phase + step_.phase_count; ++p) {
                if (plan_.phases[p].region != none) iterate(plan_.phases[p], size.elements());
                else sweep(plan_.phases[p], size, corner);
            }
        } while (next_tile(corner));
    }

private:
    static constexpr std::int64_t capacity = 65536;
    static constexpr std::int64_t line = 64;
    static_assert(capacity >= max_item_slots * 2 * line && 2 * max_item_operands <= straggler_packer::most_accesses);

    int axis_at(int level) const { return nested_axis(step_.inner, domain_.rank, level); }

    /// A tile has whole inner axes, a part of one axis, and one index of the others. Returns the bytes of a slot. They
    /// include a spare cache line, so that the slots do not all fall into the same sets of L1.
    std::int64_t choose_tile() {
        constexpr std::int64_t most_lanes = 64;  // of the vectors that go through a loop together
        const std::int64_t bytes = lesser(capacity, target_of(plan_).loop.item_tile_bytes) / step_.slots;
        std::int64_t room = greater_of<std::int64_t>(bytes / line - 1, 1) * line / 8;
        if (room > most_lanes) room -= room % most_lanes;
        std::int64_t items = 1;
        for (int level = 0; level < domain_.rank; ++level) {
            const int a = axis_at(level);
            tile_.count[a] = lesser(domain_.count[a], room / items);
            items *= tile_.count[a];
            if (tile_.count[a] < domain_.count[a]) room = items;
        }
        return round_up(8 * items, line) + line;
    }

    void place_slots(address first, std::int64_t pitch) const {
        const access* const accesses = run_.enter(step_);
        for (int s = 0; s < step_.access_count; ++s) {
            if (accesses[s].kind != access_kind::slot) continue;
            location& where = run_.locations[s];
            where.origin = first + accesses[s].source * pitch;
            std::int64_t stride = size_of(accesses[s].type);
            for (int level = 0; level < domain_.rank; ++level) {
                where.stride[axis_at(level)] = stride;
                stride *= tile_.count[axis_at(level)];
            }
        }
    }

    bool next_tile(std::int64_t* corner) const {
        for (int level = 0; level < domain_.rank; ++level) {
            const int a = axis_at(level);
            corner[a] += tile_.count[a];
            if (corner[a] < domain_.count[a]) return true;
            corner[a] = 0;
        }
        return false;
    }

    void sweep(const phase& loop, const box& size, const std::int64_t* corner) const {
        nest<> loops;
        loops.prepare(run_, step_, loop, size);
        loops.run(corner);
    }

    /// After a bad index the values mean nothing, and a loop with a condition might never end. It is not inlined, so
    /// that the packer shares its stack with the strips of a sweep.
    __attribute__((noinline)) void iterate(const phase& loop, std::int64_t items) const {
        const region& body = plan_.regions[loop.region];
        if (body.condition != none && (run_.call.stray.seen || run_.follows_bad_index)) return;
        const location* const places = run_.locations + (loop.first_access - step_.first_access);
        const auto cursor_of = [&](int s) {
            return cursor{.at = places[s].origin, .next_row = 0, .next_column = places[s].stride[step_.inner]};
        };
        const std::int64_t count = run_.call.value(body.length);
        if (count == unbounded && body.condition != none)
            return straggler_packer(run_, loop).finish_row(items, cursor_of);
        for (int s = 0; s < loop.access_count; ++s) run_.cursors[s] = cursor_of(s);
        if (count > 0) run_.kernels[loop.body].run(run_.cursors, items, count);
    }

    const context& run_;
    const schedule& plan_;
    const step& step_;
    const box domain_;
    box tile_;
};

template <class = void>
void run_item_loops(const context& run, const step& each) {
    tiled_items<>(run, each).run();
}

}  // namespace weft::detail::simd::inline WEFT_ISA
