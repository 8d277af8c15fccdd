#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <string>
#include <weft/io/npy_writer.hpp>
#include <weft/io/zip_stream.hpp>

namespace weft::detail::io::inline WEFT_ISA {

/// Adds a member that borrows its header and its elements until the archive is closed.
inline bool add_member(zip_t* archive, std::string_view name, std::string& header, const strided_tensor& tensor,
                       zip_int32_t method) {
    constexpr zip_uint32_t numpy_level = 6;
    constexpr zip_uint16_t first_day_of_1980 = 1 << 5 | 1;  // so that equal stores give equal files
    const zip_buffer_fragment_t pieces[] = {
        {.data = reinterpret_cast<zip_uint8_t*>(header.data()), .length = header.size()},
        {.data = static_cast<zip_uint8_t*>(const_cast<void*>(tensor.origin)),
         .length = static_cast<zip_uint64_t>(tensor.form.bytes())}};
    zip_source_t* const source = zip_source_buffer_fragment(archive, pieces, pieces[1].length > 0 ? 2 : 1, 0);
    if (source == nullptr) return false;
    const zip_int64_t added = zip_file_add(archive, (std::string(name) + ".npy").c_str(), source, ZIP_FL_ENC_UTF_8);
    if (added < 0) {
        zip_source_free(source);
        return false;
    }
    const auto index = static_cast<zip_uint64_t>(added);
    return zip_set_file_compression(archive, index, method, method == ZIP_CM_STORE ? 0 : numpy_level) == 0 &&
           zip_file_set_dostime(archive, index, 0, first_day_of_1980, 0) == 0;
}

inline status write_archive(const weights& store, zip_int32_t method, replacement& file) {
    std::deque<std::string> headers;
    zip_stream stream(file);
    zip_pointer<zip_t> archive;
    if (status opened = stream.open(archive, ZIP_CREATE | ZIP_TRUNCATE); !opened) return opened;
    for (const stored_tensor& each : store) {
        if (each.name().find('\0') != std::string_view::npos)
            return status("the name " + in_quotes(each.name()) + " has a null character");
        const strided_tensor tensor = tensor_in_store(each);
        if (!add_member(archive.get(), each.name(), headers.emplace_back(npy_header(tensor.form)), tensor, method))
            return status("cannot add " + in_quotes(each.name()) +
                          ", whose name must be UTF-8 text of under 64 kB: " + zip_strerror(archive.get()));
    }
    zip_t* const closing = archive.release();
    if (zip_close(closing) == 0) return {};
    archive.reset(closing);
    return status(std::string("cannot write it: ") + zip_strerror(closing));
}

/// `method` is `ZIP_CM_STORE` or `ZIP_CM_DEFLATE`.
inline status write_npz(const weights& store, zip_int32_t method, const std::filesystem::path& path) {
    std::int64_t letters = 0;
    for (const stored_tensor& each : store) letters += std::ssize(each.name());
    if (store.size() > most_entries || letters > longest_zip_directory / 2)
        return status("an archive has at most 100000 arrays, with 8 MiB of names");
    return replacement::of(path, [&](replacement& file) { file.note_outcome(write_archive(store, method, file)); });
}

}  // namespace weft::detail::io::inline WEFT_ISA
