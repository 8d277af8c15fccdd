#pragma once

#include <type_traits>

namespace weft::detail {

/// A storage mode as a value. Each is one bit, so that a set of modes is their sum.
enum store_mode : unsigned char { no_mode = 0, write_mode = 1, add_to_mode = 2, in_place_mode = 4, skip_mode = 8 };

constexpr const char* name_of(store_mode mode) {
    return mode == write_mode ? "write" : mode == add_to_mode ? "add_to" : mode == in_place_mode ? "in_place" : "skip";
}

}  // namespace weft::detail

/// The ways in which a result is stored. The planner picks one, and the kernel gets it as a template argument.
namespace weft::mode {

/// The result replaces whatever its memory held.
struct write {
    static constexpr detail::store_mode value = detail::write_mode;
};

/// The result is added to what its memory holds.
struct add_to {
    static constexpr detail::store_mode value = detail::add_to_mode;
};

/// The result replaces one of its own operands.
struct in_place {
    static constexpr detail::store_mode value = detail::in_place_mode;
};

/// Nobody reads the result, and it has no memory.
struct skip {
    static constexpr detail::store_mode value = detail::skip_mode;
};

}  // namespace weft::mode

namespace weft {

/// The modes that a kernel supports.
template <class... Modes>
struct mode_list {
    static constexpr unsigned bits = (0U | ... | Modes::value);
};

/// A kernel may read any element of this operand at any time.
struct any_element {
    static constexpr bool in_step = false;
};

/// A kernel reads an element of this operand only before it stores any result's element at the same index.
struct same_element {
    static constexpr bool in_step = true;
};

/// How a kernel reads each of its tensor operands.
template <class... Reads>
struct read_list {
    static constexpr int size = sizeof...(Reads);
    static constexpr bool in_step[sizeof...(Reads) + 1] = {Reads::in_step..., false};
};

}  // namespace weft

namespace weft::detail {

template <store_mode Mode>
using mode_type =
    std::conditional_t<Mode == write_mode, mode::write,
                       std::conditional_t<Mode == add_to_mode, mode::add_to,
                                          std::conditional_t<Mode == in_place_mode, mode::in_place, mode::skip>>>;

}  // namespace weft::detail
