#pragma once

#include <cstddef>
#include <weft/exec/record.hpp>

// Tells a call that repeats the last one, in fewer instructions than recording it takes.

namespace weft::detail {

/// What the types of a call's arguments put in its record: a bit that is always set, one for each view, and one for
/// each given dim.
using call_form = std::uint64_t;

/// Of a call that has more to check than `is_repeated` does.
inline constexpr call_form no_form = 0;

template <const schedule& Plan, int Port, class First = void, class... Others>
constexpr call_form form_of_call() {
    using plain = std::remove_const_t<First>;
    if constexpr (std::is_void_v<First>) {
        return Port < 32 && Plan.dims.size <= 32 ? 1 : no_form;
    } else if constexpr (std::is_same_v<plain, weights> || dlpack_tensor<plain> || is_npy_array<plain>) {
        return no_form;
    } else {
        const call_form rest = form_of_call<Plan, Port + (is_given<First> ? 0 : 1), Others...>();
        if (rest == no_form) return rest;
        if constexpr (is_given<First>) return rest | call_form{1} << (32 + dim_index<Plan, typename First::dim>) % 64;
        else return rest | call_form{is_recorded_as_view<Plan.ports[Port].declared.rank, plain>} << (Port + 1) % 64;
    }
}

/// Compares calls two words at a time. One branch for all of them takes less time than one for each.
class difference {
public:
    WEFT_INLINE difference() = default;

    WEFT_INLINE void add(const void* last, std::int64_t first, std::int64_t second) {
        pair was;
        __builtin_memcpy(&was, last, sizeof was);
        const pair now = {first, second};
        bits_ |= was ^ now;
    }

    WEFT_INLINE bool is_none() const {
#if defined(__SSE4_1__) && !defined(__CUDACC__)
        return __builtin_ia32_ptestz128(bits_, bits_) != 0;
#else
        return (bits_[0] | bits_[1]) == 0;
#endif
    }

private:
    using pair = long long __attribute__((vector_size(16)));  // nvcc drops the attribute in its other form
    pair bits_{};
};

/// Whether `record` would find nothing new in `last`, which it wrote from a source of the same form. The origin and the
/// first extent are left to `rest`.
template <int Rank, class Source>
WEFT_INLINE bool repeats(const argument& last, const Source& source, difference& rest) {
    static_assert(offsetof(argument, extents) == offsetof(argument, origin) + 8);
    const void* const both = reinterpret_cast<const char*>(&last) + offsetof(argument, origin);
    const auto it = elements_in<Rank>(source);
    if constexpr (is_recorded_as_view<Rank, Source>) {
        rest.add(both, address_of(it.data), it.extents[0]);
        WEFT_UNROLLED for (int a = 0; a < (Rank > 0 ? Rank : 1); ++a) {
            if ((a > 0 && last.extents[a] != it.extents[a]) || last.strides[a] != it.strides[a]) return false;
        }
    } else {
        rest.add(both, it.origin, it.count);
    }
    return true;
}

template <const schedule& Plan, int Port>
WEFT_INLINE bool is_repeated(const argument*, const std::int64_t*, difference so_far) {
    return so_far.is_none();
}

/// Whether a call has the arguments and the given dims of the `last`, which had the same form.
template <const schedule& Plan, int Port, class First, class... Others>
WEFT_INLINE bool is_repeated(const argument* last, const std::int64_t* dims, difference so_far, const First& first,
                             const Others&... others) {
    if constexpr (is_given<First>)
        return dims[dim_index<Plan, typename First::dim>] == first.value &&
               is_repeated<Plan, Port>(last, dims, so_far, others...);
    else
        return repeats<Plan.ports[Port].declared.rank>(last[Port], first, so_far) &&
               is_repeated<Plan, Port + 1>(last, dims, so_far, others...);
}

}  // namespace weft::detail
