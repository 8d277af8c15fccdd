#pragma once

#include <optional>
#include <weft/inspect/listing.hpp>
#include <weft/inspect/recorder.hpp>

// The listing of a timed program: each kernel's time and rates, and where the time goes by source line.

namespace weft::detail::inline WEFT_ISA {

/// With three digits, in any locale.
inline std::string rounded(double number) {
    const int decimals = number < 9.995 ? 2 : number < 99.95 ? 1 : 0;
    std::string digits = std::to_string(std::llround(number * std::pow(10, decimals)));
    if (decimals == 0) return digits;
    const auto places = static_cast<std::size_t>(decimals);
    if (digits.size() <= places) digits.insert(0, places + 1 - digits.size(), '0');
    return digits.insert(digits.size() - places, 1, '.');
}

/// As in "12.3 ms".
inline std::string duration(double seconds) {
    int thousands = 0;
    for (; seconds < 0.9995 && thousands < 3; ++thousands) seconds *= 1000;
    const char* const units[] = {" s", " ms", " us", " ns"};
    return rounded(seconds) + units[thousands];
}

inline std::string percent(double part, double whole) {
    return std::to_string(whole > 0 ? std::llround(100 * part / whole) : 0) + '%';
}

WEFT_ON_DEMAND
class profile {
public:
    /// Without `limits` it measures them.
    profile(const account& figures, const call_totals& totals, std::optional<debug::roofline> limits)
        : figures_(figures), plan_(figures.plan), totals_(totals), is_given_(limits.has_value()) {
        if (totals.calls > 0) limits_ = is_given_ ? *limits : measure();
        for (const kernel_totals& each : totals.steps) in_kernels_ += each.seconds;
    }

    std::string text() const {
        if (totals_.calls == 0) return listing(figures_, false).text() + "\ntime: there has been no call yet\n";
        std::map<int, std::string> times;
        for (const kernel_account& kernel : figures_.kernels) times[kernel.step] = time_of(kernel);
        return listing(figures_, false, times).text() + '\n' + summary() + by_line();
    }

private:
    /// More than any cache holds, and still quick to sweep.
    static constexpr std::int64_t most_swept_bytes = std::int64_t{1} << 28;
    static constexpr std::int64_t least_swept_bytes = 1 << 13;

    const kernel_totals& totals_of(const kernel_account& kernel) const {
        return totals_.steps[static_cast<std::size_t>(kernel.step)];
    }

    std::string per_call(double seconds) const { return duration(seconds / static_cast<double>(totals_.calls)); }

    bool has_doubles() const {
        return std::ranges::any_of(plan_.ports,
                                   [](const port& each) { return part_of(each.type) == element_type::f64; });
    }

    /// The memory of the last call. It decides which cache sets the bandwidth.
    std::int64_t working_set() const {
        std::int64_t bytes = std::min(figures_.layout.bytes, most_swept_bytes);
        for (int p = 0; p < plan_.ports.size; ++p) bytes += std::min(figures_.bytes_in(p), most_swept_bytes);
        return std::clamp(bytes, least_swept_bytes, most_swept_bytes);
    }

    debug::roofline measure() const {
        return {.gb_per_second = measure_bandwidth(working_set()) / 1e9,
                .gflop_per_second = (has_doubles() ? measure_flops<double>() : measure_flops<float>()) / 1e9};
    }

    /// Whether a kernel does work that the plan cannot count: that of an opaque operation, or of iterations that a
    /// condition ends.
    bool does_more(const kernel_account& kernel) const {
        const step& each = plan_.steps[kernel.step];
        if (each.kind == step_kind::call && each.region == none) return true;
        if (each.iterates && plan_.regions[plan_.steps[kernel.step - 1].region].length == unbounded) return true;
        return std::ranges::any_of(figures_.members_of(kernel.group), [&](int id) {
            return plan_.nodes[id].role == node_role::item_loop && body_of(plan_, plan_.nodes[id]).length == unbounded;
        });
    }

    std::string time_of(const kernel_account& kernel) const {
        const kernel_totals& own = totals_of(kernel);
        if (own.runs == 0) return "none, since it has not run";
        const double nanoseconds = std::max(own.seconds * 1e9, 1.0);
        const double for_bytes = own.bytes / limits_.gb_per_second;
        const double for_flops = own.flops / limits_.gflop_per_second;
        return per_call(own.seconds) + " a call (" + percent(own.seconds, in_kernels_) + ')' +
               (own.runs == totals_.calls ? "" : ", with " + counted(own.runs, "run", "runs") + " in all") + ": " +
               (does_more(kernel) ? "at least " : "") + rounded(own.bytes / nanoseconds) + " GB/s, " +
               rounded(own.flops / nanoseconds) + " GFLOP/s, " + percent(std::max(for_bytes, for_flops), nanoseconds) +
               " of the roofline (" + (for_bytes >= for_flops ? "memory" : "compute") + ')';
    }

    std::string summary() const {
        std::string out = "time: " + per_call(totals_.seconds) + " a call, of which kernels take " +
                          per_call(in_kernels_) + ", in the mean of " + counted(totals_.calls, "call", "calls") +
                          (totals_.dims_vary ? " with several sets of dims\n" : "\n");
        out += "roofline: " + rounded(limits_.gb_per_second) + " GB/s and " + rounded(limits_.gflop_per_second) +
               " GFLOP/s, ";
        if (is_given_) return out + "as given\n";
        out += "measured on one thread, over " + amount(static_cast<double>(working_set()), "B") + " and in " +
               (has_doubles() ? "double" : "float") + '\n';
        if (totals_.most_threads > 1)
            out += "The calls had up to " + std::to_string(totals_.most_threads) +
                   " threads, so pass the roofline of those.\n";
        return out;
    }

    /// The planner's estimate of an operation's work. It is never 0, since even a copy takes time.
    double weight_of(const ir::node& each) const {
        const node& n = handles::record(each);
        const double cost = n.kind == family::map ? n.op->cost : 1;
        return std::max(figures_.work_of({each}), figures_.elements_in(n.shape)) * std::max(cost, 1.0) + 1;
    }

    struct line_totals {
        double seconds = 0;
        std::set<int> kernels;
    };

    /// A kernel that has fused several lines is divided among them by the weights of their operations.
    std::map<std::string, line_totals> divide_among_lines() const {
        std::map<std::string, line_totals> lines;
        for (const kernel_account& kernel : figures_.kernels) {
            std::vector<ir::node> operations = figures_.operations_of(kernel.group);
            if (operations.empty()) operations.push_back(figures_.node_at(figures_.members_of(kernel.group)[0]));
            double all = 0;
            for (const ir::node& each : operations) all += weight_of(each);
            for (const ir::node& each : operations) {
                const source_line& where = handles::record(each).where;
                line_totals& sums =
                    lines[where.line > 0 ? file_name(where.file) + (':' + std::to_string(where.line)) : "no line"];
                sums.seconds += totals_of(kernel).seconds * weight_of(each) / all;
                sums.kernels.insert(figures_.kernel_at(kernel.step));
            }
        }
        return lines;
    }

    /// As in "kernels 2, 5". Many are only counted.
    static std::string named(const std::set<int>& kernels) {
        constexpr int most_named = 8;
        if (std::ssize(kernels) > most_named) return counted(std::ssize(kernels), "kernel", "kernels");
        std::string numbers;
        for (const int number : kernels) numbers += (numbers.empty() ? "" : ", ") + std::to_string(number);
        return (kernels.size() == 1 ? "kernel " : "kernels ") + numbers;
    }

    std::string by_line() const {
        const std::map<std::string, line_totals> lines = divide_among_lines();
        std::vector<std::pair<std::string, line_totals>> rows(lines.begin(), lines.end());
        std::ranges::sort(rows, {}, [](const auto& row) { return std::pair(-row.second.seconds, row.first); });
        const auto column = [](const std::string& content, std::size_t width) {
            return std::string(width - std::min(width, content.size()), ' ') + content;
        };
        std::string out = "\nby line:\n";
        for (const auto& [place, sums] : rows)
            out += column(percent(sums.seconds, in_kernels_), 6) + column(per_call(sums.seconds), 10) + "  " + place +
                   ", in " + named(sums.kernels) + '\n';
        return out;
    }

    const account& figures_;
    const schedule& plan_;
    const call_totals& totals_;
    bool is_given_;
    debug::roofline limits_{};
    double in_kernels_ = 0;  ///< seconds
};

}  // namespace weft::detail::inline WEFT_ISA
