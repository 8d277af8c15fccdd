#pragma once

#include <weft/exec/argument.hpp>

// Finds the dims of a call from the sizes of its arguments.

namespace weft::detail::inline WEFT_ISA {

/// Each axis of a view, and the size of each range, is an equation. One that has a single unknown dim, and a single
/// solution, settles that dim. Whether all the others then hold is for the caller to check.
class dim_solver {
public:
    /// `sources` gets the port that settles each dim.
    dim_solver(const graph& g, const argument* arguments, std::int64_t* dims, std::int64_t* values, int* sources)
        : g_(g), arguments_(arguments), dims_(dims), values_(values), sources_(sources) {}

    /// Returns the dims that are known in the end, one bit for each.
    std::uint64_t run(std::uint64_t given) {
        known_ = given;
        // An equation without a solution settles its dim only in the last resort, so that the check names the culprit.
        for (const bool forcing : {false, true}) {
            for (std::uint64_t before = ~known_; before != known_;) {
                before = known_;
                for (int p = 0; p < g_.ports.size; ++p) {
                    port_ = p;
                    const shape& declared = g_.ports[p].declared;
                    if (arguments_[p].rank == 0)
                        solve(declared.extent, declared.rank, arguments_[p].extents[0], forcing);
                    for (int a = 0; a < arguments_[p].rank; ++a)
                        solve(declared.extent + a, 1, arguments_[p].extents[a], forcing);
                }
            }
        }
        return known_;
    }

private:
    /// The product of the factors if `dim` is `guess`: -1 if one is negative, and the greatest integer on overflow.
    WEFT_ONCE std::int64_t product_at(std::int64_t guess) {
        dims_[dim_] = guess;
        if (guess < 0) return -1;
        if (!evaluate(g_.formulas.data, last_formula_ + 1, dims_, values_)) return INT64_MAX;
        std::int64_t product = 1;
        for (int a = 0; a < count_; ++a) {
            if (value_of(factors_[a], values_) < 0) return -1;
            if (!checked_product(product, value_of(factors_[a], values_), product)) return INT64_MAX;
        }
        return product;
    }

    /// The least value of the dim that makes the product reach `size`, or for a falling one not exceed it.
    WEFT_ONCE std::int64_t search(std::int64_t size) {
        const bool falls = product_at(0) > 0 && product_at(INT32_MAX) <= 0;
        const auto reaches = [&](std::int64_t guess) {
            return falls ? product_at(guess) <= size : product_at(guess) >= size;
        };
        if (product_at(size) == size && !reaches(size - 1)) return size;
        std::int64_t low = 0;
        std::int64_t high = 1;
        while (high < INT64_MAX / 4 && !reaches(high)) {
            low = high;
            high *= 4;
        }
        while (low < high) {
            const std::int64_t middle = low + (high - low) / 2;
            if (reaches(middle)) high = middle;
            else low = middle + 1;
        }
        return low;
    }

    __attribute__((noinline)) void solve(const term* factors, int count, std::int64_t size, bool forcing) {
        std::uint64_t unknown = 0;
        factors_ = factors;
        count_ = count;
        last_formula_ = 0;
        for (int a = 0; a < count; ++a) {
            if (is_constant(factors[a])) continue;
            const auto index = static_cast<int>(factors[a] - first_formula);
            unknown |= g_.formulas[index].dims & ~known_;
            last_formula_ = greater_of(last_formula_, index);
        }
        if (unknown == 0 || (unknown & (unknown - 1)) != 0) return;
        dim_ = __builtin_ctzll(unknown);
        sources_[dim_] = port_;
        if (count == 1 && g_.formulas[last_formula_].kind == formula_kind::dim && size < INT64_MAX / 4) {
            dims_[dim_] = size;
            known_ |= unknown;
            return;
        }
        const std::int64_t solution = search(size);
        const bool solves = product_at(solution) == size;
        // An empty argument leaves a dim free if another factor is 0. Then no value is wrong.
        const bool settles =
            solves ? product_at(solution + 1) != size || (forcing && size == 0 && product_at(solution + 64) == 0)
                   : forcing;
        dims_[dim_] = settles && solution < INT64_MAX / 4 ? solution : 0;
        if (settles) known_ |= unknown;
    }

    const graph& g_;
    const argument* arguments_;
    std::int64_t* dims_;
    std::int64_t* values_;
    int* sources_;
    std::uint64_t known_ = 0;

    // The equation being solved.
    int port_ = 0;
    const term* factors_ = nullptr;
    int count_ = 0;
    int last_formula_ = 0;
    int dim_ = 0;
};

}  // namespace weft::detail::inline WEFT_ISA
