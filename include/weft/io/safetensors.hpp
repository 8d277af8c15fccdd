#pragma once

#include <cstddef>
#include <filesystem>
#include <utility>
#include <vector>
#include <weft/io/replacement.hpp>
#include <weft/io/safetensors_checkpoint.hpp>
#include <weft/io/safetensors_writer.hpp>

namespace weft::inline WEFT_ISA {

/// Overwrites every tensor of the store from a file, and adds those that only the file has. The path of an
/// .index.json stands for all its shards. A failure changes nothing.
inline status try_load_safetensors(weights& store, const path_or_bytes& source, file_metadata* metadata = nullptr,
                                   const load_options& options = {}) {
    return detail::io::input::with("load_safetensors", source, [&](const detail::io::input& file) {
        return detail::io::read_safetensors(store, file, metadata, options);
    });
}

/// The same, without the metadata.
inline status try_load_safetensors(weights& store, const path_or_bytes& source, const load_options& options) {
    return try_load_safetensors(store, source, nullptr, options);
}

/// The same, but it returns the file's metadata, and a failure throws `file_error`.
inline file_metadata load_safetensors(weights& store, const path_or_bytes& source, const load_options& options = {}) {
    file_metadata metadata;
    detail::io::insist_on(try_load_safetensors(store, source, &metadata, options));
    return metadata;
}

/// Replaces `metadata` with a file's, without reading its tensors. A failure changes nothing.
inline status try_load_safetensors_metadata(file_metadata& metadata, const path_or_bytes& source) {
    return detail::io::input::with("load_safetensors_metadata", source, [&](const detail::io::input& file) {
        detail::io::checkpoint files;
        status outcome = files.open(file);
        if (outcome) metadata = files.metadata();
        return outcome;
    });
}

/// The same, but it returns the metadata, and a failure throws `file_error`.
inline file_metadata load_safetensors_metadata(const path_or_bytes& source) {
    file_metadata metadata;
    detail::io::insist_on(try_load_safetensors_metadata(metadata, source));
    return metadata;
}

/// Saves the whole store, atomically: `path` holds the old file or the new one at every moment.
inline status try_save_safetensors(const weights& store, const std::filesystem::path& path,
                                   const file_metadata& metadata = {}) {
    const auto save = [&](auto pieces) {
        return detail::io::replacement::of(path, [&](detail::io::replacement& file) {
            for (const auto each : pieces) file.write(each.data(), each.size());
        });
    };
    return detail::io::reported("save_safetensors", path, detail::io::safetensors_image::with(store, metadata, save));
}

/// The same, but a failure throws `file_error`.
inline void save_safetensors(const weights& store, const std::filesystem::path& path,
                             const file_metadata& metadata = {}) {
    detail::io::insist_on(try_save_safetensors(store, path, metadata));
}

/// Replaces `bytes` with what the store's file would hold. A failure changes nothing.
inline status try_save_safetensors(const weights& store, std::vector<std::byte>& bytes,
                                   const file_metadata& metadata = {}) {
    const auto save = [&](auto pieces) {
        std::size_t size = 0;
        for (const auto each : pieces) size += each.size();
        bytes.reserve(size);
        bytes.clear();
        for (const auto each : pieces) bytes.insert(bytes.end(), each.begin(), each.end());
        return status();
    };
    return detail::io::reported("save_safetensors", "in memory",
                                detail::io::safetensors_image::with(store, metadata, save));
}

/// The same, but a failure throws `file_error`.
inline void save_safetensors(const weights& store, std::vector<std::byte>& bytes, const file_metadata& metadata = {}) {
    detail::io::insist_on(try_save_safetensors(store, bytes, metadata));
}

}  // namespace weft::inline WEFT_ISA
