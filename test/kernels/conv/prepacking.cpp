// Convolutions with invariant weights, against the reference, which neither folds nor packs them.

#include <harness/agree.hpp>
#include <harness/pool.hpp>
#include <harness/tiny_window.hpp>
#include <weft/nn.hpp>

using namespace weft;
using namespace harness;

namespace {

template <auto F, class... Options>
constexpr int turned_calls = [] {
    int count = 0;
    for (const detail::step& each : detail::kept_plan<F, detail::table_list<>, Options...>.steps)
        if (each.kind == detail::step_kind::call)
            count += std::string_view(each.op->name).ends_with("channels_last") ? 1 : 0;
    return count;
}();

template <class T>
std::vector<T> waves(std::size_t count, double middle = 0) {
    std::vector<T> values(count);
    for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<T>(middle + std::sin(0.7 * static_cast<double>(i)));
    return values;
}

/// Weights for which no part of a batch norm is the identity.
template <auto F, class T>
weights weights_for() {
    weights store;
    program<F, reference>::initialize(store);
    for (const stored_tensor& each : store)
        if (each.extents().size() == 1)
            store.set(each.name(), waves<T>(each.bytes().size() / sizeof(T), 1.5), {each.extents()[0]});
    return store;
}

template <class T>
void check_close(const std::vector<T>& got, const std::vector<T>& wanted) {
    T largest = 0;
    for (const T value : wanted) largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
    int wrong = 0;
    for (std::size_t i = 0; i < got.size(); ++i)
        if (got[i] != wanted[i] && !(std::isnan(got[i]) && std::isnan(wanted[i])))
            wrong += std::abs(got[i] - wanted[i]) <= largest * 20 * std::numeric_limits<T>::epsilon() ? 0 : 1;
    CHECK(wrong == 0);
}

/// Runs `F` on a poisoned workspace, and on threads, which change no bit.
template <auto F, class T = float, class... Options>
void check_on(const std::vector<T>& x, std::size_t results, auto... givens) {
    const weights store = weights_for<F, T>();
    std::vector<T> wanted(results), got(results, NAN), shared(results, NAN);
    program<F, reference>()(givens..., store, x, wanted);
    std::vector<std::byte> memory(plan<F, Options...>.workspace_bytes(3, givens...), std::byte{0xff});
    program<F, Options...> run(memory);
    run(givens..., store, x, got);
    check_close(got, wanted);
    run(counting_pool{3}, givens..., store, x, shared);
    CHECK(std::ranges::equal(std::as_bytes(std::span(shared)), std::as_bytes(std::span(got))));
}

constexpr target_record tiny{.window = tiny_window};

constexpr nn::conv same{.padding = 1};

constexpr void residual(params p, in<float, 2, 19, n, m> x, out<float, 2, 70, n, m> y) {
    const auto first = relu(nn::batch_norm(p / "norm", nn::conv2d<70, 3, same>(p / 0, x), false));
    y = first + nn::conv2d<70, 3, same>(p / 1, first, nn::no_bias) / 3;
}

constexpr void mixed(params p, in<float, 1, 3, 31, 26> x, out<float, 1, 5, 3, 3> y) {
    const auto a = nn::conv2d<48, {5, 4}, nn::conv{.stride = {2, 1}, .padding = 2, .padding_after = {0, 3}}>(p / 0, x);
    const auto b = nn::max_pool2d<nn::pool{.kernel = 3, .stride = {1, 2}, .padding = 1, .ceil_mode = true}>(tanh(a));
    const auto c = nn::conv2d<48, 3, nn::conv{.padding = 2, .dilation = 2, .groups = 48}>(p / 1, b);
    const auto d = nn::conv2d<34, 4, nn::conv{.dilation = {1, 2}, .groups = 2}>(p / 2, c * b);
    const auto e =
        nn::avg_pool2d<nn::pool{.kernel = 4, .padding = 1, .ceil_mode = true, .count_include_pad = false}>(d);
    y = nn::conv2d<5, 1>(p / 3, e)(whole, whole, range<0, 3>);
}

constexpr void sequence(params p, in<double, m, 130, n + 2> x, out<double, m, 33> y) {
    const auto scaled = nn::conv1d<33, 3>(p / 0, x) * p.get<double, 33, 1>("scale", init::uniform(1, 2));
    y = sum<2>(1 - scaled);
}

constexpr void deep(params p, in<float, 1, 300, 4, 5> x, out<float, 1, 32, 2, 3> y) {
    y = nn::conv2d<32, 3, nn::conv{.stride = 2, .padding = 1}>(p / 1, nn::conv2d<40, 3, same>(p / 0, x));
}

constexpr void one_layer(params p, in<float, 1, 16, 6, 6> x, out<float, 1, 32, 6, 6> y) {
    y = nn::conv2d<32, 3, same>(p, x);
}

constexpr void read_twice(params p, in<float, 1, 16, 6, 6> x, out<float, 1, 32, 6, 6> y) {
    const auto raw = nn::conv2d<32, 3, same>(p, x);
    y = raw * 2 + flip<1>(raw) + nn::conv2d<32, 1>(p / 1, x) * p.get<float, 6>("columns");
}

constexpr void demanding(params p, in<float, 1, 16, 6, 6> x, out<float, 1, 32, 6, 6> y) {
    y = must<mode::in_place>(tanh(nn::conv2d<32, 3, same>(p / 0, x)));
    y += must<mode::add_to>(nn::conv2d<32, 1>(p / 1, x));
}

}  // namespace

TEST_CASE("a residual block gives the reference's results at any size") {
    static_assert(turned_calls<residual> == 2 && turned_calls<residual, without<gain::channels_last>> == 0);
    for (const auto& [rows, columns] : {std::pair<std::size_t, std::size_t>{1, 1}, {2, 7}, {13, 12}})
        check_on<residual>(waves<float>(rows * columns * 38), rows * columns * 140, given(n, rows), given(m, columns));
}

TEST_CASE("strides, dilation, groups and poolings keep the channels last") {
    static_assert(turned_calls<mixed> == 5 && turned_calls<deep> == 2);
    check_on<mixed>(waves<float>(std::size_t{3} * 31 * 26), 45);
    check_on<deep>(waves<float>(6000), 192);
}

TEST_CASE("packed convolutions agree on a target with tiny blocks") {
    static_assert(turned_calls<mixed, tuned_for<tiny>> == 6);
    check_on<mixed, float, tuned_for<tiny>>(waves<float>(std::size_t{3} * 31 * 26), 45);
    check_on<residual, float, tuned_for<tiny>>(waves<float>(std::size_t{9} * 8 * 38), std::size_t{9} * 8 * 140,
                                               given(n, 9), given(m, 8));
}

TEST_CASE("a sequence is an image of one row, and a batch may be empty") {
    static_assert(turned_calls<sequence> == 1);
    check_on<sequence>(waves<double>(std::size_t{3} * 130 * 42), 99, given(m, 3), given(n, 40));
    check_on<sequence>(waves<double>(0), 0, given(m, 0), given(n, 40));
}

TEST_CASE("only what scales whole channels of a result that has no other reader is folded") {
    check_on<read_twice>(waves<float>(576), 1152);
}

TEST_CASE("what must asks for still holds") {
    static_assert(turned_calls<demanding> == 0);
    check_on<demanding>(waves<float>(576), 1152);
}

TEST_CASE("an infinity stays one, and reaches only its own windows") {
    floats x = waves<float>(576);
    x[14] = INFINITY, x[575] = NAN;
    check_on<one_layer>(x, 1152);
}

TEST_CASE("packed weights follow the store") {
    weights store = weights_for<one_layer, float>();
    program<one_layer> run;
    floats got(1152), wanted(1152);
    run(store, waves<float>(576), got);
    store.set("weight", waves<float>(4608), {32, 16, 3, 3});
    run(store, waves<float>(576), got);
    program<one_layer, reference>()(store, waves<float>(576), wanted);
    check_close(got, wanted);
}
