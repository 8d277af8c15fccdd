#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include <weft/io/load_options.hpp>
#include <weft/io/safetensors_index.hpp>
#include <weft/io/safetensors_reader.hpp>

namespace weft::detail::io::inline WEFT_ISA {

/// One safetensors file, or all the shards of an index. They stay open, so a save meanwhile does not change them.
class checkpoint {
public:
    /// Reads the headers. `source` must outlive this.
    status open(const input& source) {
        if (!is_index(source)) return add_part(source, "");
        weight_map listed;
        if (status read = read_index(source, listed); !read) return read;
        for (const auto& [tensor, shard] : listed) shards_.try_emplace(shard);
        for (auto& [name, file] : shards_) {
            const std::string label = "the shard " + in_quotes(name) + ": ";
            // No link is resolved first: Hugging Face's cache has a folder of links to files with other names.
            status outcome = file.open(source.path().parent_path() / name);
            if (outcome) outcome = add_part(file, label);
            if (!outcome) return status(label + outcome.message());
        }
        for (const auto& [tensor, shard] : listed) {
            const auto found = positions_.find(tensor);
            if (found == positions_.end() || transfers_[found->second].file != &shards_.find(shard)->second)
                return status(in_quotes(tensor) + " is not in the shard " + in_quotes(shard) + ", as the index says");
        }
        return {};
    }

    /// The entries on which no two shards differ.
    file_metadata metadata() const {
        file_metadata merged;
        std::set<std::string_view> disputed;
        for (const part& each : parts_)
            for (const auto& [key, value] : each.header.metadata)
                if (merged.emplace(key, value).first->second != value) disputed.insert(key);
        std::erase_if(merged, [&](const auto& entry) { return disputed.contains(entry.first); });
        return merged;
    }

    /// Loads every tensor, or none.
    status load_into(weights& store, const load_options& options) {
        for (const part& each : parts_)
            if (const status checked = check_ranges(each.header, each.file_size); !checked)
                return status(each.label + checked.message());
        if (options.narrow_to_float)
            for (part& each : parts_)
                for (record& tensor : each.header.tensors) tensor.allow_narrowing();
        return load_whole_store(store, transfers_);
    }

private:
    struct part {
        std::string label;  ///< starts a complaint about it
        std::int64_t file_size = 0;
        safetensors_header header;
    };

    status add_part(const input& file, const std::string& label) {
        part& added = parts_.emplace_back();
        added.label = label;
        added.file_size = file.size();
        if (status read = read_safetensors_header(file, added.header); !read) return read;
        for (const record& each : added.header.tensors) {
            const auto [known, is_new] = positions_.emplace(each.name, transfers_.size());
            if (!is_new)
                return status(each.subject() + " is also in " +
                              in_quotes(transfers_[known->second].file->path().filename().native()));
            transfers_.push_back({.file = &file, .from = &each, .to = nullptr});
        }
        return {};
    }

    std::map<std::string, input> shards_;
    std::deque<part> parts_;  ///< which never moves the records that the transfers point to
    std::vector<transfer> transfers_;
    std::map<std::string_view, std::size_t> positions_;  ///< in `transfers_`, by name
};

inline status read_safetensors(weights& store, const input& source, file_metadata* metadata,
                               const load_options& options) {
    checkpoint files;
    if (status opened = files.open(source); !opened) return opened;
    file_metadata notes = metadata != nullptr ? files.metadata() : file_metadata();
    status outcome = files.load_into(store, options);
    if (outcome && metadata != nullptr) *metadata = std::move(notes);
    return outcome;
}

}  // namespace weft::detail::io::inline WEFT_ISA
