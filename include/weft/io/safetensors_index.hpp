#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <weft/io/input.hpp>
#include <weft/io/json.hpp>

// The index of a sharded checkpoint, such as model.safetensors.index.json.

namespace weft::detail::io::inline WEFT_ISA {

inline constexpr std::int64_t longest_index = std::int64_t{64} << 20;

/// The name of the shard that holds each tensor.
using weight_map = std::map<std::string, std::string, std::less<>>;

/// Takes the events of nlohmann's parser, and keeps only "weight_map". A tree would hide a key that appears twice.
class index_parser {
public:
    template <class Text>
    static status parse(const Text& json, weight_map& shards) {
        index_parser events(shards);
        json_value::sax_parse(json.begin(), json.end(), &events, json_value::input_format_t::json,
                              /*strict=*/true, /*ignore_comments=*/true);
        if (events.refusal_ && shards.empty()) return status("it is no index: no \"weight_map\" names a tensor");
        return events.refusal_;
    }

    bool key(std::string& name) {
        if (depth_ == 1) in_map_ = name == "weight_map";
        key_ = std::move(name);
        return true;
    }

    bool string(std::string& shard) {
        if (!in_map_ || depth_ != 2) return other();
        if (shard.starts_with("./")) shard.erase(0, 2);
        if (shard.empty() || shard == "." || shard == ".." || shard.find('/') != std::string::npos)
            return refuse(in_quotes(key_) + " is said to be in " + in_quotes(shard) +
                          ", but a shard must be a file in the index's own folder");
        const std::string& known = shards_.emplace(key_, shard).first->second;
        return known == shard ||
               refuse(in_quotes(key_) + " is said to be in " + in_quotes(known) + " and in " + in_quotes(shard));
    }

    bool start_object(std::size_t) { return (depth_ == 1 || other()) && descend(1); }
    bool start_array(std::size_t) { return other() && descend(1); }
    bool end_object() { return descend(-1); }
    bool end_array() { return descend(-1); }

    bool null() { return other(); }
    bool boolean(bool) { return other(); }
    bool number_integer(std::int64_t) { return other(); }
    bool number_unsigned(std::uint64_t) { return other(); }
    bool number_float(double, const std::string&) { return other(); }
    bool binary(json_value::binary_t&) { return other(); }

    /// nlohmann's text has the line and the column.
    bool parse_error(std::size_t, const std::string&, const json_value::exception& error) {
        const std::string_view words = error.what();
        return refuse("it is not valid JSON: " + in_quotes(words.substr(words.find(' ') + 1)));
    }

private:
    explicit index_parser(weight_map& shards) : shards_(shards) {}

    bool descend(int levels) {
        depth_ += levels;
        return true;
    }

    bool refuse(std::string why) {
        refusal_ = status(std::move(why));
        return false;
    }

    bool other() {
        return !in_map_ ||
               refuse("\"weight_map\" must map tensors to names of files, but not so at " + in_quotes(key_));
    }

    weight_map& shards_;
    status refusal_;
    std::string key_;
    int depth_ = 0;
    bool in_map_ = false;
};

/// A safetensors file may have any name. Its first 8 bytes are a length, and those of a text would be far too long.
inline bool is_index(const input& file) {
    const std::filesystem::path extension = file.path().extension();
    if (extension != ".json" && extension != ".JSON") return false;
    std::uint64_t length = 0;
    return file.size() < 8 || !file.read(0, 8, &length) || length > static_cast<std::uint64_t>(file.size() - 8);
}

/// The text is UTF-8, or UTF-16 behind a byte-order mark, which is what Windows PowerShell writes.
inline status read_index(const input& file, weight_map& shards) {
    if (file.size() > longest_index) return status("an index has at most 64 MiB");
    if (!file.usual_mistake().empty()) return status("it is no index: " + file.usual_mistake());
    std::string json(static_cast<std::size_t>(file.size()), ' ');
    if (status read = file.read(0, file.size(), json.data()); !read) return read;
    const bool is_big_endian = json.starts_with("\xfe\xff");
    if (!is_big_endian && !json.starts_with("\xff\xfe")) return index_parser::parse(json, shards);
    std::u16string wide(json.size() / 2 - 1, u' ');
    std::memcpy(wide.data(), json.data() + 2, 2 * wide.size());
    if (is_big_endian)
        for (char16_t& unit : wide) unit = __builtin_bswap16(unit);
    return index_parser::parse(wide, shards);
}

}  // namespace weft::detail::io::inline WEFT_ISA
