#pragma once

#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>
#include <weft/io/load_options.hpp>
#include <weft/io/loading.hpp>

namespace weft::detail::io::inline WEFT_ISA {

inline constexpr std::string_view npy_magic = "\x93NUMPY";
inline constexpr std::int64_t longest_npy_header = 65535;

/// Parses a header such as `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.
class npy_parser {
public:
    npy_parser(std::string_view header, record& tensor) : rest_(header), tensor_(tensor) {}

    status parse() {
        bool has_type = false, has_order = false, has_shape = false;
        const auto field = [&] {
            std::string_view key;
            if (!string(key) || !take(":")) return false;
            if (key == "descr") return !std::exchange(has_type, true) && type();
            if (key == "shape")
                return !std::exchange(has_shape, true) && take("(") && list(")", [&] { return axis(); });
            return key == "fortran_order" && !std::exchange(has_order, true) &&
                   ((tensor_.column_major = take("True")) || take("False"));
        };
        const bool well_formed = take("{") && list("}", field) && at_end();
        if (!refusal_) return refusal_;
        if (!well_formed) return status("its header is malformed at " + in_quotes(rest_.substr(0, 20)));
        return has_type && has_order && has_shape ? status() : status("its header lacks descr, fortran_order or shape");
    }

private:
    void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\n"), rest_.size())); }

    bool take(std::string_view token) {
        skip_spaces();
        if (!rest_.starts_with(token)) return false;
        rest_.remove_prefix(token.size());
        return true;
    }

    bool at_end() {
        skip_spaces();
        return rest_.empty();
    }

    bool string(std::string_view& contents) {
        const std::size_t end = take("'") ? rest_.find('\'') : take("\"") ? rest_.find('"') : rest_.npos;
        if (end == rest_.npos) return false;
        contents = rest_.substr(0, end);
        rest_.remove_prefix(end + 1);
        return true;
    }

    template <class Item>
    bool list(std::string_view closer, Item item) {
        while (!take(closer)) {
            if (!item()) return false;
            if (!take(",")) return take(closer);
        }
        return true;
    }

    bool type() {
        if (take("[")) {
            refusal_ = status(tensor_.subject() + " has a structured type, which weft does not read");
            return false;
        }
        std::string_view name;
        if (!string(name)) return false;
        tensor_.big_endian = name.starts_with('>');
        const std::string_view code = name.substr(name.find_first_of("<>=|") == 0 ? 1 : 0);
        tensor_.set_type(std::string(name), find_encoding(&element_names::numpy, code));
        return true;
    }

    bool axis() {
        std::int64_t extent = 0;
        const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
        if (error != std::errc() || extent < 0) return false;
        rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
        take("L");  // from Python 2
        return (refusal_ = tensor_.add_axis(extent)).ok();
    }

    std::string_view rest_;
    record& tensor_;
    status refusal_;
};

/// Fills in all of `tensor` but its name, and checks it against the file.
inline status read_npy_header(const input& file, record& tensor) {
    if (!file.has_at(0, npy_magic)) return file.is_no(".npy", "it does not start with \\x93NUMPY");
    struct {
        unsigned char major_version, minor_version;
    } format{};
    if (file.size() < 12) return status("its header is cut short");
    if (status read = file.read(6, 2, &format); !read) return read;
    if (format.major_version < 1 || format.major_version > 3 || format.minor_version != 0)
        return status("it has version " + std::to_string(format.major_version) + '.' +
                      std::to_string(format.minor_version) + ", and weft reads 1.0, 2.0 and 3.0");

    const std::int64_t start = format.major_version == 1 ? 10 : 12;
    std::int64_t length = 0;
    if (status read = file.read(8, start - 8, &length); !read) return read;
    if (length > file.size() - start) return status("its header is cut short");
    if (length > longest_npy_header) return status("its header is over 65535 bytes");
    std::string header(static_cast<std::size_t>(length), ' ');
    if (status read = file.read(start, length, header.data()); !read) return read;
    if (status parsed = npy_parser(header, tensor).parse(); !parsed) return parsed;
    if (status formed = tensor.check_form(); !formed) return formed;

    tensor.begin = start + length;
    tensor.end = tensor.begin + tensor.count() * size_of(tensor.encoded->type);
    return tensor.check(file.size());
}

inline status refuse_surplus(const record& tensor, const input& file) {
    return status(tensor.described() + ", but " + std::to_string(file.size() - tensor.end) + " more bytes follow");
}

/// Unless it replaces the tensor `known`, a record gets `type`, or if that is `invalid`, that of the file.
inline status choose_type(record& tensor, const stored_tensor* known, element_type type, const load_options& options) {
    // NumPy has no bfloat16. ml_dtypes saves it as two bytes of any meaning.
    if (tensor.form.type == element_type::bf16 && type != element_type::bf16 &&
        (known == nullptr || !known->holds<bfloat16>()))
        return status(tensor.described() +
                      ", which loads only as bfloat16, into an array or a tensor that has that type");
    if (options.narrow_to_float) tensor.allow_narrowing();
    if (type == element_type::invalid) return {};
    tensor.form.type = type;
    tensor.wide = element_type::invalid;
    if (tensor.decoder_for(type) != nullptr) return {};
    return status(tensor.described() + ", which widens to " + name_of(tensor.encoded->type) + " but not to " +
                  name_of(type) + (tensor.narrows_to(type) ? narrowing_advice : ""));
}

inline status read_npy(weights& store, std::string_view name, element_type type, const input& file,
                       const load_options& options) {
    record tensor;
    tensor.name = name;
    if (status read = read_npy_header(file, tensor); !read) return read;
    // Calling numpy.save again on an open file appends an array. Any other surplus means that the file is damaged.
    if (tensor.end < file.size() && !file.has_at(tensor.end, npy_magic)) return refuse_surplus(tensor, file);
    const transfer only[] = {{.file = &file, .from = &tensor, .to = store.find(name)}};
    if (status chosen = choose_type(tensor, only[0].to, type, options); !chosen) return chosen;
    return load(store, only);
}

}  // namespace weft::detail::io::inline WEFT_ISA
