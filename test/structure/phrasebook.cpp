// The spellings of docs/phrasebook.md compile, and have the shapes that NumPy gives.

#include <doctest/doctest.h>

#include <weft/nn.hpp>

using namespace weft;

namespace {

constexpr auto n = dim<"n">;
constexpr auto m = dim<"m">;

/// Compiles only for a value of that shape.
template <auto... Extents>
constexpr tensor<float> of_shape(const tensor<float, normal_form<Extents>...>& value) {
    return sum(value);
}

constexpr void phrases(in<float, n, m> a, in<float, n, m> b, in<float, m> r, in<float, n> c, in<std::int64_t, n> i,
                       in<std::int64_t> k, acc<float, n, n> total, var<float, n> v, acc<float> all) {
    all += of_shape<n, m>(a * b + 1) + of_shape<n, m>(where(a > 0, a, b)) + of_shape<n, m>(clip(a, 0, 1));
    all += of_shape<n, m>(cast<float>(cast<double>(a))) + of_shape<n, n>(matmul(a, transpose(b)));
    all += of_shape<n, m>(a + r) + of_shape<n, m>(a + expand_dims<1>(c));
    all += of_shape<m>(a(-1)) + of_shape<n>(a(whole, 0)) + of_shape<2, m>(a(window<2>(k)));
    all += of_shape<n - 2, (m + 1) / 2>(a(range<1, -1>, range<0, to_end, 2>));
    all += of_shape<n, m>(take<0>(a, i)) + of_shape<n, m>(scatter_add<0>(a, i, b)) + of_shape<n, m>(flip<0>(a));
    all += of_shape<n * m>(reshape<n * m>(a)) + of_shape<2 * n, m>(concat<0>(a, b));
    all += of_shape<>(sum(a)) + of_shape<n, 1>(mean<1>(a, keep_dims)) + of_shape<m>(variance<0>(a));
    all += of_shape<n>(cast<float>(argmax<1>(a))) + of_shape<n, m>(softmax<1>(a));
    const auto f = [](auto row) { return sum(row); };
    all += of_shape<n>(a(i, i)) + of_shape<n, m>(scatter<0>(a, i, b)) + of_shape<n>(vmap(f)(a));
    all += of_shape<n + 2>(pad<0, 1, 1>(c, border::wrap));
    total += matmul(a, transpose(b));
    update(v(range<1>), v(range<0, -1>));
    const auto loss = sum(a * stop_gradient(a));
    all += of_shape<n, m>(grad(loss, a));
}

constexpr void learns(params p, in<float, n, 8> x) {
    const auto loss = of_shape<n, 10>(nn::linear<10>(p / "fc", x));
    nn::adam(nn::gradients(p, loss), 1e-3);
}

}  // namespace

TEST_CASE("every phrase can be planned") {
    CHECK(plan<phrases>.kernels > 0);
    CHECK(plan<learns>.kernels > 0);
}
