#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <filesystem>
#include <string>
#include <vector>
#include <weft/io.hpp>
#include <weft/linalg.hpp>

// The cases of pytorch_cases.py. Each takes a batch of matrices, and returns a row of numbers for each.

namespace cases {

using namespace weft;

inline constexpr auto items = dim<"items">;
inline constexpr auto m = dim<"m">;
inline constexpr auto n = dim<"n">;

template <class T, auto Items, auto... Extents>
constexpr auto as_row(tensor<T, Items, Extents...> x) {
    return reshape<Items, (1 * ... * Extents)>(x);
}

constexpr auto joined(auto... parts) { return concat<1>(as_row(parts)...); }
constexpr auto turned(auto a) { return permute<0, 2, 1>(a); }

struct systems {
    static constexpr auto of(auto a) {
        const auto [sign, logarithm] = linalg::slogdet(a);
        return joined(linalg::solve(a, slice<2>(cos(a), range<0, 2>)), linalg::inv(a), linalg::det(a),
                      sign * logarithm);
    }
};

struct triangles {
    static constexpr auto of(auto a) {
        const auto b = slice<2>(cos(a), range<0, 2>);
        return joined(linalg::solve_triangular(a, b),
                      linalg::solve_triangular(a, b, linalg::lower, linalg::unit_diagonal),
                      linalg::cholesky(matmul(a, turned(a))));
    }
};

struct symmetric {
    static constexpr auto of(auto a) {
        const auto [w, v] = linalg::eigh(a + turned(a));
        return joined(w, v * v, linalg::eigvalsh(a + turned(a), linalg::upper));
    }
};

struct qr {
    static constexpr auto of(auto a) {
        const auto [q, r] = linalg::qr(a);
        return joined(q, r);
    }
};

struct singular {
    static constexpr auto of(auto a) {
        const auto [u, s, vh] = linalg::svd(a);
        return joined(u * u, s, matmul(u, vh), linalg::pinv(a), linalg::svdvals(a));
    }
};

struct bands {
    static constexpr auto of(auto a) {
        return joined(linalg::solve_tridiagonal(slice<2>(a, 0), slice<2>(a, 1), slice<2>(a, 2), slice<2>(a, range<3>)));
    }
};

struct norms {
    static constexpr auto of(auto a) {
        const auto rows = [&](double order) { return linalg::vector_norm<-1>(a, order); };
        const auto all = [&](auto order) { return linalg::matrix_norm(a, order); };
        return joined(linalg::vector_norm<2>(a, keep_dims), rows(1), rows(0), rows(3), rows(-1.5), rows(linalg::inf),
                      rows(-linalg::inf), linalg::matrix_norm(a, keep_dims), all(linalg::nuclear), all(1), all(-1),
                      all(2), all(-linalg::inf));
    }
};

struct products {
    static constexpr auto of(auto a) {
        return joined(linalg::diagonal(a), linalg::trace<1>(a), linalg::outer(a(whole, 0), a(whole, 1)),
                      linalg::cross(slice<2>(a, range<0, 3>), cos(a)(whole, range<0, 1>, range<0, 3>)),
                      linalg::matrix_power(a, 5), linalg::matrix_power(a, -2));
    }
};

template <class Case, auto M, auto N>
inline constexpr auto width = decltype(Case::of(tensor<double, items, M, N>{}))::template extent<1>;

template <class Case, auto M, auto N>
constexpr void to_second_order(in<double, items, M, N> a, out<double, items, width<Case, M, N>> y,
                               out<double, items, M, N> gradient, out<double, items, M, N> second) {
    const auto values = Case::of(tensor<double, items, M, N>(a));
    const auto slope = grad(sum(sin(values)), a);
    y = values;
    gradient = slope;
    second = jvp(slope, a, cos(3 * a));
}

inline const weights& from_pytorch() {
    static const weights store = [] {
        weights loaded;
        load_safetensors(loaded, std::filesystem::path(__FILE__).replace_filename("pytorch_cases.safetensors"));
        return loaded;
    }();
    return store;
}

/// Runs `Case` with the extents `M` and `N` on the matrices of a size that PyTorch has had.
template <class Case, auto M, auto N, class... Options>
void matches_pytorch(const std::string& case_name, long rows, long columns) {
    const std::string name = case_name + '.' + std::to_string(rows) + 'x' + std::to_string(columns) + '.';
    CAPTURE(name);
    const auto stored = [&](const std::string& part) { return from_pytorch().get<double>(name + part); };
    const auto a = stored("a");
    std::vector<double> y(stored("y").size());
    std::vector<double> gradient(a.size());
    std::vector<double> second(a.size());
    program<to_second_order<Case, M, N>, Options...>()(view<const double, 3>(a.data(), {2, rows, columns}), y, gradient,
                                                       second);
    for (const auto& [part, found] : {std::pair{"y", y}, {"gradient", gradient}, {"second", second}}) {
        const std::string part_name = part;
        CAPTURE(part_name);
        const auto expected = stored(part);
        for (std::size_t i = 0; i < found.size(); ++i) REQUIRE(found[i] == doctest::Approx(expected[i]).epsilon(1e-8));
    }
}

}  // namespace cases
