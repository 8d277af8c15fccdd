#pragma once

#include <fcntl.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <string>
#include <weft/io/descriptor.hpp>

namespace weft::detail::io::inline WEFT_ISA {

/// Writes a file under a temporary name, and gives it its own name once it is whole and on the disk.
class replacement {
public:
    /// Calls `writer` with the replacement for `path`, and then puts that in place.
    template <class Writer>
    static status of(const std::filesystem::path& path, Writer writer) {
        replacement file;
        if (status begun = file.begin(path); !begun) return begun;
        return writer(file), file.finish();
    }

    ~replacement() {
        if (!temporary_.empty()) ::unlinkat(folder_.number, temporary_.c_str(), 0);
    }

    /// Returns false once any write has failed.
    bool write(const void* data, std::size_t count) {
        if (pending_.size() + count > buffer_size) flush();
        if (count > buffer_size) send(static_cast<const char*>(data), count);
        else if (count > 0) pending_.append(static_cast<const char*>(data), count);
        return error_ == 0;
    }

private:
    static constexpr std::size_t buffer_size = 1 << 16;
    static constexpr int most_links = 40;
    static constexpr int most_names = 1000;

    /// Unlike `canonical`, this also follows a link to a file that does not exist yet.
    static status follow_links(std::filesystem::path& path) {
        for (int links = 0; links <= most_links; ++links) {
            std::error_code no_link;
            const std::filesystem::path target = std::filesystem::read_symlink(path, no_link);
            if (no_link) return {};
            path = path.parent_path() / target;
        }
        return system_failure("cannot follow it", ELOOP);
    }

    status begin(std::filesystem::path path) {
        if (status usable = check_path(path); !usable) return usable;
        struct stat old{};
        const bool exists = ::stat(path.c_str(), &old) == 0;
        if (!exists && (errno != ENOENT || path.empty())) return system_failure("cannot create it");
        if (status regular = exists ? check_regular(old) : status(); !regular) return regular;
        if (status followed = follow_links(path); !followed) return followed;

        name_ = path.filename();
        const std::filesystem::path folder = path.has_parent_path() ? path.parent_path() : ".";
        folder_.number = uninterrupted([&] { return ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC); });
        if (folder_.number < 0) return system_failure("cannot open its folder");
        if (status created = create_temporary(exists ? 0600 : 0666); !created) return created;
        if (exists) imitate(old);
        return {};
    }

    /// The name leaves the target's out, which may be as long as a name can be. O_EXCL keeps savers apart.
    status create_temporary(mode_t mode) {
        const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
        for (int attempt = 0; attempt < most_names; ++attempt) {
            std::string name = ".weft-" + std::to_string(::getpid()) + '-' + std::to_string(now + attempt) + ".tmp";
            file_.number = uninterrupted(
                [&] { return ::openat(folder_.number, name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode); });
            if (file_.number >= 0) return temporary_ = std::move(name), status();
            if (errno != EEXIST) break;
        }
        return system_failure("cannot create a file in its folder");
    }

    /// Not every user may set an owner, and not every file system has modes. A file then stays more private.
    void imitate(const struct stat& old) const {
        const bool same_group = ::fchown(file_.number, old.st_uid, old.st_gid) == 0 ||
                                ::fchown(file_.number, static_cast<uid_t>(-1), old.st_gid) == 0;
        const mode_t denied_to_others = (~old.st_mode & 07) << 3;
        ::fchmod(file_.number, old.st_mode & 0777 & ~(same_group ? 0 : denied_to_others));
    }

    void send(const char* data, std::size_t count) {
        for (std::size_t done = 0; done < count && error_ == 0;) {
            const auto sent = uninterrupted(
                [&] { return ::write(file_.number, data + done, std::min(count - done, longest_transfer)); });
            if (sent > 0) done += static_cast<std::size_t>(sent);
            else error_ = sent < 0 ? errno : EIO;
        }
    }

    void flush() { send(pending_.data(), pending_.size()), pending_.clear(); }

    static bool sync(const descriptor& file) {
        return uninterrupted([&] { return ::fsync(file.number); }) == 0;
    }

    status finish() {
        if (flush(); error_ != 0) return system_failure("cannot write it", error_);
        if (!sync(file_) || !file_.close()) return system_failure("cannot write it");
        if (::renameat(folder_.number, temporary_.c_str(), folder_.number, name_.c_str()) != 0)
            return system_failure("cannot replace it");
        temporary_.clear();
        // EINVAL comes from file systems that have no way to sync a folder.
        if (!sync(folder_) && errno != EINVAL) return system_failure("it is saved, but its folder cannot be synced");
        return {};
    }

    descriptor folder_, file_;
    std::string name_, temporary_, pending_;
    int error_ = 0;
};

}  // namespace weft::detail::io::inline WEFT_ISA
