#pragma once

#include <concepts>

namespace weft::detail::matrices {

struct lower_tag {};
struct upper_tag {};
struct unit_diagonal_tag {};

template <class Option>
concept triangle = std::same_as<Option, lower_tag> || std::same_as<Option, upper_tag>;

template <class Option>
concept triangular_option = triangle<Option> || std::same_as<Option, unit_diagonal_tag>;

}  // namespace weft::detail::matrices

namespace weft::linalg {

/// As an option: the function reads only the diagonal of each matrix, and what lies below it.
inline constexpr detail::matrices::lower_tag lower{};

/// As an option: the function reads only the diagonal of each matrix, and what lies above it.
inline constexpr detail::matrices::upper_tag upper{};

/// As an option of `solve_triangular`: the diagonal counts as ones, and is not read.
inline constexpr detail::matrices::unit_diagonal_tag unit_diagonal{};

}  // namespace weft::linalg
