#include <doctest/doctest.h>

#include <array>
#include <harness/words.hpp>
#include <weft/weft.hpp>

#if __has_include(<Eigen/Core>)
#include <Eigen/Core>
#endif
#if __has_include(<experimental/mdspan>)
#include <experimental/mdspan>
#endif
#if defined(WEFT_WITH_KOKKOS)
#include <Kokkos_Core.hpp>
#endif
#if __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>
#endif

using namespace weft;
using harness::says;

namespace {

constexpr auto m = dim<"m">;
constexpr auto n = dim<"n">;

template <layout Order>
constexpr void twice(in<double, m, n, Order> x, out<double, m, n, Order> y) {
    y = 2 * x;
}

constexpr void total(in<double, n, any_stride> x, out<double> y) { y = sum(x); }

template <layout Order>
using doubler = program<twice<Order>, reference>;
using adder = program<total, reference>;

using detail::reason;
constexpr const auto& ports = detail::kept_plan<twice<any_stride>, detail::table_list<>, reference>;

/// The compile error, if any, of passing an `Argument` for a port of `twice`.
template <class Argument>
constexpr reason error_for(int port) {
    constexpr auto traits = __builtin_bit_cast(detail::argument_traits, (detail::traits_of<ports, Argument>()));
    return detail::check_argument(traits, ports, port).why;
}

}  // namespace

#if __has_include(<Eigen/Core>)

using Eigen::MatrixXd;

static_assert(error_for<Eigen::Block<MatrixXd>>(1) == reason::none);
static_assert(error_for<MatrixXd>(0) == reason::none && error_for<MatrixXd>(1) == reason::argument_not_writable);
static_assert(error_for<const MatrixXd&>(1) == reason::argument_not_writable);
static_assert(error_for<Eigen::Block<const MatrixXd>>(1) == reason::argument_not_writable);
static_assert(error_for<Eigen::Map<const MatrixXd>&>(1) == reason::argument_not_writable);
static_assert(error_for<Eigen::Ref<const MatrixXd>&>(1) == reason::argument_not_writable);
static_assert(error_for<Eigen::MatrixXf&>(0) == reason::argument_type);
static_assert(error_for<decltype(MatrixXd() + MatrixXd())>(0) == reason::argument_unevaluated);
static_assert(error_for<decltype(MatrixXd() * MatrixXd())>(0) == reason::argument_unevaluated);

TEST_CASE("eigen: matrices, blocks, maps and references bind in their own order") {
    const MatrixXd x{{1, 2, 3}, {4, 5, 6}};
    MatrixXd y = MatrixXd::Zero(4, 4);
    doubler<col_major> run;
    run(x, y.block(1, 1, 2, 3));
    CHECK((y(1, 2) == 4 && y(2, 1) == 8 && y.sum() == 42));
    CHECK(says(doubler<row_major>().try_run(x, y.block(1, 1, 2, 3)), "col_major"));

    Eigen::Array<double, 3, 2, Eigen::RowMajor> turned;
    doubler<row_major>()(x.transpose(), turned);
    CHECK((turned(0, 1) == 8 && turned(2, 0) == 6));

    double spaced[12] = {};
    doubler<any_stride>()(Eigen::Ref<const MatrixXd>(x), Eigen::Map<MatrixXd, 0, Eigen::Stride<4, 2>>(spaced, 2, 3));
    CHECK((spaced[1] == 0 && spaced[2] == 8 && spaced[4] == 4 && spaced[10] == 12));
    CHECK(doubler<col_major>().try_run(MatrixXd(0, 3), y.topLeftCorner(0, 3)).ok());
}

TEST_CASE("eigen: vectors bind ports of rank 1 and of rank 2") {
    MatrixXd x{{1, 2, 3}, {4, 5, 6}};
    std::array<double, 4> sums{};
    adder add;
    add(x.row(1), sums[0]), add(x.col(2), sums[1]), add(x.diagonal(), sums[2]), add(Eigen::Vector2d(7, 1), sums[3]);
    CHECK(sums == std::array<double, 4>{15, 9, 6, 8});
    doubler<col_major>()(x.row(0), x.row(1));
    CHECK((x(1, 0) == 2 && x(1, 2) == 6));
}

#endif
#if __has_include(<experimental/mdspan>)

namespace md = std::experimental;
using grid = md::dextents<int, 2>;

struct every_other : md::default_accessor<double> {
    static double& access(double* data, std::size_t index) { return data[2 * index]; }
};

struct tiled {
    template <class Extents>
    struct mapping : md::layout_right::mapping<Extents> {
        static constexpr bool is_always_strided() { return false; }
    };
};

static_assert(error_for<md::mdspan<double, grid>>(1) == reason::none);
static_assert(error_for<md::mdspan<const double, grid>&>(1) == reason::argument_not_writable);
static_assert(error_for<md::mdspan<double, md::dextents<int, 3>>>(0) == reason::argument_rank);
static_assert(error_for<md::mdspan<double, grid, md::layout_right, every_other>>(0) == reason::argument_unstrided);
static_assert(error_for<md::mdspan<double, grid, tiled>>(0) == reason::argument_unstrided);

TEST_CASE("mdspan: every strided layout binds") {
    const double x[] = {1, 2, 3, 4, 5, 6};
    std::array<double, 6> y{};
    const md::mdspan<const double, md::extents<std::size_t, 2, 3>> rows(x);
    const md::mdspan<double, grid, md::layout_left> columns(y.data(), 2, 3);
    doubler<any_stride>()(rows, columns);
    CHECK(y == std::array<double, 6>{2, 8, 4, 10, 6, 12});
    CHECK(says(doubler<row_major>().try_run(rows, columns), "col_major"));

    using line = md::dextents<int, 1>;
    const md::layout_stride::mapping<line> odd(line(3), std::array{2});
    adder()(md::mdspan<const double, line, md::layout_stride>(x, odd), md::mdspan<double, md::extents<int>>(&y[1]));
    CHECK(y[1] == 9);
}

#endif
#if defined(WEFT_WITH_KOKKOS)

using left_view = Kokkos::View<double**, Kokkos::LayoutLeft>;
using right_view = Kokkos::View<double**, Kokkos::LayoutRight>;

/// Kokkos takes a space that it does not know for one that the host cannot reach.
struct far_space {
    using memory_space = far_space;
    using execution_space = Kokkos::DefaultHostExecutionSpace;
    using device_type = Kokkos::Device<execution_space, far_space>;
    using size_type = std::size_t;
    static constexpr const char* name() { return "far"; }
};

/// From Kokkos 4 on the rank is an object, and later views have the members of an mdspan too.
struct later_view : left_view {
    static constexpr std::integral_constant<std::size_t, 2> rank{};
    using accessor_type = far_space;
    int mapping() const;
    int data_handle() const;
};

static_assert(error_for<later_view>(1) == reason::none);
static_assert(error_for<left_view>(1) == reason::none && error_for<const right_view&>(1) == reason::none);
static_assert(error_for<Kokkos::View<const double**>&>(1) == reason::argument_not_writable);
static_assert(error_for<Kokkos::View<float**>>(0) == reason::argument_type);
static_assert(error_for<Kokkos::View<double*>>(0) == reason::argument_rank);
static_assert(error_for<Kokkos::View<double**, Kokkos::MemoryTraits<Kokkos::Atomic>>>(1) == reason::argument_unstrided);

struct with_kokkos {
    with_kokkos() { static const Kokkos::ScopeGuard started{settings()}; }

#if KOKKOS_VERSION < 30700
    using settings = Kokkos::InitArguments;
#else
    using settings = Kokkos::InitializationSettings;
#endif

    /// Doubles a numbered `x` into `y`, and reads both as Kokkos does.
    template <layout Order>
    static bool doubles(const auto& x, const auto& y) {
        const auto for_all = [&](auto holds) {
            bool all = true;
            for (int i = 0; i < x.extent_int(0); ++i)
                for (int j = 0; j < x.extent_int(1); ++j) all = holds(i, j) && all;
            return all;
        };
        for_all([&](int i, int j) { return (x(i, j) = 1 + 1000 * i + j) > 0; });
        const typename std::remove_cvref_t<decltype(x)>::const_type constant = x;
        doubler<Order>()(constant, y);
        return for_all([&](int i, int j) { return y(i, j) == 2 * x(i, j); });
    }
};

TEST_CASE_FIXTURE(with_kokkos, "kokkos: views bind in both layouts, with padding too") {
    const left_view x("x", 2, 3);
    const right_view y("y", 2, 3);
    CHECK(doubles<col_major>(x, left_view("z", 2, 3)));
    CHECK(doubles<row_major>(y, Kokkos::View<double[2][3], Kokkos::LayoutRight>("z")));
    CHECK(doubles<any_stride>(x, y));
    CHECK(says(doubler<row_major>().try_run(x, y), "col_major"));
    CHECK(says(doubler<any_stride>().try_run(x, right_view("z", 3, 2)), "extent"));
    CHECK(doubler<col_major>().try_run(left_view(), left_view("empty", 0, 0)).ok());

    const left_view tall(Kokkos::view_alloc("tall", Kokkos::AllowPadding), 101, 3);
    const right_view wide(Kokkos::view_alloc("wide", Kokkos::AllowPadding), 3, 101);
    REQUIRE((tall.stride(1) > 101 && wide.stride(0) > 101));
    CHECK(doubles<col_major>(tall, left_view("z", 101, 3)));
    CHECK(doubles<row_major>(right_view("z", 3, 101), wide));
}

TEST_CASE_FIXTURE(with_kokkos, "kokkos: subviews, free strides and rank 0 bind") {
    const left_view x("x", 2, 3), canvas("canvas", 4, 5);
    x(1, 2) = 3;
    doubler<col_major> run;
    run(x, Kokkos::subview(canvas, std::pair(1, 3), std::pair(1, 4)));
    CHECK(canvas(2, 3) == 6);

    const Kokkos::View<double***, Kokkos::LayoutRight> block("block", 2, 3, 4);
    const Kokkos::View<double**, Kokkos::LayoutStride> spaced("spaced", Kokkos::LayoutStride(2, 2, 3, 7));
    CHECK(doubles<any_stride>(Kokkos::subview(block, Kokkos::ALL, Kokkos::ALL, 2), spaced));

    const Kokkos::View<double> result("result");
    adder()(Kokkos::subview(spaced, 0, Kokkos::ALL), result);
    CHECK(result() == 12);
    adder()(Kokkos::subview(block, 0, Kokkos::ALL, 2), Kokkos::subview(canvas, 3, 4));
    CHECK(canvas(3, 4) == 6);
    CHECK(says(adder().try_run(Kokkos::subview(x, 0, Kokkos::ALL), Kokkos::View<double>()), "null"));
}

TEST_CASE_FIXTURE(with_kokkos,
                  "kokkos: memory that the host cannot reach is refused, even after a view that it could") {
    const left_view x("x", 2, 3), y("y", 2, 3);
    const Kokkos::View<double**, Kokkos::LayoutLeft, far_space, Kokkos::MemoryUnmanaged> far(y.data(), 2, 3);
    doubler<col_major> run;
    run(x, y);
    CHECK(says(run.try_run(x, far), "the host cannot reach"));
    CHECK(run.try_run(x, y).ok());
}

#endif
#if __has_include(<dlpack/dlpack.h>)

struct dlpack_pair {
    double from[7] = {-1, 1, 2, 3, 4, 5, 6};
    std::array<double, 6> to{};
    std::int64_t shape[2] = {2, 3}, by_column[2] = {1, 2};
    DLTensor x{from, {kDLCPU, 0}, 2, {kDLFloat, 64, 1}, shape, nullptr, sizeof(double)};
    DLTensor y{to.data(), {kDLCPU, 0}, 2, {kDLFloat, 64, 1}, shape, by_column, 0};
    doubler<any_stride> run;
};

TEST_CASE_FIXTURE(dlpack_pair, "dlpack: tensors bind with offsets, with strides and without") {
    DLManagedTensor managed{y, nullptr, nullptr};
    run(x, &managed);
    CHECK(to == std::array<double, 6>{2, 8, 4, 10, 6, 12});
    x.ndim = 1, y.ndim = 0, y.shape = nullptr;
    adder()(&x, y);
    CHECK(to[0] == 3);
}

TEST_CASE_FIXTURE(dlpack_pair, "dlpack: a tensor that does not fit is refused, even after one that did") {
    const auto refuses = [&](auto change, const char* words) {
        DLTensor changed = x;
        change(changed), run(x, y);
        return says(run.try_run(changed, y), words) && run.try_run(view(from + 1, {2, 3}), y).ok();
    };
    CHECK(refuses([](DLTensor& it) { it.dtype.bits = 32; }, "takes double, not float"));
    CHECK(refuses([](DLTensor& it) { it.dtype.code = kDLInt; }, "takes double, not int64_t"));
    CHECK(refuses([](DLTensor& it) { it.dtype.code = kDLComplex; }, "takes double, not complex64"));
    CHECK(refuses([](DLTensor& it) { it.dtype.lanes = 4; }, "4 lanes"));
    CHECK(refuses([](DLTensor& it) { it.ndim = 1; }, "rank 2, not 1"));
    CHECK(refuses([](DLTensor& it) { it.device.device_type = kDLCUDA; }, "device of type 2"));
    CHECK(refuses([](DLTensor& it) { it.shape = nullptr; }, "null"));
    CHECK(refuses([](DLTensor& it) { it.data = nullptr; }, "null"));
    CHECK(says(run.try_run(static_cast<DLManagedTensor*>(nullptr), y), "null"));
}

TEST_CASE("dlpack: integers of 16 bits bind as int16_t") {
    std::int16_t x[] = {-300, 2};
    std::int64_t size = 2;
    const DLTensor passed{x, {kDLCPU, 0}, 1, {kDLInt, 16, 1}, &size, nullptr, 0};
    program<[](var<std::int16_t, n> v) { update(v, v * v); }, reference>()(passed);
    CHECK((x[0] == 24464 && x[1] == 4));
}

TEST_CASE("dlpack: the two floating types of 16 bits are told apart") {
    bfloat16 x[] = {1.5};
    std::int64_t size = 1;
    DLTensor passed{x, {kDLCPU, 0}, 1, {kDLBfloat, 16, 1}, &size, nullptr, 0};
    program<[](in<bfloat16, n> v, out<float, n> y) { y = cast<float>(v); }, reference> run;
    float y[1] = {};
    run(passed, y);
    CHECK(y[0] == 1.5F);
    passed.dtype.code = kDLFloat;
    CHECK(says(run.try_run(passed, y), "float16"));
}

#if defined(DLPACK_MAJOR_VERSION)
TEST_CASE_FIXTURE(dlpack_pair, "versioned: a read-only tensor is only read, and a later version not at all") {
    DLManagedTensorVersioned source{{1, 0}, nullptr, nullptr, DLPACK_FLAG_BITMASK_READ_ONLY, x};
    DLManagedTensorVersioned target{{1, 1}, nullptr, nullptr, 0, y};
    run(source, &target);
    CHECK(to[1] == 8);
    CHECK(says(run.try_run(target, source), "read-only"));
    source.version.major = 2;
    CHECK(says(run.try_run(source, target), "DLPack 2"));
}
#endif

#endif
