#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>
#include <weft/check/trials.hpp>

// Runs the trials of an operation, and compares what they leave in memory.

namespace weft {

/// How `check_operation` and `check_derivative` draw operands and compare results.
struct check_options {
    /// Floating operands are drawn from this range. Integers are 0, 1 or 2.
    double low = -2;
    double high = 2;

    /// The error that two runs may differ by, relative to 1 plus the value. 0 means 1e-4 for float and 1e-9 for double.
    double tolerance = 0;

    /// Called before each run, to reset the state of an operation with an effect.
    std::function<void()> prepare = [] {};
};

}  // namespace weft

namespace weft::detail::inline WEFT_ISA {

/// Its checks return what is wrong, or nothing.
class examiner {
public:
    using arrays = std::vector<guarded_array>;

    examiner(const check_options& options, int operand_count, std::vector<std::pair<const char*, std::int64_t>> givens)
        : options_(options), operands_(static_cast<std::size_t>(operand_count)), givens_(std::move(givens)) {}

    std::string check_modes(const trial& oracle, const trial& writing, std::vector<trial> others) const {
        constexpr const char* strides[] = {"", " on padded strides", " on negative strides", " on transposed strides",
                                           " on broadcast operands"};
        others.insert(others.begin(), {writing, oracle});
        for (const trial& each : others)
            for (int how = 0; how < 5; ++how)
                for (const bits poison : poisons)
                    if (const std::string fault = compare(each, writing, static_cast<spacing>(how), poison);
                        !fault.empty())
                        return (&each == &others[1] ? std::string("in reference") : describe(each.key)) + strides[how] +
                               ", " + fault;
        return "";
    }

    std::string check_commuting(const trial& writing) const {
        arrays straight = arguments(writing, spacing::packed, poisons[0]);
        arrays crossed = straight;
        std::swap(crossed[0], crossed[1]);
        const bool ran = run(writing, straight, poisons[0]).empty() && run(writing, crossed, poisons[0]).empty();
        return ran && crossed[2].first_difference(straight[2], tolerance_for(straight[2])) == none
                   ? ""
                   : "it is not commutative";
    }

    /// Compares with differences of a weighted sum of the results. At a kink, either side's slope will do.
    std::string check_derivative(const trial& writing, const trial& derivative) const {
        arrays exact = arguments(derivative, spacing::packed, poisons[0]);
        if (const std::string fault = run(derivative, exact, poisons[0]); !fault.empty())
            return "in its derivative, " + fault;
        const arrays start = arguments(writing, spacing::packed, poisons[0]);
        for (std::size_t k = 0, next = start.size(); k < operands_; ++k) {
            if (!is_floating(start[k].type())) continue;
            const guarded_array& gradient = exact[next++];
            const bool single = gradient.type() == element_type::f32;
            const double step = (single ? 1e-3 : 1e-6) * (options_.high - options_.low);
            for (std::int64_t i = 0; i < gradient.size(); i += 1 + gradient.size() / 64) {
                const auto loss = [&](double offset) { return weighted_sum(writing, start, exact, k, i, offset); };
                const double slopes[] = {(loss(step) - loss(0)) / step, (loss(0) - loss(-step)) / step};
                if (std::isnan(slopes[0] + slopes[1])) return "its results are not finite: choose other low and high";
                const double slack = (single ? 1e-2 : 1e-4) * (1 + std::abs(slopes[0]));
                if (!(gradient.real(i) >= std::ranges::min(slopes) - slack &&
                      gradient.real(i) <= std::ranges::max(slopes) + slack))
                    return "its derivative by element " + std::to_string(i) + " of operand " + std::to_string(k) +
                           " is " + std::to_string(gradient.real(i)) + ", where differences give " +
                           std::to_string(slopes[0]);
            }
        }
        return "";
    }

private:
    /// The first is NaN as a real. The second is finite, so that it shows where NaN would be dropped.
    static constexpr bits poisons[] = {-1, 0x4A4A4A4A4A4A4A4A};
    static constexpr std::size_t guard_bytes = 256;

    static std::string describe(const trial_key& key) {
        if (key.mode == in_place_mode) return "in_place over operand " + std::to_string(key.operand);
        return key.mode == skip_mode ? "with all but result " + std::to_string(key.result) + " skipped"
                                     : std::string("in ") + name_of(key.mode);
    }

    std::vector<std::int64_t> values_for(const schedule& plan) const {
        std::int64_t dims[max_dims] = {};
        for (const auto& [name, value] : givens_)
            if (const int d = find_dim(plan, name); d != none) dims[d] = value;
        std::vector<std::int64_t> values(room_for(plan.formulas.size));
        evaluate(plan.formulas.data, plan.formulas.size, dims, values.data());
        return values;
    }

    /// The elements are the same in every trial. An out is all poison.
    arrays arguments(const trial& each, spacing how, bits poison) const {
        const std::vector<std::int64_t> values = values_for(*each.plan);

        arrays made;
        for (const port& target : each.plan->ports) {
            std::mt19937 elements(static_cast<unsigned>(made.size()));
            made.emplace_back(target, values.data(), how, poison);
            if (target.kind != port_kind::out) made.back().randomize(elements, options_.low, options_.high);
        }
        return made;
    }

    std::string run(const trial& each, arrays& memory, bits poison) const {
        const schedule& plan = *each.plan;
        const std::vector<std::int64_t> values = values_for(plan);
        std::vector<std::int64_t> offsets(room_for(plan.buffers.size));
        std::vector<std::int64_t> heights(room_for(skyline_size(plan)));
        const workspace_layout layout = lay_out(plan, values.data(), offsets.data(), heights.data());
        const auto filler = static_cast<std::byte>(poison);
        std::vector<std::byte> workspace(static_cast<std::size_t>(layout.bytes) + 2 * guard_bytes, filler);
        std::byte* const base = workspace.data() + guard_bytes;
        const arrays before = memory;  // NOLINT(performance-unnecessary-copy-initialization): the call writes `memory`
        options_.prepare();
        if (const status outcome = each.run(memory, {base, static_cast<std::size_t>(layout.bytes)}); !outcome.ok())
            return "the call fails: " + outcome.message();
        for (std::size_t p = 0; p < memory.size(); ++p) {
            if (!memory[p].guards_hold()) return "it writes outside " + name_port(p);
            const bool replaced = each.key.mode == in_place_mode && p == static_cast<std::size_t>(each.key.operand);
            if (p < operands_ && !replaced && memory[p].first_difference(before[p], 0) != none)
                return "it changes " + name_port(p);
        }
        for (const int b : plan.stacking)
            std::fill_n(base + offsets[static_cast<std::size_t>(b)],
                        bytes_of(plan.shapes[plan.buffers[b].shape], plan.buffers[b].type, values.data()), filler);
        std::fill(base + layout.scratch, base + layout.bytes, filler);
        return std::ranges::count(workspace, filler) == std::ssize(workspace)
                   ? ""
                   : "it writes outside its memory in the workspace";
    }

    std::string name_port(std::size_t p) const {
        return p < operands_ ? "operand " + std::to_string(p) : "result " + std::to_string(p - operands_);
    }

    double tolerance_for(const guarded_array& result) const {
        return options_.tolerance > 0 ? options_.tolerance : result.type() == element_type::f32 ? 1e-4 : 1e-9;
    }

    /// With a plain write of the same operands, packed.
    std::string compare(const trial& each, const trial& writing, spacing how, bits poison) const {
        arrays got = arguments(each, how, poison);
        arrays wanted = arguments(writing, spacing::packed, poisons[0]);
        for (std::size_t p = 0; p < operands_; ++p)
            for (std::int64_t i = 0; i < got[p].size(); ++i) wanted[p].set(i, got[p].get(i));
        if (std::string fault = run(writing, wanted, poisons[0]); !fault.empty()) return fault;
        for (std::size_t p = operands_; p < got.size() && each.key.mode == add_to_mode; ++p)
            for (std::int64_t i = 0; i < got[p].size() && got[p].target().kind == port_kind::acc; ++i)
                wanted[p].set(i, plain::product_plus(got[p].type(), wanted[p].get(i), small_number(got[p].type(), 1),
                                                     got[p].get(i)));
        if (std::string fault = run(each, got, poison); !fault.empty()) return fault;
        for (std::size_t p = operands_; p < got.size(); ++p) {
            const bool chosen = p - operands_ == static_cast<std::size_t>(each.key.result);
            if (each.key.mode == skip_mode && !chosen) continue;
            const guarded_array& result =
                got[each.key.mode == in_place_mode && chosen ? static_cast<std::size_t>(each.key.operand) : p];
            const std::int64_t i = result.first_difference(wanted[p], tolerance_for(result));
            if (i == none) continue;
            const std::string element = "element " + std::to_string(i) + " of " + name_port(p);
            if (result.is_poison(i) && wanted[p].is_poison(i)) return element + " is never stored";
            if (each.run == writing.run && how == spacing::packed)
                return element + " depends on memory that it has not written, or on hidden state";
            return element + " is " + std::to_string(result.real(i)) + " instead of " +
                   std::to_string(wanted[p].real(i));
        }
        return "";
    }

    /// With element `i` of operand `k` moved by `offset`.
    double weighted_sum(const trial& writing, arrays memory, const arrays& weights, std::size_t k, std::int64_t i,
                        double offset) const {
        memory[k].set_real(i, memory[k].real(i) + offset);
        if (!run(writing, memory, poisons[0]).empty()) return NAN;
        double total = 0;
        for (std::size_t p = operands_; p < memory.size(); ++p)
            for (std::int64_t j = 0; j < memory[p].size() && is_floating(memory[p].type()); ++j)
                total += memory[p].real(j) * weights[p].real(j);
        return total;
    }

    const check_options& options_;
    std::size_t operands_;
    std::vector<std::pair<const char*, std::int64_t>> givens_;
};

}  // namespace weft::detail::inline WEFT_ISA
