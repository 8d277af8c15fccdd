#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <weft/core/stored_form.hpp>

namespace weft::detail {

struct store_access;

/// Converts `count` packed elements, which need no alignment, to every `step`th element from `to` on.
using decoder = void (*)(const std::byte* from, bool big_endian, std::int64_t count, std::byte* to, std::int64_t step);

/// A narrow tensor that a file has added also serves in a wider type, until a write settles on one of the two. The load
/// reserves that memory, so that no call allocates, and leaves it untouched until something asks for the wide type.
struct wide_form {
    enum filling : int { empty, under_way, full };

    /// What `initialize` has seen: no graph, only graphs that take the narrow type, or one that takes the wide one.
    enum demand : unsigned char { unknown, spare, needed };

    element_type type;  ///< `invalid` once the tensor has settled
    decoder decode;
    std::byte* elements = nullptr;
    int state = empty;
    bool owns_memory = false;  ///< that of all wide forms of its load
    demand need = unknown;
};

}  // namespace weft::detail

namespace weft {

class weights;

/// One tensor of a store. It keeps its extents, and the address of its elements in any one type, as long as the store
/// lives. It keeps its type too, unless a file has added it in a narrow one and it is then written in the wide one.
class stored_tensor {
public:
    stored_tensor(const stored_tensor&) = delete;
    stored_tensor& operator=(const stored_tensor&) = delete;

    WEFT_INLINE std::string_view name() const { return name_; }
    WEFT_INLINE std::span<const std::int64_t> extents() const { return {form_.extents, form_.extents + form_.rank}; }

    /// The elements, packed in row-major order.
    WEFT_INLINE std::span<const std::byte> bytes() const { return {data_, data_ + form_.bytes()}; }

    /// Whether its element type is `T`.
    template <class T>
    WEFT_INLINE bool holds() const {
        return form_.type == detail::type_of<T>;
    }

private:
    friend class weights;
    friend detail::store_access;

    WEFT_INLINE stored_tensor() = default;

    WEFT_INLINE bool has_wide_form() const {
        return wide_ != nullptr && wide_->type != detail::element_type::invalid && wide_->elements != nullptr;
    }

    WEFT_INLINE bool serves_as(detail::element_type type) const {
        return type == form_.type || (has_wide_form() && type == wide_->type);
    }

    WEFT_INLINE bool serves_as(const detail::stored_form& form) const {
        return serves_as(form.type) && form_.as(form.type) == form;
    }

    /// `serves_as(type)` holds. Of the threads that ask for the wide type first, one fills it while the others wait.
    WEFT_PER_ISA std::byte* elements_as(detail::element_type type) const {
        using detail::wide_form;
        if (type == form_.type) return data_;
        int seen = wide_form::empty;
        if (__atomic_compare_exchange_n(&wide_->state, &seen, wide_form::under_way, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_ACQUIRE)) {
            fill_wide_form();
            __atomic_store_n(&wide_->state, wide_form::full, __ATOMIC_RELEASE);
        }
        while (seen == wide_form::under_way) seen = __atomic_load_n(&wide_->state, __ATOMIC_ACQUIRE);
        return wide_->elements;
    }

    WEFT_INLINE bool is_widened() const {
        return has_wide_form() && __atomic_load_n(&wide_->state, __ATOMIC_ACQUIRE) != detail::wide_form::empty;
    }

    WEFT_INLINE void fill_wide_form() const {
        wide_->decode(data_, false, form_.bytes() / size_of(form_.type), wide_->elements, 1);
    }

    std::string_view name_;
    detail::stored_form form_{};
    std::byte* data_ = nullptr;
    detail::wide_form* wide_ = nullptr;
    std::uint64_t version_ = 0;  ///< counts the writes, so that programs know when their copies are stale
    bool is_from_file_ = false;
    stored_tensor* next_ = nullptr;
    stored_tensor* next_in_bucket_ = nullptr;
};

}  // namespace weft
