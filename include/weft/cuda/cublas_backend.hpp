#pragma once

#include <cublas_v2.h>

#include <weft/backend/blas/matrix.hpp>
#include <weft/backend/blas/rules.hpp>
#include <weft/backend/cuda/product.hpp>
#include <weft/cuda/memory.hpp>

namespace weft::detail::gpu::inline WEFT_ISA {

/// One product with its transposes applied, and the elements from one matrix of a batch to the next.
template <class T>
struct gemm_batch {
    cblas::matrix<const T> a, b;
    cblas::matrix<T> c;
    std::int64_t count;
    std::int64_t pitch[3];

    bool suits_cublas() const {
        const bool steps_on = count == 1 || (pitch[0] >= 0 && pitch[1] >= 0 && pitch[2] > 0 && count <= INT32_MAX);
        return a.columns > 0 && steps_on && a.suits_blas() && b.suits_blas() && c.suits_blas();
    }

    gemm_batch transposed() const {
        return {.a = b.transposed(),
                .b = a.transposed(),
                .c = c.transposed(),
                .count = count,
                .pitch = {pitch[1], pitch[0], pitch[2]}};
    }
};

/// A program's own handle. With a workspace of its own, cuBLAS allocates nothing in a call.
class cublas_library {
public:
    bool open(queue& q) {
        cublasHandle_t made = nullptr;
        if (!allocate(workspace_, workspace_bytes, q.complaint) || !check_blas(q, cublasCreate(&made))) return false;
        handle_.reset(made, [](cublasHandle_t each) { static_cast<void>(cublasDestroy(each)); });
        return check_blas(q, cublasSetMathMode(made, q.allows_tf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH));
    }

    /// cuBLAS is column-major, so a row-major `c = a b` is its `c' = b' a'`.
    template <class T>
    void multiply(queue& q, T alpha, const gemm_batch<T>& given, T beta) const {
        const gemm_batch<T> it = given.c.pitch() > 0 ? given : given.transposed();
        const auto order = [](const cblas::matrix<const T>& m) { return m.pitch() > 0 ? CUBLAS_OP_N : CUBLAS_OP_T; };
        const int lda = it.a.leading_dimension(), ldb = it.b.leading_dimension();
        const auto call = [&](auto single, auto batched) {
            const auto m = static_cast<int>(it.c.columns), n = static_cast<int>(it.c.rows),
                       k = static_cast<int>(it.a.columns);
            return it.count == 1 ? single(handle_.get(), order(it.b), order(it.a), m, n, k, &alpha, it.b.origin, ldb,
                                          it.a.origin, lda, &beta, it.c.origin, it.c.pitch())
                                 : batched(handle_.get(), order(it.b), order(it.a), m, n, k, &alpha, it.b.origin, ldb,
                                           it.pitch[1], it.a.origin, lda, it.pitch[0], &beta, it.c.origin, it.c.pitch(),
                                           it.pitch[2], static_cast<int>(it.count));
        };
        // Setting the stream forgets the workspace.
        if (!check_blas(q, cublasSetStream(handle_.get(), q.on)) ||
            !check_blas(q, cublasSetWorkspace(handle_.get(), workspace_.get(), workspace_bytes)))
            return;
        if constexpr (sizeof(T) == 4) check_blas(q, call(cublasSgemm, cublasSgemmStridedBatched));
        else check_blas(q, call(cublasDgemm, cublasDgemmStridedBatched));
    }

private:
    static constexpr std::int64_t workspace_bytes = 32 << 20;  // what NVIDIA recommends for Hopper

    static bool check_blas(queue& q, cublasStatus_t outcome) {
        if (outcome != CUBLAS_STATUS_SUCCESS && !q.failed()) q.complaint << "cuBLAS: " << cublasGetStatusName(outcome);
        return outcome == CUBLAS_STATUS_SUCCESS;
    }

    device_block workspace_;
    std::shared_ptr<std::remove_pointer_t<cublasHandle_t>> handle_;
};

/// The plain kernel, for a call whose strides turn out not to suit cuBLAS.
template <class T, bool Adds>
void multiply_plainly(queue& q, T alpha, const gemm_batch<T>& it) {
    using epilogue = phase_of<
        true, loading<T, on_route<origin_kind::immediate, 3, 3>>,
        applying<T, ops::multiply, value_in<T, product_line>, value_in<T, 0>>,
        storing<T, std::conditional_t<Adds, ops::add, ops::copy>, on_route<origin_kind::memory, 2, 2>, value_in<T, 1>>>;
    constexpr int size = sizeof(T);
    const location routes[] = {{address_of(it.a.origin),
                                {0, it.a.row_stride * size, it.a.column_stride * size, it.pitch[0] * size},
                                0,
                                0,
                                0,
                                {}},
                               {address_of(it.b.origin),
                                {it.b.column_stride * size, 0, it.b.row_stride * size, it.pitch[1] * size},
                                0,
                                0,
                                0,
                                {}},
                               {address_of(it.c.origin),
                                {it.c.column_stride * size, it.c.row_stride * size, 0, it.pitch[2] * size},
                                0,
                                0,
                                0,
                                {}},
                               {to_bits(alpha), {}, 0, 0, 0, {}}};
    const int sizes[] = {size, size, size, size}, order[] = {0, 1, 2, 3};
    const std::int64_t count[] = {it.c.columns, it.c.rows, it.a.columns, it.count};
    launch_squares(q, lay_squares<product_kernel<T, T, epilogue, 1, 4>>(routes, sizes, count, order));
}

/// The product of a region's factors. It is 0 if one is not a constant: the host cannot see a tensor on the device.
constexpr double constant_factor(const cblas::gemm_pattern& found) {
    double all = 1;
    for (int i = 0; i < found.factor_count; ++i) {
        const cblas::factor& each = found.factors[i];
        if (each.input != none || !cblas::is_moderate(each.value)) return 0;
        all = each.divides ? all / each.value : all * each.value;
    }
    return all;
}

}  // namespace weft::detail::gpu::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// An option beside `on_cuda` that runs products of float and double matrices through cuBLAS, with their transposes,
/// their constant factors and the sum that they go into.
struct with_cublas : detail::cblas::gemm_rules {
    static constexpr const char* name = "cuBLAS";
    using library = detail::gpu::cublas_library;

    static constexpr bool takes(ir::node n) {
        if (!gemm_rules::takes(n)) return false;
        if (!n.is("*") && !n.is("/")) return true;
        const ir::node factor = n.operand(1 - detail::cblas::carried_operand(n));
        return factor.is("constant") && detail::cblas::is_moderate(ir::constant{factor}.value<double>());
    }

    static constexpr bool accepts(ir::graph region) {
        return gemm_rules::accepts(region) &&
               detail::cblas::is_moderate(detail::gpu::constant_factor(detail::cblas::match(region)));
    }

    template <class Queue, class Region, class Mode, class T, int Rank, class Inputs>
    static void launch(Queue& q, Region, const std::tuple<sink<Mode, T, Rank>>& outputs, const Inputs& inputs) {
        using detail::cblas::matrix_in;
        constexpr detail::cblas::gemm_pattern found = detail::cblas::match(Region::graph);
        constexpr bool adds = std::is_same_v<Mode, mode::add_to>;
        constexpr auto alpha = static_cast<T>(detail::gpu::constant_factor(found));
        const auto& a = std::get<found.inputs[0]>(inputs);
        const auto& b = std::get<found.inputs[1]>(inputs);
        const auto& c = std::get<0>(outputs);
        if (q.only_loads) return detail::gpu::multiply_plainly<T, adds>(q, alpha, {});
        if (c.size() == 0) return;
        // One call takes as many of the last batch axes as step evenly in all three.
        constexpr int last = Rank > 2 ? Rank - 3 : 0;
        std::int64_t count = 1;
        for (int axis = Rank - 3; axis >= 0; count *= c.extent(axis--))
            if (a.stride(axis) != a.stride(last) * count || b.stride(axis) != b.stride(last) * count ||
                c.stride(axis) != c.stride(last) * count)
                break;
        for (std::int64_t first = 0; first < c.size() / c.extent(Rank - 2) / c.extent(Rank - 1) && !q.failed();
             first += count) {
            const detail::gpu::gemm_batch<T> it{matrix_in(a, a.data(), first, found.transposed[0]),
                                                matrix_in(b, b.data(), first, found.transposed[1]),
                                                matrix_in(c, c.data(Mode{}), first, found.transposed[2]),
                                                count,
                                                {a.stride(last), b.stride(last), c.stride(last)}};
            if (it.suits_cublas()) q.multiply(q, alpha, it, adds ? T{1} : T{0});
            else detail::gpu::multiply_plainly<T, adds>(q, alpha, it);
        }
    }
};

}  // namespace weft::inline WEFT_ISA
