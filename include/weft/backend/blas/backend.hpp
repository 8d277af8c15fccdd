#pragma once

#include <tuple>
#include <type_traits>
#include <utility>
#include <weft/backend/blas/gemm.hpp>
#include <weft/backend/blas/pattern.hpp>
#include <weft/ops/region_call.hpp>

namespace weft::inline WEFT_ISA {

/// An option that runs products of float and double matrices through CBLAS, with their transposes, their factors and
/// the sum that they go into.
struct blas {
    static constexpr const char* name = "blas";
    using modes = mode_list<mode::write, mode::add_to>;

    /// A product with static extents and fewer multiplications stays with weft's own kernel, which also fuses its tail.
    static constexpr std::int64_t least_work = std::int64_t{32} * 32 * 32;

    static constexpr bool takes(ir::node n) {
        using namespace detail::cblas;
        return (n.holds<float>() || n.holds<double>()) && n.rank() >= 2 &&
               (is_matrix_product(n) || carried_operand(n) != detail::none);
    }

    /// A region has one product and no inner value that anything else needs.
    static constexpr bool joins(ir::edge use) {
        using namespace detail::cblas;
        if (!use.is_only_use) return false;
        if (use.consumer.is("matmul")) return !is_matrix_product(carried_value(use.producer));
        return use.consumer.operand(carried_operand(use.consumer)) == use.producer;
    }

    static constexpr bool accepts(ir::graph region) {
        const detail::cblas::gemm_pattern found = detail::cblas::match(region);
        return found.product != detail::none && is_worthwhile(region[found.product]) &&
               suits(ir::port{region[found.inputs[0]]}) && suits(ir::port{region[found.inputs[1]]});
    }

    template <class Region, class Mode, class T, int Rank, class Inputs>
    static void run(Region, const std::tuple<sink<Mode, T, Rank>>& outputs, const Inputs& inputs) {
        static constexpr detail::cblas::gemm_pattern found = detail::cblas::match(Region::graph);
        const auto& a = std::get<found.inputs[0]>(inputs);
        const auto& b = std::get<found.inputs[1]>(inputs);
        const auto& c = std::get<0>(outputs);
        if (c.size() == 0) return;
        const auto factors = scale<T, found>(inputs, std::make_integer_sequence<int, found.factor_count>{});
        const std::int64_t batches = c.size() / c.extent(Rank - 2) / c.extent(Rank - 1);
        for (std::int64_t batch = 0; batch < batches; ++batch)
            detail::cblas::gemm(factors, matrix_in(a, a.data(), batch, found.transposed[0]),
                                matrix_in(b, b.data(), batch, found.transposed[1]), std::is_same_v<Mode, mode::add_to>,
                                matrix_in(c, c.data(Mode{}), batch, found.transposed[2]));
    }

private:
    /// A dim counts as large.
    static constexpr bool is_worthwhile(const ir::node& product) {
        const int last = product.rank() - 1;
        const ir::size sides[] = {product.extent(last - 1), product.extent(last), product.operand(0).extent(last)};
        std::int64_t work = 1;
        for (const ir::size& side : sides) work *= side.is_static() ? detail::lesser(side.value(), least_work) : 1024;
        return work >= least_work;
    }

    static constexpr bool suits(const ir::port& input) {
        const ir::stride rows = input.stride_of(input.rank() - 2);
        const ir::stride columns = input.stride_of(input.rank() - 1);
        return (rows == ir::stride::forward && columns == ir::stride::unit) ||
               (rows == ir::stride::unit && columns == ir::stride::forward);
    }

    template <class T, const detail::cblas::gemm_pattern& Found, int... Factors>
    static detail::cblas::factors<T> scale(const auto& inputs, std::integer_sequence<int, Factors...>) {
        detail::cblas::factors<T> all;
        (
            [&] {
                constexpr detail::cblas::factor each = Found.factors[Factors];
                auto value = static_cast<T>(each.value);
                // A factor on an operand without elements has none either.
                if constexpr (each.input != detail::none)
                    value = std::get<each.input>(inputs).size() > 0 ? *std::get<each.input>(inputs).data() : 1;
                all.of[each.side] = each.divides ? all.of[each.side] / value : all.of[each.side] * value;
            }(),
            ...);
        return all;
    }

    template <class Tensor, class T>
    static detail::cblas::matrix<T> matrix_in(const Tensor& x, T* origin, std::int64_t batch, bool transposed) {
        constexpr int rows = Tensor::rank - 2;
        for (int axis = rows - 1; axis >= 0; batch /= x.extent(axis--))
            origin += batch % x.extent(axis) * x.stride(axis);
        const detail::cblas::matrix<T> whole{origin, x.extent(rows), x.extent(rows + 1), x.stride(rows),
                                             x.stride(rows + 1)};
        return transposed ? whole.transposed() : whole;
    }
};

}  // namespace weft::inline WEFT_ISA
