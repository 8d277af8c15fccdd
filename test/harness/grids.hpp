#pragma once

#include <random>
#include <vector>
#include <weft/weft.hpp>

// Writes random steps of a solver on a cube of integers: borders, stencils in time loops, sweeps and look-ups.

namespace authoring {

template <auto N>
class grids {
public:
    using cube = weft::tensor<std::int64_t, N, N, N>;

    grids(unsigned seed, std::vector<cube> start) : random_(seed), pool_(std::move(start)) {}

    unsigned below(std::size_t count) { return static_cast<unsigned>(random_() % count); }

    /// Recent values are the likeliest.
    cube any() { return pool_[pool_.size() - 1 - below(below(4) > 0 ? 2 : pool_.size())]; }

    void write_some() {
        for (unsigned count = 1 + below(5); count > 0; --count) {
            const cube from = any();
            const cube other = any();
            switch (below(10)) {
            case 0: pool_.push_back(stepped(from, other)); break;
            case 1: pool_.push_back(below(2) == 0 ? swept<2>(from, other) : swept<1>(from, other)); break;
            case 2: pool_.push_back(below(2) == 0 ? looked_up<2>(from, other) : looked_up<0>(from, other)); break;
            case 3: pool_.push_back(shifted(from)); break;
            case 4: pool_.push_back(stencil(from, other)); break;
            case 5: pool_.push_back(below(2) == 0 ? deposited<2>(from, other) : deposited<0>(from, other)); break;
            case 6: pool_.push_back(below(2) == 0 ? reduced<2>(from, other) : reduced<0>(from, other)); break;
            default: pool_.push_back(mixed(from, other));
            }
        }
    }

    cube shifted(const cube& from) {
        const unsigned axis = below(3);
        const cube once = axis == 0   ? shifted_along<0>(from)
                          : axis == 1 ? shifted_along<1>(from)
                                      : shifted_along<2>(from);
        return below(4) == 0 ? shifted(once) : once;
    }

private:
    template <int Axis>
    static auto part(const auto& from, auto range) {
        using weft::whole;
        if constexpr (Axis == 0) return from(range);
        else if constexpr (Axis == 1) return from(whole, range);
        else return from(whole, whole, range);
    }

    template <int Axis>
    cube shifted_along(const cube& from) {
        using namespace weft;
        const auto first = part<Axis>(from, range<0, 1>);
        const auto last = part<Axis>(from, range<-1>);
        const auto difference = [](const auto& ghosted) -> cube {
            return part<Axis>(ghosted, range<2>) - 2 * part<Axis>(ghosted, range<0, -2>);
        };
        switch (below(7)) {
        case 0: return roll<Axis, 1>(from);
        case 1: return roll<Axis, -2>(from);
        case 2: return roll<Axis, -1>(flip<Axis>(from));
        case 3: return difference(pad<Axis, 1, 1>(from, 3));
        case 4: return difference(concat<Axis>(last, from, first));
        case 5: return difference(concat<Axis>(first, from, last));
        default: return difference(concat<Axis>(first, from, first));
        }
    }

    cube mixed(const cube& from, const cube& other) {
        const cube left = shifted(from);
        return left - 3 * shifted(other);
    }

    cube stencil(const cube& from, cube base) {
        using namespace weft;
        constexpr auto inner = range<1, -1>;
        switch (below(4)) {
        case 3:
            base(inner, whole, inner) = from(range<2>, whole, inner) - 5;
            set_faces(base);
            break;
        case 0: base(inner, inner, inner) = from(range<2>, inner, inner) - from(inner, range<0, -2>, range<2>); break;
        case 1: base(whole, inner) += from(whole, range<2>) - 2 * from(whole, range<0, -2>); break;
        default: base(whole, whole, range<1>) = from(whole, whole, range<0, -1>) + 1; base(0) = base(1);
        }
        return base;
    }

    /// Boundary conditions, of which one may be missing, or read the face across.
    void set_faces(cube& u) {
        using weft::whole;
        u(whole, whole, -1) = u(whole, whole, -2);
        if (below(6) == 0) u(0) = u(-1);
        else u(0) = u(1);
        const cube midway = u;
        if (below(6) > 0) u(whole, whole, 0) = u(whole, whole, -2);
        u(-1) = 7;
        if (below(6) == 0) u += midway;
    }

    /// A time loop of 0 to 3 steps, or one for each plane.
    cube stepped(const cube& start, const cube& source) {
        const auto step = [&](const auto& carries, auto) {
            const cube now = carries.first;
            const cube next = below(2) == 0 ? stencil(now, below(2) == 0 ? now : cube(carries.second))
                                            : mixed(now, below(2) == 0 ? source : cube(carries.second));
            return std::pair{std::pair{next, below(2) == 0 ? now : cube(carries.second - next)}, std::tuple{}};
        };
        const auto run = [&](const auto& times) -> cube {
            const auto [last, before] = weft::scan<0>(std::pair{start, source}, times, step).first;
            return below(2) == 0 ? cube(last) : cube(last + before);
        };
        return below(2) == 0 ? run(weft::iota<3>(start)) : run(start(weft::range<2>, 0, 0));
    }

    template <int Axis>
    cube swept(const cube& from, const cube& other) {
        const auto step = [](auto carry, auto slices) {
            const auto next = slices.first - carry * slices.second;
            return std::pair{next, next + carry};
        };
        const auto start = part<Axis>(from, 0);
        const auto [last, all] = weft::scan<Axis>(start, std::pair{from + 1, other}, step);
        return below(2) == 0 ? cube(all) : cube(weft::flip<Axis>(all) + weft::expand_dims<Axis>(last));
    }

    template <int Axis>
    cube looked_up(const cube& table, const cube& other) {
        return weft::take_along<Axis>(table, weft::cast<std::int32_t>(weft::remainder(other, 2))) + other;
    }

    /// Two scatters, whose terms may read the table, and between which something else may.
    template <int Axis>
    cube deposited(const cube& table, const cube& other) {
        using namespace weft;
        const cube first = remainder(other, 2);
        const cube once = scatter_add<Axis>(table, first, below(3) == 0 ? cube(table - other) : cube(other * 3));
        const cube terms = below(4) == 0 ? cube(once + 1) : below(2) == 0 ? shifted(other) : other;
        return scatter_add<Axis>(once, minimum(first, 0) + 1, terms);
    }

    template <int Axis>
    cube reduced(const cube& from, const cube& other) {
        const cube moved = shifted(from);
        const auto most = weft::max<Axis>(below(2) == 0 ? moved : cube(moved - other), weft::keep_dims);
        return below(2) == 0 ? cube(other + most) : cube(weft::sum(moved * most) - moved);
    }

    std::mt19937 random_;
    std::vector<cube> pool_;
};

}  // namespace authoring
