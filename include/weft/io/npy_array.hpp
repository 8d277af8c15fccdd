#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <weft/core/store_access.hpp>
#include <weft/core/view.hpp>

namespace weft::detail {
struct array_access;
}

namespace weft {

/// The contents of a .npy file: a contiguous range that owns its elements, in row-major order, and knows its extents.
template <class T>
class npy_array {
    static_assert(detail::type_of<T> != detail::element_type::invalid,
                  "weft: npy_array: weft has no such element type");

public:
    WEFT_INLINE npy_array() = default;
    WEFT_INLINE ~npy_array() = default;
    WEFT_INLINE npy_array(const npy_array& other) { adopt(other.store_); }
    WEFT_INLINE npy_array(npy_array&& other) noexcept
        : store_(std::move(other.store_)), elements_(std::exchange(other.elements_, {})) {}
    WEFT_INLINE npy_array& operator=(npy_array other) noexcept {
        adopt(std::move(other.store_));
        return *this;
    }

    /// One for each axis. Before a load, there is one axis with no elements.
    WEFT_INLINE std::span<const std::int64_t> extents() const { return tensor() ? tensor()->extents() : unloaded; }

    WEFT_INLINE std::size_t size() const { return elements_.size(); }
    WEFT_INLINE const T* data() const { return elements_.data(); }
    WEFT_INLINE T* data() { return elements_.data(); }
    WEFT_INLINE const T* begin() const { return data(); }
    WEFT_INLINE T* begin() { return data(); }
    WEFT_INLINE const T* end() const { return data() + size(); }
    WEFT_INLINE T* end() { return data() + size(); }
    WEFT_INLINE const T& operator[](std::size_t index) const { return data()[index]; }
    WEFT_INLINE T& operator[](std::size_t index) { return data()[index]; }

    /// The elements with their shape. Throws `call_error` if the array has another rank.
    template <std::size_t Rank>
    WEFT_INLINE view<const T, Rank> as_view() const {
        return shaped(data(), std::make_index_sequence<Rank>{});
    }

    /// The same, for a port that writes.
    template <std::size_t Rank>
    WEFT_INLINE view<T, Rank> as_view() {
        return shaped(data(), std::make_index_sequence<Rank>{});
    }

private:
    friend detail::array_access;
    static constexpr std::int64_t unloaded[1] = {0};

    WEFT_INLINE const stored_tensor* tensor() const { return store_.begin().at; }

    WEFT_PER_ISA void adopt(weights store) {
        store_ = std::move(store);
        elements_ = {};
        if (const stored_tensor* only = tensor())
            elements_ = {reinterpret_cast<T*>(detail::store_access::overwrite(*only)),
                         only->bytes().size() / sizeof(T)};
    }

    template <class Element, std::size_t... Axes>
    WEFT_PER_ISA view<Element, sizeof...(Axes)> shaped(Element* first, std::index_sequence<Axes...>) const {
        if (extents().size() != sizeof...(Axes))
            detail::throw_if_failed(status("weft: as_view: the array has rank " + std::to_string(extents().size()) +
                                           ", not " + std::to_string(sizeof...(Axes))));
        return {first, {extents()[Axes]...}};
    }

    weights store_;          ///< of one tensor, or none
    std::span<T> elements_;  ///< kept, since a store works a size out from the extents each time
};

}  // namespace weft

namespace weft::detail {

struct array_access {
    template <class T>
    WEFT_INLINE static void adopt(npy_array<T>& array, weights&& store) {
        array.adopt(std::move(store));
    }
};

}  // namespace weft::detail
