#include <doctest/doctest.h>

#include <cstdlib>
#include <harness/author.hpp>
#include <harness/bodies.hpp>
#include <harness/grids.hpp>
#include <harness/identities.hpp>
#include <harness/run_time_plan.hpp>
#include <harness/small_tensors.hpp>
#include <harness/tiny_target.hpp>

using namespace weft;

namespace {

constexpr auto n = dim<"n">;
constexpr auto m = dim<"m">;

unsigned current_seed = 0;
bool meets_bad_indices = false;
unsigned failed_calls = 0;
unsigned unreported = 0;

/// A third of the graphs have opaque operations, and another third go through a back end too.
bool has_calls() { return current_seed % 3 > 0; }

template <class T, auto N, auto M>
void random_graph(in<T, N, N> a, in<T, N, M, any_stride> b, in<T, N> c, in<T> d, in<std::int64_t, N> indices,
                  in<std::int64_t> index, scratch<T, N, N> s, var<T, N, N> u, var<T, N, N, col_major> v, var<T, N> w,
                  acc<T, N, N> total, out<T, N, N> y, out<T, N, N, any_stride> z, out<T, N, M, col_major> x) {
    authoring::author<T, N, M> make(current_seed, has_calls(), indices, index);
    make.squares = {a, s, u, v}, make.wides = {b}, make.columns = {c, w}, make.scalars = {d};
    make.computes_indices = meets_bad_indices;
    make.write_some();
    if constexpr (std::is_floating_point_v<T>) {
        if (!has_calls() && make.below(2) == 0) {
            const auto [du, dv, dw] = grad(make.loss(), u, v, w);
            make.squares.push_back(du), make.squares.push_back(dv), make.columns.push_back(dw);
        }
    }
    y = make.any(make.squares);
    for (std::size_t count = make.below(3); count > 0; --count) make.squares.push_back(y), make.mutate(y);
    make.change(u);
    make.write_some();
    for (std::size_t count = make.below(3); count > 0; --count) make.add_to(total);
    make.change(v);
    if (make.below(2) == 0) update(w, make.any(make.columns));
    if (make.below(2) == 0) z = make.any(make.squares);
    else z(range<1, -1>) = make.any(make.squares)(range<2>);
    x = make.any(make.wides);
}

tensor<std::int64_t, n, n> any_product(tensor<std::int64_t, n, n> a, tensor<std::int64_t, n, n> b, unsigned long kind) {
    const auto weights = matmul(b, iota<n>(b));
    if (kind == 0) return b + matmul(weights, a);
    if (kind == 1) return a - matmul(transpose(a), weights);
    // These read the sums row by row, beside the matrix, though they are complete only after its last tile.
    if (kind == 2) return b + matmul(matmul(weights, a), a);
    if (kind == 3) return a + expand_dims<1>(matmul(weights, a));
    return matmul(a, b);
}

/// Stencils, sums along rows and products on one pool of tensors, whose kernels can often share tiles.
template <auto... Batch>
void random_rows(in<std::int64_t, Batch..., n, n> a, in<std::int64_t, Batch..., n, n> b,
                 var<std::int64_t, Batch..., n, n> u, out<std::int64_t, Batch..., n, n> y) {
    constexpr int last = sizeof...(Batch) + 1;
    constexpr auto inner = range<1, -1>;
    std::mt19937 random(current_seed);
    std::vector<tensor<std::int64_t, Batch..., n, n>> pool{a, b, u};
    const auto any = [&] { return pool[pool.size() - 1 - random() % (random() % 4 > 0 ? 2 : pool.size())]; };
    for (auto count = 2 + random() % 8; count > 0; --count) {
        const auto from = any();
        auto next = any();
        switch (random() % 8) {
        case 0: next(inner) = from(range<0, -2>) + from(range<2>); break;
        case 1: next(range<1>) += from(range<0, -1>); break;
        case 2: next = from - max<last>(next, keep_dims); break;
        case 3:
            if constexpr (last == 1) next = any_product(from, next, random() % 6);
            else next = matmul(from, next);
            break;
        case 4: next = random() % 2 == 0 ? tensor(flip<0>(from) + next) : tensor(from - sum<0>(next, keep_dims)); break;
        default:
            if constexpr (last == 1) next(inner, inner) = from(range<0, -2>, inner) - from(range<2>, range<2>);
            else next = matmul(from - max<last>(from, keep_dims), next);
        }
        pool.push_back(next);
    }
    y = pool.back();
    update(u, any());
}

template <layout Order>
void random_small_tensors(in<std::int64_t, n, 3, 3, Order> a, in<std::int64_t, n, 3, Order> b, in<std::int64_t, n> c,
                          var<std::int64_t, n, 3, Order> u, var<std::int64_t, n, 3, 3, any_stride> v,
                          acc<std::int64_t, n, 3, Order> total, out<std::int64_t, n, 3, 3, Order> y,
                          out<std::int64_t, n> z, in<std::int64_t, m> few) {
    authoring::small_tensors<n> make(current_seed, remainder(c, 2));
    make.scalars = {c}, make.vectors = {b, u}, make.matrices = {a, v};
    make.write_some(6);
    y = make.any(make.matrices);
    if (make.below(2) == 0) make.matrices.push_back(y), y(whole, 1) = make.any(make.vectors);
    const auto next = update(u, make.any(make.vectors));
    if (make.below(3) == 0) make.vectors.push_back(next);
    if (make.below(2) == 0) make.matrices.push_back(update(v(whole, whole, 2), make.any(make.vectors)));
    else update(v, make.any(make.matrices));
    if (make.below(3) == 0) make.scalars.push_back(sum<1>(make.any(make.vectors)(whole, range<0, m>) * few));
    make.write_some(6);
    total += make.any(make.vectors);
    z = make.any(make.scalars);
}

void random_grids(in<std::int64_t, n, n, n> a, in<std::int64_t, n, n, n, any_stride> b, var<std::int64_t, n, n, n> u,
                  out<std::int64_t, n, n, n> y) {
    authoring::grids<n> make(current_seed, {b, a, u});
    make.write_some();
    y = make.below(3) == 0 ? make.shifted(make.any()) : make.any();
    make.write_some();
    update(u, make.any());
}

void random_bodies(in<double, n, 4> a, var<double, n> u, var<double, n> v, out<double, n, 2> y) {
    authoring::bodies<n> make(current_seed, {a(whole, 0), a(whole, 1), a(whole, 3), u, v});
    make.write_some();
    update(u, make.any());
    update(v, make.any());
    y = zeros<double, n, 2>(a);
    for (unsigned count = 1 + make.below(4); count > 0; --count)
        y(whole, static_cast<int>(make.below(2))) += make.any();
}

/// Views of widened tensors that loops, products, gathers and scans read, beside updates of what they were cast from.
template <auto N>
void random_halves(in<float16, N, N> a, in<float16, N, N, any_stride> b, in<float, N, N> c, in<std::int64_t, N> indices,
                   var<float16, N, N> u, out<float, N, N> y, out<float, N> z) {
    std::mt19937 random(current_seed);
    std::vector<tensor<float16, N, N>> narrow{a, b, u};
    std::vector<tensor<float, N, N>> pool{c};
    const auto any = [&](const auto& values) { return values[random() % values.size()]; };
    const auto widened = [&]() -> tensor<float, N, N> {
        const auto wide = cast<float>(any(narrow));
        switch (random() % 6) {
        case 0: return transpose(wide);
        case 1: return broadcast<N, N>(wide(1));
        case 2: return reshape<N, N>(flip<0>(reshape<N * N>(wide)));
        case 3: return take<0>(wide, minimum(indices, 1));
        default: return wide;
        }
    };
    for (auto count = 2 + random() % 6; count > 0; --count) {
        const auto wide = widened();
        const auto other = random() % 3 == 0 ? widened() : any(pool);
        switch (random() % 8) {
        case 0: pool.push_back(matmul(other, wide) / 8); break;
        case 1: pool.push_back(matmul(wide, other) / 8); break;
        case 2: pool.push_back(other + matmul(wide, other(0)) - matmul(other(0), wide)); break;
        case 3: pool.push_back(repeat<2>(other, [&](auto it) { return matmul(it, wide) / 8; })); break;
        case 4: narrow.push_back(concat<0>(any(narrow)(range<1>), cast<float16>(wide)(range<0, 1>))); break;
        case 5: narrow.push_back(where(wide < 0, any(narrow), 1)); break;
        default: pool.push_back(roll<1, 1>(wide) * other - max<0>(wide));
        }
    }
    update(u, any(narrow));
    y = pool.back() + widened();
    z = sum<1>(widened() * any(pool));
}

/// A loss, and its first and second derivatives along one direction.
void random_derivatives(in<double, 4, 4> a, in<double, 4, 4> direction, in<double, 4, 3> b, in<std::int64_t, 4> indices,
                        in<std::int64_t> index, out<double, 4> y) {
    authoring::author<double, 4, 3> make(current_seed, false, indices, index);
    make.squares = {a}, make.wides = {b}, make.columns = {b(whole, 0)}, make.scalars = {b(0, 1)};
    make.write_some();
    const auto loss = recompute([&](auto) { return make.write_some(), make.loss(); }, a);
    const auto slope = sum(grad(loss, a) * direction);
    y(0) = loss, y(1) = slope, y(2) = jvp(loss, a, direction), y(3) = sum(grad(slope, a) * direction);
}

/// Counts where identities fail on random values, which the graph goes on to use in other ways.
void random_identities(in<double, n, n> a, in<double, n, 3> b, in<std::int64_t, n> indices, in<std::int64_t> index,
                       out<double> failures, out<double> other) {
    authoring::author<double, n, 3> make(current_seed, false, indices, index);
    make.squares = {a};
    make.wides = {b};
    make.columns = {b(whole, 0)};
    make.scalars = {b(0, 1)};
    failures = zeros<double>(a);
    for (int round = 0; round < 2; ++round) {
        make.write_some();
        const auto first = make.any(make.squares);
        const auto second = make.any(make.squares);
        failures += harness::failures_of_identity(static_cast<int>(make.below(harness::identity_count)), first, second);
        make.squares.push_back(first * 0.1);
        make.squares.push_back(first * 1.7 + second);
    }
    other = make.loss();
}

/// Makes up its mind at random.
struct fickle {
    using modes = mode_list<mode::write, mode::add_to>;
    static inline std::mt19937 random;

    static bool takes(ir::map) { return random() % 4 > 0; }
    static bool takes(ir::view part) { return !part.is_flat() && random() % 2 == 0; }
    static bool joins(ir::edge) { return random() % 8 > 0; }
    static bool accepts(ir::graph) { return random() % 4 > 0; }
};

/// How many tile loops have run with more than one tile, and of what sorts.
struct {
    unsigned tiled = 0;
    unsigned skewed = 0;
    unsigned on_two_axes = 0;
    unsigned on_threads = 0;
    unsigned contracted = 0;  ///< buffers that were in fact smaller than their tensors
    unsigned circular = 0;
    unsigned skewed_by_drivers = 0;  ///< kernels with a lag that are no pointwise loops
    unsigned chains = 0;
    unsigned strided = 0;  ///< accesses that go a lane at a time
    unsigned inner_scans = 0;
    unsigned tiled_scans = 0;
    unsigned summed = 0;
    unsigned second_buffers = 0;
    unsigned bordered = 0;
    unsigned gathering = 0;
    unsigned paired = 0;
    unsigned fields = 0;
    unsigned guarded = 0;
    unsigned early_exits = 0;
    unsigned counting = 0;
    unsigned leapfrogs = 0;
    unsigned overwritten = 0;
    unsigned scattering = 0;
    unsigned bordered_reductions = 0;
    unsigned conditions = 0;
    unsigned counters = 0;
    unsigned narrow_products = 0;
} reached;

void count_tiles(const detail::frame& call) {
    const detail::schedule& plan = *call.plan;
    for (const detail::statement& planned : plan.statements) {
        if (planned.kind != detail::statement_kind::tile_loop) continue;
        const detail::statement loop = tiled_for_call(plan, planned, call.values);
        const detail::step& first = plan.steps[loop.first_step];
        const std::int64_t rows = detail::box(call, first.shape).count[row_axis_of(plan, first, loop.tiles.axes)];
        const std::int64_t height =
            tile_height(plan, loop, call.values, call.threads.size, detail::native_vectors.bytes);
        if (rows <= height) continue;
        ++reached.tiled;
        reached.chains += loop.tiles.chained > 0;
        reached.summed += loop.tiles.summed;
        reached.skewed += loop.tiles.skewed;
        reached.on_two_axes += loop.tiles.axes == 2;
        reached.on_threads += loop.tiles.independent && call.threads.size > 1 && rows > call.threads.size * height;
        for (int index = loop.first_step; index < loop.end_step; ++index) {
            const detail::step& each = plan.steps[index];
            reached.skewed_by_drivers += statement_of(plan, each).lag > 0 && !is_pointwise(each);
            reached.tiled_scans += each.kind == detail::step_kind::scan;
        }
    }
    for (const detail::step& each : plan.steps) {
        reached.inner_scans += each.iterates;
        reached.narrow_products +=
            each.kind == detail::step_kind::product && narrow_side_of(plan, each) != detail::none;
        reached.bordered += each.has_border;
        reached.gathering += each.gathers;
        reached.overwritten += each.is_overwritten;
        reached.bordered_reductions += each.has_border && is_reduction(each);
        reached.scattering += each.scatters;
        if (each.kind != detail::step_kind::scan) continue;
        reached.conditions += plan.regions[each.region].condition != detail::none;
        reached.counters += plan.regions[each.region].counter != 0;
    }
    for (const detail::buffer& each : plan.buffers) reached.second_buffers += is_second_buffer(each);
    for (const detail::buffer& each : plan.buffers) reached.leapfrogs += each.older_carry != detail::none;
    for (const detail::access& each : plan.accesses) {
        reached.strided += each.strided;
        reached.paired += each.paired;
    }
    for (const detail::instruction& line : plan.instructions) {
        reached.fields += line.field.count != 0;
        reached.guarded += line.guard != detail::none;
        reached.early_exits += line.act == detail::action::test;
        reached.counting += line.act == detail::action::count;
    }
    for (const detail::buffer& each : plan.buffers)
        if (is_folded(each) && bytes_of(plan, each, call.values, call.threads.size) <
                                   bytes_of(plan.shapes[each.shape], each.type, call.values))
            ++(each.fold.overlap > 0 ? reached.circular : reached.contracted);
}

void run_steps(detail::frame& call) {
    count_tiles(call);
    harness::run_steps(call);
}

/// Leaves the work on invariant ports to the first of two runs, and poisons all other temporaries between them.
void run_steps_twice(detail::frame& call) {
    run_steps(call);
    for (const int b : call.plan->stacking) {
        const detail::buffer& each = call.plan->buffers[b];
        if (!is_cached(each) && !is_alias(each))
            std::memset(detail::pointer_to<char>(call.buffers[b].origin), 0xff,
                        static_cast<std::size_t>(bytes_of(*call.plan, each, call.values)));
    }
    call.stale = false;
    harness::run_steps(call);
}

void run_nodes_twice(detail::frame& call) { harness::run_nodes(call), harness::run_nodes(call); }

/// Describes a `var` or an `acc` that is no longer as it was at the `start`.
std::string difference_in_state(std::vector<harness::array> got, const std::vector<harness::array>& start) {
    for (std::size_t p = 0; p < got.size(); ++p)
        if (got[p].target().kind != detail::port_kind::var && got[p].target().kind != detail::port_kind::acc)
            got[p] = start[p];
    ++failed_calls;
    return harness::difference(got, start);
}

/// What goes wrong with the graph of one seed. With static extents, its inputs are invariant.
template <class T, auto N, auto M>
std::string trouble_with(unsigned seed, bool fusing, const target_record& machine) {
    current_seed = seed;
    detail::schedule plain;
    detail::trace(plain, random_graph<T, N, M>);
    if (plain.faults.size > 0) return plain.faults[0].words.chars;
    const bool invariant = plain.dims.size == 0;
    for (detail::port& each : plain.ports) {
        if (invariant && each.kind == detail::port_kind::scratch) each.kind = detail::port_kind::in;
        else each.invariant = invariant && each.kind == detail::port_kind::in;
    }
    detail::schedule plan = plain;
    detail::plan_plainly(plain);
    for (int round = 0; round < 2 && seed % 3 == 2; ++round) {
        fickle::random.seed(2 * seed + static_cast<unsigned>(round));
        simplify(plan), flatten_sums(plan), compact(plan);
        detail::partitioner(plan, detail::rules_of<fickle>()).run();
    }
    harness::finish(plan, fusing, machine);
    if (plan.faults.size > 0) return plan.faults[0].words.chars;
    std::mt19937 random(seed);
    const std::int64_t sizes[] = {3, 4, 5, 7, 9, 18, 0, 1, 2};
    const harness::dim_values dims{{"n", sizes[random() % 6]}, {"m", sizes[random() % 9]}};
    auto wanted = harness::random_arguments(plan, dims, random() % 2 == 0, random);
    if (meets_bad_indices && random() % 2 == 0) wanted[4 + random() % 2].set(0, random() % 2 == 0 ? -1 : 99);
    const auto start = wanted;
    auto got = wanted;
    harness::stamp_op::calls = 0;
    std::string refusals = harness::call(plain, wanted, invariant ? run_nodes_twice : harness::run_nodes).message();
    const int effects = std::exchange(harness::stamp_op::calls, 0);
    const status outcome =
        harness::call(plan, got, invariant ? run_steps_twice : run_steps, 1 + static_cast<int>(random() % 3));
    harness::stores.clear();
    if (meets_bad_indices && !outcome.ok())
        return refusals.empty() ? outcome.message() : difference_in_state(got, start);
    // The reference also checks indices whose results the planner finds to be unused.
    if (meets_bad_indices && !refusals.empty()) return ++unreported, "";
    refusals += outcome.message();
    if (harness::stamp_op::calls != effects) return "an effect is lost";
    return refusals + harness::difference(got, wanted);
}

/// What goes wrong with `graph`, in tiny tiles. If it has no dims, its inputs are invariant.
std::string trouble_in_tiles(auto graph, const target_record& machine = harness::tiny_target) {
    detail::schedule plain;
    detail::trace(plain, graph);
    if (plain.faults.size > 0) return plain.faults[0].words.chars;
    const bool invariant = plain.dims.size == 0;
    for (detail::port& each : plain.ports) each.invariant = invariant && each.kind == detail::port_kind::in;
    detail::schedule plan = plain;
    detail::plan_plainly(plain);
    harness::finish(plan, true, machine);
    if (plan.faults.size > 0) return plan.faults[0].words.chars;
    std::mt19937 random(current_seed);
    const std::int64_t sizes[] = {2, 3, 4, 5, 9, 14};
    auto wanted = harness::random_arguments(
        plan, {{"n", sizes[random() % (plan.ports[0].declared.rank > 3 ? 4 : 6)]}, {"m", 2}}, false, random);
    auto got = wanted;
    std::string refusals = harness::call(plain, wanted, invariant ? run_nodes_twice : harness::run_nodes).message();
    refusals +=
        harness::call(plan, got, invariant ? run_steps_twice : run_steps, 1 + static_cast<int>(random() % 3)).message();
    return refusals + harness::difference(got, wanted);
}

const target_record& target_for(unsigned number) { return number % 2 == 0 ? harness::tiny_target : default_target; }

/// Each kind of call on sparse rows has been made more than so many times.
void check_sparse_calls(unsigned least) {
    CHECK(harness::sparse_calls.segment_sums > least);
    CHECK(harness::sparse_calls.products > least);
    CHECK(harness::sparse_calls.derivatives > least);
    CHECK(harness::sparse_calls.narrow > least);
    CHECK(harness::sparse_calls.wide > least);
    CHECK(harness::sparse_calls.with_empty_rows > least);
}

unsigned graph_count() {
    const char* const asked = std::getenv("WEFT_TEST_GRAPHS");
    return asked != nullptr ? static_cast<unsigned>(std::stoul(asked)) : 2000;
}

}  // namespace

TEST_CASE("the plans of random graphs verify, and compute what the reference does") {
    reached = {};
    harness::sparse_calls = {};
    for (unsigned seed = 0; seed < graph_count(); ++seed) {
        for (const bool fusing : {true, false}) {
            CAPTURE(seed);
            CAPTURE(fusing);
            CHECK(trouble_with<std::int64_t, n, m>(seed, fusing, target_for(seed)) == "");
            CHECK(trouble_with<double, n, m>(seed, fusing, target_for(seed + 1)) == "");
            CHECK(trouble_with<double, 4, 3>(seed, fusing, target_for(seed / 2)) == "");
        }
    }
    CHECK(reached.tiled > graph_count() / 10);
    CHECK(reached.conditions > graph_count() / 10);
    CHECK(reached.counters > graph_count() / 20);
    CHECK(harness::order_calls > graph_count() / 20);
    check_sparse_calls(graph_count() / 20);
}

TEST_CASE("the plans of random stencils and batches take every tiled path, and compute what the reference does") {
    reached = {};
    const unsigned count = graph_count() / 2;
    for (current_seed = 0; current_seed < count; ++current_seed) {
        CAPTURE(current_seed);
        CHECK(trouble_in_tiles(random_rows<>) == "");
        if (current_seed % 2 == 0) CHECK(trouble_in_tiles(random_rows<4, 3>) == "");
    }
    CHECK(reached.tiled > count / 2);
    CHECK(reached.skewed > count / 3);
    CHECK(reached.skewed_by_drivers > count / 20);
    CHECK(reached.summed > count / 50);
    CHECK(reached.on_two_axes > count / 10);
    CHECK(reached.on_threads > count / 40);
    CHECK(reached.contracted > count / 5);
    CHECK(reached.circular > count / 10);
}

TEST_CASE("the plans of random graphs on small tensors unroll their axes, and compute what the reference does") {
    static constexpr target_record long_kernels{
        .loop = harness::tiny_loop, .tiling = harness::tiny_tiling, .threads = harness::tiny_threads};
    reached = {};
    const unsigned count = graph_count() / 4;
    for (current_seed = 0; current_seed < count; ++current_seed) {
        CAPTURE(current_seed);
        const target_record& machine = current_seed % 3 == 0 ? harness::tiny_target : long_kernels;
        if (current_seed % 4 == 0) CHECK(trouble_in_tiles(random_small_tensors<col_major>, machine) == "");
        else CHECK(trouble_in_tiles(random_small_tensors<row_major>, machine) == "");
    }
    CHECK(reached.strided > 10 * count);
    CHECK(reached.inner_scans > count / 10);
    CHECK(reached.chains > count / 10);
}

TEST_CASE("the plans of random solvers on grids have borders and time loops, and compute what the reference does") {
    static constexpr target_record long_kernels{.fusion = {.small_axis = 1, .indexed_axis = 1, .long_axis = 2},
                                                .loop = harness::tiny_loop,
                                                .tiling = harness::tiny_tiling,
                                                .threads = harness::tiny_threads};
    reached = {};
    const unsigned count = graph_count() / 4;
    for (current_seed = 0; current_seed < count; ++current_seed) {
        CAPTURE(current_seed);
        CHECK(trouble_in_tiles(random_grids, current_seed % 3 == 0 ? harness::tiny_target : long_kernels) == "");
    }
    CHECK(reached.bordered > count);
    CHECK(reached.gathering > count / 5);
    CHECK(reached.leapfrogs > count / 20);
    CHECK(reached.overwritten > count / 50);
    CHECK(reached.scattering > count / 5);
    CHECK(reached.bordered_reductions > count / 5);
    CHECK(reached.second_buffers > count / 5);
    CHECK(reached.tiled_scans > count / 5);
    CHECK(reached.on_two_axes > count / 10);
}

TEST_CASE("the plans of random long formulas skip work and pair fields, and compute what the reference does") {
    static constexpr target_record few_registers{.loop = {.live_values = 2}, .threads = harness::tiny_threads};
    reached = {};
    const unsigned count = graph_count() / 4;
    for (current_seed = 0; current_seed < count; ++current_seed) {
        CAPTURE(current_seed);
        CHECK(trouble_in_tiles(random_bodies, few_registers) == "");
    }
    CHECK(reached.paired > count / 5);
    CHECK(reached.fields > count / 5);
    CHECK(reached.guarded > count / 5);
    CHECK(reached.early_exits > count / 50);
    CHECK(reached.counting > count / 5);
}

TEST_CASE("the plans of random graphs read 16 bits where they lie, and compute what the reference does") {
    reached = {};
    const unsigned count = graph_count() / 8;
    for (current_seed = 0; current_seed < count; ++current_seed) {
        CAPTURE(current_seed);
        if (current_seed % 4 < 2) CHECK(trouble_in_tiles(random_halves<n>, target_for(current_seed)) == "");
        else CHECK(trouble_in_tiles(random_halves<13>, target_for(current_seed)) == "");
    }
    CHECK(reached.narrow_products > count);
}

TEST_CASE("in the plans of random graphs, one value has one set of bits") {
    for (current_seed = 0; current_seed < graph_count() / 4; ++current_seed) {
        CAPTURE(current_seed);
        detail::schedule plan;
        detail::trace(plan, random_identities);
        harness::finish(plan, true, target_for(current_seed));
        REQUIRE(plan.faults.size == 0);
        std::mt19937 random(current_seed);
        auto arrays = harness::random_arguments(plan, {{"n", 5}}, false, random);
        REQUIRE(harness::call(plan, arrays, harness::run_steps).ok());
        CHECK(arrays[4].real(0) == 0);
    }
}

TEST_CASE("a random graph that meets a bad index leaves its state as it was") {
    meets_bad_indices = true;
    const unsigned count = graph_count() / 2;
    for (unsigned seed = 0; seed < count; ++seed) {
        CAPTURE(seed);
        CHECK(trouble_with<std::int64_t, n, m>(seed, seed % 4 > 0, target_for(seed / 4)) == "");
    }
    meets_bad_indices = false;
    CHECK(failed_calls > count / 16);
    CHECK(unreported < count / 20);
}

TEST_CASE("the derivatives of random graphs agree with differences") {
    harness::sparse_calls = {};
    for (current_seed = 0; current_seed < graph_count() / 8; ++current_seed) {
        CAPTURE(current_seed);
        detail::schedule plan;
        detail::trace(plan, random_derivatives);
        REQUIRE(plan.faults.size == 0);
        detail::plan_plainly(plan);
        std::mt19937 random(current_seed);
        const auto start = harness::random_arguments(plan, {}, false, random);
        const auto at = [&](double step, int output) {
            auto moved = start;
            for (int i = 0; i < 16; ++i) moved[0].set_real(i, start[0].real(i) + step * start[1].real(i));
            REQUIRE(harness::call(plan, moved, harness::run_nodes).ok());
            return moved[5].real(output);
        };
        const double step = 1e-6;
        CHECK(at(0, 1) == doctest::Approx((at(step, 0) - at(-step, 0)) / (2 * step)).epsilon(1e-5));
        CHECK(at(0, 2) == doctest::Approx(at(0, 1)).epsilon(1e-9));
        CHECK(at(0, 3) == doctest::Approx((at(step, 1) - at(-step, 1)) / (2 * step)).epsilon(1e-5));
    }
    check_sparse_calls(graph_count() / 20);
}
