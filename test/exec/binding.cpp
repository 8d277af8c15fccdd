#include <harness/agree.hpp>
#include <harness/words.hpp>

using namespace weft;
using namespace harness;

namespace {

constexpr void twice(in<float, n> x, out<float, n> y) { y = 2 * x; }

template <layout Order>
constexpr void doubled(in<float, n, m, Order> x, out<float, n, m, Order> y) {
    y = 2 * x;
}

constexpr void trimmed(in<float, n - 2> x, out<float, n> y) { y = pad<0, 1, 1>(x); }
constexpr void greatest(in<float, n> x, out<float> y) { y = max(x); }
constexpr void outer_cube(in<float, n, any_stride> x, out<float> y) { y = sum(cumsum<0>(broadcast<n, n, n>(x))); }
constexpr void odd_length(in<float, 2 * n + 1> x, out<float> y) { y = x(n); }

/// Adds up the bytes of its operand, as a library might.
struct byte_sum {
    static tensor<std::int64_t> shape(tensor<bool, n>);
    static void run(auto y, auto x) {
        std::int64_t total = 0;
        for (std::int64_t i = 0; i < x.size(); ++i)
            total += *reinterpret_cast<const unsigned char*>(x.data() + i * x.stride(0));
        y() = total;
    }
};

constexpr void truths(in<bool, n> a, in<bool, n> b, in<bool> flag, in<std::int64_t, 6> rows,
                      out<std::int64_t, 6> counts, out<float, n> numbers, out<bool, n> copy, out<bool, 6> taken) {
    counts(0) = sum(a);
    counts(1) = sum(!a);
    counts(2) = sum(a & b);
    counts(3) = sum(a == b);
    counts(4) = sum(a & flag);
    counts(5) = op<byte_sum>(a);
    numbers = cast<float>(a) + cast<float>(flag);
    copy = a;
    taken = take<0>(a, rows);
}

template <class Program>
void check_truths() {
    using bytes = std::vector<unsigned char>;
    const auto bools = [](bytes& memory) { return std::span(reinterpret_cast<bool*>(memory.data()), memory.size()); };
    bytes a;
    bytes b;
    for (int i = 0; i < 9; ++i) {
        a.insert(a.end(), {0xff, 0, 2, 0x80});
        b.insert(b.end(), {1, 0, 4, 0});
    }
    const bytes before = a;
    bytes flag{0xfe};
    bytes copy(36);
    bytes taken(6);
    longs counts(6);
    floats numbers(36);
    Program()(bools(a), bools(b), bools(flag), longs{3, 2, 1, 0, 0, 35}, counts, numbers, bools(copy), bools(taken));
    CHECK(counts == longs{27, 9, 18, 27, 27, 27});
    CHECK(taken == bytes{1, 1, 0, 1, 1, 1});
    CHECK(std::ranges::count(numbers, 2.0f) == 27);
    CHECK(std::ranges::count(copy, 1) == 27);
    CHECK(a == before);
}

/// Says whether `detail::overlap` and a listing of the bytes agree on two random arrays.
bool overlap_is_exact(std::mt19937& random) {
    std::vector<int> owners[2] = {std::vector<int>(4000), std::vector<int>(4000)};
    detail::footprint arrays[2] = {};
    for (std::size_t i = 0; i < 2; ++i) {
        const auto pick = [&](unsigned count) { return static_cast<std::int64_t>(random() % count); };
        const int size = pick(2) == 0 ? 4 : 8;
        detail::footprint& a =
            arrays[i] = {pick(12) * size, 0, size, 2, {pick(20) * size, pick(6) * size}, {pick(4) + 1, pick(4) + 1}};
        a.end = a.low + a.stride[0] * a.last[0] + a.stride[1] * a.last[1] + size;
        for (std::int64_t j = 0; j < (a.last[0] + 1) * (a.last[1] + 1) * size; ++j)
            ++owners[i][static_cast<std::size_t>(a.low + j % size + j / size % (a.last[0] + 1) * a.stride[0] +
                                                 j / size / (a.last[0] + 1) * a.stride[1])];
    }
    bool shared = false;
    bool repeated = false;
    for (std::size_t byte = 0; byte < 4000; ++byte)
        shared = shared || owners[0][byte] * owners[1][byte] > 0, repeated = repeated || owners[0][byte] > 1;
    return shared == (overlap(arrays[0], arrays[1]) == detail::sharing::yes) &&
           repeated == (overlap_within(arrays[0]) == detail::sharing::yes);
}

}  // namespace

TEST_CASE("every contiguous range binds") {
    program<twice> run;
    const float c_array[2] = {1, 2};
    std::array<float, 2> array{};
    floats vector(2);
    run(c_array, array);
    run(array, std::span(vector));
    CHECK(vector == floats{4, 8});
}

TEST_CASE("any byte but 0 is a true bool") {
    check_truths<program<truths>>();
    check_truths<program<truths, reference>>();
}

TEST_CASE("a nested C array keeps its shape, unless its port is flat") {
    const float x[2][3] = {};
    float y[3][2] = {};
    CHECK(says(program<doubled<row_major>>().try_run(x, y), "the argument is [3, 2], and the port [2, 3]"));
    CHECK(program<twice>().try_run(x, y).ok());
}

TEST_CASE("a refusal names the graph, the port and both figures, and writes nothing") {
    floats y(999, 7);
    CHECK_THROWS_AS(program<twice>()(floats(1000), y), call_error);
    CHECK(says(program<twice>().try_run(floats(1000), y),
               "twice: port 1 (the 2nd, out): it has 999 elements, but needs 1000, with n = 1000"));
    CHECK(y == floats(999, 7));
}

TEST_CASE("dims follow from sizes, views and givens") {
    program<doubled<row_major>> run;
    const floats x{1, 2, 3, 4, 5, 6};
    floats y(6);
    CHECK(says(run.try_run(x, y), "the dim n does not follow from the arguments"));
    CHECK(run.try_run(given(m, 3U), x, y).ok());
    CHECK(run.try_run(x, view(y.data(), {std::size_t{3}, 2})).ok());
    CHECK(says(run.try_run(given(n, 4), x, y), "it has 6 elements, but needs 8"));
    CHECK(says(run.try_run(given(n, 2), given(n, 3), x, y), "n is given as 2 and as 3"));
    CHECK(says(run.try_run(view(x.data(), {2, 3}), view(y.data(), {3, 2})), "axis 0 has extent 3, but needs 2"));
    float middle = 0;
    program<odd_length>()(floats{1, 2, 3, 4, 5}, middle);
    CHECK(middle == 3);
    CHECK(says(program<odd_length>().try_run(x, middle), "it has 6 elements, but needs 7"));
}

TEST_CASE("negative, overflowing and empty extents are refused where they must be") {
    floats x(1);
    float y = 0;
    CHECK(says(program<twice>().try_run(given(n, -1), floats(1), x), "negative"));
    CHECK(says(program<twice>().try_run(view(&y, {-1}), view(x.data(), {-1})), "negative"));
    CHECK(says(program<trimmed>().try_run(given(n, 1), floats(), x), "negative extent -1"));
    CHECK(says(program<outer_cube>().try_run(view(x.data(), {3'000'000}, {0}), y), "overflows"));
    CHECK(says(program<outer_cube>().try_run(view(x.data(), {4}, {INT64_MAX / 2}), y), "overflows"));
    CHECK(says(program<greatest>().try_run(floats(), y), "over no elements"));
    CHECK(says(program<greatest>().try_run(view(static_cast<float*>(nullptr), {2}), y), "null"));
    floats nothing;
    CHECK(program<twice>().try_run(floats(), nothing).ok());
}

TEST_CASE("a layout that the port does not take is refused, naming the tag") {
    floats x(24);
    floats y(6);
    CHECK(says(program<doubled<row_major>>().try_run(view(x.data(), {2, 3}, col_major), y), "col_major"));
    CHECK(says(program<doubled<col_major>>().try_run(view(x.data(), {2, 3}), y), "row_major"));
    CHECK(says(program<doubled<row_major>>().try_run(view(x.data(), {2, 3}, {6, 2}), y), "any_stride"));
    CHECK(says(program<twice>().try_run(view(&x[5], {6}, {-1}), y), "any_stride"));
}

TEST_CASE("padded, strided and reversed memory gives what a packed copy does") {
    agree<doubled<row_major>>();
    agree<doubled<col_major>>();
    agree<doubled<any_stride>>();
    floats y(6);
    const floats x{1, 4, 2, 5, 3, 6};
    program<doubled<any_stride>>()(view(x.data(), {2, 3}, col_major), y);
    CHECK(y == floats{2, 4, 6, 8, 10, 12});
}

TEST_CASE("memory that is written may not overlap another argument, or itself") {
    floats x{1, 2, 3, 4};
    program<twice> run;
    run(view(x.data(), {2}), view(&x[2], {2}));
    for (int attempt = 0; attempt < 2; ++attempt)
        CHECK(says(run.try_run(view(x.data(), {2}), view(&x[1], {2})), "overlaps port 0"));
    CHECK(says(run.try_run(x, x), "overlaps port 0"));
    CHECK(says(program<doubled<row_major>>().try_run(floats(4), view(x.data(), {2, 2}, {1, 1})), "overlaps itself"));
    CHECK(x == floats{1, 2, 2, 4});
}

TEST_CASE("interleaved fields and neighbouring blocks of one array are accepted") {
    floats x{1, 0, 2, 0, 3, 0, 4, 0};
    program<doubled<any_stride>>()(view(x.data(), {2, 2}, {4, 2}), view(&x[1], {2, 2}, {4, 2}));
    CHECK(x == floats{1, 2, 2, 4, 3, 6, 4, 8});
    program<doubled<row_major>>()(view(x.data(), {2, 2}, {4, 1}), view(&x[2], {2, 2}, {4, 1}));
    CHECK(x == floats{1, 2, 2, 4, 3, 6, 6, 12});
}

TEST_CASE("the test for overlap is exact") {
    std::mt19937 random(1);
    for (int i = 0; i < 5000; ++i) REQUIRE(overlap_is_exact(random));
}
