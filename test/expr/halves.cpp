#include <harness/halves.hpp>

using namespace weft;
using namespace harness;

namespace {

using halves = std::vector<float16>;

constexpr void has_two_readers(params p, in<float, n, 300> x, out<float, n, 300> y, out<float, 300> z) {
    const auto w = cast<float>(p.get<float16, 300, 300>("w"));
    y = x * w(0);
    z = sum<0>(w * x(0)) + max<1>(w - x(1));
}

static_assert(plan<multiplies_halves<float16>>.temporaries == 0);
static_assert(plan<has_two_readers>.workspace_bytes(given(n, 2)) < 10'000);

/// The products of a language model, on weights that are `Stored`.
template <class Stored>
constexpr void decodes(params p, in<float, n, 70> x, in<std::int32_t, n> tokens, out<float, 2, n, 150> y,
                       out<float, 150> one) {
    const auto w = cast<float>(p.get<Stored, 70, 150>("w"));
    const auto table = cast<float>(p.get<Stored, 150, 70>("table"));
    y(0) = matmul(x, w) + cast<float>(p.get<Stored, 150>("bias"));
    y(1) = matmul(x, transpose(table));
    one = matmul(table, take<0>(table, tokens)(0));
}

constexpr void loops_over(in<bfloat16, m, m> w, in<float16, 3, m, m> layers, in<float, m> x, out<float, m> y) {
    const auto looped = repeat<2>(x, [&](auto it) { return tanh(matmul(it, transpose(cast<float>(w)))); });
    y = scan<0>(looped, cast<float>(layers), [](auto it, auto layer) {
            return std::pair{tanh(matmul(layer, it)), it};
        }).first;
}

constexpr void by_items(in<bfloat16, terms, m> w, in<float16, n, terms> x, out<float, n, m> y) {
    y = vmap([&](auto row) { return matmul(cast<float>(row), cast<float>(w)); })(x);
}

constexpr void derives(in<float16, 3> h, in<float, 3> x, in<std::int8_t, 4> rows, out<float16, 3> by_h,
                       out<float, 3> by_x, out<float> along, out<float16, 3> by_capture) {
    const auto rounded = cast<float>(cast<bfloat16>(x));
    const auto loss = sum(cast<float>(take<0>(h, rows))) + sum(cast<float>(broadcast<2, 3>(h)) * rounded * x);
    const auto [dh, dx] = grad(loss, h, x);
    by_h = dh;
    by_x = dx;
    along = jvp(loss, h, h);
    by_capture = grad(sum(repeat<3000>(x, [&](auto it) { return it + cast<float>(where(it < 1e9F, h, 0)); })), h);
}

constexpr void has_literals(in<float16> x, out<float16, 5> y) {
    constexpr float16 table[] = {0.1, -2};
    y = concat<0>(constant(x, table), pad<0, 1, 1>(expand_dims<0>(x), float16(7)));
    y(0) = cast<float16>(full_like(cast<double>(x), 1 + 0x1p-11 + 0x1p-40));
}

const std::initializer_list<dim_values> shapes = {
    {{"n", 1}, {"terms", 1}, {"m", 1}},  {{"n", 2}, {"terms", 37}, {"m", 150}},
    {{"n", 29}, {"terms", 5}, {"m", 7}}, {{"n", 7}, {"terms", 300}, {"m", 83}},
    {{"n", 3}, {"terms", 0}, {"m", 17}}, {{"n", 13}, {"terms", 12}, {"m", 33}}};

}  // namespace

TEST_CASE("views, joins, where, indices and carries move 16 bits as the reference does") { agree<moves_halves>(); }

TEST_CASE("products read narrow operands as the reference does") {
    agree<multiplies_halves<float16>>(shapes);
    agree<by_items>(shapes);
}

TEST_CASE("narrow weights give the bits of wide ones, and their packed copies take half the memory") {
    program<decodes<bfloat16>> narrow;
    program<decodes<float>, without<gain::inlining>> wide;
    weights narrow_store;
    weights wide_store;
    std::mt19937 random(1);
    const auto some = [&](std::size_t count) {
        std::vector<bfloat16> drawn(count);
        for (bfloat16& each : drawn) each = std::normal_distribution<float>()(random);
        return drawn;
    };
    const auto add = [&](const char* name, std::size_t count, std::initializer_list<detail::any_integer> extents) {
        const std::vector<bfloat16> drawn = some(count);
        narrow_store.set(name, drawn, extents);
        wide_store.set(name, floats(drawn.begin(), drawn.end()), extents);
    };
    add("w", 10500, {70, 150});
    add("table", 10500, {150, 70});
    add("bias", 150, {150});
    for (const std::size_t rows : {1U, 11U}) {
        const std::vector<bfloat16> drawn = some(rows * 70);
        const floats x(drawn.begin(), drawn.end());
        const std::vector<std::int32_t> tokens(rows, 149);
        floats got = nans(2 * rows * 150);
        floats wanted = got;
        floats got_one = nans(150);
        floats wanted_one = got_one;
        narrow(narrow_store, x, tokens, got, got_one);
        wide(wide_store, x, tokens, wanted, wanted_one);
        CHECK(got == wanted);
        CHECK(got_one == wanted_one);
    }
    constexpr std::size_t panels = std::size_t{2} * 70 * 192;
    CHECK(plan<decodes<bfloat16>>.workspace_bytes(given(n, 11)) + panels * sizeof(bfloat16) <=
          plan<decodes<float>, without<gain::inlining>>.workspace_bytes(given(n, 11)));
}

TEST_CASE("a loop reads what it captures and slices without a wide copy") {
    agree<loops_over>({{{"m", 21}}});
    CHECK(plan<loops_over>.workspace_bytes(given(m, 1000)) < 100'000);
}

TEST_CASE("gradients pass through casts, and add up in float") {
    const auto check = [](auto run) {
        halves by_h(3);
        halves by_capture(3);
        floats by_x = nans(3);
        float along = 0;
        run(halves{1, 2, -0.5}, floats{1, 2, 3}, std::vector<std::int8_t>{2, 0, 2, 2}, by_h, by_x, along, by_capture);
        CHECK(floats(by_h.begin(), by_h.end()) == floats{3, 8, 21});
        CHECK(by_x == floats{4, 16, -6});
        CHECK(along == 8.5F);
        CHECK(floats(by_capture.begin(), by_capture.end()) == floats{3000, 3000, 3000});
    };
    check(poisoned<derives>());
    check(poisoned<derives, reference>());
}

TEST_CASE("literals, tables and folded constants round once") {
    halves y(5);
    program<has_literals>()(float16(3), y);
    CHECK(floats(y.begin(), y.end()) == floats{1 + 0x1p-10F, -2, 7, 3, 7});
}
