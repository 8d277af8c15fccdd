#pragma once

#include <doctest/doctest.h>

#include <string>
#include <weft/core/status.hpp>

// Looks for words in messages and listings.

namespace harness {

/// Shows the message of a refusal that lacks the words.
inline bool says(const weft::status& outcome, const std::string& words) {
    const bool found = outcome.message().find(words) != std::string::npos;
    if (!found && !outcome.ok()) MESSAGE(outcome.message());
    return found;
}

inline int count_in(const std::string& text, const std::string& word) {
    int found = 0;
    for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) ++found;
    return found;
}

}  // namespace harness
