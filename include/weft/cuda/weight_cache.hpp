#pragma once

#include <span>
#include <weft/backend/cuda/control_flow.hpp>
#include <weft/cuda/store_memory.hpp>

// Work on weights alone stays in a program's workspace from call to call. The host enqueues every upload, call and
// replay, and they take effect in that order. So it knows when that work is stale, without asking the device.

namespace weft::detail::gpu::inline WEFT_ISA {

struct store_use {
    std::weak_ptr<store_memory> store;
    bool writes = false;
};

/// Whether two pointers share an object. One that has ended is not mistaken for a new one at its address.
template <class A, class B>
bool have_one_owner(const A& a, const B& b) {
    return !a.owner_before(b) && !b.owner_before(a);
}

/// Tells whether the stores of a call are as the program's last call has left them.
class store_watch {
public:
    /// After this, no call with so many stores allocates.
    void reserve(int stores) { expected_.reserve(static_cast<std::size_t>(stores)); }

    /// A call has to ask before it is ordered behind the writes, or it could count one that it does not follow.
    bool have_changed(std::span<const store_use> stores) {
        bool any = !std::exchange(is_settled_, false);
        expected_.resize(stores.size());
        for (std::size_t i = 0; i < stores.size(); ++i) {
            const std::shared_ptr<store_memory> store = stores[i].store.lock();
            const std::optional<std::uint64_t> writes = store != nullptr ? store->writes() : std::nullopt;
            any = any || !have_one_owner(store, expected_[i].store) || writes != expected_[i].writes;
            expected_[i] = {.store = store, .writes = writes.value_or(0) + (stores[i].writes ? 1 : 0)};
        }
        return any;
    }

    /// Ends a call that has gone well. After any other, the stores count as changed.
    void settle() { is_settled_ = true; }

private:
    struct stamp {
        std::weak_ptr<store_memory> store;
        std::uint64_t writes = 0;
    };

    std::vector<stamp> expected_;
    bool is_settled_ = false;
};

/// Whether a plan has work on weights alone that it may keep. A bad index in that has to fail every call.
constexpr bool can_cache(const schedule& plan) {
    if (plan.steps.size == 0 || !is_hoisted(plan, plan.steps[0])) return false;
    const statement& hoisted = *hoisted_work(plan, plan.statements[0]);
    for (int index = hoisted.first_step; index < hoisted.end_step; ++index)
        if (reads_indices(plan.steps[index])) return false;
    return true;
}

/// What that work was last done for. A program shares it with its recordings.
class weight_cache {
public:
    explicit weight_cache(int most_stores) { watch_.reserve(most_stores); }

    /// Returns whether the call has to do the work. A graph that the caller has captured does it in every launch, at
    /// times that the host does not know, so from then on all calls have to.
    bool start_call(std::span<const store_use> stores, const std::weak_ptr<std::byte>& workspace, bool is_captured) {
        const std::lock_guard lock(mutex_);
        is_unreliable_ = is_unreliable_ || is_captured;
        const bool has_moved = !have_one_owner(workspace, workspace_);
        workspace_ = workspace;
        return watch_.have_changed(stores) || has_moved || is_unreliable_;
    }

    void mark_filled() {
        const std::lock_guard lock(mutex_);
        watch_.settle();
    }

private:
    std::mutex mutex_;
    store_watch watch_;
    std::weak_ptr<std::byte> workspace_;
    bool is_unreliable_ = false;
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
