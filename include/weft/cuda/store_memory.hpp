#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>
#include <weft/cuda/memory.hpp>

namespace weft::detail::gpu::inline WEFT_ISA {

/// The device memory of a store, and the programs whose calls use it. Several threads may enqueue calls on it.
class store_memory {
public:
    explicit store_memory(int device) : device_(device) {}
    store_memory(const store_memory&) = delete;
    store_memory& operator=(const store_memory&) = delete;

    ~store_memory() {
        const device_scope scope(device_);
        for (const user& each : users_) each.work->drain();
    }

    int device() const { return device_; }
    void keep(device_block block) { blocks_.push_back(std::move(block)); }

    /// Notes that the calls of `work` use the store.
    void add_user(const std::shared_ptr<pending_work>& work, bool writes) {
        const std::lock_guard lock(mutex_);
        for (const user& each : users_)
            if (each.work == work && (each.writes || !writes)) return;
        std::erase_if(users_, [&](const user& each) { return each.work == work || each.work->is_over(); });
        users_.push_back({.work = work, .writes = writes});
    }

    /// Counts an upload, or a call that updates the store, once later work can be ordered behind it. A graph that the
    /// caller has captured may do so at any time from now on.
    void note_write(bool is_captured) {
        const std::lock_guard lock(mutex_);
        ++writes_;
        has_unseen_writes_ = has_unseen_writes_ || is_captured;
    }

    /// Their number so far, unless the host cannot know it.
    std::optional<std::uint64_t> writes() const {
        const std::lock_guard lock(mutex_);
        return has_unseen_writes_ ? std::nullopt : std::optional(writes_);
    }

    /// Puts `stream` behind the other programs that update the store, or behind all others if `work` itself `writes`.
    bool order(cudaStream_t stream, const pending_work& work, bool writes, message& complaint) const {
        const std::lock_guard lock(mutex_);
        for (const user& each : users_)
            if (each.work.get() != &work && (writes || each.writes) && !each.work->precede(stream, complaint))
                return false;
        return true;
    }

    /// Waits for the calls that update the store, and `with_readers` for all.
    bool wait(bool with_readers, message& complaint) const {
        const device_scope scope(device_);
        for (const user& each : users())
            if ((with_readers || each.writes) && !each.work->wait(complaint)) return false;
        return true;
    }

    /// Reports a bad index that a call on the store has met, and that nothing has reported yet.
    status take_bad_index(const char* consequence) const {
        for (const user& each : users())
            if (status found = each.work->take_bad_index(consequence); !found.ok()) return found;
        return {};
    }

private:
    struct user {
        std::shared_ptr<pending_work> work;
        bool writes;
    };

    /// A copy, so that no call has to wait for the lock while the host waits for the device.
    std::vector<user> users() const {
        const std::lock_guard lock(mutex_);
        return users_;
    }

    int device_;
    std::vector<device_block> blocks_;
    mutable std::mutex mutex_;
    std::vector<user> users_;
    std::uint64_t writes_ = 0;
    bool has_unseen_writes_ = false;
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
