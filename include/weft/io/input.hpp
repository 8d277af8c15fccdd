#pragma once

#include <fcntl.h>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <weft/io/descriptor.hpp>

namespace weft::detail::io::inline WEFT_ISA {
class input;
}

namespace weft {

/// What a load reads: a path, or the bytes of a file in memory, which it only borrows.
class path_or_bytes {
public:
    template <std::convertible_to<std::filesystem::path> Path>
    WEFT_INLINE path_or_bytes(const Path& path) : path_(path) {}

    template <std::convertible_to<std::span<const std::byte>> Bytes>
    WEFT_INLINE path_or_bytes(const Bytes& bytes) : bytes_(bytes) {}

private:
    friend detail::io::input;
    std::optional<std::filesystem::path> path_;
    std::span<const std::byte> bytes_;
};

}  // namespace weft

namespace weft::detail::io::inline WEFT_ISA {

/// A part of an input, in memory.
struct fetched {
    const std::byte* data = nullptr;
    std::unique_ptr<std::byte[]> copy;
};

/// Random access to a file, to bytes or to a member of an archive. A file is not mapped, since one that shrank would
/// then end the process.
class input {
public:
    /// As a parameter, it puts the instruction set into the symbols of `std::function`.
    struct request {
        std::int64_t offset;
        std::int64_t count;
        void* to;
    };
    using member_reader = std::function<status(request)>;

    input() = default;
    input(std::int64_t size, member_reader member) : member_(std::move(member)), size_(size) {}

    /// Calls `reader` with the open input, and reports a failure in the name of `function`.
    template <class Reader>
    static status with(const char* function, const path_or_bytes& source, Reader reader) {
        input from;
        from.memory_ = source.bytes_.data();
        from.size_ = std::ssize(source.bytes_);
        status outcome = source.path_ ? from.open(*source.path_) : status();
        if (outcome) outcome = reader(from);
        return reported(function, source.path_ ? source.path_->native() : "in memory", outcome);
    }

    status open(const std::filesystem::path& path) {
        if (status usable = check_path(path); !usable) return usable;
        // Without O_NONBLOCK, opening a FIFO would wait for a writer.
        file_.number =
            uninterrupted([&] { return ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK); });
        struct stat facts;
        if (file_.number < 0 || ::fstat(file_.number, &facts) != 0) return system_failure("cannot open it");
        path_ = path;
        size_ = facts.st_size;
        return check_regular(facts);
    }

    /// Empty for bytes in memory.
    const std::filesystem::path& path() const { return path_; }

    std::int64_t size() const { return size_; }

    /// The range must lie within `size()`.
    status read(std::int64_t offset, std::int64_t count, void* to) const {
        if (member_) return member_({.offset = offset, .count = count, .to = to});
        if (file_.number < 0 && count > 0) std::memcpy(to, memory_ + offset, static_cast<std::size_t>(count));
        for (std::int64_t done = 0; file_.number >= 0 && done < count;) {
            const std::size_t wanted = std::min(static_cast<std::size_t>(count - done), longest_transfer);
            const auto got = uninterrupted(
                [&] { return ::pread(file_.number, static_cast<std::byte*>(to) + done, wanted, offset + done); });
            if (got < 0) return system_failure("cannot read it");
            if (got == 0) return status("it shrank while it was read");
            done += got;
        }
        return {};
    }

    /// The same, but it copies only what is not in memory yet.
    status fetch(std::int64_t offset, std::int64_t count, fetched& part) const {
        if (file_.number < 0 && !member_) {
            part.data = memory_ + offset;
            return {};
        }
        part.copy.reset(new (std::nothrow) std::byte[static_cast<std::size_t>(count)]);
        if (!part.copy) return status("there is no memory to read " + std::to_string(count) + " bytes");
        part.data = part.copy.get();
        return read(offset, count, part.copy.get());
    }

    bool has_at(std::int64_t offset, std::string_view mark) const {
        std::string found(mark.size(), '\0');
        return std::ssize(mark) <= size_ - offset && read(offset, std::ssize(mark), found.data()) && found == mark;
    }

    /// What the input is, if it is often passed in place of another format. Else nothing.
    std::string usual_mistake() const {
        return size_ == 0                         ? "it is empty"
               : has_at(0, "PK\3\4")              ? "it is a zip archive, such as .npz or .pt"
               : has_at(0, "\x93NUMPY")           ? "it is a .npy file"
               : has_at(0, "version https://git") ? "it is a Git LFS pointer"
                                                  : "";
    }

    /// Refuses the input, and says what it is instead if that is a usual mistake.
    status is_no(const std::string& format, const std::string& why) const {
        const std::string mistake = usual_mistake();
        return status("it is no " + format + " file: " + (mistake.empty() ? why : mistake));
    }

private:
    std::filesystem::path path_;
    descriptor file_;
    member_reader member_;
    const std::byte* memory_ = nullptr;
    std::int64_t size_ = 0;
};

}  // namespace weft::detail::io::inline WEFT_ISA
