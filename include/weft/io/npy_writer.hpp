#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <weft/io/npy_reader.hpp>
#include <weft/io/replacement.hpp>

namespace weft::detail::io::inline WEFT_ISA {

/// A tensor to save.
struct strided_tensor {
    const void* origin;
    stored_form form{};
    const std::int64_t* strides = nullptr;  ///< in elements; null if they are packed in row-major order
};

/// NumPy has no `bfloat16`, so that is saved as `float` if it serves as such.
inline strided_tensor tensor_in_store(const stored_tensor& tensor) {
    stored_form form = store_access::form(tensor);
    if (tensor.holds<bfloat16>() && store_access::wide_form_of(tensor) != nullptr) form.type = element_type::f32;
    return {.origin = store_access::elements_as(tensor, form.type), .form = form};
}

/// Version 1.0, padded as NumPy does it, so that the elements start at a multiple of 64.
inline std::string npy_header(const stored_form& form) {
    std::string header(npy_magic);
    header.append({1, 0, 0, 0}).append("{'descr': '").append(size_of(form.type) == 1 ? "|" : "<");
    header.append(facts_of(form.type).names.numpy).append("', 'fortran_order': False, 'shape': (");
    header.append(joined({form.extents, form.extents + form.rank}, ", ")).append(form.rank == 1 ? ",), }" : "), }");
    header.append(63 - header.size() % 64, ' ').push_back('\n');
    const std::size_t length = header.size() - 10;
    header[8] = static_cast<char>(length % 256);
    header[9] = static_cast<char>(length / 256);
    return header;
}

/// A bool is saved as 0 or 1, whatever byte the caller holds it in.
inline bool write_packed(replacement& file, element_type type, const void* first, std::int64_t count) {
    if (type != element_type::boolean) return file.write(first, static_cast<std::size_t>(count * size_of(type)));
    for (std::int64_t i = 0; i < count; ++i)
        if (const bool value = read_element(static_cast<const bool*>(first) + i); !file.write(&value, 1)) return false;
    return true;
}

/// Writes the part that starts `offset` elements from the origin and spans the axes from `axis` on.
inline bool write_strided(replacement& file, const strided_tensor& tensor, int axis, std::int64_t offset) {
    const stored_form& form = tensor.form;
    if (axis == form.rank || (axis == form.rank - 1 && tensor.strides[axis] == 1)) {
        const std::byte* const first = static_cast<const std::byte*>(tensor.origin) + offset * size_of(form.type);
        return write_packed(file, form.type, first, axis == form.rank ? 1 : form.extents[axis]);
    }
    for (std::int64_t i = 0; i < form.extents[axis]; ++i)
        if (!write_strided(file, tensor, axis + 1, offset + i * tensor.strides[axis])) return false;
    return true;
}

inline status write_npy(const strided_tensor& tensor, const std::filesystem::path& path) {
    const std::int64_t bytes = tensor.form.bytes();
    if (bytes < 0) return status("an extent is negative, or the size overflows: " + spelled(tensor.form));
    return replacement::of(path, [&](replacement& file) {
        const std::string header = npy_header(tensor.form);
        file.write(header.data(), header.size());
        if (tensor.strides == nullptr || bytes == 0)
            write_packed(file, tensor.form.type, tensor.origin, bytes / size_of(tensor.form.type));
        else write_strided(file, tensor, 0, 0);
    });
}

}  // namespace weft::detail::io::inline WEFT_ISA
