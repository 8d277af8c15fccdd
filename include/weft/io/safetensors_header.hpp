#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>
#include <weft/io/json.hpp>
#include <weft/io/record.hpp>

namespace weft {

/// The strings that a safetensors file holds beside its tensors.
using file_metadata = std::map<std::string, std::string, std::less<>>;

}  // namespace weft

namespace weft::detail::io::inline WEFT_ISA {

inline constexpr std::string_view metadata_key = "__metadata__";
inline constexpr const char* version_key = "weft.format";
inline constexpr const char* format_version = "1";
inline constexpr std::size_t longest_safetensors_header = std::size_t{32} << 20;
inline constexpr int most_control_characters = 2'000'000;
inline constexpr int deepest_nesting = 16;

struct safetensors_header {
    std::int64_t payload = 0;  ///< where it ends, and from where its ranges count
    std::vector<record> tensors;
    std::map<std::string, std::size_t, std::less<>> positions;  ///< in `tensors`, by name
    file_metadata metadata;
};

/// Takes the events of nlohmann's parser. Building no tree lets it see duplicate keys, and stop at the first fault.
class safetensors_parser {
public:
    static status parse(std::string_view json, safetensors_header& header) {
        // For an error, nlohmann spells out each control character since the last token, which can take seconds.
        if (std::ranges::count_if(json, [](unsigned char letter) { return letter < ' '; }) > most_control_characters)
            return status("its header has over 2000000 line breaks, tabs or other control characters");
        safetensors_parser events(header);
        json_value::sax_parse(json.begin(), json.end(), &events);
        const bool is_saved_store = header.metadata.contains(version_key);
        for (record& each : header.tensors) each.is_saved_store = is_saved_store;
        return events.refusal_;
    }

    bool key(std::string& name) {
        if (depth_ == 1) return begin_entry(name);
        if (depth_ > 2) return true;
        key_ = std::move(name);
        if (in_metadata_) return true;
        field_ = key_ == "dtype" ? dtype : key_ == "shape" ? shape : key_ == "data_offsets" ? offsets : unknown;
        if ((seen_ & field_) != 0) return refuse(tensor().subject() + " has " + key_ + " twice");
        seen_ |= field_;
        return true;
    }

    bool start_object(std::size_t) { return depth_ < 2 || ignored() ? descend() : unexpected(); }

    bool end_object() {
        if (--depth_ != 1 || in_metadata_ || seen_ == (dtype | shape | offsets)) return true;
        return refuse(tensor().subject() + " lacks dtype, shape or data_offsets");
    }

    bool start_array(std::size_t) {
        return ignored() || (in_tensor() && depth_ == 2 && field_ != dtype) ? descend() : unexpected();
    }

    bool end_array() {
        --depth_;
        return field_ != offsets || (offset_count_ == 2 && tensor().begin <= tensor().end) || unexpected();
    }

    bool string(std::string& value) {
        if (in_metadata_ && depth_ == 2) return add_metadata(value);
        if (!in_tensor() || field_ != dtype) return other();
        tensor().set_type(value, find_encoding(&element_names::safetensors, value));
        return true;
    }

    bool number_unsigned(std::uint64_t value) {
        if (depth_ != 3 || ignored()) return other();
        if (value > std::uint64_t{1} << 62) return unexpected();
        const auto number = static_cast<std::int64_t>(value);
        if (field_ == shape) return (refusal_ = tensor().add_axis(number)).ok();
        (offset_count_ == 0 ? tensor().begin : tensor().end) = header_.payload + number;
        return ++offset_count_ <= 2 || unexpected();
    }

    bool null() { return (in_metadata_ && depth_ == 1) || other(); }
    bool boolean(bool) { return other(); }
    bool number_integer(std::int64_t) { return other(); }
    bool number_float(double, const std::string&) { return other(); }
    bool binary(json_value::binary_t&) { return other(); }

    bool parse_error(std::size_t position, const std::string&, const json_value::exception&) {
        return refuse("its header is not valid JSON at byte " + std::to_string(position));
    }

private:
    enum field : unsigned { unknown = 0, dtype = 1, shape = 2, offsets = 4 };

    explicit safetensors_parser(safetensors_header& header) : header_(header) {}

    record& tensor() { return header_.tensors.back(); }
    bool in_tensor() const { return depth_ >= 2 && !in_metadata_; }

    /// Python skips the fields that it does not know, too.
    bool ignored() const { return in_tensor() && field_ == unknown; }

    bool refuse(std::string why) {
        refusal_ = status(std::move(why));
        return false;
    }
    bool other() { return ignored() || unexpected(); }
    bool descend() { return ++depth_ <= deepest_nesting || refuse("its header is nested over 16 deep"); }

    bool unexpected() {
        if (depth_ == 0) return refuse("its header is not a JSON object");
        if (in_metadata_) return refuse("its metadata is not a map of strings");
        return refuse(tensor().subject() + " has a malformed " + (depth_ == 1 ? "entry" : key_));
    }

    bool begin_entry(const std::string& name) {
        field_ = unknown;
        seen_ = 0;
        offset_count_ = 0;
        in_metadata_ = name == metadata_key;
        const bool is_new = in_metadata_ ? !std::exchange(has_metadata_, true)
                                         : header_.positions.emplace(name, header_.tensors.size()).second;
        if (!is_new) return refuse(in_quotes(name) + " appears twice");
        if (!in_metadata_) header_.tensors.emplace_back().name = name;
        return header_.tensors.size() <= most_entries || refuse("it has over 100000 tensors");
    }

    /// The version is checked at once, since what follows it in a newer file might be refused for a lesser reason.
    bool add_metadata(const std::string& value) {
        if (key_ == version_key && value != format_version)
            return refuse("it has weft.format " + in_quotes(value) + ", but this release reads only " + format_version +
                          ": it needs a newer weft");
        if (!header_.metadata.emplace(key_, value).second)
            return refuse(in_quotes(key_) + " appears twice in its metadata");
        return header_.metadata.size() <= most_entries || refuse("it has over 100000 entries of metadata");
    }

    safetensors_header& header_;
    status refusal_;
    std::string key_;
    field field_ = unknown;
    unsigned seen_ = 0;  ///< the fields of this tensor so far
    int depth_ = 0, offset_count_ = 0;
    bool in_metadata_ = false, has_metadata_ = false;
};

}  // namespace weft::detail::io::inline WEFT_ISA
