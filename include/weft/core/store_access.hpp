#pragma once

#include <weft/core/weights.hpp>

namespace weft::detail {

/// What programs and file readers may do to a store, and users may not.
struct store_access {
    using serial = weights::serial;

    WEFT_INLINE static serial identity(const weights& store) { return store.state_.identity; }
    WEFT_INLINE static const stored_form& form(const stored_tensor& tensor) { return tensor.form_; }
    WEFT_INLINE static std::uint64_t version(const stored_tensor& tensor) { return tensor.version_; }

    /// Once a file has filled a store, `initialize` makes up no trained weight in it.
    WEFT_INLINE static bool has_loaded(const weights& store) { return store.state_.has_loaded; }
    WEFT_INLINE static void mark_loaded(weights& store) { store.state_.has_loaded = true; }
    WEFT_INLINE static bool is_from_file(const stored_tensor& tensor) { return tensor.is_from_file_; }
    WEFT_INLINE static void mark_from_file(const stored_tensor& tensor) {
        const_cast<stored_tensor&>(tensor).is_from_file_ = true;
    }

    /// The elements of a tensor, which counts as changed from here on.
    WEFT_INLINE static std::byte* overwrite(const stored_tensor& tensor) {
        ++const_cast<stored_tensor&>(tensor).version_;
        return tensor.data_;
    }

    WEFT_INLINE static bool is_in_arena(const weights& store) { return store.state_.in_arena; }

    /// Whether a tensor has this form, or has it as its wide one.
    WEFT_INLINE static bool serves_as(const stored_tensor& tensor, const stored_form& form) {
        return tensor.serves_as(form);
    }

    /// The elements in a type that it serves as.
    WEFT_INLINE static std::byte* elements_as(const stored_tensor& tensor, element_type type) {
        return tensor.elements_as(type);
    }

    /// Comes before a write in a type that the tensor serves as, and leaves it with that alone.
    WEFT_INLINE static void settle(const weights& store, const stored_tensor& tensor, element_type type) {
        const_cast<weights&>(store).settle(const_cast<stored_tensor&>(tensor), type);
    }

    /// Null if it has none.
    WEFT_INLINE static wide_form* wide_form_of(const stored_tensor& tensor) {
        return tensor.has_wide_form() ? tensor.wide_ : nullptr;
    }

    /// Whether its wide form is in use.
    WEFT_INLINE static bool is_widened(const stored_tensor& tensor) { return tensor.is_widened(); }

    /// Comes after a write that does not settle the tensor.
    WEFT_INLINE static void refill_wide_form(const stored_tensor& tensor) {
        if (tensor.is_widened()) tensor.fill_wide_form();
    }

    /// Adds tensors, and takes them out again unless it is committed.
    class growth {
    public:
        WEFT_INLINE explicit growth(weights& store) : store_(store), kept_(store.state_.last) {}
        growth(const growth&) = delete;
        growth& operator=(const growth&) = delete;
        WEFT_INLINE ~growth() { store_.drop_after(kept_); }

        /// The name must be new. Returns null if there is no memory. The elements have no values yet.
        WEFT_INLINE const stored_tensor* add(std::string_view name, const stored_form& form,
                                             std::byte* elsewhere = nullptr) {
            return store_.add(name, form, elsewhere);
        }

        /// Gives the tensor that was added last a wide form. Unless its caller fills that `elsewhere`, `commit`
        /// reserves its memory.
        WEFT_INLINE void offer(element_type type, decoder decode, std::byte* elsewhere = nullptr) {
            stored_tensor& tensor = *store_.state_.last;
            weights::offer(tensor, type, decode);
            if (tensor.wide_ == nullptr || elsewhere == nullptr) return;
            tensor.wide_->elements = elsewhere;
            tensor.wide_->state = wide_form::full;
        }

        WEFT_INLINE void commit() {
            store_.reserve_wide_forms(kept_);
            kept_ = store_.state_.last;
        }

    private:
        weights& store_;
        stored_tensor* kept_;
    };
};

}  // namespace weft::detail
