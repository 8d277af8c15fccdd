#pragma once

#include <random>
#include <vector>
#include <weft/weft.hpp>

// Writes long pointwise formulas at random: slow arms of `where`, and iterations that each element leaves on its own.

namespace authoring {

template <auto N>
class bodies {
public:
    using row = weft::tensor<double, N>;

    bodies(unsigned seed, std::vector<row> start) : random_(seed), pool_(std::move(start)) {}

    unsigned below(std::size_t count) { return static_cast<unsigned>(random_() % count); }
    row any() { return pool_[below(pool_.size())]; }

    void write_some() {
        for (unsigned count = 4 + below(12); count > 0; --count) {
            const row a = any();
            const row b = any();
            switch (below(12)) {
            case 0: pool_.push_back(below(2) == 0 ? iterated(a, b) : converged(a, b)); break;
            case 1:
            case 2: pool_.push_back(masked(a, b)); break;
            default: pool_.push_back(below(2) == 0 ? row(0.25 * (a - b)) : row(weft::maximum(a, 0.5 * b)));
            }
        }
    }

private:
    /// The root may have a use outside its arm.
    row masked(const row& a, const row& b) {
        using namespace weft;
        const row root = sqrt(a * a + 1);
        if (below(2) == 0) pool_.push_back(root);
        const auto is_odd = remainder(iota<N>(a), 2) == 1;
        return below(2) == 0 ? where(is_odd, b / root / (root + 1), a) : where(is_odd, a, b / root / (root + 1));
    }

    /// The limit may move, and so start an element again.
    row iterated(const row& start, const row& rate) {
        using namespace weft;
        const bool limit_moves = below(2) == 0;
        const auto step = [&](auto value, auto limit) {
            const auto goes_on = limit_moves ? tensor(value < limit) : tensor(value < 0.3);
            return std::pair{where(goes_on, value + abs(rate) + 0.21, value), std::tuple{}};
        };
        return scan<0>(start, 0.37 * cast<double>(iota<4>(start)), step).first;
    }

    /// Each element has a loop of its own.
    static row converged(const row& start, const row& rate) {
        using namespace weft;
        const auto own_loop = [](auto first, auto step) {
            return while_loop(
                first, [](auto value) { return value < 0.3; }, [&](auto value) { return value + abs(step) + 0.21; });
        };
        return vmap(own_loop)(start, rate);
    }

    std::mt19937 random_;
    std::vector<row> pool_;
};

}  // namespace authoring
