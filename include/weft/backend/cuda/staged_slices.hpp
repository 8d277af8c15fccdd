#pragma once

#include <vector>
#include <weft/backend/cuda/elements.hpp>
#include <weft/schedule/workspace.hpp>

// Lets the rounds of a long scan share their kernels, though its slices move. The body works on copies at fixed
// addresses. A kernel that knows the round fills those of the inputs ahead of it, and empties those of the stacks
// after.

namespace weft::detail::gpu::inline WEFT_ISA {

/// Calls `f(port, is_input)` for each port of a body that lies in a slice.
template <class Function>
void for_each_slice(const schedule& plan, const statement& loop, const Function& f) {
    const step& head = plan.steps[loop.first_step];
    const region& body = plan.regions[head.region];
    for (int port = body.carries; port < body.carries + body.sliced; ++port) f(port, true);
    for (int i = body.carries, port = body.inputs; i < body.outputs; ++i)
        if (plan.accesses[head.first_access + i].mode != skip_mode) f(port++, false);
}

inline bool has_slices(const schedule& plan, const statement& loop) {
    bool any = false;
    for_each_slice(plan, loop, [&](int, bool) { any = true; });
    return any;
}

/// From one copy of a slice to the next.
inline std::int64_t staged_pitch(const frame& call, const statement& loop, int port) {
    const buffer& slice = call.plan->buffers[loop.iterations.first_port + port];
    return round_up(bytes_of(call.plan->shapes[slice.shape], slice.type, call.values), 256);
}

/// For the slices of one iteration.
inline std::int64_t staged_bytes(const frame& call, const statement& loop) {
    std::int64_t bytes = 0;
    for_each_slice(*call.plan, loop,
                   [&](int port, bool) { bytes = lesser(bytes + staged_pitch(call, loop, port), too_many_bytes); });
    return bytes;
}

template <class Word>
struct staging_kernel : copy_kernel<Word> {
    const loop_state* state;
    std::int64_t rounds;
    std::int64_t to_moves;  ///< bytes in each round
    std::int64_t from_moves;

    WEFT_DEVICE void run() const {
        if (thread_in_grid() >= this->elements) return;
        const std::int64_t round = rounds - 1 - state->remaining;
        std::int64_t index[max_rank];
        unravel<max_rank>(thread_in_grid(), this->count, index);
        this->to.template at<Word>(this->to.offset(index) + round * to_moves) =
            this->from.template load<Word>(this->from.offset(index) + round * from_moves);
    }
};

/// While it lasts, it has its part of the queue's staging memory.
template <class Queue>
class staged_slices {
public:
    /// `moves` has the bytes by which each port moves in an iteration.
    staged_slices(Queue& q, const statement& loop, const std::int64_t* moves, std::int64_t rounds, std::int64_t length)
        : q_(q), loop_(loop), rounds_(rounds), length_(length), start_(q.staging) {
        for_each_slice(*q.call->plan, loop, [&](int port, bool is_input) {
            const int index = loop.iterations.first_port + port;
            slice made{.buffer = index,
                       .is_input = is_input,
                       .first = q.call->buffers[index],
                       .move = moves[port],
                       .copy = {.origin = q.staging, .stride = {}},
                       .pitch = staged_pitch(*q.call, loop, port)};
            pack_strides(*q.call->plan, q.call->plan->buffers[index], q.call->values, made.copy);
            q.staging += length * made.pitch;
            slices_.push_back(made);
        });
    }

    staged_slices(const staged_slices&) = delete;
    staged_slices& operator=(const staged_slices&) = delete;

    /// Leaves the ports at the slices that follow the last round.
    ~staged_slices() {
        q_.staging = start_;
        for (const slice& each : slices_) place(each.buffer, each.first, rounds_ * length_ * each.move);
    }

    /// Puts the ports at the copies for an iteration of the round.
    void enter(std::int64_t iteration) const {
        for (const slice& each : slices_) place(each.buffer, each.copy, iteration * each.pitch);
    }

    /// Copies the `inputs` of a round in, or else its outputs out.
    void transfer(bool inputs) const {
        for (const slice& each : slices_) {
            if (each.is_input != inputs) continue;
            with_word(size_of(q_.call->plan->buffers[each.buffer].type), [&]<class Word>(Word) { launch<Word>(each); });
        }
    }

private:
    struct slice {
        int buffer;
        bool is_input;
        strided first;
        std::int64_t move;
        strided copy;
        std::int64_t pitch;
    };

    void place(int index, const strided& memory, std::int64_t offset) const {
        q_.call->buffers[index] = memory;
        q_.call->buffers[index].origin += offset;
    }

    /// The iterations of the round are the slowest axis.
    template <class Word>
    void launch(const slice& each) const {
        const box size(*q_.call, q_.call->plan->buffers[each.buffer].shape);
        staging_kernel<Word> kernel{};
        int order[max_rank];
        list_axes_from_last(size, order, kernel.count);
        kernel.count[size.rank] = length_;
        const auto route_to = [&](const strided& memory, std::int64_t move) {
            location where;
            locate_in(*q_.call, memory, entire, where);
            route<max_rank> made = route_of<max_rank>(where, order);
            made.stride[size.rank] = move;
            return made;
        };
        (each.is_input ? kernel.from : kernel.to) = route_to(each.first, each.move);
        (each.is_input ? kernel.to : kernel.from) = route_to(each.copy, each.pitch);
        (each.is_input ? kernel.from_moves : kernel.to_moves) = length_ * each.move;
        kernel.elements = size.elements() * length_;
        kernel.state = q_.loop_states + loop_.first_step;
        kernel.rounds = rounds_;
        q_.launch(kernel, pieces(kernel.elements, block_size));
    }

    Queue& q_;
    const statement& loop_;
    std::int64_t rounds_;
    std::int64_t length_;  ///< the iterations in a round
    address start_;
    std::vector<slice> slices_;
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
