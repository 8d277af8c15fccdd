#pragma once

#include <vector>
#include <weft/core/weights.hpp>
#include <weft/cuda/memory.hpp>
#include <weft/exec/failure.hpp>

namespace weft::detail::gpu::inline WEFT_ISA {
struct store_opener;
}

namespace weft::inline WEFT_ISA {

/// A store in device memory, which a `params` port binds `on_cuda`. Files and first values go through a `weights`.
class device_weights {
public:
    device_weights() = default;

    /// Uploads `source`. Throws `call_error` if `try_upload` would fail.
    explicit device_weights(const weights& source, cudaStream_t stream = nullptr) { upload(source, stream); }

    device_weights(device_weights&&) noexcept = default;
    device_weights& operator=(device_weights&&) noexcept = default;

    /// Copies each tensor of `source` behind the work on `stream`, and waits for that. A tensor that is here already
    /// keeps its address, so recordings stay valid. If it has another type or shape, nothing changes.
    status try_upload(const weights& source, cudaStream_t stream = nullptr) {
        detail::message complaint;
        return add_missing(source, complaint) && transfer(source, tensors_, cudaMemcpyHostToDevice, stream, complaint)
                   ? status()
                   : detail::failure("upload", complaint);
    }

    /// Waits for the work on `stream`, and copies each tensor to `target`, where it is added if it is missing. A
    /// failure changes nothing.
    status try_download(weights& target, cudaStream_t stream = nullptr) const {
        detail::message complaint;
        weights staged;
        access::growth staging(staged), added(target);
        if (!agree(tensors_, target, complaint) || !add_all(staged, staging, complaint) ||
            !transfer(tensors_, staged, cudaMemcpyDeviceToHost, stream, complaint) ||
            !add_all(target, added, complaint))
            return detail::failure("download", complaint);
        for (const stored_tensor& each : staged)
            __builtin_memcpy(access::overwrite(*target.find(each.name())), each.bytes().data(), each.bytes().size());
        return added.commit(), status();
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
    using access = detail::store_access;

    /// cuBLAS is fastest on matrices that are aligned like this.
    static std::int64_t room_for(const stored_tensor& each) {
        return detail::round_up(access::form(each).bytes() + 1, 256);
    }

    static bool agree(const weights& source, const weights& target, detail::message& complaint) {
        for (const stored_tensor& each : source)
            if (const stored_tensor* known = target.find(each.name());
                known != nullptr && !(access::form(*known) == access::form(each)))
                return about_tensor(complaint << "the weight ", each.name())
                           << " is " << access::form(each) << ", but would replace " << access::form(*known),
                       false;
        return true;
    }

    static bool add(access::growth& added, const stored_tensor& like, std::byte* elements, detail::message& complaint) {
        return added.add(like.name(), access::form(like), elements) != nullptr ||
               (about_tensor(complaint << "there is no memory for the weight ", like.name()), false);
    }

    bool add_all(const weights& target, access::growth& added, detail::message& complaint) const {
        for (const stored_tensor& each : tensors_)
            if (target.find(each.name()) == nullptr && !add(added, each, nullptr, complaint)) return false;
        return true;
    }

    bool add_missing(const weights& source, detail::message& complaint) {
        int device = 0;
        if (!agree(source, tensors_, complaint) || !detail::gpu::find_device(device, complaint)) return false;
        std::int64_t bytes = 0;
        for (const stored_tensor& each : source) bytes += tensors_.find(each.name()) == nullptr ? room_for(each) : 0;
        if (bytes == 0) return true;
        detail::gpu::device_block block;
        if (!detail::gpu::allocate(block, bytes, complaint)) return false;
        access::growth added(tensors_);
        std::byte* next = block.get();
        for (const stored_tensor& each : source)
            if (tensors_.find(each.name()) == nullptr &&
                !add(added, each, std::exchange(next, next + room_for(each)), complaint))
                return false;
        blocks_.push_back(std::move(block));
        return added.commit(), true;
    }

    static bool transfer(const weights& source, const weights& target, cudaMemcpyKind way, cudaStream_t stream,
                         detail::message& complaint) {
        bool ok = true;
        for (const stored_tensor& each : source)
            ok = ok && detail::gpu::succeeded(cudaMemcpyAsync(access::overwrite(*target.find(each.name())),
                                                              each.bytes().data(), each.bytes().size(), way, stream),
                                              "copying", complaint);
        return detail::gpu::succeeded(cudaStreamSynchronize(stream), "waiting for the stream", complaint) && ok;
    }

    weights tensors_;  ///< their elements lie in the blocks
    std::vector<detail::gpu::device_block> blocks_;
};

}  // namespace weft::inline WEFT_ISA

namespace weft::detail::gpu::inline WEFT_ISA {

struct store_opener {
    static weights& tensors(device_weights& store) { return store.tensors_; }
    static const weights& tensors(const device_weights& store) { return store.tensors_; }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
