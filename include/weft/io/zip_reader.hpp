#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>
#include <weft/io/record.hpp>
#include <weft/io/zip_stream.hpp>

namespace weft::detail::io::inline WEFT_ISA {

/// What the directory of an archive says of one member.
struct zip_member {
    std::string name;
    zip_uint64_t index = 0;
    std::int64_t size = 0;  ///< once it is inflated
};

/// Reads the members of a zip archive. It inflates one at a time, and only as far as it is asked to.
class zip_reader {
public:
    /// `file` must outlive this.
    explicit zip_reader(const input& file) : file_(file), stream_(file) {}

    /// Reads the directory. `ZIP_CHECKCONS` would refuse sound archives, such as those that libarchive writes.
    status open(std::vector<zip_member>& members) {
        if (file_.size() == 0) return file_.is_no(".npz", "");
        if (const status opened = stream_.open(archive_, ZIP_RDONLY); !opened)
            return file_.has_at(0, "PK") ? status("the archive is damaged or cut short: " + opened.message())
                                         : file_.is_no(".npz", opened.message());
        const auto count = static_cast<zip_uint64_t>(zip_get_num_entries(archive_.get(), 0));
        if (count > most_entries) return status("it has over 100000 members");
        auto room = static_cast<zip_uint64_t>(file_.size());
        for (zip_uint64_t index = 0; index < count; ++index) {
            zip_stat_t facts;
            if (zip_stat_index(archive_.get(), index, 0, &facts) != 0) return status(zip_strerror(archive_.get()));
            if (facts.comp_size > room || facts.size > std::numeric_limits<std::int64_t>::max())
                return status(in_quotes(facts.name) + " has a wrong size, or overlaps another member");
            room -= facts.comp_size;
            members.push_back({.name = facts.name, .index = index, .size = static_cast<std::int64_t>(facts.size)});
        }
        return {};
    }

    /// The range must lie within the member. One that reaches its end has its length and its CRC checked.
    status read(const zip_member& member, std::int64_t offset, std::int64_t count, void* to) {
        status outcome = move_to(member, offset);
        if (outcome) outcome = inflate(to, count);
        if (outcome && position_ == member.size) outcome = check_end();
        if (outcome) return outcome;
        current_.reset();
        return failure_ = outcome;
    }

    /// That of the last `read` that has failed, if any has.
    const status& failure() const { return failure_; }

private:
    /// A deflated member has no random access, so going back starts it again.
    status move_to(const zip_member& member, std::int64_t offset) {
        if (current_ == nullptr || index_ != member.index || offset < position_) {
            current_.reset(zip_fopen_index(archive_.get(), member.index, 0));
            if (current_ == nullptr) return status(std::string("cannot open it: ") + zip_strerror(archive_.get()));
            index_ = member.index;
            position_ = 0;
        }
        char skipped[4096];
        while (position_ < offset)
            if (status read = inflate(skipped, std::min(offset - position_, std::ssize(skipped))); !read) return read;
        return {};
    }

    status inflate(void* to, std::int64_t count) {
        for (std::int64_t done = 0; done < count;) {
            const std::size_t wanted = std::min(static_cast<std::size_t>(count - done), longest_transfer);
            const zip_int64_t got = zip_fread(current_.get(), static_cast<std::byte*>(to) + done, wanted);
            if (got < 0) return damaged();
            if (got == 0) return status("it is shorter than the archive says");
            done += got;
            position_ += got;
        }
        return {};
    }

    /// libzip compares the CRC only when a read finds nothing more.
    status check_end() {
        char surplus = 0;
        const zip_int64_t got = zip_fread(current_.get(), &surplus, 1);
        return got < 0 ? damaged() : got > 0 ? status("it is longer than the archive says") : status();
    }

    status damaged() const { return status(std::string("it is damaged: ") + zip_file_strerror(current_.get())); }

    const input& file_;
    zip_stream stream_;
    zip_pointer<zip_t> archive_;
    zip_pointer<zip_file_t> current_;
    zip_uint64_t index_ = 0;     ///< of the current member
    std::int64_t position_ = 0;  ///< in the current member
    status failure_;
};

}  // namespace weft::detail::io::inline WEFT_ISA
