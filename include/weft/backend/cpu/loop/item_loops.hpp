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
        : run_(run),
          plan_(*run.call.plan),
          step_(each),
          phases_(plan_.phases.data + each.first_phase),
          domain_(run.domain_of(each)),
          tile_(domain_) {}

    void run() {
        if (domain_.empty()) return;
        alignas(64) char slots[capacity];
        place_slots(address_of(slots), choose_tile());
        nest<> sweeps[max_phases];
        const std::int64_t tiles = domain_.elements() / tile_.elements();
        std::int64_t corner[max_rank] = {};
        std::int64_t prepared = 0;  // for tiles of so many items
        do {
            box size = tile_;
            for (int a = 0; a < domain_.rank; ++a) size.count[a] = lesser(tile_.count[a], domain_.count[a] - corner[a]);
            const std::int64_t items = size.elements();
            for (int p = 0; p < step_.phase_count; ++p) {
                if (phases_[p].region != none) {
                    iterate(phases_[p], items);
                    continue;
                }
                if (items != prepared) sweeps[p].prepare(run_, step_, phases_[p], size, tiles);
                sweeps[p].run(corner);
            }
            prepared = items;
        } while (next_tile(corner));
    }

private:
    static constexpr std::int64_t capacity = 65536;
    static constexpr std::int64_t line = 64;
    static_assert(capacity >= max_item_slots * 2 * line && 2 * max_item_operands <= straggler_packer::most_accesses);

    int axis_at(int level) const { return nested_axis(step_.inner, domain_.rank, level); }

    bool leaves_stragglers(const phase& loop) const {
        return loop.region != none && plan_.regions[loop.region].condition != none &&
               plan_.regions[loop.region].length == unbounded;
    }

    /// A tile has whole inner axes, a part of one axis, and one index of the others. Returns the bytes of a slot. They
    /// include a spare cache line, so that the slots do not all fall into the same sets of L1.
    std::int64_t choose_tile() {
        constexpr std::int64_t most_lanes = 64;  // of the vectors that go through a loop together
        const loop_tuning& limits = target_of(plan_).loop;
        std::int64_t wanted = limits.item_tile_bytes;
        for (int p = 0; p < step_.phase_count; ++p)
            if (leaves_stragglers(phases_[p])) wanted = limits.straggling_tile_bytes;
        const std::int64_t bytes = lesser(capacity, wanted) / step_.slots;
        std::int64_t widest = 1;
        for (int s = step_.first_access; s < step_.first_access + step_.access_count; ++s)
            if (plan_.accesses[s].kind == access_kind::slot)
                widest = greater_of<std::int64_t>(widest, size_of(plan_.accesses[s].type));
        std::int64_t room = greater_of<std::int64_t>(bytes / line - 1, 1) * line / widest;
        if (room > most_lanes) room -= room % most_lanes;
        std::int64_t items = 1;
        for (int level = 0; level < domain_.rank; ++level) {
            const int a = axis_at(level);
            tile_.count[a] = lesser(domain_.count[a], room / items);
            items *= tile_.count[a];
            if (tile_.count[a] < domain_.count[a]) room = items;
        }
        return round_up(widest * items, line) + line;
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

    /// After a bad index the values mean nothing, and a loop with a condition might never end. It is not inlined, so
    /// that the packer shares its stack with the strips of a sweep.
    __attribute__((noinline)) void iterate(const phase& loop, std::int64_t items) const {
        const region& body = plan_.regions[loop.region];
        if (body.condition != none && (run_.call.stray.seen || run_.follows_bad_index)) return;
        const location* const places = run_.locations + (loop.first_access - step_.first_access);
        context own = run_;
        own.cursors += loop.first_access - step_.first_access;
        const auto cursor_of = [&](int s) {
            return cursor{.at = places[s].origin, .next_row = 0, .next_column = places[s].stride[step_.inner]};
        };
        const std::int64_t count = run_.call.value(body.length);
        if (leaves_stragglers(loop)) return straggler_packer(own, loop).finish_row(items, cursor_of);
        for (int s = 0; s < loop.access_count; ++s) own.cursors[s] = cursor_of(s);
        if (count > 0) run_.kernels[loop.body].run(own.cursors, items, count);
    }

    const context& run_;
    const schedule& plan_;
    const step& step_;
    const phase* phases_;
    const box domain_;
    box tile_;
};

template <class = void>
void run_item_loops(const context& run, const step& each) {
    tiled_items<>(run, each).run();
}

}  // namespace weft::detail::simd::inline WEFT_ISA
