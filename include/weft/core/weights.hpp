#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <new>
#include <span>
#include <string_view>
#include <utility>
#include <weft/core/status.hpp>
#include <weft/core/stored_tensor.hpp>

namespace weft {

/// Named tensors, which a `params` port binds. Any number of threads may read one store at a time.
///
/// It hands out no pointer to write through, so it sees every change.
class weights {
public:
    /// Takes its memory from the heap.
    WEFT_INLINE weights() = default;

    /// Takes its memory from `arena`, and never from the heap. A tensor takes its elements, its name, and up to 256
    /// bytes.
    WEFT_INLINE explicit weights(std::span<std::byte> arena)
        : state_{.free = arena.data(), .limit = arena.data() + arena.size(), .in_arena = true} {}

    /// A copy on the heap.
    WEFT_PER_ISA weights(const weights& other) : weights() {
        for (const stored_tensor& each : other) {
            detail::throw_if_failed(assign(each.name_, each.form_, each.data_, each.form_.bytes()));
            state_.last->is_from_file_ = each.is_from_file_;
            if (each.has_wide_form()) offer(*state_.last, each.wide_->type, each.wide_->decode);
        }
        reserve_wide_forms(nullptr);
        state_.has_loaded = other.state_.has_loaded;
    }

    WEFT_INLINE weights(weights&& other) noexcept : state_(std::exchange(other.state_, state{})) {}

    WEFT_PER_ISA weights& operator=(weights other) noexcept {
        std::swap(state_, other.state_);
        return *this;
    }

    WEFT_INLINE ~weights() { drop_after(nullptr); }

    /// Visits the tensors in the order in which they were added.
    struct iterator {
        const stored_tensor* at;
        WEFT_INLINE const stored_tensor& operator*() const { return *at; }
        WEFT_INLINE iterator& operator++() {
            at = at->next_;
            return *this;
        }
        WEFT_INLINE bool operator==(const iterator& other) const { return at == other.at; }
    };

    WEFT_INLINE iterator begin() const { return {state_.first}; }
    WEFT_INLINE iterator end() const { return {nullptr}; }

    /// The number of tensors.
    WEFT_INLINE std::size_t size() const { return state_.count; }

    /// The tensor of this name, or null.
    WEFT_INLINE const stored_tensor* find(std::string_view name) const { return look_up(name); }

    /// The elements of a tensor. Throws `call_error` if there is none of this name that serves as `T`.
    template <class T>
    WEFT_PER_ISA std::span<const T> get(std::string_view name) const {
        const stored_tensor* found = find(name);
        if (constexpr detail::element_type type = detail::type_of<T>; found != nullptr && found->serves_as(type))
            return {reinterpret_cast<const T*>(found->elements_as(type)),
                    static_cast<std::size_t>(found->form_.as(type).bytes()) / sizeof(T)};
        detail::message complaint = about(name);
        if (found == nullptr) complaint << " is missing";
        else complaint << " is " << found->form_ << ", not " << name_of(detail::type_of<T>);
        if (found != nullptr && found->is_from_file_ && narrow_type_of(found->form_.type) == detail::type_of<T>)
            complaint << detail::narrowing_advice;
        detail::throw_if_failed(status(complaint.chars));
        return {};
    }

    /// Copies a contiguous range into a tensor, which is added if it is missing. One that exists keeps its type and
    /// its extents. Throws `call_error` if `try_set` would fail.
    template <class Range>
    WEFT_INLINE void set(std::string_view name, const Range& elements,
                         std::initializer_list<detail::any_integer> extents) {
        detail::throw_if_failed(try_set(name, elements, extents));
    }

    /// The same, with the failure as a status. A failure changes nothing.
    template <class Range>
    WEFT_PER_ISA status try_set(std::string_view name, const Range& elements,
                                std::initializer_list<detail::any_integer> extents) {
        const std::span all(elements);
        detail::stored_form form{.type = detail::type_of<typename decltype(all)::value_type>, .rank = 0, .extents = {}};
        static_assert(detail::type_of<typename decltype(all)::value_type> != detail::element_type::invalid,
                      "weft: set: weft has no such element type");
        if (extents.size() > detail::max_rank) return status((about(name) << " has over 6 axes").chars);
        for (const detail::any_integer each : extents) form.extents[form.rank++] = each.value;
        if constexpr (detail::is_npy_array<Range>) {
            const detail::stored_form own = detail::form_of_array(elements);
            if (own.rank > 1 && form.rank > 1 && !(own == form))
                return status((about(name) << ": the array is " << own << ", not " << form).chars);
        }
        return assign(name, form, all.data(), static_cast<std::int64_t>(all.size_bytes()));
    }

private:
    friend detail::store_access;
    static constexpr std::size_t alignment = 64;
    static constexpr std::size_t bucket_count = 128;

    WEFT_INLINE static std::size_t bucket_of(std::string_view name) {
        return (detail::hash_of_name(name) >> 40) % bucket_count;
    }

    WEFT_RARE static detail::message about(std::string_view name) {
        detail::message complaint;
        return about_tensor(complaint << "weft: weights: ", name);
    }

    WEFT_PER_ISA stored_tensor* look_up(std::string_view name) const {
        stored_tensor* each = state_.buckets[bucket_of(name)];
        while (each != nullptr && each->name_ != name) each = each->next_in_bucket_;
        return each;
    }

    WEFT_PER_ISA status assign(std::string_view name, const detail::stored_form& form, const void* from,
                               std::int64_t bytes) {
        stored_tensor* target = look_up(name);
        if (target != nullptr && !target->serves_as(form))
            return status((about(name) << " is " << target->form_ << ", not " << form).chars);
        if (form.bytes() != bytes)
            return status((about(name) << ": " << bytes / size_of(form.type) << " elements are no " << form).chars);
        if (target == nullptr && (target = add(name, form)) == nullptr)
            return status((about(name) << ": there is no memory for " << form).chars);
        settle(*target, form.type);
        detail::copy_elements(target->data_, from, form);
        ++target->version_;
        return {};
    }

    /// Gives a new tensor a wide form, which counts once it has memory.
    WEFT_PER_ISA static void offer(stored_tensor& tensor, detail::element_type type, detail::decoder decode) {
        if (tensor.form_.as(type).bytes() >= 0)
            tensor.wide_ = new (std::nothrow) detail::wide_form{.type = type, .decode = decode};
    }

    /// For the tensors after `kept`. It is one block, which so shares no page with memory in use.
    WEFT_PER_ISA void reserve_wide_forms(stored_tensor* kept) {
        const auto room_for = [](const stored_tensor& it) WEFT_INLINE_LAMBDA -> std::size_t {
            if (it.wide_ == nullptr || it.wide_->elements != nullptr) return 0;
            return (static_cast<std::size_t>(it.form_.as(it.wide_->type).bytes()) / alignment + 1) * alignment;
        };
        stored_tensor* const first = kept != nullptr ? kept->next_ : state_.first;
        std::size_t total = 0;
        for (const stored_tensor* each = first; each != nullptr; each = each->next_) total += room_for(*each);
        std::byte* const block = total > 0 ? allocate(total) : nullptr;
        std::size_t used = 0;
        for (stored_tensor* each = first; block != nullptr && used < total; each = each->next_) {
            const std::size_t room = room_for(*each);
            if (room == 0) continue;
            each->wide_->elements = block + used;
            each->wide_->owns_memory = used == 0;
            used += room;
        }
    }

    /// Leaves a tensor with one of the types that it serves as. Programs then look their weights up again.
    WEFT_PER_ISA void settle(stored_tensor& tensor, detail::element_type type) {
        if (!tensor.has_wide_form()) return;
        tensor.data_ = tensor.elements_as(type);
        tensor.form_.type = type;
        tensor.wide_->type = detail::element_type::invalid;
        renew_identity();
    }

    WEFT_INLINE void renew_identity() { state_.identity = {&issued, __atomic_add_fetch(&issued, 1, __ATOMIC_RELAXED)}; }

    WEFT_PER_ISA std::byte* allocate(std::size_t bytes) {
        if (!state_.in_arena)
            return static_cast<std::byte*>(::operator new(bytes, std::align_val_t{alignment}, std::nothrow));
        const std::size_t gap = -reinterpret_cast<std::uintptr_t>(state_.free) % alignment;
        if (gap + bytes > static_cast<std::size_t>(state_.limit - state_.free)) return nullptr;
        return std::exchange(state_.free, state_.free + gap + bytes) + gap;
    }

    /// Returns null if there is no memory. The elements have no values yet, and lie `elsewhere` if that is given.
    WEFT_PER_ISA stored_tensor* add(std::string_view name, const detail::stored_form& form,
                                    std::byte* elsewhere = nullptr) {
        const std::size_t head = (sizeof(stored_tensor) + name.size() + alignment - 1) / alignment * alignment;
        const std::size_t size = head + (elsewhere != nullptr ? 0 : static_cast<std::size_t>(form.bytes()));
        std::byte* const block = form.bytes() < 0 ? nullptr : allocate(size);
        if (block == nullptr) return nullptr;
        auto* const made = new (block) stored_tensor;
        char* const letters = reinterpret_cast<char*>(made + 1);
        made->name_ = {letters, name.copy(letters, name.size())};
        made->form_ = form;
        made->data_ = elsewhere != nullptr ? elsewhere : block + head;
        made->next_in_bucket_ = std::exchange(state_.buckets[bucket_of(name)], made);
        (state_.last != nullptr ? state_.last->next_ : state_.first) = made;
        if (state_.count++ == 0) renew_identity();
        return state_.last = made;
    }

    /// Removes the tensors that were added after `kept`, or all if that is null.
    WEFT_PER_ISA void drop_after(stored_tensor* kept) {
        stored_tensor* next = std::exchange(kept != nullptr ? kept->next_ : state_.first, nullptr);
        if (next != nullptr && state_.in_arena) state_.free = reinterpret_cast<std::byte*>(next);
        // A bucket lists its newest tensors first, so as many leave its front as are dropped from it.
        for (const stored_tensor* each = next; each != nullptr; each = each->next_) {
            state_.buckets[bucket_of(each->name_)] = state_.buckets[bucket_of(each->name_)]->next_in_bucket_;
            --state_.count;
            if (each->wide_ != nullptr && each->wide_->owns_memory)
                ::operator delete(each->wide_->elements, std::align_val_t{alignment});
            delete each->wide_;
        }
        while (next != nullptr && !state_.in_arena)
            ::operator delete(std::exchange(next, next->next_), std::align_val_t{alignment});
        state_.last = kept;
    }

    /// Tells a store from one that had its address before. Each shared library may have a counter of its own.
    struct serial {
        const std::uint64_t* counter;
        std::uint64_t number;
        WEFT_INLINE bool operator==(const serial& other) const {
            return counter == other.counter && number == other.number;
        }
    };
    static inline std::uint64_t issued = 0;

    struct state {
        std::byte* free = nullptr;
        std::byte* limit = nullptr;
        bool in_arena = false;
        bool has_loaded = false;  ///< a file, even one without tensors
        serial identity{};
        std::size_t count = 0;
        stored_tensor* first = nullptr;
        stored_tensor* last = nullptr;
        stored_tensor* buckets[bucket_count]{};
    } state_;
};

}  // namespace weft
