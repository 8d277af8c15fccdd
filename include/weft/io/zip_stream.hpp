#pragma once

#include <zip.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <utility>
#include <weft/io/input.hpp>
#include <weft/io/replacement.hpp>

namespace weft::detail::io::inline WEFT_ISA {

inline constexpr std::int64_t longest_zip_directory = std::int64_t{16} << 20;

struct zip_release {
    void operator()(zip_t* archive) const { zip_discard(archive); }
    void operator()(zip_file_t* member) const { zip_fclose(member); }
};

template <class T>
using zip_pointer = std::unique_ptr<T, zip_release>;

/// Gives libzip an `input` to read or a `replacement` to write, so that it never opens a file itself.
class zip_stream {
public:
    explicit zip_stream(const input& from) : from_(&from), size_(from.size()) { zip_error_init(&error_); }
    explicit zip_stream(replacement& to) : to_(&to) { zip_error_init(&error_); }
    zip_stream(const zip_stream&) = delete;
    zip_stream& operator=(const zip_stream&) = delete;
    ~zip_stream() { zip_error_fini(&error_); }

    /// The stream must outlive `archive`. `flags` are those of `zip_open`.
    status open(zip_pointer<zip_t>& archive, int flags) {
        // libzip parses the directory again for each end record that it finds, and a file can have thousands.
        allowance_ = std::min(4 * size_, 4 * longest_zip_directory);
        zip_source_t* const source = zip_source_function_create(serve, this, &error_);
        archive.reset(source != nullptr ? zip_open_from_source(source, flags, &error_) : nullptr);
        if (archive == nullptr) zip_source_free(source);
        if (std::exchange(allowance_, std::numeric_limits<std::int64_t>::max()) < 0)
            return status("its directory is too long, or is there many times");
        return archive != nullptr ? status() : status(zip_error_strerror(&error_));
    }

private:
    static zip_int64_t serve(void* stream, void* data, zip_uint64_t length, zip_source_cmd_t command) {
        zip_stream& self = *static_cast<zip_stream*>(stream);
        const auto count = static_cast<std::int64_t>(length);
        // libzip's releases differ in their commands, and it sends only those that a source says it supports.
        switch (static_cast<int>(command)) {
        case ZIP_SOURCE_SUPPORTS:
            return self.to_ != nullptr ? ZIP_SOURCE_SUPPORTS_WRITABLE : ZIP_SOURCE_SUPPORTS_SEEKABLE;
        case ZIP_SOURCE_STAT: return self.describe(*static_cast<zip_stat_t*>(data));
        case ZIP_SOURCE_ERROR: return zip_error_to_data(&self.error_, data, length);
        case ZIP_SOURCE_READ: return self.read(data, std::min(count, self.size_ - self.position_));
        case ZIP_SOURCE_WRITE: return self.write(data, count);
        case ZIP_SOURCE_SEEK:
        case ZIP_SOURCE_SEEK_WRITE: return self.seek(data, length);
        case ZIP_SOURCE_TELL:
        case ZIP_SOURCE_TELL_WRITE: return self.position_;
        case ZIP_SOURCE_REMOVE: return self.write_empty_archive();
        default: return 0;  // the owner of the file opens, commits and closes it
        }
    }

    zip_int64_t describe(zip_stat_t& facts) const {
        zip_stat_init(&facts);
        facts.valid = ZIP_STAT_SIZE;
        facts.size = static_cast<zip_uint64_t>(size_);
        return sizeof facts;
    }

    zip_int64_t advance(bool succeeded, std::int64_t count, int failure) {
        if (!succeeded) {
            zip_error_set(&error_, failure, EIO);
            return -1;
        }
        position_ += count;
        size_ = std::max(size_, position_);
        return count;
    }

    zip_int64_t read(void* to, std::int64_t count) {
        allowance_ -= count;
        return advance(from_ != nullptr && allowance_ >= 0 && from_->read(position_, count, to).ok(), count,
                       ZIP_ER_READ);
    }

    zip_int64_t write(const void* from, std::int64_t count) {
        return advance(to_->write(from, static_cast<std::size_t>(count)), count, ZIP_ER_WRITE);
    }

    zip_int64_t seek(void* request, zip_uint64_t length) {
        const zip_int64_t target = zip_source_seek_compute_offset(
            static_cast<zip_uint64_t>(position_), static_cast<zip_uint64_t>(size_), request, length, &error_);
        if (target < 0) return -1;
        position_ = target;
        if (to_ != nullptr) to_->seek(position_);
        return 0;
    }

    /// libzip removes an archive that has no members, but NumPy reads one that is only an end record.
    zip_int64_t write_empty_archive() {
        constexpr char end_record[22] = "PK\5\6";
        return write(end_record, sizeof end_record) < 0 ? -1 : 0;
    }

    const input* from_ = nullptr;
    replacement* to_ = nullptr;
    std::int64_t size_ = 0;
    std::int64_t position_ = 0;
    std::int64_t allowance_ = 0;  ///< the bytes that libzip may still read
    zip_error_t error_{};
};

}  // namespace weft::detail::io::inline WEFT_ISA
