#pragma once

#include <functional>
#include <memory>
#include <weft/backend/frame.hpp>
#include <weft/inspect/account.hpp>
#include <weft/inspect/labels.hpp>
#include <weft/inspect/roofline.hpp>

// What a timed program adds up over its calls.

namespace weft::detail::inline WEFT_ISA {

/// Of all runs of one kernel.
struct kernel_totals {
    std::int64_t runs = 0;
    double seconds = 0;
    double bytes = 0;
    double flops = 0;
};

/// The totals since a program was made or reset.
struct call_totals {
    std::int64_t calls = 0;
    double seconds = 0;
    int most_threads = 1;
    bool dims_vary = false;
    std::map<std::string, std::int64_t> dims;  ///< of the last call
    std::vector<kernel_totals> steps;
};

class recorder {
public:
    using callback = std::function<void(const char*)>;

    /// `whole` has all the tables of the plan, and `labels` an entry for each statement.
    recorder(const schedule& whole, const kernel_label* labels)
        : plan_(&whole), labels_(labels), tile_ticks_(static_cast<std::size_t>(whole.steps.size)) {
        reset();
    }

    const call_totals& totals() const { return totals_; }

    void reset() {
        totals_ = {};
        totals_.steps.resize(tile_ticks_.size());
    }

    void set_callbacks(callback start, callback end) {
        on_start_ = std::move(start);
        on_end_ = std::move(end);
    }

    void start_call(const frame& call) {
        values_ = call.values;
        if (totals_.calls == 0 || have_dims_changed()) take_dims();
        ++totals_.calls;
        totals_.most_threads = std::max(totals_.most_threads, call.threads.size);
        call_start_ = stopwatch::now();
    }

    void finish_call() { totals_.seconds += seconds_since(call_start_); }

    /// What the back end holds during a call. See `simd::unobserved`.
    struct observer {
        recorder* owner;

        void start(int index) const { owner->open(owner->plan_->steps[index].statement); }

        void finish(int index) const {
            owner->add_run(index, seconds_since(owner->start_));
            owner->close(owner->plan_->steps[index].statement);
        }

        void start_tiles(const statement& loop) const {
            for (int index = loop.first_step; index < loop.end_step; ++index) owner->ticks_of(index) = 0;
            owner->open(owner->statement_of_tiles(loop));
        }

        void finish_tiles(const statement& loop) const {
            owner->share_out(loop, seconds_since(owner->start_));
            owner->close(owner->statement_of_tiles(loop));
        }

        static stopwatch::time_point start_tile() { return stopwatch::now(); }

        /// The tiles of a scan are those of the one kernel in its body, which follows it.
        void finish_tile(int index, stopwatch::time_point started) const {
            const schedule& plan = *owner->plan_;
            if (iterates_in_kernel(plan, statement_of(plan, plan.steps[index]))) ++index;
            __atomic_fetch_add(&owner->ticks_of(index), (stopwatch::now() - started).count(), __ATOMIC_RELAXED);
        }
    };

private:
    stopwatch::rep& ticks_of(int index) { return tile_ticks_[static_cast<std::size_t>(index)]; }
    int statement_of_tiles(const statement& loop) const { return tile_loop_of(*plan_, plan_->steps[loop.first_step]); }

    bool have_dims_changed() const {
        for (int i = 0; i < plan_->formulas.size; ++i)
            if (plan_->formulas[i].kind == formula_kind::dim &&
                values_[i] != known_values_[static_cast<std::size_t>(i)])
                return true;
        return false;
    }

    void take_dims() {
        known_values_.assign(values_, values_ + plan_->formulas.size);
        for (int i = 0; i < plan_->formulas.size; ++i)
            if (const formula& each = plan_->formulas[i]; each.kind == formula_kind::dim)
                totals_.dims[plan_->dims[static_cast<int>(each.a)].name.chars] = values_[i];
        totals_.dims_vary = totals_.calls > 0;
        figures_ = std::make_unique<account>(*plan_, "", totals_.dims);
        costs_.assign(tile_ticks_.size(), {});
        for (const kernel_account& kernel : figures_->kernels)
            costs_[static_cast<std::size_t>(kernel.step)] = figures_->one_run_of(kernel.step);
    }

    void open(int statement_index) {
        if (on_start_ && labels_[statement_index].size > 0) on_start_(labels_[statement_index].chars);
        start_ = stopwatch::now();
    }

    void close(int statement_index) const {
        if (on_end_ && labels_[statement_index].size > 0) on_end_(labels_[statement_index].chars);
    }

    /// Whether a step stands in a loop whose counter may change its extents.
    bool follows_counter(const step& each) const {
        for (int s = each.statement; s != none; s = plan_->statements[s].parent)
            if (const statement& outer = plan_->statements[s];
                outer.kind == statement_kind::loop &&
                plan_->regions[plan_->steps[outer.first_step].region].counter != 0)
                return true;
        return false;
    }

    void add_run(int index, double seconds) {
        const step& each = plan_->steps[index];
        if (!is_kernel(*plan_, each)) return;
        kernel_account cost = costs_[static_cast<std::size_t>(index)];
        if (follows_counter(each)) {
            figures_->set_values(values_);
            cost = figures_->one_run_of(index);
        }
        kernel_totals& sums = totals_.steps[static_cast<std::size_t>(index)];
        ++sums.runs;
        sums.seconds += seconds;
        sums.bytes += cost.bytes;
        sums.flops += cost.flops;
    }

    /// The kernels of a tile loop alternate, perhaps on several threads. Each gets its share of the loop's time.
    void share_out(const statement& loop, double seconds) {
        double all = 0;
        for (int index = loop.first_step; index < loop.end_step; ++index) all += static_cast<double>(ticks_of(index));
        for (int index = loop.first_step; index < loop.end_step; ++index)
            add_run(index, seconds * static_cast<double>(ticks_of(index)) / std::max(all, 1.0));
    }

    const schedule* plan_;
    const kernel_label* labels_;
    std::vector<stopwatch::rep> tile_ticks_;  ///< for each step, in the tile loop that is running
    call_totals totals_;
    callback on_start_;
    callback on_end_;
    const std::int64_t* values_ = nullptr;    ///< of the formulas, in the call that is running
    std::vector<std::int64_t> known_values_;  ///< those for which the next two hold
    std::unique_ptr<account> figures_;
    std::vector<kernel_account> costs_;  ///< of one run of each step
    stopwatch::time_point call_start_;
    stopwatch::time_point start_;  ///< of the kernel or the tile loop that is running
};

}  // namespace weft::detail::inline WEFT_ISA
