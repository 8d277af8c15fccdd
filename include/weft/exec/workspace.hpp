#pragma once

#include <cstddef>
#include <new>
#include <span>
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
        if (this != &other) release(), take(other);
        return *this;
    }
    ~workspace_memory() { release(); }

    /// Whether the kept buffers hold what a call has left in them. New memory does not.
    bool is_filled = false;

    WEFT_INLINE std::byte* data() const { return data_; }
    WEFT_INLINE std::int64_t size() const { return size_; }

    /// Makes sure of `bytes`, and loses the contents if it has to grow. Returns false after writing a complaint.
    bool ensure(std::int64_t bytes, message& complaint) {
        if (bytes > 0 && address_of(data_) % 8 != 0)
            return complaint << "the borrowed workspace is not aligned to 8 bytes", false;
        if (bytes <= size_) return true;
        if (bytes >= too_many_bytes) return complaint << "the size of the workspace overflows", false;
        if (!owned_) return complaint << "the borrowed workspace has " << size_ << " bytes, but needs " << bytes, false;
        void* const larger_block = ::operator new(static_cast<std::size_t>(bytes), alignment, std::nothrow);
        if (larger_block == nullptr)
            return complaint << "there is no memory for a workspace of " << bytes << " bytes", false;
        release();
        data_ = static_cast<std::byte*>(larger_block), size_ = bytes, is_filled = false;
        return true;
    }

private:
    static constexpr auto alignment = static_cast<std::align_val_t>(workspace_alignment);

    void release() {
        if (owned_) ::operator delete(data_, alignment);
    }

    void take(workspace_memory& other) {
        data_ = other.data_, size_ = other.size_, owned_ = other.owned_, is_filled = other.is_filled;
        other.data_ = nullptr, other.size_ = 0, other.owned_ = true;
    }

    std::byte* data_ = nullptr;
    std::int64_t size_ = 0;
    bool owned_ = true;
};

}  // namespace weft::detail::inline WEFT_ISA
