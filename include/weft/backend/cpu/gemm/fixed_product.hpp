#pragma once

#include <weft/backend/cpu/gemm/inner_products.hpp>
#include <weft/backend/cpu/gemm/packing.hpp>
#include <weft/backend/cpu/loop/fixed_loop.hpp>
#include <weft/backend/cpu/simd/transfers.hpp>

// A small product with code of its own. Its tile follows from its shape and the number of registers, and its right
// operand is read where it is if that has unit stride.

namespace weft::detail::simd::inline WEFT_ISA {

template <const schedule& Plan, int Step>
class fixed_product {
public:
    static void drive(const context& own_run, const step&) { run(own_run.call, own_run.stale); }

    __attribute__((flatten)) WEFT_INLINE static void run(const frame& call, [[maybe_unused]] bool stale) {
        const plane left = plane_of<Plan, own.first_access + axes.left, axes.left_depth, axes.left_row>(call);
        const plane right = plane_of<Plan, own.first_access + axes.right, axes.right_column, axes.right_depth>(call);
        if constexpr (own.working_memory != none) {
            T* const kept = pointer_to<T>(call.buffers[own.working_memory].origin);
            if (stale) pack(kept, right);
            multiply<true>(call, left, {address_of(kept), size, padded * size});
        } else if constexpr (has_unit_stride(Plan, Plan.accesses[own.first_access + axes.right], axes.right_column)) {
            multiply<false>(call, left, right);
        } else if constexpr (takes_inner_products(Plan, own)) {
            for (std::int64_t row = 0; row < rows; ++row)
                in_pieces<columns, lanes>([&](std::int64_t column, auto count) WEFT_INLINE_LAMBDA {
                    inner_products<count>(call, moved(left, 0, row), moved(right, column, 0), row, column);
                });
        } else {
            alignas(64) T packed[static_cast<unsigned>(depth * padded)];
            pack(packed, right);
            multiply<true>(call, left, {address_of(packed), size, padded * size});
        }
    }

private:
    using tail = fixed_loop<Plan, Step>;
    static constexpr const step& own = tail::own;
    using T = element_t<Plan.accesses[own.first_access].type>;

    static constexpr product_axes axes{own};
    static constexpr int lanes = width<T>;
    static constexpr std::int64_t size = sizeof(T);
    static constexpr int rows = int{tail::rows}, columns = int{tail::columns}, depth = int{own.depth};
    static constexpr int padded = (columns + lanes - 1) / lanes * lanes;

    static constexpr int accumulators = register_count * 3 / 4;
    static constexpr int tile_vectors = lesser(padded / lanes, rows == 1             ? 8
                                                               : padded == 3 * lanes ? 3
                                                                                     : register_count / 8);
    static constexpr int tile_rows = lesser(accumulators / tile_vectors, 8);
    static constexpr bool reads_quads =
        spreads_quads<T> && depth % 4 == 0 &&
        has_unit_stride(Plan, Plan.accesses[own.first_access + axes.left], axes.left_depth);

    __attribute__((noinline)) static void pack(T* to, plane right) { pack_panel(to, right, depth, columns, padded); }

    /// Calls `f(first, count)` with a `count` that is a constant.
    template <int Total, int Piece, class Function>
    WEFT_INLINE static void in_pieces(const Function& f) {
        if constexpr (Total >= Piece)
            for (std::int64_t first = 0; first + Piece <= Total; first += Piece)
                f(first, std::integral_constant<int, Piece>{});
        if constexpr (Total % Piece != 0) f(Total - Total % Piece, std::integral_constant<int, Total % Piece>{});
    }

    template <bool IsPadded>
    WEFT_INLINE static void multiply(const frame& call, const plane& left, const plane& right) {
        in_pieces<columns, tile_vectors * lanes>([&](std::int64_t column, auto breadth) WEFT_INLINE_LAMBDA {
            in_pieces<rows, tile_rows>([&](std::int64_t row, auto height) WEFT_INLINE_LAMBDA {
                if constexpr (rows == 1 && breadth == 8 * lanes && reads_quads)
                    row_tile(call, pointer_to<T>(left.at), moved(right, column, 0), column);
                else tile<height, breadth, IsPadded>(call, moved(left, 0, row), moved(right, column, 0), row, column);
            });
        });
    }

    /// A tile with few sums keeps several of each, since a multiply-add would wait for the one before.
    template <int Rows, int Columns, bool IsPadded>
    WEFT_INLINE static void tile(const frame& call, const plane& left, const plane& right, std::int64_t row,
                                 std::int64_t column) {
        constexpr int vectors = (Columns + lanes - 1) / lanes, count = Rows * vectors;
        constexpr int ways = lesser(count <= 2 ? 4 : count <= 4 ? 2 : 1, depth);
        vec<T> total[static_cast<unsigned>(ways)][static_cast<unsigned>(count)];
        address starts[static_cast<unsigned>(Rows)];
        WEFT_UNROLLED for (int i = 0; i < Rows; ++i) starts[i] = in_register(moved(left, 0, i).at);
        address next = right.at;
        // g++ would work out the address of every row once for all tiles, and keep those on the stack.
        if (!__builtin_constant_p(right.next_row)) asm volatile("" : "+r"(next));
        const auto add_term = [&](vec<T>* sums, std::int64_t k, auto is_first) WEFT_INLINE_LAMBDA {
            const T* from = pointer_to<T>(next);
            next = __builtin_constant_p(right.next_row) ? next + right.next_row : in_register(next + right.next_row);
            vec<T> factors[static_cast<unsigned>(vectors)];
            WEFT_UNROLLED for (int j = 0; j < vectors; ++j) factors[j] =
                IsPadded || (j + 1) * lanes <= Columns ? vec<T>::load(from + j * lanes)
                                                       : load_first(from + j * lanes, Columns % lanes);
            WEFT_UNROLLED for (int i = 0; i < Rows; ++i) {
                const vec<T> factor = *pointer_to<T>(starts[i] + k * left.next_column);
                WEFT_UNROLLED for (int j = 0; j < vectors; ++j) sums[i * vectors + j] =
                    fused(factor, factors[j], is_first ? vec<T>(0) : sums[i * vectors + j]);
            }
        };
        WEFT_UNROLLED for (int way = 0; way < ways; ++way) add_term(total[way], way, std::true_type{});
        const auto add_terms = [&](std::int64_t k) WEFT_INLINE_LAMBDA {
            WEFT_UNROLLED for (int way = 0; way < ways; ++way) add_term(total[way], k + way, std::false_type{});
        };
        if constexpr (count * depth <= 256) {
            WEFT_UNROLLED_16 for (int k = ways; k <= depth - ways; k += ways) add_terms(k);
        } else {
            for (int k = ways; k <= depth - ways; k += ways) add_terms(k);
        }
        WEFT_UNROLLED for (int k = depth / ways * ways; k < depth; ++k) add_term(total[k % ways], k, std::false_type{});

        WEFT_UNROLLED for (int j = 0; j < count && ways > 1; ++j) {
            total[0][j] = total[0][j] + total[1 % ways][j];
            if constexpr (ways > 2)
                total[0][j] = total[0][j] + (ways > 3 ? total[2][j] + total[ways - 1][j] : total[2][j]);
        }
        tail::template run_on<Rows, Columns>(call, row, column, total[0]);
    }

    /// The same sums for the only row and eight vectors of columns, with a load for every fourth factor.
    WEFT_INLINE static void row_tile(const frame& call, const auto* left, plane right, std::int64_t column) {
        vec<T> total[8];
        WEFT_UNROLLED for (vec<T>& each : total) each = 0;
        const auto add_term = [&](vec<T> factor) WEFT_INLINE_LAMBDA {
            WEFT_UNROLLED for (std::int64_t j = 0; j < 8; ++j) total[j] =
                fused(factor, vec<T>::load(pointer_to<T>(right.at) + j * lanes), total[j]);
            right.at += right.next_row;
        };
        for (int k = 0; k < depth; k += 4) {
            const vec<T> four = repeated_quad(left + k);
            add_term(shuffled<of_quad<0>>(four, four)), add_term(shuffled<of_quad<1>>(four, four));
            add_term(shuffled<of_quad<2>>(four, four)), add_term(shuffled<of_quad<3>>(four, four));
        }
        tail::template run_on<1, 8 * lanes>(call, 0, column, total);
    }

    /// One row times `Columns` columns, with vectors along the depth.
    template <int Columns>
    WEFT_INLINE static void inner_products(const frame& call, const plane& left, const plane& right, std::int64_t row,
                                           std::int64_t column) {
        vec<T> total[static_cast<unsigned>(Columns)];
        WEFT_UNROLLED_16 for (vec<T>& each : total) each = 0;
        in_pieces<depth, lanes>([&](std::int64_t k, auto count) WEFT_INLINE_LAMBDA {
            const auto read = [&](address at) WEFT_INLINE_LAMBDA {
                return count == lanes ? vec<T>::load(pointer_to<T>(at) + k)
                                      : leading_lanes<T>(count).load(pointer_to<T>(at) + k);
            };
            const vec<T> factors = read(left.at);
            WEFT_UNROLLED_16 for (int j = 0; j < Columns; ++j) total[j] =
                fused(factors, read(moved(right, j, 0).at), total[j]);
        });
        const vec<T> sums = sum_each<Columns>(total);
        tail::template run_on<1, Columns>(call, row, column, &sums);
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
