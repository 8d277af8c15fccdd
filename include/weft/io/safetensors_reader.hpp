#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>
#include <weft/io/loading.hpp>
#include <weft/io/safetensors_header.hpp>

namespace weft::detail::io::inline WEFT_ISA {

inline status read_safetensors_header(const input& file, safetensors_header& header) {
    std::uint64_t length = 0;
    if (file.size() < 8) return file.is_no("safetensors", "it is shorter than 8 bytes");
    if (status read = file.read(0, 8, &length); !read) return read;
    if (length > static_cast<std::uint64_t>(file.size() - 8) && file.has_at(0, "{\n  "))
        return file.is_no("safetensors", "it is JSON, and an index loads only by a path that ends in .json");
    if (length > static_cast<std::uint64_t>(file.size() - 8))
        return file.is_no("valid safetensors", "its header claims " + std::to_string(length) + " bytes, but only " +
                                                   std::to_string(file.size() - 8) + " follow");
    if (length > longest_safetensors_header) return status("its header is over 32 MiB");
    header.payload = 8 + static_cast<std::int64_t>(length);
    fetched json;
    if (status read = file.fetch(8, header.payload - 8, json); !read) return read;
    return safetensors_parser::parse({reinterpret_cast<const char*>(json.data), length}, header);
}

/// The tensors must tile the payload. So a small file cannot fill memory, and one whose bytes have shifted is noticed.
inline status check_ranges(const safetensors_header& header, std::int64_t file_size) {
    std::vector<const record*> in_order;
    for (const record& each : header.tensors) {
        if (status checked = each.check(file_size); !checked) return checked;
        if (each.begin != each.end) in_order.push_back(&each);
    }
    std::ranges::sort(in_order, {}, [](const record* each) { return std::pair(each->begin, each); });
    const record* previous = nullptr;
    std::int64_t reached = header.payload;
    for (const record* each : in_order) {
        if (previous != nullptr && each->begin < reached)
            return status(each->subject() + " overlaps " + previous->subject());
        if (each->begin > reached) return status("the bytes before " + each->subject() + " belong to no tensor");
        previous = each;
        reached = each->end;
    }
    if (reached == file_size) return {};
    return status("its last " + std::to_string(file_size - reached) + " bytes belong to no tensor");
}

}  // namespace weft::detail::io::inline WEFT_ISA
