#pragma once

#include <string>
#include <string_view>
#include <weft/support/config.hpp>

// Names of graphs, dims, files and operations come from users, and have to stay text in a picture.

namespace weft::detail::inline WEFT_ISA {

/// The length of the printable UTF-8 character that `text` starts with, or 0.
inline std::size_t printable_length(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text[0]);
    if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
    const std::size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc2 || lead > 0xf4 || text.size() < length) return 0;
    unsigned code = lead & (0x7fU >> length);
    for (std::size_t i = 1; i < length; ++i) {
        if ((text[i] & 0xc0) != 0x80) return 0;
        code = code << 6 | (static_cast<unsigned>(text[i]) & 0x3fU);
    }
    const unsigned least = length == 4 ? 0x10000 : length == 3 ? 0x800 : 0xa0;
    return code >= least && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) && (code | 1) != 0xffff ? length : 0;
}

/// For XML, and with `in_dot` for a quoted string of Graphviz, which knows the same entities. What cannot be shown
/// becomes a question mark.
inline std::string escaped(std::string_view text, bool in_dot = false) {
    std::string safe;
    while (!text.empty()) {
        const std::size_t length = printable_length(text);
        if (length == 0) safe += '?';
        else if (text[0] == '&') safe += "&amp;";
        else if (text[0] == '<') safe += "&lt;";
        else if (text[0] == '>') safe += "&gt;";
        else if (text[0] == '"') safe += "&quot;";
        else if (text[0] == '\\' && in_dot) safe += "\\\\";
        else safe += text.substr(0, length);
        text.remove_prefix(length > 0 ? length : 1);
    }
    return safe;
}

}  // namespace weft::detail::inline WEFT_ISA
