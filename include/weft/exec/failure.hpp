#pragma once

#include <type_traits>
#include <weft/backend/frame.hpp>
#include <weft/core/status.hpp>

// How a call tells what went wrong.

namespace weft::detail::inline WEFT_ISA {

/// The name of the function `F`, cut from the compiler's name for this one. Empty for a lambda.
template <auto F>
constexpr text<96> find_graph_name() {
    text<96> name;
    const char* at = __PRETTY_FUNCTION__;
    while (*at != 0 && !(at[0] == 'F' && at[1] == ' ' && at[2] == '=')) ++at;
    if (*at == 0 || !std::is_pointer_v<decltype(F)>) return name;
    for (at += at[4] == '&' ? 5 : 4; *at != 0 && *at != ']' && *at != ';'; ++at) name << *at;
    return name;
}

template <auto F>
inline constexpr text<96> graph_name = find_graph_name<F>();

WEFT_RARE inline status failure(const char* graph_label, const message& complaint) {
    text<512> whole;
    whole << "weft: " << graph_label << (*graph_label != 0 ? ": " : "") << complaint.chars;
    return status(whole.chars);
}

WEFT_RARE inline status failure(const char* graph_label, const bad_index& stray) {
    message complaint;
    if (stray.where.line > 0) complaint << file_name(stray.where.file) << ':' << stray.where.line << ": ";
    switch (stray.what) {
    case index_fault::out_of_range:
        complaint << "the index " << stray.index << " is out of range: it must be at least 0 and below "
                  << stray.choices;
        break;
    case index_fault::negative_count: complaint << "the count " << stray.index << " is negative"; break;
    case index_fault::falling_start:
        complaint << "the starts fall from " << stray.choices << " to " << stray.index;
        break;
    case index_fault::ranks_disagree:
        complaint << "the condition differs between the ranks, and what it guards communicates";
        break;
    }
    return failure(graph_label, complaint);
}

}  // namespace weft::detail::inline WEFT_ISA
