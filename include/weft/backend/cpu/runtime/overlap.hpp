#pragma once

#include <span>
#include <utility>
#include <weft/backend/cpu/runtime/parallel.hpp>

namespace weft::detail::simd::inline WEFT_ISA {

/// Keeps computing while the margins of asynchronous calls' results travel. Steps that do not need them go ahead. The
/// first loop that does need them does its interior, waits, and then does its boundary. It is a template, so that only
/// a program with such calls compiles it.
template <class = void>
class calls_under_way {
public:
    explicit calls_under_way(context& run) : run_(run), plan_(*run.call.plan) {}
    calls_under_way(const calls_under_way&) = delete;
    calls_under_way& operator=(const calls_under_way&) = delete;
    ~calls_under_way() { finish(); }

    /// Runs a step, and waits for the calls no sooner than it has to.
    void run_beside(int index, driver drive) {
        const step& each = plan_.steps[index];
        window early{};
        if (count_ > 0 && !find_early_part(index, early)) finish();
        if (is_asynchronous(each)) start(each, drive);
        else if (count_ == 0 || early.axes == 0) run_step(run_, drive, each);
        else if (is_reduction(each)) reduce_in_two_parts(each, drive, early);
        else loop_in_two_parts(each, drive, early);
    }

    void finish() {
        if (under_way_.finish != nullptr) std::exchange(under_way_.finish, nullptr)(under_way_.owner);
        count_ = 0;
    }

private:
    static constexpr int capacity = 8;

    struct field {
        int buffer = none;
        transit margins{};
    };

    void start(const step& each, driver drive) {
        transit started;
        run_.call.threads.pending = &started;
        drive(run_, each);
        run_.call.threads.pending = nullptr;
        if (started.finish == nullptr) return;
        if (count_ == capacity || started.owner != under_way_.owner) finish();
        const access& result = plan_.accesses[each.first_access];
        under_way_ = started;
        fields_[count_++] = {.buffer = result.source, .margins = started};
        if (result.view != entire) finish();
    }

    void reduce_in_two_parts(const step& each, driver drive, const window& early) {
        run_.awaited = &under_way_;
        run_.early = &early;
        drive(run_, each);
        run_.awaited = nullptr;
        finish();
    }

    void loop_in_two_parts(const step& each, driver drive, const window& early) {
        const auto within = [&](const window& part) {
            run_.part = part;
            run_step(run_, drive, each);
            run_.part.axes = 0;
        };
        within(early);
        finish();
        for_each_boundary(box(run_.call, each.shape), early, within);
    }

    /// Narrows `early` to the indices of a step that read no margin. Returns false if the step has to wait.
    bool find_early_part(int index, window& early) const {
        const step& each = plan_.steps[index];
        if (each.effect != none && !is_asynchronous(each)) return false;
        for (const field& it : std::span(fields_, fields_ + count_)) {
            const buffer& memory = plan_.buffers[it.buffer];
            if (it.buffer >= plan_.ports.size && !is_alias(memory) && index > memory.last_step) return false;
            for (int s = each.first_access; s < each.first_access + each.access_count; ++s) {
                const access& use = plan_.accesses[s];
                if (use.kind != access_kind::memory || use.source != it.buffer) continue;
                if (each.kind != step_kind::loop || use.mode != no_mode || use.per_result ||
                    !avoid_margins(each, use, it, early))
                    return false;
            }
        }
        return !is_reduction(each) || (early.axes & ~each.reduced_axes) == 0;
    }

    bool avoid_margins(const step& each, const access& use, const field& it, window& early) const {
        const box whole(run_.call, plan_.buffers[it.buffer].shape);
        const box domain(run_.call, each.shape);
        const view_map* map = use.view == entire ? nullptr : &plan_.views[use.view];
        if (map != nullptr && (map->flat || map->border != none)) return false;
        for (int a = 0; a < whole.rank; ++a) {
            if (it.margins.margin[a] == 0) continue;
            const std::int64_t start = map != nullptr ? run_.call.value(map->start[a]) : 0;
            const std::int64_t low = it.margins.margin[a] - start;
            const std::int64_t high = whole.count[a] - it.margins.margin[a] - start;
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
