// The passages of the manual that no example has.

#include <doctest/doctest.h>

#include <weft/export.hpp>
#include <weft/io.hpp>

using namespace weft;

constexpr auto nx = dim<"nx">;
constexpr auto ny = dim<"ny">;

constexpr void smooth(in<double, nx, ny, col_major> x, in<double> w, out<double, nx, ny, col_major> y) {
    y = (1 - w) * x + w * roll<0, 1>(x);
}

WEFT_EXPORT(smooth, smooth, x, w, y);  // the name in C, the graph, and a name for each port

namespace {

constexpr auto parts = dim<"parts">;

constexpr void scale(in<float, parts * nx> x, in<float, 2, 3> table, in<float> factor, out<float, parts> y) {
    y = factor * sum<1>(reshape<parts, nx>(x)) + sum(table);
}

constexpr void demanding(in<float, 8, 8> a, in<float, 8, 8> b, out<float, 8, 8> y) {
    tensor t = a + 1;
    t += must<mode::add_to>(matmul(a, b));  // straight into t
    t = must<mode::in_place>(tanh(t));      // over an operand, or in no memory at all
    t = must<mode::write>(exp(t));          // in a buffer of its own: fusion stops here
    y = matmul(t, b);
}

constexpr void counts(params p) {
    const auto count = p.state<float, 1>("count");
    const auto next = count + 1.0f;
    update(count, next);
}

constexpr void roots(in<double, nx> squares, out<double, nx> x) {
    const auto root = [](tensor<double> a) {
        return while_loop(
            a, [&](auto y) { return abs(y * y - a) > 1e-12 * a; }, [&](auto y) { return (y + a / y) / 2; });
    };
    x = vmap(root)(squares);
}

constexpr void excess(in<float, nx> x, out<float, nx> y, out<float> total) {
    y = x * 0.1f - min(x * 0.1f);  // exactly 0 at the minimum, however it is fused
    total = sum(x * 0.1f);         // 100,000 for a million ones, where a plain loop gets 100,958
}

constexpr void negate(in<float, nx, ny> x, out<float, nx, ny> y) { y = -x; }

}  // namespace

TEST_CASE("arguments") {
    const std::vector<float> x{1, 2, 3, 4}, table(6, 1);
    const float* const pointer = table.data();
    const std::int64_t rows = 2, columns = 3;
    std::vector<float> y(2);
    program<scale> run;
    run(given(parts, 2), x, view(pointer, {rows, columns}), 0.5f, y);
    CHECK(y == std::vector<float>{7.5, 9.5});
}

TEST_CASE("loops") {
    std::vector<double> x(2);
    program<roots, reference>()(std::vector<double>{4, 1e6}, x);
    CHECK(x[0] == doctest::Approx(2).epsilon(1e-12));
    CHECK(x[1] == doctest::Approx(1000).epsilon(1e-12));
}

TEST_CASE("numerics") {
    const std::vector<float> ones(1'000'000, 1);
    std::vector<float> y(ones.size(), 1);
    float total = 0;
    program<excess>()(ones, y, total);
    CHECK(y.back() == 0);
    CHECK(std::abs(total - 100'000) < 1);
}

TEST_CASE("modes") { CHECK(plan<demanding>.temporaries == 1); }

TEST_CASE("state, and its files") {
    weights store;
    program<counts> step;
    step.initialize(store);
    step(store);

    save_safetensors(store, "model.safetensors", {{"step", "700"}});     // the metadata is optional
    file_metadata notes = load_safetensors(store, "model.safetensors");  // a map of strings
    status outcome = try_load_safetensors(store, "model.safetensors", &notes);
    notes = load_safetensors_metadata("model.safetensors");  // reads only the header

    std::vector<std::byte> bytes;
    save_safetensors(store, bytes);

    CHECK(outcome.ok());
    CHECK(notes["step"] == "700");
    CHECK(store.get<float>("count")[0] == 1);
}

TEST_CASE(".npy") {
    const std::int64_t rows = 2, columns = 1;
    std::vector<float> y{1, 2};
    save_npy(view(y.data(), {rows, columns}), "x.npy");
    program<negate> run;
    weights store;

    npy_array<float> x = load_npy<float>("x.npy");  // or try_load_npy(x, "x.npy")
    run(x, view(y.data(), {rows, columns}));        // the call checks the shape of x
    save_npy(view(y.data(), {rows, columns}), "y.npy");

    load_npy(store, "embedding", "y.npy");  // overwrites or adds one tensor
    save_npy(store, "embedding", "embedding.npy");

    CHECK(std::ranges::equal(load_npy<float>("embedding.npy"), std::vector<float>{-1, -2}));
}
