#pragma once

#include <algorithm>
#include <filesystem>
#include <span>
#include <string_view>
#include <type_traits>
#include <weft/io/npy_array.hpp>
#include <weft/io/npy_reader.hpp>
#include <weft/io/npy_writer.hpp>

namespace weft::detail::io::inline WEFT_ISA {

template <class T>
strided_tensor tensor_at(const T* origin, std::span<const std::int64_t> extents) {
    static_assert(type_of<T> != element_type::invalid,
                  "weft: save_npy: takes a view, a contiguous range or a value, of one of weft's element types");
    strided_tensor tensor{.origin = origin,
                          .form = {.type = type_of<T>, .rank = static_cast<int>(extents.size()), .extents = {}}};
    std::ranges::copy(extents, tensor.form.extents);
    return tensor;
}

template <class Elements>
strided_tensor tensor_of(const Elements& elements) {
    if constexpr (requires { std::span(elements); }) {
        const std::int64_t extents[] = {std::ssize(elements)};
        return tensor_at(std::data(elements), extents);
    } else {
        return tensor_at(&elements, {});
    }
}

template <class T>
strided_tensor tensor_of(const npy_array<T>& array) {
    return tensor_at(array.data(), array.extents());
}

template <class T, std::size_t Rank>
strided_tensor tensor_of(const view<T, Rank>& elements) {
    strided_tensor tensor = tensor_at(elements.data, elements.extents);
    tensor.strides = elements.strides;
    return tensor;
}

}  // namespace weft::detail::io::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Replaces `array` with a .npy file, whose type must widen to `T`. A failure changes nothing.
template <class T>
status try_load_npy(npy_array<T>& array, const path_or_bytes& source, const load_options& options = {}) {
    return detail::io::input::with("load_npy", source, [&](const detail::io::input& file) {
        weights loaded;
        status outcome = detail::io::read_npy(loaded, "", detail::type_of<T>, file, options);
        if (outcome) detail::array_access::adopt(array, std::move(loaded));
        return outcome;
    });
}

/// The contents of a .npy file. Throws `file_error` if `try_load_npy` would fail.
template <class T>
npy_array<T> load_npy(const path_or_bytes& source, const load_options& options = {}) {
    npy_array<T> array;
    detail::io::insist_on(try_load_npy(array, source, options));
    return array;
}

/// Loads a .npy file into the tensor `name`, which is added if it is missing. A failure changes nothing.
inline status try_load_npy(weights& store, std::string_view name, const path_or_bytes& source,
                           const load_options& options = {}) {
    return detail::io::input::with("load_npy", source, [&](const detail::io::input& file) {
        return detail::io::read_npy(store, name, detail::element_type::invalid, file, options);
    });
}

/// The same, but a failure throws `file_error`.
inline void load_npy(weights& store, std::string_view name, const path_or_bytes& source,
                     const load_options& options = {}) {
    detail::io::insist_on(try_load_npy(store, name, source, options));
}

/// Saves a view of any strides, an `npy_array`, a contiguous range or a plain value as a .npy file, atomically.
template <class Elements>
status try_save_npy(const Elements& elements, const std::filesystem::path& path) {
    return detail::io::reported("save_npy", path, detail::io::write_npy(detail::io::tensor_of(elements), path));
}

/// The same, but a failure throws `file_error`.
template <class Elements>
void save_npy(const Elements& elements, const std::filesystem::path& path) {
    detail::io::insist_on(try_save_npy(elements, path));
}

/// Saves the tensor `name` of a store as a .npy file, atomically.
inline status try_save_npy(const weights& store, std::string_view name, const std::filesystem::path& path) {
    const stored_tensor* tensor = store.find(name);
    return detail::io::reported("save_npy", path,
                                tensor == nullptr ? status(detail::io::in_quotes(name) + " is missing from the store")
                                                  : detail::io::write_npy(detail::io::tensor_in_store(*tensor), path));
}

/// The same, but a failure throws `file_error`.
inline void save_npy(const weights& store, std::string_view name, const std::filesystem::path& path) {
    detail::io::insist_on(try_save_npy(store, name, path));
}

}  // namespace weft::inline WEFT_ISA
