#pragma once

#include <weft/backend/cuda/body.hpp>
#include <weft/backend/cuda/queue.hpp>
#include <weft/schedule/workspace.hpp>

// Running sums in one pass. A block stages a tile in shared memory: one part of each of some lines, with a thread group
// for each line. Where lines have several parts, a group publishes the total of its own and looks back at the earlier
// ones. Their totals form a tree with a fixed shape, so unlike a scan that takes whichever prefixes are ready, this
// adds in the same order each time.

namespace weft::detail::gpu::inline WEFT_ISA {

/// A value that one block leaves for others in the same launch. It starts as zeros. Each half carries its own mark, so
/// no fence is needed.
struct mailbox {
    std::uint64_t halves[2];

    WEFT_DEVICE void post(bits value) {
        volatile std::uint64_t* const to = halves;
        to[0] = static_cast<std::uint64_t>(value) << 32 | 1;
        to[1] = static_cast<std::uint64_t>(value) | 1;
    }

    WEFT_DEVICE bits await() const {
        const volatile std::uint64_t* const from = halves;
        for (;;) {
            const std::uint64_t low = from[0];
            const std::uint64_t high = from[1];
            if ((low & high & 1) != 0) return static_cast<bits>(high >> 32 << 32 | low >> 32);
            __nanosleep(40);
        }
    }
};

/// Its first axis is the one that it sums along.
template <class T, int Rank>
struct cumsum_kernel {
    static constexpr int most_terms = 128 / sizeof(T);  ///< of one thread
    static constexpr int pitch = most_terms + 1;        ///< is odd, so that neighbouring threads use other banks
    static constexpr unsigned shared_bytes = block_size * (sizeof(bits) + pitch * sizeof(T));

    route<Rank> source;
    route<Rank> result;
    std::int64_t count[unsigned{Rank} + 1];
    std::int64_t lines;
    thread_group workers;
    int terms_bits;    ///< a thread has 2 to that power
    unsigned batches;  ///< of lines, each with a block for each part
    unsigned parts;
    unsigned* tickets;
    mailbox* totals;

    WEFT_DEVICE void run() const {
        const unsigned block = take_ticket();
        const unsigned part = block / batches;
        const std::int64_t line = std::int64_t{block % batches} * workers.per_block() + workers.number();
        std::int64_t index[unsigned{Rank}];
        unravel<Rank - 1>(line, count + 1, index + 1);
        index[0] = (std::int64_t{part} << (workers.width + terms_bits)) + workers.member();
        const std::int64_t rest = line < lines ? count[0] - index[0] + workers.size() - 1 : 0;
        const int inside = static_cast<int>(lesser<std::int64_t>(rest >> workers.width, terms()));

        load(source.offset(index), inside);
        __syncthreads();
        T* const own = tile() + thread_in_block() * pitch;
        total all = nothing();
        WEFT_DEVICE_UNROLL(8)
        for (int k = 0; k < terms(); ++k) all = all.with(total_of(own[k]));
        total running = nothing();
        workers.combine(all, running);
        if (parts > 1) running = look_back(line, part, all).with(running);
        WEFT_DEVICE_UNROLL(8)
        for (int k = 0; k < terms(); ++k) {
            running = running.with(total_of(own[k]));
            own[k] = static_cast<T>(running.found.value);
        }
        __syncthreads();
        std::int64_t offset = result.offset(index);
        WEFT_DEVICE_UNROLL(8)
        for (int k = 0; k < inside; ++k) {
            result.template at<T>(offset) = staged(k);
            offset += result.vector_stride;
        }
    }

    /// A mailbox for each whole part, an eighth as many for the next level of the tree, and so on.
    static std::int64_t scratch_bytes(const frame& call, const step& each) {
        constexpr std::int64_t shortest_part = block_size / warp_size * most_terms;
        const shape& domain = call.plan->shapes[each.shape];
        if (call.value(domain.extent[each.summed_axis]) <= shortest_part) return 0;
        const std::int64_t whole_parts = bytes_of(domain, element_type::u8, call.values) / shortest_part;
        return (2 + whole_parts + whole_parts / 7) * std::int64_t{sizeof(mailbox)};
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
        location found[2];
        for (int s = 0; s < 2; ++s) q.locate(q.call->plan->accesses[each.first_access + s], found[s]);
        kernel.divide(found[1].stride[along] == sizeof(T) || kernel.lines == 1);
        kernel.source = route_of<Rank>(found[0], order, kernel.workers.size());
        kernel.result = route_of<Rank>(found[1], order, kernel.workers.size());
        const std::int64_t parts = pieces(kernel.count[0], kernel.workers.size() << kernel.terms_bits);
        const std::int64_t batches = pieces(kernel.lines, kernel.workers.per_block());
        kernel.parts = static_cast<unsigned>(parts);
        kernel.batches = static_cast<unsigned>(batches);
        if (parts > 1 && batches > 0 && !q.only_loads && !q.failed()) kernel.clear_mailboxes(q);
        q.launch(kernel, parts * batches);
    }

private:
    using total = running_total<ops::sum_t<T>, ops::sum>;

    /// Neighbouring threads take neighbouring elements: of one line if `by_rows`, and else of several. Eight threads
    /// fill a sector of memory, so a row gets those before any of them gets many terms.
    void divide(bool by_rows) {
        const int across = by_rows ? 0 : lesser(bits_for(lines), warp_bits);
        const int least = by_rows ? lesser(bits_for(pieces(count[0], 4)), 3) : 0;
        const int width = lesser(greater_of(bits_for(pieces(count[0], most_terms)), least), block_bits - across);
        workers = {.shift = by_rows ? 0 : block_bits - width, .width = width};
        terms_bits = bits_for(lesser<std::int64_t>(pieces(count[0], workers.size()), most_terms));
    }

    void clear_mailboxes(queue& q) {
        std::int64_t mailboxes = 1;
        for (unsigned nodes = parts - 1; nodes > 0; nodes >>= workers.width) mailboxes += nodes * lines;
        tickets = pointer_to<unsigned>(q.scratch);
        totals = pointer_to<mailbox>(q.scratch) + 1;
        q.check(cudaMemsetAsync(tickets, 0, static_cast<std::size_t>(mailboxes) * sizeof(mailbox), q.on),
                "clearing memory");
    }

    WEFT_DEVICE static total total_of(T term) { return {{static_cast<ops::sum_t<T>>(term)}}; }

    /// Adding -0 changes no number, so a leading -0 keeps its sign.
    WEFT_DEVICE static total nothing() { return total_of(static_cast<T>(-0.0)); }

    WEFT_DEVICE int terms() const { return 1 << terms_bits; }

    /// It lies behind the room of `combine`.
    WEFT_DEVICE static T* tile() { return reinterpret_cast<T*>(shared_memory + block_size); }

    /// The members of a group load and store a part in turns, but each sums consecutive terms. This is the place of the
    /// term that the thread moves in turn `k`.
    WEFT_DEVICE T& staged(int k) const {
        const int term = (k << workers.width) + workers.member();
        const int first = thread_in_block() - (workers.member() << workers.shift);
        return tile()[(first + (term >> terms_bits << workers.shift)) * pitch + (term & (terms() - 1))];
    }

    /// Terms beyond the line are zeros, which only follow the others.
    WEFT_DEVICE void load(std::int64_t offset, int inside) const {
        constexpr int batch = 16;
        WEFT_DEVICE_UNROLL(1)
        for (int first = 0; first < terms(); first += batch) {
            T values[unsigned{batch}];
            WEFT_DEVICE_UNROLL(32)
            for (int k = 0; k < batch; ++k) {
                values[k] = first + k < inside ? source.template load<T>(offset) : T{};
                offset += source.vector_stride;
            }
            WEFT_DEVICE_UNROLL(32)
            for (int k = 0; k < batch; ++k)
                if (first + k < terms()) staged(first + k) = values[k];
        }
    }

    /// Blocks that wait for others number themselves in the order in which they start. So each waits only for blocks
    /// that are already running.
    WEFT_DEVICE unsigned take_ticket() const {
        if (parts == 1) return blockIdx.x;
        if (thread_in_block() == 0) shared_memory[0] = atomicAdd(tickets, 1U);
        __syncthreads();
        return static_cast<unsigned>(shared_memory[0]);
    }

    /// Returns the total of the parts before `part`, whose own total is `own`. A node of the tree has a child for each
    /// member of the group. At each level the members fetch the earlier siblings, and a last child posts its parent.
    WEFT_DEVICE total look_back(std::int64_t line, unsigned part, total own) const {
        const unsigned last_child = static_cast<unsigned>(workers.size()) - 1;
        const auto member = static_cast<unsigned>(workers.member());
        total before = nothing();
        bool ends_node = true;
        mailbox* level = totals + line;
        for (unsigned nodes = parts - 1; nodes > 0; nodes >>= workers.width) {
            if (ends_node && part < nodes && member == 0 && line < lines)
                level[part * lines].post(to_bits(before.with(own).found.value));
            const unsigned elders = part & last_child;
            total siblings = nothing();
            if (member < elders && line < lines)
                siblings = {{from_bits<ops::sum_t<T>>(level[(part - elders + member) * lines].await())}};
            workers.combine(siblings);
            before = siblings.with(before);
            ends_node = ends_node && elders == last_child;
            part >>= workers.width;
            level += nodes * lines;
        }
        return before;
    }
};

template <const schedule& Plan, int Step>
using cumsum_kernel_for = cumsum_kernel<element_t<Plan.accesses.data[Plan.steps.data[Step].first_access].type>,
                                        Plan.shapes.data[Plan.steps.data[Step].shape].rank>;

}  // namespace weft::detail::gpu::inline WEFT_ISA
