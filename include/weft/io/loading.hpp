#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>
#include <weft/core/name_list.hpp>
#include <weft/core/store_access.hpp>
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

/// The type in which a tensor takes a record: its own, or else its wide one, or `invalid`.
inline element_type type_taken(const record& from, const stored_tensor& to) {
    const element_type own = store_access::form(to).type;
    if (from.decoder_for(own) != nullptr) return own;
    const wide_form* const wide = store_access::wide_form_of(to);
    return wide != nullptr && from.decoder_for(wide->type) != nullptr ? wide->type : element_type::invalid;
}

inline status check_fit(const record& from, const stored_tensor& to) {
    const stored_form& wanted = store_access::form(to);
    const bool same_shape = std::ranges::equal(from.extents(), to.extents());
    if (same_shape && type_taken(from, to) != element_type::invalid) return {};
    const std::string mismatch = from.described() + " in the file, but " + spelled(wanted) + " in the store";
    if (!same_shape) return status(mismatch);
    return status(mismatch + ", and the type does not widen to that" +
                  (from.narrows_to(wanted.type) ? narrowing_advice : ""));
}

/// Brings a record's bytes into memory, and checks that `convert` can make elements of the type `to` of them.
inline status stage(const input& file, const record& from, element_type to, fetched& part) {
    if (status read = file.fetch(from.begin, from.end - from.begin, part); !read) return read;
    return from.narrows_to(to) ? check_narrowing(from.encoded->type, part.data, from.big_endian, from.count())
                               : status();
}

inline void convert(const record& from, const std::byte* bytes, const stored_tensor& tensor) {
    const stored_form& form = store_access::form(tensor);
    const decoder decode_run = from.decoder_for(form.type);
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
        decode_run(bytes + run * length * size_of(from.encoded->type), from.big_endian, length,
                   to + start * size_of(form.type), runs);
    }
}

inline status fill_new(const input& file, const record& from, const stored_tensor& tensor) {
    const bool verbatim = from.encoded->type == store_access::form(tensor).type && !tensor.holds<bool>() &&
                          !from.big_endian && !from.column_major;
    if (verbatim) return file.read(from.begin, from.end - from.begin, store_access::overwrite(tensor));
    fetched part;
    status outcome = stage(file, from, store_access::form(tensor).type, part);
    if (outcome) convert(from, part.data, tensor);
    return outcome;
}

/// Whether a store that can keep only one type of a tensor would rather have the wide one.
inline bool prefers_wide(const transfer& it) {
    return it.to == nullptr && it.from->wide != element_type::invalid && !it.from->is_saved_store;
}

/// The transfers fit their tensors. With `widens`, those that prefer it are added in their wide type alone.
inline status load_as(weights& store, std::span<const transfer> transfers, bool widens) {
    // A read can fail, so no tensor is overwritten until every one has been read.
    store_access::growth growth(store);
    std::vector<fetched> staged;
    for (const auto [file, from, to] : transfers) {
        const stored_form form =
            widens && prefers_wide({.file = file, .from = from, .to = to}) ? from->form.as(from->wide) : from->form;
        const stored_tensor* added = to == nullptr ? growth.add(from->name, form) : nullptr;
        const status outcome = to != nullptr      ? stage(*file, *from, type_taken(*from, *to), staged.emplace_back())
                               : added != nullptr ? fill_new(*file, *from, *added)
                                                  : status("there is no memory for " + spelled(form));
        if (!outcome) return status(from->subject() + ": " + outcome.message());
        if (added == nullptr) continue;
        store_access::mark_from_file(*added);
        if (from->wide != element_type::invalid && !store_access::is_in_arena(store))
            growth.offer(from->wide, from->encoded->decoder_for(from->wide));
    }
    const fetched* next = staged.data();
    for (const auto [file, from, to] : transfers) {
        if (to == nullptr) continue;
        if (const element_type type = type_taken(*from, *to); type != store_access::form(*to).type)
            store_access::settle(store, *to, type);
        convert(*from, next++->data, *to);
        store_access::refill_wide_form(*to);
        store_access::mark_from_file(*to);
    }
    store_access::mark_loaded(store);
    growth.commit();
    return {};
}

/// An arena has no memory to leave untouched, so there a narrow tensor is widened at once if all of them have room.
inline status load(weights& store, std::span<const transfer> transfers) {
    for (const auto [file, from, to] : transfers)
        if (status fit = to != nullptr ? check_fit(*from, *to) : status(); !fit) return fit;
    const bool widens = store_access::is_in_arena(store) && std::ranges::any_of(transfers, prefers_wide);
    return widens && load_as(store, transfers, true) ? status() : load_as(store, transfers, false);
}

inline status refuse_missing(const weights& store, const stored_tensor& missing, std::span<const transfer> transfers) {
    name_list unused(missing.name());
    for (const transfer& each : transfers)
        if (store.find(each.from->name) == nullptr) unused.add(each.from->name);
    message rest;
    if (unused.size() > 0) unused.write(rest << ". The file's unused names are ");
    return status(in_quotes(missing.name()) + " is missing from the file, but " + spelled(store_access::form(missing)) +
                  " in the store" + rest.chars);
}

/// Loads records with distinct names, among which every tensor of the store must be.
inline status load_whole_store(weights& store, std::span<transfer> transfers) {
    std::map<std::string_view, transfer*> by_name;
    for (transfer& each : transfers) by_name.emplace(each.from->name, &each);
    for (const stored_tensor& each : store) {
        const auto found = by_name.find(each.name());
        if (found == by_name.end()) return refuse_missing(store, each, transfers);
        found->second->to = &each;
    }
    return load(store, transfers);
}

}  // namespace weft::detail::io::inline WEFT_ISA
