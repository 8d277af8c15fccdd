#pragma once

#include <fcntl.h>

#if defined(__linux__)
#include <sys/xattr.h>
#endif

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <string>
#include <string_view>
#include <weft/io/descriptor.hpp>

namespace weft::detail::io::inline WEFT_ISA {

/// Writes a file that has no name, so that a kill leaves nothing, and names it once it is whole and on the disk. Where
/// the file system has no such files, as NFS and Lustre have not, it writes under a temporary name.
class replacement {
public:
    /// Calls `writer` with the replacement for `path`, and then puts that in place.
    template <class Writer>
    static status of(const std::filesystem::path& path, Writer writer) {
        if (replacement unnamed; unnamed.begin(path, true)) {
            writer(unnamed);
            if (status written = unnamed.end_writing(); !written) return written;
            if (unnamed.link()) return unnamed.put_in_place();
        }
        replacement named;
        if (status begun = named.begin(path, false); !begun) return begun;
        writer(named);
        if (status written = named.end_writing(); !written) return written;
        return named.put_in_place();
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

    /// Later writes start so many bytes from the start.
    void seek(std::int64_t offset) {
        flush();
        if (error_ == 0 && ::lseek(file_.number, offset, SEEK_SET) < 0) error_ = errno;
    }

    /// If the writer has failed, the old file stays.
    void note_outcome(status outcome) { outcome_ = std::move(outcome); }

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

    status begin(std::filesystem::path path, bool is_unnamed) {
        if (status usable = check_path(path); !usable) return usable;
        struct stat old;
        const bool exists = ::stat(path.c_str(), &old) == 0;
        if (!exists && (errno != ENOENT || path.empty())) return system_failure("cannot create it");
        if (status regular = exists ? check_regular(old) : status(); !regular) return regular;
        // A rename asks only the folder for permission.
        if (exists && ::faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0 && errno != ENOENT)
            return system_failure("cannot write it");
        if (status followed = follow_links(path); !followed) return followed;

        name_ = path.filename();
        const std::filesystem::path folder = path.has_parent_path() ? path.parent_path() : ".";
        folder_.number = uninterrupted([&] { return ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC); });
        if (folder_.number < 0) return system_failure("cannot open its folder");
        const mode_t mode = exists ? 0600 : 0666;
        if (!(is_unnamed ? create_unnamed(mode) : create_named(mode)))
            return system_failure("cannot create a file in its folder");
        if (exists) imitate(path, old);
        return {};
    }

    bool create_unnamed([[maybe_unused]] mode_t mode) {
#if defined(O_TMPFILE)
        file_.number =
            uninterrupted([&] { return ::openat(folder_.number, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode); });
#endif
        return file_.number >= 0;
    }

    bool create_named(mode_t mode) {
        return take_temporary_name([&](const char* name) {
            file_.number = uninterrupted(
                [&] { return ::openat(folder_.number, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode); });
            return file_.number >= 0;
        });
    }

    /// `create` fails with EEXIST on a name that is taken, which keeps savers apart. The name leaves the target's out,
    /// which may be as long as a name can be.
    template <class Create>
    bool take_temporary_name(Create create) {
        const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
        for (int attempt = 0; attempt < most_names; ++attempt) {
            std::string name = ".weft-" + std::to_string(::getpid()) + '-' + std::to_string(now + attempt) + ".tmp";
            if (create(name.c_str())) {
                temporary_ = std::move(name);
                return true;
            }
            if (errno != EEXIST) break;
        }
        return false;
    }

    /// Copies the user's extended attributes and the access control list, as far as the file system lets it.
    void copy_attributes([[maybe_unused]] const std::filesystem::path& old) const {
#if defined(__linux__)
        constexpr std::size_t longest = 1 << 16;  // of a list, and of a value
        std::string names(longest, '\0');
        std::string value(longest, '\0');
        const auto length = ::listxattr(old.c_str(), names.data(), longest);
        for (const char* name = names.data(); name - names.data() < length; name += std::strlen(name) + 1) {
            if (!std::string_view(name).starts_with("user.") && !std::string_view(name).starts_with("system."))
                continue;
            const auto size = ::getxattr(old.c_str(), name, value.data(), longest);
            if (size >= 0) ::fsetxattr(file_.number, name, value.data(), static_cast<std::size_t>(size), 0);
        }
#endif
    }

    /// Not every user may set an owner, and not every file system has modes. A file then stays more private.
    void imitate(const std::filesystem::path& path, const struct stat& old) const {
        const bool same_group = ::fchown(file_.number, old.st_uid, old.st_gid) == 0 ||
                                ::fchown(file_.number, static_cast<uid_t>(-1), old.st_gid) == 0;
        copy_attributes(path);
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

    void flush() {
        send(pending_.data(), pending_.size());
        pending_.clear();
    }

    static bool sync(const descriptor& file) {
        return uninterrupted([&] { return ::fsync(file.number); }) == 0;
    }

    status end_writing() {
        flush();
        if (error_ != 0) return system_failure("cannot write it", error_);
        if (!outcome_) return outcome_;
        return sync(file_) ? status() : system_failure("cannot write it");
    }

    /// Names an unnamed file. A link replaces nothing, so an old file needs a temporary name and a rename after all.
    bool link() {
        const std::string own = "/proc/self/fd/" + std::to_string(file_.number);
        const auto link_as = [&](const char* name) {
            return ::linkat(AT_FDCWD, own.c_str(), folder_.number, name, AT_SYMLINK_FOLLOW) == 0;
        };
        return link_as(name_.c_str()) || (errno == EEXIST && take_temporary_name(link_as));
    }

    status put_in_place() {
        if (!file_.close()) return system_failure("cannot write it");
        if (!temporary_.empty() && ::renameat(folder_.number, temporary_.c_str(), folder_.number, name_.c_str()) != 0)
            return system_failure("cannot replace it");
        temporary_.clear();
        // EINVAL comes from file systems that have no way to sync a folder.
        if (!sync(folder_) && errno != EINVAL) return system_failure("it is saved, but its folder cannot be synced");
        return {};
    }

    descriptor folder_, file_;
    std::string name_, temporary_, pending_;
    int error_ = 0;
    status outcome_;
};

}  // namespace weft::detail::io::inline WEFT_ISA
