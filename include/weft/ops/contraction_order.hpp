#pragma once

#include <weft/ops/subscripts.hpp>

// Turns subscripts into a tree of products of two operands, with the fewest multiplications.

namespace weft::detail::ops {

/// An operand, or the product of two earlier factors.
struct factor {
    int left = none;
    int right = none;
    letter_set kept = 0;  ///< the letters that another factor or the result needs. It is summed over its others.
};

template <int Operands>
class contraction {
public:
    subscripts<Operands> written;
    extent extents[64]{};                          ///< of each letter
    factor factors[2 * unsigned{Operands} - 1]{};  ///< the operands first, and the result last

    constexpr contraction(const char* subject, const subscripts<Operands>& given, const extent_list* const* shapes)
        : written(given) {
        for (extent& each : extents) each = 1;
        for (int k = 0; k < Operands && !written.problem; ++k) bind_extents(k, *shapes[k]);
        if (written.problem) return;
        for (int k = 0; k < Operands; ++k) open_[k] = k;
        for (int k = 0; k < Operands; ++k) factors[k].kept &= needed_beside(k, k);
        while (open_count_ > most_searched) join_cheapest_pair();
        search();
        bool fits = written.result.size() <= max_rank;
        for (const factor& each : factors) fits = fits && __builtin_popcountll(each.kept) <= max_rank;
        if (!fits) written.problem = fault_in(subject, reason::rank_too_high);
    }

    constexpr const extent& extent_of(char letter) const { return extents[letter - no_letter]; }

    /// The number of elements that these letters span, where a run-time extent counts as large.
    constexpr double size_of(letter_set all) const {
        double size = 1;
        for (; all != 0; all &= all - 1) {
            const extent& each = extents[__builtin_ctzll(all)];
            size *= each.is_static() ? static_cast<double>(each.size) : 1e6;
        }
        return size;
    }

private:
    /// The search tries all trees, in 3^n steps. Further operands are first joined greedily.
    static constexpr int most_searched = 8;
    static constexpr int searched = Operands < most_searched ? Operands : most_searched;
    static constexpr double too_costly = 1e300;

    /// An axis of static extent 1 is broadcast, so its operand does not count as having that letter.
    constexpr void bind_extents(int operand, const extent_list& shape) {
        const letters own = written.of[operand];
        for (int a = 0; a < shape.rank && !written.problem; ++a) {
            extent& known = extents[own[a] - no_letter];
            for (int earlier = 0; earlier < a; ++earlier)
                if (own[earlier] == own[a]) demand_equal(own[a], shape.at[earlier], shape.at[a]);
            if (shape.at[a].is(1)) continue;
            if (!known.is(1)) demand_equal(own[a], known, shape.at[a]);
            known = shape.at[a];
            factors[operand].kept |= letters::bit(own[a]);
        }
    }

    constexpr void demand_equal(char letter, const extent& first, const extent& second) {
        if (first == second || written.problem) return;
        written.problem = fault_in("einsum", reason::letter_extents_differ);
        const char name[] = {letter, 0};
        written.problem.words << ": " << (letter > 'Z' && letter < 'a' ? "..." : name) << " is " << first << " and "
                              << second;
    }

    /// The letters of the result, and of the open factors other than two.
    constexpr letter_set needed_beside(int i, int j) const {
        letter_set needed = written.result.set();
        for (int k = 0; k < open_count_; ++k) needed |= k != i && k != j ? factors[open_[k]].kept : 0;
        return needed;
    }

    constexpr double cost_of(letter_set both, letter_set kept) const {
        return __builtin_popcountll(kept) > max_rank ? too_costly : size_of(both);
    }

    constexpr int add(const factor& product) {
        factors[count_] = product;
        return count_++;
    }

    constexpr void join_cheapest_pair() {
        double least = 2 * too_costly;
        int best[2] = {};
        for (int j = 1; j < open_count_; ++j) {
            for (int i = 0; i < j; ++i) {
                const letter_set both = factors[open_[i]].kept | factors[open_[j]].kept;
                const double cost = cost_of(both, both & needed_beside(i, j));
                if (cost >= least) continue;
                least = cost;
                best[0] = i;
                best[1] = j;
            }
        }
        const auto [i, j] = best;
        const letter_set kept = (factors[open_[i]].kept | factors[open_[j]].kept) & needed_beside(i, j);
        open_[i] = add({.left = open_[i], .right = open_[j], .kept = kept});
        open_[j] = open_[--open_count_];
    }

    /// The cheapest product of a subset of the open factors.
    struct subset {
        letter_set all = 0;
        letter_set kept = 0;
        double cost = 0;
        unsigned left = 0;  ///< the subset that is its first factor
    };

    constexpr void search() {
        constexpr unsigned every = (1U << searched) - 1;
        subset subsets[every + 1]{};
        for (unsigned s = 1; s <= every; ++s)
            subsets[s].all = subsets[s & (s - 1)].all | factors[open_[__builtin_ctz(s)]].kept;
        for (unsigned s = 1; s <= every; ++s) {
            subset& own = subsets[s];
            own.kept = own.all & (subsets[every & ~s].all | written.result.set());
            // Among equal costs, the product goes from left to right.
            const unsigned earlier = s & ~(1U << (31 - __builtin_clz(s)));
            for (unsigned left = earlier; left != 0; left = (left - 1) & earlier) {
                const subset& a = subsets[left];
                const subset& b = subsets[s & ~left];
                const double cost = a.cost + b.cost + cost_of(a.kept | b.kept, own.kept);
                if (own.left != 0 && cost >= own.cost) continue;
                own.cost = cost;
                own.left = left;
            }
        }
        add_tree(subsets, every);
    }

    constexpr int add_tree(const subset* subsets, unsigned s) {
        if (subsets[s].left == 0) return open_[__builtin_ctz(s)];
        const int left = add_tree(subsets, subsets[s].left);
        const int right = add_tree(subsets, s & ~subsets[s].left);
        return add({.left = left, .right = right, .kept = subsets[s].kept});
    }

    int count_ = Operands;
    int open_[unsigned{Operands}]{};  ///< the factors that no product has taken yet
    int open_count_ = Operands;
};

}  // namespace weft::detail::ops
