#pragma once

#include <cstddef>
#include <new>
#include <span>
#include <utility>
#include <weft/backend/frame.hpp>
#include <weft/schedule/workspace.hpp>

namespace weft::detail::inline WEFT_ISA {

/// Memory that a program owns and grows, or borrows at a fixed size.
class workspace_memory {
public:
    static constexpr bool is_on_device = false;

    workspace_memory() = default;
    explicit workspace_memory(std::span<std::byte> borrowed)
        : data_(borrowed.data()), size_(static_cast<std::int64_t>(borrowed.size())), owned_(false) {}
    workspace_memory(workspace_memory&& other) noexcept { take(other); }
    workspace_memory& operator=(workspace_memory&& other) noexcept {
        if (this == &other) return *this;
        release();
        take(other);
        return *this;
    }
    ~workspace_memory() { release(); }

    /// Whether the cached buffers hold what a call has left in them. New memory does not.
    bool is_filled = false;

    WEFT_INLINE std::byte* data() const { return data_; }
    WEFT_INLINE std::int64_t size() const { return size_; }

    /// Makes sure of `bytes`, and loses the contents if it has to grow. Returns false after writing a complaint.
    bool ensure(std::int64_t bytes, message& complaint) {
        if (bytes > 0 && address_of(data_) % 8 != 0) complaint << "the borrowed workspace is not aligned to 8 bytes";
        else if (bytes <= size_) return true;
        else if (bytes >= too_many_bytes) complaint << "the size of the workspace overflows";
        else if (!owned_) complaint << "the borrowed workspace has " << size_ << " bytes, but needs " << bytes;
        else if (grow(bytes)) return true;
        else complaint << "there is no memory for a workspace of " << bytes << " bytes";
        return false;
    }

private:
    static constexpr auto alignment = static_cast<std::align_val_t>(workspace_alignment);

    bool grow(std::int64_t bytes) {
        void* const larger_block = ::operator new(static_cast<std::size_t>(bytes), alignment, std::nothrow);
        if (larger_block == nullptr) return false;
        release();
        data_ = static_cast<std::byte*>(larger_block);
        size_ = bytes;
        is_filled = false;
        return true;
    }

    void release() {
        if (owned_) ::operator delete(data_, alignment);
    }

    void take(workspace_memory& other) {
        data_ = std::exchange(other.data_, nullptr);
        size_ = std::exchange(other.size_, 0);
        owned_ = std::exchange(other.owned_, true);
        is_filled = other.is_filled;
    }

    std::byte* data_ = nullptr;
    std::int64_t size_ = 0;
    bool owned_ = true;
};

}  // namespace weft::detail::inline WEFT_ISA
