#include <harness/agree.hpp>

#include "array_cases.hpp"

using namespace weft;
using namespace harness;

namespace {

constexpr void products(params root) {
    numbered_results all(root);
    const auto v = all.input<double, 3>("v");
    const auto w = all.input<double, 4>("w");
    const auto a = all.input<double, 3, 4>("a");
    const auto b = all.input<double, 4, 4>("b");
    const auto c = all.input<double, 2, 3, 4>("c");
    const auto d = all.input<double, 4, 3, 2>("d");
    const auto big = all.input<double, 13, 2, 13>("big");
    const auto ints = all.input<std::int32_t, 3, 4>("ints");
    all.add(einsum<"ij,jk->ik">(a, b));
    all.add(einsum<" k j , j B ">(a, b));
    all.add(einsum<"ii">(b));
    all.add(einsum<"iji->ji">(big));
    all.add(einsum<"ijk->kj">(c));
    all.add(einsum<"...j,kj">(c, a));
    all.add(einsum<"i...,...i->...">(d, permute<1, 0, 2>(c)(range<0, 1>)));
    all.add(einsum<"ij,jk">(a(whole, range<0, 1>), b));
    all.add(einsum<",i,->i">(v(0), w, 2.0));
    all.add(einsum<"i,j->ji">(v, w));
    all.add(einsum<"ijk,kjl->il">(c, d));
    all.add(einsum<"ijk,jk->i">(c, a));
    all.add(einsum<"bij,jkl->bkil">(c, d));
    all.add(einsum<"ij,kj->ki">(ints, ints));
    all.add(einsum<"ij->">(ints * 4096));
    all.add(einsum<"ij,jk,kl,l->i">(a, b, b, w));
    all.add(einsum<"ab,bc,cd,de,ef,fg,gh,hi,ij,j">(b, b, b, b, b, b, b, b, b, w));
    all.add(einsum<"ij,jk">(a(whole, range<0, 0>), b(range<0, 0>)));
    all.add(std::tuple{tensordot(c, permute<1, 0, 2>(d)), tensordot<1>(c, d), tensordot<0>(v, w),
                       tensordot<2, 0, 0, -1>(c, d)});
    all.add(std::tuple{vecdot(c, a), vecdot<0>(a, v), vecdot(ints, ints)});
    all.add_derivatives(einsum<"ijk,kjl,lm->im">(c, d, c(whole, 0)), c, d);
    all.add(grad(sum(sin(einsum<"iji,iki->j">(big, big))), big));
}

/// Equal nodes merge, so two tensors have one node only if they are computed alike.
constexpr bool is_same_node(const auto& a, const auto& b) { return a.node() == b.node(); }

/// Not constexpr, so reaching it stops the compilation.
void differs_from_matmul() {}

constexpr void by_hand(in<float, n, 8, m> a, in<float, n, m, 5> b, in<float, m, 64> wide, in<float, 64, 4> narrow,
                       in<float, 4, 32> last, out<float, n, 8, 5> y) {
    y = einsum<"bij,bjk->bik">(a, b);
    const bool alike[] = {
        is_same_node(einsum<"bij,bjk->bik">(a, b), matmul(a, b)),
        is_same_node(einsum<"bjk,bij->bik">(b, a), matmul(a, b)),
        is_same_node(einsum<"...j,jk">(a, wide), matmul(a, wide)),
        is_same_node(tensordot<1>(a, wide), matmul(a, wide)),
        is_same_node(einsum<"ij,jk,kl">(wide, narrow, last), matmul(matmul(wide, narrow), last)),
        is_same_node(einsum<"bij,jk,kl->bil">(a, wide, narrow), matmul(a, matmul(wide, narrow))),
    };
    for (const bool each : alike)
        if (!each) differs_from_matmul();
}
static_assert(plan<by_hand>.kernels == 1 && plan<by_hand>.temporaries == 0);

constexpr void heads(in<float, n, m, 4, 32> q, in<float, n, m, 4, 32> k, out<float, n, 4, m, m> scores) {
    scores = einsum<"bqhd,bkhd->bhqk">(q, k);
}
static_assert(plan<heads>.kernels == 1 && plan<heads>.temporaries == 0);

constexpr void small_items(in<float, n, 3, 3> a, in<float, n, 3> v, out<float, n> y) {
    y = einsum<"...ii">(a) + einsum<"ni,nij,nj->n">(v, a, v);
}
static_assert(plan<small_items>.kernels == 1 && plan<small_items>.temporaries == 0);

constexpr void at_run_time(in<float, n, m, 2> a, in<float, m, m, 2> b, out<float, n, m> merged_depth,
                           out<float, n, m, 2> merged_columns, out<float, n> mapped) {
    merged_depth = einsum<"ijk,ljk->il">(a, b);
    merged_columns = einsum<"ik,klc->ilc">(a(whole, whole, 0), b);
    mapped = vmap([&](auto item) { return einsum<"jk,jjk">(item, b); })(a);
}

}  // namespace

TEST_CASE("einsum, tensordot and vecdot give what NumPy does") { matches_numpy<products, reference>("einsum"); }

TEST_CASE("einsum takes run-time extents and strides") { agree<at_run_time>(); }
