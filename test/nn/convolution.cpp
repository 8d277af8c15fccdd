#include <harness/agree.hpp>
#include <weft/check.hpp>
#include <weft/nn/convolution.hpp>

using namespace weft;
using namespace harness;

namespace {

constexpr nn::conv awkward_options{.stride = {2, 1}, .padding = {1, 0}, .dilation = {1, 2}, .groups = 2};
constexpr nn::conv causal{.padding = 4, .padding_after = 0, .dilation = 2};

using picture = tensor<double, n, 4, 5, 6>;
using filters = tensor<double, 6, 2, 3, 2>;
using response = tensor<double, n, 6, 3, 4>;

template <class Result, auto... Extents>
constexpr bool has_extents = std::is_same_v<typename Result::shape_type, detail::extents<normal_form<Extents>...>>;

static_assert(has_extents<decltype(nn::conv2d<awkward_options>(picture{}, filters{})), n, 6, 3, 4>);
static_assert(has_extents<decltype(nn::conv_transpose2d<awkward_options>(response{}, filters{})), n, 4, 5, 6>);
static_assert(has_extents<decltype(nn::conv1d<causal>(tensor<float, 0, 1, m>{}, tensor<float, 8, 1, 3>{})), 0, 8, m>);
static_assert(has_extents<decltype(nn::conv1d<nn::conv{.stride = 2, .padding = 1}>(tensor<float, 1, 1, m>{},
                                                                                   tensor<float, 8, 1, 3>{})),
                          1, 8, (m + 1) / 2>);

template <nn::conv Options, class... Operands>
std::string complaint() {
    return detail::convolution_check<"conv1d", Options, 3, false, Operands...>::problem.words.chars;
}

constexpr void stream(in<float, 1, 1, m> x, in<float, 1, 1, 3> w, in<float, 1> b, out<float, 1, 1, m - 2> valid,
                      out<float, 1, 1, m> delayed, out<float, 1, 1, 2 * m> stretched) {
    valid = nn::conv1d(x, w, b);
    delayed = nn::conv1d<causal>(x, w);
    stretched = nn::conv_transpose1d<nn::conv{.stride = 2, .padding = 1, .output_padding = 1}>(x, w, b);
}
static_assert(plan<stream>.kernels == 3);

template <template <auto, class> class Operation, class Result>
constexpr auto awkward_op =
    op<Operation<detail::convolution_rule<awkward_options, 4, false>::geometry, typename Result::shape_type>>;

constexpr void only_by_weight(in<double, n, 4, 5, 6> x, in<double, 6, 2, 3, 2> w, in<double, n, 6, 3, 4> gradient,
                              acc<double, 6, 2, 3, 2> total) {
    total += std::get<1>(awkward_op<detail::convolution_op, response>.derivative(gradient, x, w));
}
static_assert(plan<only_by_weight>.kernels == 1);

}  // namespace

TEST_CASE("sequences of any length are convolved, unless the kernel does not fit") {
    poisoned<stream> run;
    const floats w{1, 10, 100};
    const floats b{0.5};
    floats valid = nans(3);
    floats delayed = nans(5);
    floats stretched = nans(10);
    run(floats{1, 2, 3, 4, 5}, w, b, valid, delayed, stretched);
    CHECK(valid == floats{321.5, 432.5, 543.5});
    CHECK(delayed == floats{100, 200, 310, 420, 531});
    CHECK(stretched == floats{10.5, 102.5, 20.5, 203.5, 30.5, 304.5, 40.5, 405.5, 50.5, 500.5});

    valid.resize(0), delayed.resize(2), stretched.resize(4);
    CHECK(run.try_run(floats{1, 2}, w, b, valid, delayed, stretched).message().find("does not fit") !=
          std::string::npos);
}

TEST_CASE("operands that do not fit are named with their shapes") {
    using x = tensor<float, n, 4, 9>;
    using w = tensor<float, 5, 4, 3>;
    CHECK(complaint<nn::conv{}, x, w, tensor<float, 5>>() == "");
    CHECK(complaint<nn::conv{}, tensor<float, 4, 9>, w>() ==
          "weft: conv1d: the shapes differ: [4, 9] by [5, 4, 3] need rank 3");
    CHECK(complaint<nn::conv{}, x, tensor<float, 5, 2, 3>>() ==
          "weft: conv1d: the inner extents differ: [n, 4, 9] by [5, 2, 3]");
    CHECK(complaint<nn::conv{.groups = 2}, x, tensor<float, 5, 2, 3>>().ends_with("by [5, 2, 3] in 2 groups"));
    CHECK(complaint<nn::conv{.dilation = 5}, x, w>().ends_with("does not fit: [n, 4, 9] by [5, 4, 3]"));
    CHECK(complaint<nn::conv{}, x, w, tensor<float, 4>>().ends_with("[5, 4, 3] and the bias [4]"));
    CHECK(complaint<nn::conv{}, x, tensor<double, 5, 4, 3>>().ends_with("float and double"));
    CHECK(complaint<nn::conv{.stride = 0}, x, w>().ends_with("must be at least 1"));
    CHECK(complaint<nn::conv{.padding = {2, 0}}, x, w>().ends_with("each option is one integer"));
}

TEST_CASE("a transposed convolution refuses an input that its padding would more than consume") {
    constexpr auto cropped = [](in<float, 1, 1, m> x, in<float, 1, 1, 1> w, out<float> y) {
        y = sum(nn::conv_transpose1d<nn::conv{.padding = 1}>(x, w));
    };
    poisoned<cropped> run;
    float total = NAN;
    run(floats{1, 2, 3}, floats{5}, total);
    CHECK(total == 10);
    CHECK(!run.try_run(floats{1}, floats{5}, total).ok());
}

TEST_CASE("each operation of the family keeps its modes, and has the right derivative") {
    CHECK(check_operation<picture, filters, tensor<double, 6>>(awkward_op<detail::convolution_op, response>, {},
                                                               given(n, 2))
              .message() == "");
    CHECK(check_operation<response, filters, tensor<double, 4>>(awkward_op<detail::transposed_convolution_op, picture>,
                                                                {}, given(n, 2))
              .message() == "");
    CHECK(check_operation<picture, response>(awkward_op<detail::weight_gradient_op, filters>, {}, given(n, 2))
              .message() == "");
}
