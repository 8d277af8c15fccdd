#pragma once

#include <weft/backend/cuda/body.hpp>
#include <weft/backend/cuda/division.hpp>

// Running sums. A thread group goes along a line, in which each member takes a chunk of consecutive elements. Where
// lines are in parts, a first launch only finds the total of each part. Unlike a scan that looks back at whichever
// blocks have finished, that adds in the same order each time.

namespace weft::detail::gpu::inline WEFT_ISA {

/// Its first axis is the one that it sums along. Its routes are the source and the result.
template <class T, int Rank>
struct cumsum_kernel : division {
    static constexpr int width = sizeof(T) == 8 ? 2 : 4;
    static constexpr int lanes = 4 * width;
    static constexpr unsigned shared_bytes = block_size * sizeof(bits);

    route<Rank> routes[2];
    std::int64_t count[unsigned{Rank} + 1];
    std::int64_t lines;
    std::int64_t part_length;
    bits* partials;
    bool only_totals;

    WEFT_DEVICE void run() const {
        const unsigned part = blockIdx.x % parts;
        const std::int64_t line = std::int64_t{blockIdx.x / parts} * workers.per_block() + workers.number();
        cursor<Rank, 0, width> at{};
        at.routes = routes;
        unravel<Rank - 1>(line, count + 1, at.index + 1);
        total earlier = only_totals ? nothing() : total_before(line, part);
        const std::int64_t end = lesser(count[0], (part + 1) * part_length);
        for (std::int64_t first = part * part_length; first < end; first += workers.size() * lanes) {
            at.index[0] = first + workers.member() * lanes;
            at.cover(line < lines ? end - at.index[0] : 0, lanes);
            chunk<T, lanes> terms;
            at.read(0, terms);
            total own = nothing();
            WEFT_DEVICE_UNROLL(16)
            for (const T term : terms.at) own = own.with(total_of(term));
            if (!only_totals) {
                total running = nothing();
                workers.combine(own, running);
                running = earlier.with(running);
                WEFT_DEVICE_UNROLL(16)
                for (T& term : terms.at) {
                    running = running.with(total_of(term));
                    term = static_cast<T>(running.found.value);
                }
                at.write(1, terms);
            }
            earlier = earlier.with(own);
        }
        if (!only_totals) return;
        workers.combine(earlier);
        if (workers.member() == 0) earlier.write(partials + line * parts + part);
    }

    static void launch(queue& q, const step& each) {
        const box domain(*q.call, each.shape);
        const int along = each.summed_axis;
        cumsum_kernel kernel{};
        kernel.count[0] = domain.count[along];
        kernel.lines = 1;
        int order[unsigned{Rank}] = {along};
        for (int a = 1; a < Rank; ++a) {
            order[a] = Rank - a > along ? Rank - a : Rank - a - 1;
            kernel.count[a] = domain.count[order[a]];
            kernel.lines *= kernel.count[a];
        }
        for (int s = 0; s < 2; ++s) {
            location where;
            q.locate(q.call->plan->accesses[each.first_access + s], where);
            kernel.routes[s] = route_of<Rank>(where, order, width, sizeof(T));
        }
        const bool by_rows = kernel.routes[1].stride[0] == sizeof(T) || kernel.lines == 1;
        static_cast<division&>(kernel) =
            divide(kernel.lines, pieces(kernel.count[0], width), by_rows, target_of(*q.call->plan).device);
        kernel.part_length = round_up(pieces(kernel.count[0], kernel.parts), kernel.workers.size() * lanes);
        kernel.partials = q.partials;
        for (const bool first_launch : {true, false}) {
            kernel.only_totals = first_launch;
            if (kernel.parts > 1 || !first_launch) q.launch(kernel, kernel.batches(kernel.lines) * kernel.parts);
        }
    }

private:
    using total = running_total<ops::sum_t<T>, ops::sum>;

    WEFT_DEVICE static total total_of(T term) { return {{static_cast<ops::sum_t<T>>(term)}}; }

    /// Adding -0 changes no number, so a leading -0 keeps its sign.
    WEFT_DEVICE static total nothing() { return total_of(static_cast<T>(-0.0)); }

    WEFT_DEVICE total total_before(std::int64_t line, unsigned part) const {
        total all = nothing();
        if (part == 0) return all;
        for (std::int64_t other = workers.member(); other < part; other += workers.size())
            all = all.with(total::read(partials + line * parts + other));
        workers.combine(all);
        return all;
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
