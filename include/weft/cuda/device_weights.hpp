#pragma once

#include <memory>
#include <weft/core/store_access.hpp>
#include <weft/cuda/store_memory.hpp>
#include <weft/exec/failure.hpp>

namespace weft::detail::gpu::inline WEFT_ISA {
struct store_opener;
}

namespace weft::inline WEFT_ISA {

/// A store in device memory, which a `params` port binds `on_cuda`. Files and first values go through a `weights`.
/// It stays on the device that is current at its first upload.
class device_weights {
public:
    device_weights() = default;

    /// Uploads `source`. Throws `call_error` if `try_upload` would fail.
    explicit device_weights(const weights& source, cudaStream_t stream = nullptr) { upload(source, stream); }

    device_weights(device_weights&&) noexcept = default;
    device_weights& operator=(device_weights&&) noexcept = default;

    /// Waits for the calls and replays on the store and for the work on `stream`, and copies each tensor of `source`. A
    /// tensor that is here already keeps its address, so recordings stay valid. If it has another type or shape,
    /// nothing changes.
    status try_upload(const weights& source, cudaStream_t stream = nullptr) {
        detail::message complaint;
        int device = 0;
        if (!agree(source, tensors_, complaint) || !detail::gpu::find_device(device, complaint))
            return detail::failure("upload", complaint);
        const auto memory = memory_ != nullptr ? memory_ : std::make_shared<detail::gpu::store_memory>(device);
        const detail::gpu::device_scope scope(memory->device());
        detail::gpu::device_block block;
        location::growth added(tensors_);
        const bool has_arrived = detail::gpu::wait_for_stream(stream, complaint) && memory->wait(true, complaint) &&
                                 add_missing(source, block, added, complaint) &&
                                 transfer(source, tensors_, cudaMemcpyHostToDevice, stream, complaint);
        memory->note_write(false);
        if (!has_arrived) return detail::failure("upload", complaint);
        if (block != nullptr) memory->keep(std::move(block));
        memory_ = memory;
        copy_file_marks(source, tensors_);
        added.commit();
        return {};
    }

    /// Waits for the calls and replays on the store and for the work on `stream`, and copies each tensor to `target`,
    /// where it is added if it is missing. It reports a bad index that they have met, unless something else has. A
    /// failure changes nothing.
    status try_download(weights& target, cudaStream_t stream = nullptr) const {
        if (memory_ == nullptr) return {};
        detail::message complaint;
        const detail::gpu::device_scope scope(memory_->device());
        if (!agree(tensors_, target, complaint) || !detail::gpu::wait_for_stream(stream, complaint) ||
            !memory_->wait(true, complaint))
            return detail::failure("download", complaint);
        status earlier = memory_->take_bad_index(" (in an earlier call or replay; nothing was downloaded)");
        if (!earlier.ok()) return earlier;
        weights staged;
        location::growth staging(staged), added(target);
        if (!add_all(staged, staging, complaint) ||
            !transfer(tensors_, staged, cudaMemcpyDeviceToHost, stream, complaint) ||
            !add_all(target, added, complaint))
            return detail::failure("download", complaint);
        staging.commit();
        copy_all(staged, target,
                 [](void* to, const void* from, std::size_t bytes) { __builtin_memcpy(to, from, bytes); });
        copy_file_marks(tensors_, target);
        added.commit();
        return {};
    }

    /// The same two, which throw `call_error`.
    void upload(const weights& source, cudaStream_t stream = nullptr) {
        detail::throw_if_failed(try_upload(source, stream));
    }
    void download(weights& target, cudaStream_t stream = nullptr) const {
        detail::throw_if_failed(try_download(target, stream));
    }

    /// The number of tensors.
    std::size_t size() const { return tensors_.size(); }

private:
    friend detail::gpu::store_opener;
    using location = detail::store_access;

    /// cuBLAS is fastest on matrices that are aligned like this.
    static std::int64_t room_for(const detail::stored_form& form) { return detail::round_up(form.bytes() + 1, 256); }

    /// A call cannot widen a tensor on the device, so it goes there in both types unless the wide one is known to be
    /// spare.
    static std::int64_t room_for_wide_form(const stored_tensor& each) {
        const detail::wide_form* const wide = location::wide_form_of(each);
        return wide == nullptr || wide->need == detail::wide_form::spare
                   ? 0
                   : room_for(location::form(each).as(wide->type));
    }

    static bool agree(const weights& source, const weights& target, detail::message& complaint) {
        for (const stored_tensor& each : source)
            if (const stored_tensor* known = target.find(each.name());
                known != nullptr && !location::serves_as(each, location::form(*known)) &&
                !location::serves_as(*known, location::form(each))) {
                about_tensor(complaint << "the weight ", each.name())
                    << " is " << location::form(each) << ", but would replace " << location::form(*known);
                return false;
            }
        return true;
    }

    /// A store that a file has filled stays one on its way through the device, so `initialize` makes up no weight in
    /// it.
    static void copy_file_marks(const weights& source, weights& target) {
        if (location::has_loaded(source)) location::mark_loaded(target);
        for (const stored_tensor& each : source)
            if (location::is_from_file(each)) location::mark_from_file(*target.find(each.name()));
    }

    static bool add(location::growth& added, const stored_tensor& like, std::byte* elements,
                    detail::message& complaint) {
        if (added.add(like.name(), location::form(like), elements) != nullptr) return true;
        about_tensor(complaint << "there is no memory for the weight ", like.name());
        return false;
    }

    static void offer(location::growth& added, const stored_tensor& like, std::byte* elements) {
        if (const detail::wide_form* const wide = location::wide_form_of(like))
            added.offer(wide->type, wide->decode, elements);
    }

    bool add_all(const weights& target, location::growth& added, detail::message& complaint) const {
        for (const stored_tensor& each : tensors_) {
            if (target.find(each.name()) != nullptr) continue;
            if (!add(added, each, nullptr, complaint)) return false;
            if (!location::is_in_arena(target)) offer(added, each, nullptr);
        }
        return true;
    }

    /// The new tensors lie in `block`.
    bool add_missing(const weights& source, detail::gpu::device_block& block, location::growth& added,
                     detail::message& complaint) const {
        std::int64_t bytes = 0;
        for (const stored_tensor& each : source)
            if (tensors_.find(each.name()) == nullptr)
                bytes += room_for(location::form(each)) + room_for_wide_form(each);
        if (bytes == 0) return true;
        if (!detail::gpu::allocate(block, bytes, complaint)) return false;
        std::byte* next = block.get();
        for (const stored_tensor& each : source) {
            if (tensors_.find(each.name()) != nullptr) continue;
            if (!add(added, each, std::exchange(next, next + room_for(location::form(each))), complaint)) return false;
            const std::int64_t room = room_for_wide_form(each);
            if (room > 0) offer(added, each, std::exchange(next, next + room));
        }
        return true;
    }

    /// Has `copy(to, from, bytes)` move each tensor of `source` onto its namesake, in all types in which that is in
    /// use.
    template <class Copy>
    static void copy_all(const weights& source, const weights& target, const Copy& copy) {
        for (const stored_tensor& from : source) {
            const stored_tensor& to = *target.find(from.name());
            const auto copy_as = [&](detail::element_type type) {
                copy(location::elements_as(to, type), location::elements_as(from, type),
                     static_cast<std::size_t>(location::form(to).as(type).bytes()));
            };
            if (location::wide_form_of(from) == nullptr) location::settle(target, to, location::form(from).type);
            location::overwrite(to);
            copy_as(location::form(to).type);
            if (location::is_widened(to)) copy_as(location::wide_form_of(to)->type);
        }
    }

    static bool transfer(const weights& source, const weights& target, cudaMemcpyKind way, cudaStream_t stream,
                         detail::message& complaint) {
        bool ok = true;
        copy_all(source, target, [&](void* to, const void* from, std::size_t bytes) {
            ok = ok && detail::gpu::succeeded(cudaMemcpyAsync(to, from, bytes, way, stream), "copying", complaint);
        });
        return detail::gpu::succeeded(cudaStreamSynchronize(stream), "waiting for the stream", complaint) && ok;
    }

    weights tensors_;  ///< their elements lie in `memory_`
    std::shared_ptr<detail::gpu::store_memory> memory_;
};

}  // namespace weft::inline WEFT_ISA

namespace weft::detail::gpu::inline WEFT_ISA {

struct store_opener {
    static weights& tensors(device_weights& store) { return store.tensors_; }
    static const weights& tensors(const device_weights& store) { return store.tensors_; }

    /// Null until the first upload.
    static const std::shared_ptr<store_memory>& memory(const device_weights& store) { return store.memory_; }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
