#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <weft/core/store_access.hpp>
#include <weft/io/encoding.hpp>
#include <weft/io/failure.hpp>
#include <weft/io/narrowing.hpp>

namespace weft::detail::io::inline WEFT_ISA {

inline constexpr std::size_t most_entries = 100'000;  ///< of tensors in a file, and of metadata

/// The numbers, with `separator` between them.
inline std::string joined(std::span<const std::int64_t> numbers, const char* separator) {
    std::string list;
    for (const std::int64_t each : numbers) list.append(list.empty() ? "" : separator).append(std::to_string(each));
    return list;
}

/// What a header says of one tensor. None of it is trusted until `check` has passed.
struct record {
    std::string name;
    std::string type_name;                      ///< as the file spells it
    const encoding* encoded = nullptr;          ///< null if weft does not read the type
    stored_form form{};                         ///< with the type that it gets in a store
    std::int64_t begin = 0, end = 0;            ///< of its bytes, from the start of the file
    element_type wide = element_type::invalid;  ///< the second type that it serves in, if it is new to a store
    bool is_saved_store = false;                ///< its type is one that a store has had
    bool big_endian = false;
    bool column_major = false;
    bool may_narrow = false;

    void set_type(std::string spelling, const encoding* found) {
        type_name = std::move(spelling);
        encoded = found;
        if (found == nullptr) return;
        form.type = found->type;
        wide = wide_type_of(found->type);
    }

    /// Lets it round to `float`, which is also what it becomes if it is new to a store.
    void allow_narrowing() {
        may_narrow = true;
        form.type = narrow_type_of(form.type);
    }

    /// Null if it does not load into the type `to`.
    decoder decoder_for(element_type to) const {
        return may_narrow && narrows_to(to) ? narrowing_decoder(encoded->type, to) : encoded->decoder_for(to);
    }

    bool narrows_to(element_type to) const { return narrowing_decoder(encoded->type, to) != nullptr; }

    std::span<const std::int64_t> extents() const { return {form.extents, form.extents + form.rank}; }

    /// Negative if it overflows.
    std::int64_t count() const { return form.as(element_type::u8).bytes(); }

    std::string subject() const { return name.empty() ? "the tensor" : in_quotes(name); }

    /// As in `"bias" is F16[256]`.
    std::string described() const { return subject() + " is " + type_name + '[' + joined(extents(), ", ") + ']'; }

    status add_axis(std::int64_t extent) {
        if (form.rank == max_rank) return status(subject() + " has over 6 axes");
        form.extents[form.rank++] = extent;
        return {};
    }

    status check_form() const {
        if (type_name == "|O") return status(subject() + " holds pickled Python objects, which weft does not read");
        if (encoded == nullptr)
            return status(subject() + " has the type " + in_quotes(type_name) + ", which weft does not read");
        return form.bytes() < 0 ? status(described() + ", whose size overflows") : status();
    }

    status check(std::int64_t file_size) const {
        if (status formed = check_form(); !formed) return formed;
        const std::int64_t needed = count() * size_of(encoded->type);
        if (end - begin == needed && end <= file_size) return {};
        const std::string takes = described() + ", which takes " + std::to_string(needed) + " bytes, but ";
        if (end - begin != needed) return status(takes + "its range has " + std::to_string(end - begin));
        return status(takes + "the file is cut short by " + std::to_string(end - file_size));
    }
};

}  // namespace weft::detail::io::inline WEFT_ISA
