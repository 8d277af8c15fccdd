#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>
#include <weft/io/json.hpp>
#include <weft/io/safetensors_header.hpp>

namespace weft::detail::io::inline WEFT_ISA {

/// A safetensors file as a list of pieces, which borrow the elements from the store.
class safetensors_image {
public:
    safetensors_image(const safetensors_image&) = delete;
    safetensors_image& operator=(const safetensors_image&) = delete;

    /// Calls `writer` with the pieces, unless they would make a file that cannot be loaded.
    template <class Writer>
    static status with(const weights& store, file_metadata metadata, Writer writer) {
        metadata[version_key] = format_version;
        metadata.emplace("format", "pt");  // Some PyTorch tools refuse metadata without it.
        if (store.size() > most_entries || metadata.size() > most_entries)
            return status("a file has at most 100000 tensors, and as many entries of metadata");
        safetensors_image image;
        if (status added = image.add_metadata(metadata); !added) return added;
        if (status added = image.add_tensors(store); !added) return added;
        if (status closed = image.close_header(); !closed) return closed;
        return writer(std::span<const piece>(image.pieces_));
    }

    using piece = std::span<const std::byte>;

private:
    safetensors_image() = default;

    /// nlohmann's strict mode would abort without exceptions. Its two lenient ones agree only on valid UTF-8.
    bool add_string(std::string_view words) {
        using handler = json_value::error_handler_t;
        const json_value value = std::string(words);
        const std::string escaped = value.dump(-1, ' ', false, handler::replace);
        header_ += escaped;
        return escaped == value.dump(-1, ' ', false, handler::ignore);
    }

    status add_metadata(const file_metadata& metadata) {
        header_ += '{';
        add_string(metadata_key);
        header_ += ":{";
        for (const auto& [key, value] : metadata) {
            const bool is_key_valid = add_string(key);
            header_ += ':';
            if (!is_key_valid || !add_string(value))
                return status("the metadata " + in_quotes(key) + " is not valid UTF-8");
            header_ += ',';
        }
        header_.back() = '}';
        return {};
    }

    /// The header keeps the store's order. The payload puts wider types first, so that every tensor is aligned.
    status add_tensors(const weights& store) {
        std::map<int, std::int64_t, std::greater<>> next;  // the offset, by the size of an element
        for (const stored_tensor& each : store) next[size_of(store_access::form(each).type)] = 0;
        for (auto& [size, offset] : next) {
            offset = payload_size_;
            for (const stored_tensor& each : store) {
                if (size_of(store_access::form(each).type) != size) continue;
                pieces_.push_back(each.bytes());
                payload_size_ += std::ssize(each.bytes());
            }
        }
        for (const stored_tensor& each : store) {
            if (each.name() == metadata_key) return status("a tensor cannot be named " + in_quotes(metadata_key));
            header_ += ',';
            if (!add_string(each.name())) return status("the name " + in_quotes(each.name()) + " is not valid UTF-8");
            const element_type type = store_access::form(each).type;
            if (*facts_of(type).names.safetensors == 0)
                return status(in_quotes(each.name()) + " is " + name_of(type) +
                              ", which safetensors lacks: use save_npy");
            std::int64_t& offset = next[size_of(type)];
            const std::int64_t range[] = {offset, offset + std::ssize(each.bytes())};
            header_.append(R"(:{"dtype":")").append(facts_of(type).names.safetensors);
            header_.append(R"(","shape":[)").append(joined(each.extents(), ","));
            header_.append(R"(],"data_offsets":[)").append(joined(range, ",")).append("]}");
            offset = range[1];
        }
        return {};
    }

    status close_header() {
        header_ += '}';
        header_.append(-header_.size() % 8, ' ');
        length_ = header_.size();
        if (length_ > longest_safetensors_header) return status("its header would be over 32 MiB");
        pieces_[0] = std::as_bytes(std::span(&length_, 1));
        pieces_[1] = std::as_bytes(std::span(header_));
        return {};
    }

    std::uint64_t length_ = 0;
    std::string header_;
    std::vector<piece> pieces_ = std::vector<piece>(2);  ///< the length, the header, and then the tensors
    std::int64_t payload_size_ = 0;
};

}  // namespace weft::detail::io::inline WEFT_ISA
