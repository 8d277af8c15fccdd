#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <set>
#include <string>
#include <string_view>
#include <vector>
#include <weft/io/npy_reader.hpp>
#include <weft/io/zip_reader.hpp>

namespace weft::detail::io::inline WEFT_ISA {

/// A .npz archive, whose members are .npy files. Every header is checked before any array is inflated.
class npz_reader {
public:
    /// `file` must outlive this.
    npz_reader(const input& file, const load_options& options)
        : archive_(file), options_(options), room_(std::max(options.most_inflated_bytes, usual_ratio * file.size())) {}

    /// Loads every array, or none.
    status load_all(weights& store) {
        if (status opened = open(); !opened) return opened;
        for (const zip_member& each : members_)
            if (status fits = store.find(each.name) == nullptr ? take_room(each) : status(); !fits) return fits;
        for (const zip_member& each : members_)
            if (status added = add(each, store, element_type::invalid); !added) return added;
        return load_whole_store(store, transfers_);
    }

    /// Loads one array into an empty store, in the type `type`. The other members may hold anything.
    status load_one(weights& store, std::string_view name, element_type type) {
        if (status opened = open(); !opened) return opened;
        const auto found = std::ranges::find(members_, name, &zip_member::name);
        if (found == members_.end()) return refuse_missing(name);
        if (status fits = take_room(*found); !fits) return fits;
        if (status added = add(*found, store, type); !added) return added;
        return load(store, transfers_);
    }

private:
    /// Only data that is nearly constant compresses by more.
    static constexpr std::int64_t usual_ratio = 100;

    /// Leaves the members with the names that NumPy gives them.
    status open() {
        if (status opened = archive_.open(members_); !opened) return opened;
        std::erase_if(members_, [](const zip_member& each) { return each.size == 0 && each.name.ends_with('/'); });
        std::set<std::string_view> names;
        for (zip_member& each : members_) {
            if (each.name.ends_with(".npy")) each.name.resize(each.name.size() - 4);
            if (!names.insert(each.name).second) return status(in_quotes(each.name) + " is in the archive twice");
        }
        return {};
    }

    status take_room(const zip_member& member) {
        room_ -= member.size;
        if (room_ >= 0) return {};
        return status(in_quotes(member.name) + " would inflate to " + std::to_string(member.size) +
                      " bytes, which takes the archive over its limit. If it is no zip bomb, raise "
                      "load_options::most_inflated_bytes");
    }

    status add(const zip_member& member, const weights& store, element_type type) {
        const input& file = files_.emplace_back(member.size, [this, &member](input::request part) {
            return archive_.read(member, part.offset, part.count, part.to);
        });
        record& tensor = records_.emplace_back();
        status outcome = read_npy_header(file, tensor);
        // The header's reader takes a member that it cannot read for a file of another format.
        if (!archive_.failure()) outcome = archive_.failure();
        if (outcome && tensor.end < file.size()) outcome = refuse_surplus(tensor, file);
        if (!outcome) return status("the member " + in_quotes(member.name) + ": " + outcome.message());
        tensor.name = member.name;
        transfers_.push_back({.file = &file, .from = &tensor, .to = nullptr});
        return choose_type(tensor, store.find(member.name), type, options_);
    }

    status refuse_missing(std::string_view name) const {
        name_list others(name);
        for (const zip_member& each : members_) others.add(each.name);
        message rest;
        if (others.size() > 0) others.write(rest << ", which has ");
        return status(in_quotes(name) + " is missing from the archive" + rest.chars);
    }

    zip_reader archive_;
    load_options options_;
    std::int64_t room_;  ///< the bytes to which further members may inflate
    std::vector<zip_member> members_;
    std::deque<input> files_;  ///< deques, which never move what the transfers point to
    std::deque<record> records_;
    std::vector<transfer> transfers_;
};

}  // namespace weft::detail::io::inline WEFT_ISA
