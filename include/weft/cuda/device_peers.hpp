#pragma once

#include <optional>
#include <vector>
#include <weft/cuda/ordering.hpp>
#include <weft/exec/sessions.hpp>

// A call on a device that reaches other processes. It makes the rounds of agreement that a call on the host makes.

namespace weft::detail::gpu::inline WEFT_ISA {

inline status refuse_to_capture(const char* label) {
    return failure(label, message{} << "a call with a communicator cannot be captured, since the host has to call MPI");
}

template <const schedule& Plan>
class device_peers {
public:
    /// Runs `launch(stale)` if all processes have `prepared` their calls. If this one has not, `q` may be null.
    template <class Group, class Launch>
    status call(const Group& all, queue* q, const call_uses& uses, const status& prepared, const Launch& launch) {
        if (!prepared.ok()) return all.agree(Plan, nullptr, prepared);
        all.show(describe_ports(*q, uses));
        std::optional<status> outcome;
        const status ordered = enqueue_in_order(all.label, q->on, false, uses, q->complaint, [&](bool stale) {
            const status agreed = all.agree(Plan, q->call->values, status());
            return outcome.emplace(agreed.ok() ? run(*q, *uses.work, all, [&] { launch(stale); }) : agreed).ok();
        });
        if (!outcome.has_value()) return all.agree(Plan, nullptr, ordered);
        if (outcome->ok() && ordered.ok()) watch_.settle();
        return outcome->ok() ? ordered : *outcome;
    }

private:
    /// A bad index fails the call on all processes. They hear of it at the gate, or without one at the end.
    template <class Group, class Launch>
    static status run(queue& q, pending_work& work, const Group& all, const Launch& launch) {
        const auto own = [&] {
            return all.close(q.failed() ? failure(all.label, q.complaint) : work.take_bad_index());
        };
        std::optional<status> shared;
        const auto share = [&] {
            q.wait();
            return shared.emplace(all.agree(schedule{}, nullptr, own())).ok();
        };
        const auto ask = [](const void* f, const bad_index&) { return (*static_cast<decltype(&share)>(f))(); };
        const peers others{.agree = ask, .argument = &share};
        q.call->others = &others;
        launch();
        q.call->others = nullptr;
        if constexpr (reads_indices(Plan) && gate_of(Plan) == none) share();
        return shared.has_value() && !shared->ok() ? *shared : own();
    }

    /// A session compares replicas on the host. It asks for their elements only if they may have changed.
    call_ports describe_ports(queue& q, const call_uses& uses) {
        const bool have_changed = watch_.have_changed(uses.stores);
        queue_ = &q;
        arguments_.resize(room_for(Plan.ports.size));
        for (int p = 0; p < Plan.ports.size; ++p) {
            argument& passed = arguments_[static_cast<std::size_t>(p)];
            const shape& declared = Plan.ports[p].declared;
            passed.origin = q.call->buffers[p].origin;
            for (int a = 0; a < declared.rank; ++a) passed.extents[a] = q.call->value(declared.extent[a]);
            is_changed_[p] = have_changed;
        }
        return {.arguments = arguments_.data(),
                .is_changed = is_changed_,
                .memos = memos_,
                .fetch = &fetch,
                .fetcher = this};
    }

    static address fetch(void* fetcher, address origin, std::int64_t bytes) {
        device_peers& self = *static_cast<device_peers*>(fetcher);
        self.copy_.resize(static_cast<std::size_t>(bytes) / sizeof(bits) + 1);
        self.queue_->fetch(self.copy_.data(), pointer_to<void>(origin), bytes);
        return address_of(self.copy_.data());
    }

    queue* queue_ = nullptr;
    store_watch watch_;
    std::vector<argument> arguments_;
    std::vector<bits> copy_;
    std::uint64_t memos_[room_for(Plan.ports.size)]{};
    bool is_changed_[room_for(Plan.ports.size)]{};
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
