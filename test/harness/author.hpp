#pragma once

#include <harness/operations.hpp>
#include <harness/ordered_rows.hpp>
#include <harness/sparse_rows.hpp>
#include <random>
#include <vector>

namespace authoring {

using namespace weft;
using namespace harness;

/// Makes random statements from pools of the values so far. Integers wrap, so with them every result is exact.
template <class T, auto N, auto M>
class author {
public:
    std::vector<tensor<T, N, N>> squares;
    std::vector<tensor<T, N, M>> wides;
    std::vector<tensor<T, N>> columns;
    std::vector<tensor<T>> scalars;
    bool computes_indices = false;  ///< from its integers, and a few of them are bad

    author(unsigned seed, bool has_calls, tensor<std::int64_t, N> indices, tensor<std::int64_t> index)
        : random_(seed), has_calls_(has_calls), indices_(indices), index_(index) {}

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
            if (computes_indices && below(4) == 0) compute_indices();
            if (has_calls_ && below(3) == 0) call();
            else if (depth_ < 2 && below(16U << 2 * depth_) == 0) below(2) == 0 ? loop() : control();
            else if (below(16) == 0) below(2) == 0 ? sparse_rows<std::int32_t>() : sparse_rows<std::int64_t>();
            else if (below(24) == 0) ordered_rows();
            else if (kind < 3) squares.push_back(pointwise(squares));
            else if (kind == 3) wides.push_back(pointwise(wides)), columns.push_back(pointwise(columns));
            else if (kind == 4) scalars.push_back(pointwise(scalars));
            else if (kind < 7) squares.push_back(square());
            else if (kind == 7) wides.push_back(wide());
            else if (kind == 8) columns.push_back(column());
            else mutate(any(squares));
        }
    }

    /// A smooth function of some of the values so far.
    tensor<T> loss() {
        return sum(tamed(any(squares)) * any(squares)) + sum(tamed(any(wides))) -
               sum(tamed(any(columns))) * any(scalars);
    }

    void mutate(auto& target) {
        if (has_calls_ && below(4) == 0) return void(target(range<1>) += foo(any(squares)(range<0, -1>)));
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

    void add_to(acc<T, N, N> total) {
        if (has_calls_ && below(2) == 0)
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
        if (has_calls_ && below(3) == 0) {
            if (below(2) == 0) return void(update(variable, variable + called()));
            if (below(2) == 0) return void(update(variable, mixed(variable, any(squares))));
            const auto [first, second] = two(variable, any(squares));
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
        case 5: {
            tensor next = variable;
            for (auto edits = 1 + below(3); edits > 0; --edits) {
                mutate(next);
                if (below(2) == 0) squares.push_back(next);
            }
            return void(update(variable, next));
        }
        default: squares.push_back(update(variable, any(squares)));
        }
    }

private:
    /// The latest square may be a variable that has just been updated.
    void compute_indices() {
        if constexpr (std::is_integral_v<T>) {
            const tensor<T, N> source = below(2) == 0 ? any(columns) : tensor<T, N>(any(squares)(1));
            const tensor<T, N> computed = where(remainder(source + 53, 61) < 1, -1, remainder(source, 3));
            if (below(2) == 0) indices_ = computed;
            else index_ = computed(0);
        }
    }

    /// The body is random statements too, on what it carries, slices and captures.
    void loop() {
        const auto body = [&](const auto& carried, const auto& slices) {
            author inner = *this;
            inner.random_.seed(random_()), ++inner.depth_;
            inner.squares.push_back(std::get<0>(carried)), inner.squares.push_back(std::get<1>(carried));
            inner.columns.push_back(std::get<2>(carried)), inner.columns.push_back(std::get<0>(slices));
            inner.columns.push_back(std::get<1>(slices));
            inner.write_some();
            const auto next = [&](auto& pool) {
                return below(3) > 0 ? tamed(inner.any(pool)) : below(2) == 0 ? pool[pool.size() / 2] : pool[0];
            };
            return std::pair{std::tuple{next(inner.squares), next(inner.squares), next(inner.columns)},
                             std::tuple{inner.any(inner.columns), inner.any(inner.scalars)}};
        };
        const std::tuple start{any(squares), any(squares), any(columns)};
        const std::tuple rows{any(squares), any(squares)};
        const std::size_t way = below(6);
        const auto [last, stacks] = way == 0   ? scan<0>(start, rows, body, backwards)
                                    : way == 1 ? scan<0>(start, rows, body, checkpoints<2>)
                                               : scan<0>(start, rows, body);
        squares.push_back(std::get<0>(last)), squares.push_back(std::get<1>(last)),
            squares.push_back(std::get<0>(stacks));
        columns.push_back(std::get<2>(last)), columns.push_back(std::get<1>(stacks));
    }

    /// Random statements on one more square and one more column. Without `may_call` they have no effect.
    tensor<T, N, N> statements_on(tensor<T, N, N> square, tensor<T, N> column, bool may_call = true) {
        author inner = *this;
        inner.random_.seed(random_()), ++inner.depth_;
        inner.has_calls_ = has_calls_ && may_call;
        inner.squares.push_back(square), inner.columns.push_back(column);
        inner.write_some();
        return tamed(inner.any(inner.squares) + square);
    }

    /// A branch, or a loop that an integer ends, so that rounding cannot change its course.
    tensor<T, N, N> steered(tensor<std::int64_t> number, tensor<T, N> column, bool may_call) {
        const auto start = any(squares);
        const auto body = [&](auto square) { return statements_on(square, column, may_call); };
        const auto advance = [&](auto state) { return std::pair{body(state.first), state.second + 1}; };
        switch (below(4)) {
        case 0: return cond(remainder(number, 2) == 0, [&] { return body(start); }, [&] { return start - column; });
        case 1: return repeat(remainder(number, 3), start, body, checkpoints<2>);
        case 2:
            return while_loop(
                       std::pair{start, remainder(number, 4)}, [](auto s) { return s.second < 3; }, advance)
                .first;
        default: return repeat<2>(start, body);
        }
    }

    void control() {
        static constexpr auto k = dim<"k">;
        const auto by_item = [&](auto row, auto number) { return tensor<T, N>(steered(number, row, false)(1)); };
        const auto by_counter = [&](auto square) {
            square(range<k>, range<0, k>) -= statements_on(square, square(k))(range<k>, range<0, k>);
            return square;
        };
        const auto start = any(squares);
        const std::size_t kind = below(4);
        if (kind == 0) squares.push_back(vmap(by_item)(start, indices_));
        else if (kind == 1 && depth_ == 0) squares.push_back(repeat<N, k>(start, by_counter));
        else squares.push_back(steered(index_, any(columns), true));
    }

    /// A row is empty where an index is 0, and once the entries are used up. Some entries may lie in no row.
    template <class Start, auto Entries>
    tensor<Start, N + 1> starts_in(tensor<std::int64_t, Entries> entries) {
        const auto lengths = indices_ * static_cast<int>(1 + below(2) * 4);
        const auto ends = cumsum<0>(pad<0, 1, 0>(lengths)) + static_cast<int>(below(2));
        return cast<Start>(minimum(ends, extent_of<0>(entries)));
    }

    template <class Start>
    void sparse_rows() {
        using other_index = std::conditional_t<sizeof(Start) == 4, std::int64_t, std::int32_t>;
        const tensor<std::int64_t, N * N> places = reshape<N * N>(broadcast<N, N>(indices_));
        const auto a = any(squares);
        const tensor<T, N * N> entries = reshape<N * N>(tamed(a));
        const auto among_few = starts_in<Start>(indices_);
        const auto among_many = starts_in<Start>(places);
        const auto column = any(columns);
        switch (below(6)) {
        case 0: columns.push_back(summed_segments(entries, among_many)); break;
        case 1: squares.push_back(summed_segments(a, among_few)); break;
        case 2: wides.push_back(summed_segments(any(wides), among_few)); break;
        case 3: columns.push_back(sparse_product(among_many, cast<Start>(places), entries, column)); break;
        case 4: squares.push_back(sparse_product(among_few, cast<Start>(indices_), column, tamed(a))); break;
        default: wides.push_back(sparse_product(among_many, cast<other_index>(places), entries, any(wides)));
        }
    }

    /// Rounding could change the position of a floating element, so only integers are searched.
    void ordered_rows() {
        const auto a = any(squares);
        const std::size_t kind = below(3);
        if (kind == 0) columns.push_back(top_of(a));
        else if (kind == 1) wides.push_back(sorted_along<0>(any(wides)));
        else if constexpr (std::is_integral_v<T>) squares.push_back(places_among(any(columns), a));
        else squares.push_back(sorted_along<1>(a));
    }

    tensor<T, N, N> called() {
        const auto a = any(squares);
        switch (below(9)) {
        case 5:
        case 6: return mixed(a, any(squares));
        case 0: return writing_foo(a);
        case 1: return adding_foo(a);
        case 2: return stamp(a);
        case 3: return std::get<1>(two(a, any(squares)));
        case 4: {
            const auto [first, second] = two(a, any(squares));
            return squares.push_back(second), first;
        }
        default: return foo(a);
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
        switch (below(10)) {
        case 0: return a - b;
        case 1: return tamed(a * b) + any(pool);
        case 2: return maximum(a, b);
        case 3: return tamed(a);
        case 4: return where(a < b, a, b) * 2;
        case 5: return a + any(scalars);
        case 6: return -a;
        case 7: return zeros_like(a);
        case 8:
            if constexpr (std::is_integral_v<T>) return ((a ^ b) >> 1) | ((~a & 5) << b);
            else return where(isfinite(a) ^ isnan(b), atan2(a, hypot(b, 1)), b);
        default: return a + b;
        }
    }

    tensor<T, N, N> square() {
        const auto a = any(squares);
        switch (below(19)) {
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
        case 12: return reshape<N, N>(flip<0>(reshape<N * N>(a)));
        case 13: return pad<1, 1, 0>(a(whole, range<1>), any(scalars));
        case 14: return take<1>(a, indices_ - 1, outside(2));
        case 15: return scatter_add<0>(a, indices_ + 1, any(squares), skip_outside);
        case 16: return scatter<1>(a, indices_, any(squares));
        case 17: return pad<0, 2, 0>(a, below(2) == 0 ? border::wrap : border::reflect)(range<0, -2>);
        default: return broadcast<N, N>(expand_dims<1>(any(columns)));
        }
    }

    tensor<T, N, M> wide() {
        const auto a = any(wides);
        switch (below(5)) {
        case 0: return matmul(tamed(any(squares)), a);
        case 1: return reshape<N, M>(transpose(a));
        case 2: return a + expand_dims<1>(any(columns));
        case 3: return a - sum<0>(tamed(a));
        default: return cumsum<0>(a);
        }
    }

    tensor<T, N> column() {
        switch (below(9)) {
        case 0: return sum<1>(any(wides));
        case 1: return max<0>(any(squares));
        case 2: return any(squares)(1);
        case 3: return any(squares)(whole, index_);
        case 4: return matmul(any(squares), tamed(any(columns)));
        case 5: return matmul(tamed(any(columns)), any(squares));
        case 6: return cast<T>(iota<N>(index_));
        case 7: scalars.push_back(below(2) == 0 ? sum(any(wides)) : tensor<T>(any(columns)(-1))); return any(columns);
        default:
            if constexpr (std::is_integral_v<T>)
                return below(2) == 0 ? argmax<0>(any(squares)) : argmax<1>(any(squares));
            else return sum<0>(any(squares));
        }
    }

    std::mt19937 random_;
    bool has_calls_;
    int depth_ = 0;  ///< of loops
    tensor<std::int64_t, N> indices_;
    tensor<std::int64_t> index_;
};

}  // namespace authoring
