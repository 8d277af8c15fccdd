#pragma once

#include <cstdint>
#include <span>
#include <vector>
#include <weft/core/weights.hpp>
#include <weft/io/input.hpp>
#include <weft/io/record.hpp>

// Moves tensors from files into a store: all of them, or none.

namespace weft::detail::io::inline WEFT_ISA {

/// A checked record of a file, and the tensor that it replaces, if there is one.
struct transfer {
    const input* file;
    const record* from;
    const stored_tensor* to;
};

inline status check_fit(const record& from, const stored_tensor& to) {
    const stored_form& wanted = store_access::form(to);
    const bool same_shape = std::ranges::equal(from.extents(), to.extents());
    if (same_shape && from.encoded->decoder_for(wanted.type) != nullptr) return {};
    return status(from.described() + " in the file, but " + spelled(wanted) + " in the store" +
                  (same_shape ? ", and the type does not widen to that" : ""));
}

inline void convert(const record& from, const std::byte* bytes, const stored_tensor& tensor) {
    const stored_form& form = store_access::form(tensor);
    const decoder decode_run = from.encoded->decoder_for(form.type);
    std::byte* const to = store_access::overwrite(tensor);
    const std::int64_t count = from.count();
    if (!from.column_major || form.rank < 2 || count == 0) return decode_run(bytes, from.big_endian, count, to, 1);

    // The file holds one run along the first axis after another. Their indices count up from the second axis.
    const std::int64_t length = form.extents[0], runs = count / length;
    for (std::int64_t run = 0; run < runs; ++run) {
        std::int64_t start = 0, rest = run;
        for (int a = 1; a < form.rank; ++a) {
            start = start * form.extents[a] + rest % form.extents[a];
            rest /= form.extents[a];
        }
        decode_run(bytes + run * length * from.encoded->size, from.big_endian, length, to + start * size_of(form.type),
                   runs);
    }
}

inline status fill_new(const input& file, const record& from, const stored_tensor& tensor) {
    const bool verbatim = from.encoded == &encoding_of(from.form.type) && from.form.type != element_type::boolean &&
                          !from.big_endian && !from.column_major;
    if (verbatim) return file.read(from.begin, from.end - from.begin, store_access::overwrite(tensor));
    fetched part;
    status outcome = file.fetch(from.begin, from.end - from.begin, part);
    if (outcome) convert(from, part.data, tensor);
    return outcome;
}

inline status load(weights& store, std::span<const transfer> transfers) {
    for (const auto [file, from, to] : transfers)
        if (status fit = to != nullptr ? check_fit(*from, *to) : status(); !fit) return fit;

    // A read can fail, so no tensor is overwritten until every one has been read.
    store_access::growth growth(store);
    std::vector<fetched> staged;
    for (const auto [file, from, to] : transfers) {
        const stored_tensor* added = to == nullptr ? growth.add(from->name, from->form) : nullptr;
        const status outcome = to != nullptr ? file->fetch(from->begin, from->end - from->begin, staged.emplace_back())
                               : added != nullptr ? fill_new(*file, *from, *added)
                                                  : status("there is no memory for " + spelled(from->form));
        if (!outcome) return status(from->subject() + ": " + outcome.message());
        if (added != nullptr) store_access::mark_from_file(*added);
    }
    const fetched* next = staged.data();
    for (const auto [file, from, to] : transfers) {
        if (to == nullptr) continue;
        convert(*from, next++->data, *to);
        store_access::mark_from_file(*to);
    }
    store_access::mark_loaded(store);
    growth.commit();
    return {};
}

}  // namespace weft::detail::io::inline WEFT_ISA
