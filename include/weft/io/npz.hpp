#pragma once

#include <filesystem>
#include <string_view>
#include <utility>
#include <weft/io/npy_array.hpp>
#include <weft/io/npz_reader.hpp>
#include <weft/io/npz_writer.hpp>

namespace weft::inline WEFT_ISA {

/// Overwrites every tensor of the store from a .npz archive, and adds those that only the archive has. A failure
/// changes nothing.
inline status try_load_npz(weights& store, const path_or_bytes& source, const load_options& options = {}) {
    return detail::io::input::with("load_npz", source, [&](const detail::io::input& file) {
        return detail::io::npz_reader(file, options).load_all(store);
    });
}

/// The same, but a failure throws `file_error`.
inline void load_npz(weights& store, const path_or_bytes& source, const load_options& options = {}) {
    detail::io::insist_on(try_load_npz(store, source, options));
}

/// Replaces `array` with the array `name` of a .npz archive, whose type must widen to `T`. A failure changes nothing.
template <class T>
status try_load_npz(npy_array<T>& array, const path_or_bytes& source, std::string_view name,
                    const load_options& options = {}) {
    return detail::io::input::with("load_npz", source, [&](const detail::io::input& file) {
        weights loaded;
        status outcome = detail::io::npz_reader(file, options).load_one(loaded, name, detail::type_of<T>);
        if (outcome) detail::array_access::adopt(array, std::move(loaded));
        return outcome;
    });
}

/// The array `name` of a .npz archive. Throws `file_error` if `try_load_npz` would fail.
template <class T>
npy_array<T> load_npz(const path_or_bytes& source, std::string_view name, const load_options& options = {}) {
    npy_array<T> array;
    detail::io::insist_on(try_load_npz(array, source, name, options));
    return array;
}

/// Saves the whole store as `numpy.savez` does, atomically.
inline status try_save_npz(const weights& store, const std::filesystem::path& path) {
    return detail::io::reported("save_npz", path, detail::io::write_npz(store, ZIP_CM_STORE, path));
}

/// The same, but a failure throws `file_error`.
inline void save_npz(const weights& store, const std::filesystem::path& path) {
    detail::io::insist_on(try_save_npz(store, path));
}

/// Saves the whole store as `numpy.savez_compressed` does, atomically.
inline status try_save_npz_compressed(const weights& store, const std::filesystem::path& path) {
    return detail::io::reported("save_npz_compressed", path, detail::io::write_npz(store, ZIP_CM_DEFLATE, path));
}

/// The same, but a failure throws `file_error`.
inline void save_npz_compressed(const weights& store, const std::filesystem::path& path) {
    detail::io::insist_on(try_save_npz_compressed(store, path));
}

}  // namespace weft::inline WEFT_ISA
