#include <harness/agree.hpp>
#include <harness/shorts.hpp>
#include <string_view>

// What follows from the table of element types.

using namespace weft;
using namespace harness;

namespace {

using detail::element_type;

/// Folds all of `y`, which is the same as `z` if `zero` is 0.
template <class T>
constexpr void folds(in<T> zero, out<T, 3> y, out<T, 3> z) {
    const auto results = [](auto from, auto& to) {
        const auto most = from + detail::greatest_value<T>;
        to(0) = most + 1;
        to(1) = abs(-most * 3);
        to(2) = cast<T>(cast<double>(most) * 0.25 - 300);
    };
    results(full_like(zero, 0), y);
    results(zero, z);
}

constexpr void weighted(params p, in<std::int16_t, 2> x, out<std::int16_t, 2> y) {
    y = matmul(x, p.get<std::int16_t, 2, 2>("w", init::constant(300)));
}

}  // namespace

TEST_CASE("each row leads from its enumerator to its type and back") {
    int rows = 0;
    for (const detail::element_facts& each : detail::all_elements.by_type) {
        if (each.type == element_type::invalid || is_complex(each.type)) continue;
        ++rows;
        detail::with_type(each.type, [&]<class T>(T) {
            INFO(each.names.c);
            CHECK(detail::type_of<T> == each.type);
            CHECK(size_of(each.type) == sizeof(T));
            CHECK(is_floating(each.type) == std::is_floating_point_v<T>);
            CHECK(is_storage_only(each.type) == detail::half_precision<T>);
            CHECK(detail::from_bits<T>(least_of(each.type)) <= std::numeric_limits<T>::lowest());
            CHECK(detail::from_bits<T>(greatest_of(each.type)) >= std::numeric_limits<T>::max());
            CHECK(detail::dlpack_type(static_cast<int>(each.names.dlpack), 8 * int{sizeof(T)}) == each.type);
            CHECK(accumulator_of(each.type) != element_type::invalid);
        });
    }
    CHECK(rows == detail::element_type_count);
    CHECK(detail::dlpack_type(5, 128) == detail::type_of<std::complex<double>>);
    CHECK(detail::type_of<char> == element_type::invalid);
}

TEST_CASE("the fault of an unknown element type lists the known ones") {
    const detail::fault problem = detail::check_domain("cast", detail::ops::domain::any, detail::type_of<char>);
    const std::string_view words = problem.words.chars;
    CHECK(words.find(": use float, double, int32_t, ") != words.npos);
    CHECK(words.find(" or ") != words.npos);
}

TEST_CASE_TEMPLATE("integer constants fold to what a kernel computes", T, std::int16_t, std::int32_t, std::uint8_t,
                   std::uint64_t) {
    std::vector<T> y(3);
    std::vector<T> z(3);
    program<folds<T>>()(T{0}, y, z);
    CHECK(y == z);
    CHECK(y[0] == std::numeric_limits<T>::min());
}

TEST_CASE("int16_t wraps, saturates from floating point, and adds up in 64 bits") {
    const auto check = [](auto run) {
        shorts y(4 * 5);
        std::vector<double> back(5);
        longs totals(5);
        run(shorts{32767, -32768, -7, 300, 1}, shorts{1, -1, 2, 300, 0}, floats{1e9F, -1e9F, -1.9F, NAN, 32767}, y,
            back, totals);
        CHECK(y == shorts{-32768, 32767,  -5, 600, 1, 32767, -32768, -14, 24464, 0,
                          32767,  -32768, -4, 1,   0, 32767, -32768, -1,  0,     32767});
        CHECK(back == std::vector<double>{32767, -32768, -7, 300, 1});
        CHECK(totals == longs{32767, 65534, 65541, 65841, 65842});
    };
    check(poisoned<short_edges>());
    check(poisoned<short_edges, reference>());
}

TEST_CASE("int16_t agrees with the reference in every kind of kernel") { agree<short_kernels>(); }

TEST_CASE("int16_t serves as weights") {
    program<weighted> run;
    weights store;
    run.initialize(store, 1);
    shorts y(2);
    run(store, shorts{100, 10}, y);
    CHECK(store.get<std::int16_t>("w")[3] == 300);
    CHECK(y == shorts{-32536, -32536});
}
