#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <weft/core/element.hpp>
#include <weft/core/mode.hpp>
#include <weft/core/view.hpp>

// All that a user's kernel sees of memory: operands that it can only read, and sinks that apply the planner's mode.

namespace weft::detail {

/// Where a back end has put a kernel's argument. It has no axis of static extent 1, and its strides are in elements.
struct located {
    void* origin;
    std::int64_t extent[max_rank];
    std::int64_t stride[max_rank];
};

inline namespace WEFT_ISA {

template <class T, int Rank>
class elements_at {
public:
    using value_type = T;
    static constexpr int rank = Rank;

    /// `unit_axes` has a bit for each axis that `where` lacks. These get the strides of packed rows.
    WEFT_INLINE elements_at(const located& where, unsigned unit_axes) : origin_(static_cast<T*>(where.origin)) {
        int given = Rank - __builtin_popcount(unit_axes);
        for (int axis = Rank - 1; axis >= 0; --axis) {
            if ((unit_axes >> axis & 1) == 0) {
                --given;
                extents_[axis] = where.extent[given];
                strides_[axis] = where.stride[given];
            } else {
                extents_[axis] = 1;
                strides_[axis] = axis + 1 < Rank ? extents_[axis + 1] * strides_[axis + 1] : 1;
            }
        }
    }
    elements_at(const elements_at&) = default;
    elements_at& operator=(const elements_at&) = delete;

    WEFT_HOST_DEVICE WEFT_INLINE std::int64_t extent(int axis) const { return extents_[axis]; }

    /// In elements. It may be negative, and an operand's may be 0.
    WEFT_HOST_DEVICE WEFT_INLINE std::int64_t stride(int axis) const { return strides_[axis]; }

    /// The number of elements.
    WEFT_HOST_DEVICE WEFT_INLINE std::int64_t size() const {
        std::int64_t count = 1;
        for (int axis = 0; axis < Rank; ++axis) count *= extents_[axis];
        return count;
    }

    /// Whether the elements follow each other in row-major order.
    WEFT_HOST_DEVICE WEFT_INLINE bool is_packed() const {
        std::int64_t step = 1;
        for (int axis = Rank - 1; axis >= 0; step *= extents_[axis--])
            if (extents_[axis] != 1 && strides_[axis] != step) return false;
        return true;
    }

    /// Calls `f` with the indices of each element, in row-major order.
    template <class Function>
    WEFT_INLINE void for_each_index(const Function& f) const {
        count_on(f);
    }

protected:
    WEFT_HOST_DEVICE WEFT_INLINE T* address(std::integral auto... indices) const {
        static_assert(sizeof...(indices) == Rank, "weft: an element has one index for each axis");
        [[maybe_unused]] int axis = 0;
        std::int64_t offset = 0;
        ((offset += static_cast<std::int64_t>(indices) * strides_[axis++]), ...);
        return origin_ + offset;
    }

    WEFT_HOST_DEVICE WEFT_INLINE T* origin() const { return origin_; }

private:
    WEFT_INLINE void count_on(const auto& f, auto... outer) const {
        if constexpr (sizeof...(outer) == Rank) f(outer...);
        else
            for (std::int64_t i = 0; i < extents_[sizeof...(outer)]; ++i) count_on(f, outer..., i);
    }

    T* origin_;
    std::int64_t extents_[static_cast<unsigned>(Rank) + 1]{};
    std::int64_t strides_[static_cast<unsigned>(Rank) + 1]{};
};

/// One element of a result. It can be stored and added to, but not read.
template <class Mode, class T>
class sink_element {
public:
    WEFT_HOST_DEVICE WEFT_INLINE explicit sink_element(T* at) : at_(at) {}
    void operator=(const sink_element&) = delete;

    WEFT_HOST_DEVICE WEFT_INLINE void operator=(T value) && {
        if constexpr (Mode::value == add_to_mode) add(value);
        else if constexpr (Mode::value != skip_mode) *at_ = value;
    }

    WEFT_HOST_DEVICE WEFT_INLINE void operator+=(T value) && {
        if constexpr (Mode::value != skip_mode) add(value);
    }

    WEFT_HOST_DEVICE WEFT_INLINE void operator-=(T value) && {
        if constexpr (Mode::value == skip_mode) return;
        else if constexpr (!std::is_integral_v<T>) add(-value);
        else add(static_cast<T>(-static_cast<std::uint64_t>(value)));
    }

private:
    WEFT_HOST_DEVICE WEFT_INLINE void add(T value) {
        if constexpr (!std::is_integral_v<T>) *at_ = *at_ + value;
        else *at_ = static_cast<T>(static_cast<std::uint64_t>(*at_) + static_cast<std::uint64_t>(value));
    }

    T* at_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail

namespace weft::inline WEFT_ISA {

/// An operand of a kernel, with any strides.
template <class T, int Rank>
class operand : public detail::elements_at<T, Rank> {
public:
    using detail::elements_at<T, Rank>::elements_at;

    /// A copy of one element.
    WEFT_HOST_DEVICE WEFT_INLINE T operator()(std::integral auto... indices) const {
        return detail::read_element(this->address(indices...));
    }

    /// The element whose indices are all 0, for calling a library.
    WEFT_HOST_DEVICE WEFT_INLINE const T* data() const { return this->origin(); }
};

/// A result of a kernel, with any strides. Either store each element once, or `clear()` and then add any number of
/// times.
template <class Mode, class T, int Rank>
class sink : public detail::elements_at<T, Rank> {
public:
    using mode_type = Mode;
    using detail::elements_at<T, Rank>::elements_at;

    /// `y(i, j) = value` stores in `Mode`, and `y(i, j) += value` adds to what this kernel has stored.
    WEFT_HOST_DEVICE WEFT_INLINE detail::sink_element<Mode, T> operator()(std::integral auto... indices) const {
        return detail::sink_element<Mode, T>(this->address(indices...));
    }

    /// Makes the result zero. Only `mode::write` has to touch memory for that.
    WEFT_INLINE void clear() const {
        static_assert(Mode::value != detail::in_place_mode, "weft: clear: in_place, it would destroy the operand");
        if constexpr (Mode::value == detail::write_mode)
            this->for_each_index([this](auto... indices) { *this->address(indices...) = T{}; });
    }

    /// The element whose indices are all 0, for calling a library. Whoever names the mode undertakes to apply it.
    template <class Named>
    WEFT_HOST_DEVICE WEFT_INLINE T* data(Named) const {
        static_assert(std::is_same_v<Named, Mode>, "weft: data: the sink has another mode than the kernel names");
        static_assert(Mode::value != detail::skip_mode, "weft: data: a skipped result has no memory");
        return this->origin();
    }
};

}  // namespace weft::inline WEFT_ISA
