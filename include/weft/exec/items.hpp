#pragma once

#include <array>
#include <iterator>
#include <type_traits>
#include <utility>
#include <weft/backend/frame.hpp>
#include <weft/core/view.hpp>

// Views of a range whose items are arrays or structs.

namespace weft::detail {

/// A C array or a `std::array`, which may be nested. Anything else is its own one element.
template <class T>
struct item_form {
    using element = T;
    using extents = std::index_sequence<>;
};

template <std::size_t First, std::size_t... Others>
auto with_first(std::index_sequence<Others...>) -> std::index_sequence<First, Others...>;

template <class T, std::size_t Size>
struct item_form<T[Size]> : item_form<T> {
    using extents = decltype(with_first<Size>(typename item_form<T>::extents{}));
};

template <class T, std::size_t Size>
struct item_form<std::array<T, Size>> : item_form<T[Size]> {};

template <class T, std::size_t Size>
struct item_form<const std::array<T, Size>> : item_form<const T[Size]> {};

/// With the constness of the range's items.
template <class Range>
using range_item_t = std::remove_pointer_t<decltype(std::data(std::declval<Range&>()))>;

/// A range whose items lie side by side.
template <class Range>
concept contiguous = requires(Range& range) {
    { std::begin(range) } -> std::contiguous_iterator;
    std::data(range);
    std::size(range);
};

/// The axes of a contiguous range, with those of its items.
template <class Range>
inline constexpr int rank_of_range = 1 + static_cast<int>(item_form<range_item_t<Range>>::extents::size());

/// So many items with these `Extents`, which start at `first` and lie `pitch` bytes apart.
template <class T, std::size_t... Extents>
WEFT_INLINE auto view_of_items(address first, std::size_t count, std::size_t pitch, std::index_sequence<Extents...>) {
    view<T, 1 + sizeof...(Extents)> all(pointer_to<T>(first), {count, Extents...});
    all.strides[0] = static_cast<std::int64_t>(pitch / sizeof(T));
    return all;
}

}  // namespace weft::detail

namespace weft {

/// A view of one member of each struct in a contiguous range. It has an axis for the range, and then those of the
/// member, if that is a C array or a `std::array`. A member that is one number needs an `any_stride` port.
template <detail::contiguous Range, class Member, class Struct>
WEFT_INLINE auto member(Range&& range, Member Struct::* which) {
    using item = detail::range_item_t<Range>;
    using form = detail::item_form<std::conditional_t<std::is_const_v<item>, const Member, Member>>;
    static_assert(sizeof(item) % sizeof(typename form::element) == 0,
                  "weft: member: strides count elements, so the struct's size must be a multiple of an element's");
    const detail::address first = std::size(range) == 0 ? 0 : detail::address_of(&(std::data(range)->*which));
    // Whatever were written to a temporary container would be lost.
    constexpr bool lasts =
        std::is_lvalue_reference_v<Range> || std::ranges::enable_borrowed_range<std::remove_cvref_t<Range>>;
    using element = std::conditional_t<lasts, typename form::element, const typename form::element>;
    return detail::view_of_items<element>(first, std::size(range), sizeof(item), typename form::extents{});
}

}  // namespace weft
