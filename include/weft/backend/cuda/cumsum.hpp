#pragma once

#include <weft/backend/cuda/queue.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/reduction.hpp>

namespace weft::detail::gpu::inline WEFT_ISA {

/// Its first axis is the one that it sums along. Where that is dense, a warp takes a line, and else a thread.
template <class T, int Rank>
struct cumsum_kernel {
    route<Rank> source;
    route<Rank> result;
    std::int64_t count[unsigned{Rank} + 1];
    std::int64_t lines;
    int lanes;

    WEFT_DEVICE void run() const {
        const std::int64_t line = lanes == 1 ? thread_in_grid() : thread_in_grid() / warp_size;
        if (line >= lines) return;
        const int lane = thread_in_block() % lanes;
        std::int64_t index[unsigned{Rank} + 1];
        unravel<Rank - 1>(line, count + 1, index + 1);
        using sum = ops::sum_t<T>;
        sum earlier{};
        for (std::int64_t first = 0; first < count[0]; first += lanes) {
            index[0] = first + lane;
            auto own = static_cast<sum>(index[0] < count[0] ? source.template load<T>(source.offset(index)) : T{});
            sum total = own;
            for (int bit = 1; bit < lanes; bit *= 2) {
                const sum other = from_partner(total, bit);
                own = (lane & bit) != 0 ? ops::add::apply(other, own) : own;
                total = ops::add::apply(total, other);
            }
            if (first > 0) {
                own = ops::add::apply(earlier, own);
                total = ops::add::apply(earlier, total);
            }
            if (index[0] < count[0]) result.template at<T>(result.offset(index)) = static_cast<T>(own);
            earlier = total;
        }
    }

    static void launch(queue& q, const step& each) {
        const box domain(*q.call, each.shape);
        const int along = each.summed_axis;
        cumsum_kernel kernel{{}, {}, {domain.count[along]}, 1, 1};
        int order[unsigned{Rank}] = {along};
        for (int a = 1; a < Rank; ++a) {
            order[a] = Rank - a > along ? Rank - a : Rank - a - 1;
            kernel.count[a] = domain.count[order[a]];
            kernel.lines *= kernel.count[a];
        }
        location found[2];
        for (int s = 0; s < 2; ++s) q.locate(q.call->plan->accesses[each.first_access + s], found[s]);
        kernel.source = route_of<Rank>(found[0], order);
        kernel.result = route_of<Rank>(found[1], order);
        if (kernel.count[0] > 8 && (kernel.result.stride[0] == sizeof(T) || kernel.lines < warp_size))
            kernel.lanes = warp_size;
        q.launch(kernel, pieces(kernel.lines * kernel.lanes, block_size));
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
