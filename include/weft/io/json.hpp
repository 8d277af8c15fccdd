#pragma once

#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>
#include <weft/support/config.hpp>

namespace weft::detail::io::inline WEFT_ISA {

template <class T, class Enabled = void>
struct json_serializer : nlohmann::adl_serializer<T, Enabled> {};

/// `nlohmann::json` as a type of this namespace, so that files with other instruction sets do not share its parser.
using json_value = nlohmann::basic_json<std::map, std::vector, std::string, bool, std::int64_t, std::uint64_t, double,
                                        std::allocator, json_serializer>;

}  // namespace weft::detail::io::inline WEFT_ISA
