#pragma once

#include <tuple>
#include <type_traits>
#include <utility>
#include <weft/backend/blas/gemm.hpp>
#include <weft/backend/blas/rules.hpp>
#include <weft/ops/region_call.hpp>

namespace weft::inline WEFT_ISA {

/// An option that runs products of float and double matrices through CBLAS, with their transposes, their factors and
/// the sum that they go into.
struct blas : detail::cblas::gemm_rules {
    static constexpr const char* name = "blas";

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
            detail::cblas::gemm(factors, detail::cblas::matrix_in(a, a.data(), batch, found.transposed[0]),
                                detail::cblas::matrix_in(b, b.data(), batch, found.transposed[1]),
                                std::is_same_v<Mode, mode::add_to>,
                                detail::cblas::matrix_in(c, c.data(Mode{}), batch, found.transposed[2]));
    }

private:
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
};

}  // namespace weft::inline WEFT_ISA
