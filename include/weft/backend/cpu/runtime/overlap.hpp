#pragma once

#include <span>
#include <utility>
#include <weft/backend/cpu/runtime/context.hpp>

namespace weft::detail::simd::inline WEFT_ISA {

/// Keeps computing while the margins of late calls' results travel. Steps that do not need them go ahead. The first
/// loop that does need them does its interior, waits, and then does its rim.
template <class Strategy>
class overlapper {
public:
    explicit overlapper(context& run) : run_(run), plan_(*run.call.plan) {}
    overlapper(const overlapper&) = delete;
    overlapper& operator=(const overlapper&) = delete;
    ~overlapper() { finish(); }

    /// Returns whether it has run the step. If not, that can run as usual.
    bool takes(int index, driver drive) {
        const step& each = plan_.steps[index];
        const bool is_late = each.kind == step_kind::call && each.op->kernel.is_late;
        window early{};
        if (count_ > 0 && !find_early_part(index, early)) finish();
        if (is_late) return start(each, drive), true;
        if (count_ == 0 || early.axes == 0) return false;
        if (each.attribute != 0) {
            run_.awaited = &under_way_, run_.early = &early;
            drive(run_, each);
            run_.awaited = nullptr;
            return finish(), true;
        }
        const auto within = [&](const window& part) {
            run_.part = part, Strategy::run_step(run_, drive, each), run_.part.axes = 0;
        };
        within(early);
        finish();
        for_each_boundary(box(run_.call, each.shape), early, within);
        return true;
    }

private:
    static constexpr int capacity = 8;

    struct field {
        int buffer;
        transit late;
    };

    void finish() {
        if (under_way_.finish != nullptr) std::exchange(under_way_.finish, nullptr)(under_way_.owner);
        count_ = 0;
    }

    void start(const step& each, driver drive) {
        transit late;
        run_.call.threads.late = &late;
        drive(run_, each);
        run_.call.threads.late = nullptr;
        if (late.finish == nullptr) return;
        if (count_ == capacity || late.owner != under_way_.owner) finish();
        const access& result = plan_.accesses[each.first_access];
        fields_[count_++] = {result.source, under_way_ = late};
        if (result.view != entire) finish();
    }

    /// Narrows `early` to the indices of a step that read no margin. Returns false if the step has to wait.
    bool find_early_part(int index, window& early) const {
        const step& each = plan_.steps[index];
        const bool is_effect = each.kind == step_kind::call && each.op->kernel.has_effect && !each.op->kernel.is_late;
        if (each.band > 0 || each.kind == step_kind::scan || is_effect) return false;
        for (const field& it : std::span(fields_, fields_ + count_)) {
            const buffer& memory = plan_.buffers[it.buffer];
            if (it.buffer >= plan_.ports.size && !memory.alias && index > memory.last_step) return false;
            for (int s = each.first_access; s < each.first_access + each.access_count; ++s) {
                const access& use = plan_.accesses[s];
                if (use.kind != access_kind::memory || use.source != it.buffer) continue;
                if (each.kind != step_kind::loop || use.mode != no_mode || use.per_result ||
                    !avoid_margins(each, use, it, early))
                    return false;
            }
        }
        return each.attribute == 0 || (early.axes & ~static_cast<unsigned>(each.attribute)) == 0;
    }

    bool avoid_margins(const step& each, const access& use, const field& it, window& early) const {
        const box whole(run_.call, plan_.buffers[it.buffer].shape);
        const box domain(run_.call, each.shape);
        const view_map* map = use.view == entire ? nullptr : &plan_.views[use.view];
        if (map != nullptr && map->flat) return false;
        for (int a = 0; a < whole.rank; ++a) {
            if (it.late.margin[a] == 0) continue;
            const std::int64_t start = map != nullptr ? run_.call.value(map->start[a]) : 0;
            const std::int64_t low = it.late.margin[a] - start;
            const std::int64_t high = whole.count[a] - it.late.margin[a] - start;
            int along = map != nullptr ? none : a;
            for (int j = 0; j < domain.rank && map != nullptr; ++j) {
                if (map->axis[j] == a && (along != none || map->step[j] != 1)) return false;
                if (map->axis[j] == a) along = j;
            }
            if (along == none) {
                if (low > 0 || high <= 0) return false;
                continue;
            }
            const std::int64_t before = early.start(along);
            const std::int64_t count = early.cuts(along) ? early.count[along] : domain.count[along];
            const std::int64_t first = greater_of(before, low);
            const std::int64_t end = lesser(before + count, high);
            if (first >= end) return false;
            if (end - first < count) early.narrow(along, first - before, end - first);
        }
        return true;
    }

    context& run_;
    const schedule& plan_;
    transit under_way_;
    field fields_[capacity];
    int count_ = 0;
};

}  // namespace weft::detail::simd::inline WEFT_ISA
