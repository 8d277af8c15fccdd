#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <random>
#include <string>
#include <vector>
#include <weft/backend/reference/elements.hpp>

// Arrays with poison between and around their elements. A complex number counts as two elements.

namespace weft::detail::inline WEFT_ISA {

/// How the strides are chosen that a port leaves free. All but the first leave gaps.
enum class spacing : unsigned char { packed, padded, reversed, transposed, repeated };

class guarded_array {
public:
    static constexpr std::int64_t guard = 67;  ///< elements on either side, which is more than a vector

    /// All of it is `poison`. Only an `in` repeats its elements, along its first axis.
    guarded_array(const port& target, const std::int64_t* values, spacing how, bits poison)
        : port_(target), poison_(target.type == element_type::boolean ? poison & 1 : poison) {
        const int rank = target.declared.rank;
        const bool loose = how != spacing::packed && target.order == any_stride;
        const bool by_columns = target.order == col_major || (loose && how == spacing::transposed);
        std::int64_t stride = loose && how != spacing::transposed ? 2 : 1;
        for (int level = 0; level < rank; ++level) {
            const int axis = by_columns ? level : rank - 1 - level;
            size_ *= extents[axis] = value_of(target.declared.extent[axis], values);
            const bool backwards = loose && how == spacing::reversed && extents[axis] > 0;
            strides[axis] = backwards ? -stride : stride;
            first_ += backwards ? stride * (extents[axis] - 1) : 0;
            stride = stride * extents[axis] + (how != spacing::packed ? 3 : 0);
        }
        if (loose && how == spacing::repeated && target.kind == port_kind::in) strides[0] = 0;
        memory_.resize(static_cast<std::size_t>(parts_ * (stride + 2 * guard)));
        for (std::int64_t position = 0; position < room(); ++position) plain::write(type(), place(position), poison_);
        poison_ = plain::read(type(), place(0));
    }

    std::int64_t extents[max_rank]{};
    std::int64_t strides[max_rank]{};

    const port& target() const { return port_; }
    element_type type() const { return part_of(port_.type); }
    std::int64_t size() const { return size_; }
    address origin() const { return place(parts_ * first_); }

    /// All of it, with the guards.
    std::vector<bits>& memory() { return memory_; }

    /// Elements count in row-major order.
    bits get(std::int64_t element) const { return plain::read(type(), place(position_of(element))); }
    void set(std::int64_t element, bits value) { plain::write(type(), place(position_of(element)), value); }
    bool is_poison(std::int64_t element) const { return get(element) == poison_; }

    double real(std::int64_t element) const { return real_value(type(), get(element)); }
    void set_real(std::int64_t element, double value) { set(element, from_real(type(), value)); }

    /// Reals lie between `low` and `high`. Integers are 0, 1 or 2, so that they can serve as indices.
    void randomize(std::mt19937& random, double low = -2, double high = 2) {
        for (std::int64_t i = 0; i < size_; ++i)
            set_real(i, has_fractions(type())
                            ? std::uniform_real_distribution<double>(low, high)(random)
                            : static_cast<double>(random() % (type() == element_type::boolean ? 2 : 3)));
    }

    bool guards_hold() const {
        guarded_array blanked = *this;
        for (std::int64_t i = 0; i < size_; ++i) blanked.set(i, poison_);
        for (std::int64_t position = 0; position < room(); ++position)
            if (plain::read(type(), blanked.place(position)) != poison_) return false;
        return true;
    }

    /// The first element that is not within `tolerance` of that of `wanted`, or `none`. NaN matches NaN.
    std::int64_t first_difference(const guarded_array& wanted, double tolerance) const {
        for (std::int64_t i = 0; i < size_; ++i) {
            if (get(i) == wanted.get(i)) continue;
            const double exact = wanted.real(i);
            const bool close = std::isnan(exact) ? std::isnan(real(i)) && !wanted.is_poison(i)
                                                 : std::isfinite(exact) &&
                                                       std::abs(real(i) - exact) <= tolerance * (1 + std::abs(exact));
            if (!close || is_integer(type())) return i;
        }
        return none;
    }

    /// What binds the port: a view, or for rank 0 the element.
    template <class T, int Rank>
    decltype(auto) argument() const {
        if constexpr (Rank == 0) return *pointer_to<T>(origin());
        else
            return [this]<int... Axes>(std::integer_sequence<int, Axes...>) {
                return view(pointer_to<T>(origin()), {extents[Axes]...}, {strides[Axes]...});
            }(std::make_integer_sequence<int, Rank>{});
    }

private:
    std::int64_t room() const { return static_cast<std::int64_t>(memory_.size()); }
    address place(std::int64_t position) const { return address_of(memory_.data()) + position * size_of(type()); }

    std::int64_t position_of(std::int64_t element) const {
        const std::int64_t part = element % parts_;
        element /= parts_;
        std::int64_t position = first_;
        for (int axis = port_.declared.rank - 1; axis >= 0; element /= extents[axis--])
            position += element % extents[axis] * strides[axis];
        return parts_ * position + part;
    }

    port port_;
    bits poison_;
    std::int64_t parts_ = is_complex(port_.type) ? 2 : 1;
    std::int64_t size_ = parts_;
    std::int64_t first_ = guard;
    std::vector<bits> memory_;  ///< room for as many elements of any type
};

}  // namespace weft::detail::inline WEFT_ISA
