#include <doctest/doctest.h>

#include <cstdlib>
#include <harness/late_plan.hpp>

using namespace weft;

namespace {

constexpr auto n = dim<"n">;
constexpr auto m = dim<"m">;

unsigned current_seed = 0;

/// A third of the graphs have opaque operations, and another third go through a back end too.
bool has_calls() { return current_seed % 3 > 0; }

/// Makes random statements from pools of the values so far. Integers wrap, so with them every result is exact.
template <class T>
class author {
public:
    std::vector<tensor<T, n, n>> squares;
    std::vector<tensor<T, n, m>> wides;
    std::vector<tensor<T, n>> columns;
    std::vector<tensor<T>> scalars;

    author(tensor<std::int64_t, n> indices, tensor<std::int64_t> index) : indices_(indices), index_(index) {}

    std::size_t below(std::size_t count) { return random_() % count; }

    /// Favours recent values, so that chains grow.
    template <class Pool>
    auto& any(Pool& pool) {
        return pool[below(2) == 0 ? below(pool.size())
                                  : pool.size() - 1 - below(std::min<std::size_t>(pool.size(), 2))];
    }

    void write_some() {
        for (std::size_t count = below(12); count > 0; --count) {
            const std::size_t kind = below(10);
            if (has_calls() && below(3) == 0) call();
            else if (kind < 3) squares.push_back(pointwise(squares));
            else if (kind == 3) wides.push_back(pointwise(wides)), columns.push_back(pointwise(columns));
            else if (kind == 4) scalars.push_back(pointwise(scalars));
            else if (kind < 7) squares.push_back(square());
            else if (kind == 7) wides.push_back(wide());
            else if (kind == 8) columns.push_back(column());
            else mutate(any(squares));
        }
    }

    void mutate(auto& target) {
        if (has_calls() && below(4) == 0) return void(target(range<1>) += harness::foo(any(squares)(range<0, -1>)));
        switch (below(9)) {
        case 0: target(range<1>) = any(squares)(range<0, -1>); break;
        case 1: target(0) += any(columns); break;
        case 2: target(whole, -1) = any(columns); break;
        case 3: target(range<1, -1>, range<1, -1>) *= any(squares)(range<0, -2>, range<2>); break;
        case 4: target(index_) = any(columns); break;
        case 5: target(window<1>(index_), whole) += any(scalars); break;
        case 6: target += tamed(matmul(any(squares), any(squares))); break;
        case 7: target(range<0, to_end, 2>) = any(columns); break;
        default: target -= any(squares);
        }
    }

    void add_to(acc<T, n, n> total) {
        if (has_calls() && below(2) == 0)
            total += called(), total += below(2) == 0 ? called() : tensor(called() + called());
        switch (below(5)) {
        case 0: total += matmul(any(squares), any(squares)) - matmul(any(wides), transpose(any(wides))); break;
        case 1: total(range<1>, 0) -= any(columns)(range<1>); break;
        case 2: total(index_) += any(columns); break;
        case 3: total(1) += sum<0>(any(squares)); break;
        default: total += any(squares);
        }
    }

    void change(auto variable) {
        if (has_calls() && below(3) == 0) {
            if (below(2) == 0) return void(update(variable, variable + called()));
            if (below(2) == 0) return void(update(variable, harness::mixed(variable, any(squares))));
            const auto [first, second] = harness::two(variable, any(squares));
            return squares.push_back(below(2) == 0 ? update(variable, first) : update(variable, second));
        }
        switch (below(8)) {
        case 0: break;
        case 7: squares.push_back(update(variable, scatter_add<0>(variable, indices_, any(squares)))); break;
        case 1: squares.push_back(update(variable(range<1>), any(squares)(range<0, -1>))); break;
        case 2: squares.push_back(update(variable(index_), any(columns))); break;
        case 3:
            squares.push_back(update(variable(0), any(columns))), update(variable(range<1>), any(squares)(range<1>));
            break;
        case 4: update(variable, variable + matmul(any(squares), any(squares))); break;
        default: squares.push_back(update(variable, any(squares)));
        }
    }

private:
    tensor<T, n, n> called() {
        const auto a = any(squares);
        switch (below(9)) {
        case 5:
        case 6: return harness::mixed(a, any(squares));
        case 0: return harness::writing_foo(a);
        case 1: return harness::adding_foo(a);
        case 2: return harness::stamp(a);
        case 3: return std::get<1>(harness::two(a, any(squares)));
        case 4: {
            const auto [first, second] = harness::two(a, any(squares));
            return squares.push_back(second), first;
        }
        default: return harness::foo(a);
        }
    }

    void call() {
        if (below(2) == 0) return squares.push_back(called());
        const auto addend = called();
        any(squares) += addend;
    }

    /// Keeps doubles small, so that rounding errors stay small too.
    template <auto... Extents>
    tensor<T, Extents...> tamed(tensor<T, Extents...> x) {
        if constexpr (std::is_floating_point_v<T>) return tanh(x * 0.125);
        else return x;
    }

    template <class Tensor>
    Tensor pointwise(std::vector<Tensor>& pool) {
        const Tensor a = any(pool);
        const Tensor b = any(pool);
        switch (below(9)) {
        case 0: return a - b;
        case 1: return tamed(a * b) + any(pool);
        case 2: return maximum(a, b);
        case 3: return tamed(a);
        case 4: return where(a < b, a, b) * 2;
        case 5: return a + any(scalars);
        case 6: return -a;
        case 7: return zeros_like(a);
        default: return a + b;
        }
    }

    tensor<T, n, n> square() {
        const auto a = any(squares);
        switch (below(15)) {
        case 0: return transpose(a);
        case 1: return flip<0>(a);
        case 2: return matmul(tamed(a), any(squares));
        case 3: return a + any(columns);
        case 4: return a - max<1>(a, keep_dims);
        case 5: return tamed(a) - sum<1>(tamed(a), keep_dims);
        case 6: return a + sum<0>(tamed(a));
        case 7: return roll<1, 2>(a);
        case 8: return concat<0>(a(range<1>), any(squares)(range<0, 1>));
        case 9: return take<0>(a, indices_);
        case 10: return scatter_add<0>(a, indices_, any(squares));
        case 11: return cumsum<1>(a);
        case 12: return reshape<n, n>(flip<0>(reshape<n * n>(a)));
        case 13: return pad<1, 1, 0>(a(whole, range<1>), any(scalars));
        default: return broadcast<n, n>(expand_dims<1>(any(columns)));
        }
    }

    tensor<T, n, m> wide() {
        const auto a = any(wides);
        switch (below(5)) {
        case 0: return matmul(tamed(any(squares)), a);
        case 1: return reshape<n, m>(transpose(a));
        case 2: return a + expand_dims<1>(any(columns));
        case 3: return a - sum<0>(tamed(a));
        default: return cumsum<0>(a);
        }
    }

    tensor<T, n> column() {
        switch (below(9)) {
        case 0: return sum<1>(any(wides));
        case 1: return max<0>(any(squares));
        case 2: return any(squares)(1);
        case 3: return any(squares)(whole, index_);
        case 4: return matmul(any(squares), tamed(any(columns)));
        case 5: return matmul(tamed(any(columns)), any(squares));
        case 6: return cast<T>(iota<n>(index_));
        case 7: scalars.push_back(below(2) == 0 ? sum(any(wides)) : tensor<T>(any(columns)(-1))); return any(columns);
        default:
            if constexpr (std::is_integral_v<T>)
                return below(2) == 0 ? argmax<0>(any(squares)) : argmax<1>(any(squares));
            else return sum<0>(any(squares));
        }
    }

    std::mt19937 random_{current_seed};
    tensor<std::int64_t, n> indices_;
    tensor<std::int64_t> index_;
};

template <class T>
void random_graph(in<T, n, n> a, in<T, n, m, any_stride> b, in<T, n> c, in<T> d, in<std::int64_t, n> indices,
                  in<std::int64_t> index, scratch<T, n, n> s, var<T, n, n> u, var<T, n, n, col_major> v, var<T, n> w,
                  acc<T, n, n> total, out<T, n, n> y, out<T, n, n, any_stride> z, out<T, n, m, col_major> x) {
    author<T> make(indices, index);
    make.squares = {a, s, u, v}, make.wides = {b}, make.columns = {c, w}, make.scalars = {d};
    make.write_some();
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

/// Makes up its mind at random.
struct fickle {
    using modes = mode_list<mode::write, mode::add_to>;
    static inline std::mt19937 random;

    static bool takes(ir::map) { return random() % 4 > 0; }
    static bool takes(ir::view part) { return !part.is_flat() && random() % 2 == 0; }
    static bool joins(ir::edge) { return random() % 8 > 0; }
    static bool accepts(ir::graph) { return random() % 4 > 0; }
};

/// What goes wrong with the graph of one seed.
template <class T>
std::string trouble_with(unsigned seed, bool fusing) {
    current_seed = seed;
    detail::schedule plain;
    detail::trace(plain, random_graph<T>);
    detail::schedule plan = plain;
    detail::plan_plainly(plain);
    for (int round = 0; round < 2 && seed % 3 == 2; ++round) {
        fickle::random.seed(2 * seed + static_cast<unsigned>(round));
        simplify(plan), flatten_sums(plan), compact(plan);
        detail::partitioner(plan, detail::rules_of<fickle>()).run();
    }
    detail::run_passes(plan, 0, detail::pass_count, fusing);
    if (plan.faults.size > 0) return plan.faults[0].words.chars;
    std::mt19937 random(seed);
    const std::int64_t sizes[] = {3, 4, 5, 7, 9, 18, 0, 1, 2};
    const harness::dim_values dims{{"n", sizes[random() % 6]}, {"m", sizes[random() % 9]}};
    auto wanted = harness::random_arguments(plan, dims, random() % 2 == 0, random);
    auto got = wanted;
    harness::stamp_op::calls = 0;
    std::string refusals = harness::call(plain, wanted, harness::run_nodes).message();
    const int effects = std::exchange(harness::stamp_op::calls, 0);
    refusals += harness::call(plan, got, harness::run_steps).message();
    harness::stores.clear();
    if (harness::stamp_op::calls != effects) return "an effect is lost";
    return refusals + harness::difference(got, wanted);
}

}  // namespace

TEST_CASE_TEMPLATE("the plans of random graphs verify, and compute what the reference does", T, std::int64_t, double) {
    const char* const asked = std::getenv("WEFT_TEST_GRAPHS");
    const unsigned count = asked != nullptr ? static_cast<unsigned>(std::stoul(asked)) : 2000;
    for (unsigned seed = 0; seed < count; ++seed) {
        for (const bool fusing : {true, false}) {
            CAPTURE(seed);
            CAPTURE(fusing);
            CHECK(trouble_with<T>(seed, fusing) == "");
        }
    }
}
