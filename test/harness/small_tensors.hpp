#pragma once

#include <random>
#include <vector>
#include <weft/weft.hpp>

namespace authoring {

/// Makes random statements on vectors of three and matrices of three by three, one of each for `N` items. The integers
/// wrap, so every result is exact.
template <auto N>
class small_tensors {
public:
    using T = std::int64_t;
    using items = weft::tensor<T, N>;
    using triples = weft::tensor<T, N, 3>;
    using squares = weft::tensor<T, N, 3, 3>;

    std::vector<items> scalars;
    std::vector<triples> vectors;
    std::vector<squares> matrices;

    small_tensors(unsigned seed, items indices) : random_(seed), indices_(indices) {}

    int below(std::size_t count) { return static_cast<int>(random_() % count); }

    /// Favours the latest value, so that chains grow.
    template <class Pool>
    auto any(Pool& pool) {
        return below(2) == 0 ? pool.back() : pool[random_() % pool.size()];
    }

    void write_some(int most) {
        for (int count = 1 + below(static_cast<std::size_t>(most)); count > 0; --count) {
            const int kind = below(is_body_ ? 8 : 10);
            if (kind < 2) scalars.push_back(scalar());
            else if (kind < 5) vectors.push_back(vector());
            else if (kind < 8) matrices.push_back(matrix());
            else loop();
        }
    }

private:
    /// A body keeps to its items, so that it can become one kernel.
    int choice(int local, int all) { return below(static_cast<std::size_t>(is_body_ ? local : all)); }

    items scalar() {
        using namespace weft;
        switch (choice(5, 7)) {
        case 0: return any(vectors)(whole, below(3));
        case 1: return sum<1>(any(vectors) * any(vectors));
        case 2: return max<1, 2>(any(matrices));
        case 3: return where(any(scalars) < any(scalars), any(scalars), any(matrices)(whole, below(3), below(3)));
        case 4: return prod<1>(any(vectors)) - min<1>(any(vectors));
        case 5: return argmax<1>(any(vectors));
        default: return any(scalars) + sum(any(matrices));
        }
    }

    triples vector() {
        using namespace weft;
        triples v = any(vectors);
        switch (choice(7, 15)) {
        case 0: return v * expand_dims<1>(any(scalars)) + any(vectors);
        case 1: return flip<1>(v) - roll<1, 1>(any(vectors));
        case 2: return matmul(any(matrices), expand_dims<2>(v))(whole, whole, 0);
        case 3: return concat<1>(v(whole, range<1>), expand_dims<1>(any(scalars)));
        case 4: return sum<1>(any(matrices)) + iota<3>(v);
        case 5: v(whole, below(3)) += any(scalars); return v;
        case 6: return any(matrices)(whole, below(3));
        case 7: return take<0>(v, indices_) - v;
        case 8: return v - sum<0>(any(vectors));
        case 9: return matmul(v, any(matrices)(0));
        case 10: return concat<0>(v(range<-2>), any(vectors)(range<0, -2>));
        case 11: return sum<1>(v - expand_dims<1>(any(vectors)));
        case 12: return scatter_add<0>(v, indices_, any(vectors));
        case 13: v(range<1>, range<0, 2>) = any(vectors)(range<0, -1>, range<1>); return v;
        default: return transpose(matmul(any(matrices)(1), transpose(v)));
        }
    }

    squares matrix() {
        using namespace weft;
        squares a = any(matrices);
        switch (choice(5, 8)) {
        case 0: return matmul(a, any(matrices));
        case 1: return permute<0, 2, 1>(a) + any(matrices);
        case 2: return matmul(expand_dims<2>(any(vectors)), expand_dims<1>(any(vectors)));
        case 3: a(whole, below(3)) = any(vectors); return a;
        case 4: return a * cast<T>(expand_dims<1>(iota<3>(a)) == iota<3>(a)) - expand_dims<1>(any(vectors));
        case 5: return reshape<N, 3, 3>(flip<1>(reshape<N, 9>(a)));
        case 6: return cumsum<1>(a);
        default: return take_along<2>(a, remainder(any(matrices), 3));
        }
    }

    void loop() {
        using namespace weft;
        const auto body = [&](const auto& carried, const auto& slice) {
            small_tensors inner = *this;
            inner.random_.seed(random_());
            inner.is_body_ = true;
            inner.vectors.push_back(carried.first);
            inner.scalars.push_back(slice);
            inner.scalars.push_back(carried.second);
            inner.write_some(2);
            const items next =
                below(2) == 0 ? items(carried.second + inner.any(inner.scalars)) : inner.any(inner.scalars);
            return std::pair{std::pair{inner.any(inner.vectors), next}, inner.any(inner.scalars)};
        };
        const auto [last, stack] = scan<1>(std::pair{any(vectors), any(scalars)}, any(vectors), body);
        scalars.push_back(last.second);
        vectors.push_back(stack);
        vectors.push_back(last.first);
    }

    std::mt19937 random_;
    items indices_;
    bool is_body_ = false;
};

}  // namespace authoring
