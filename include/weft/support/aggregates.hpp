#pragma once

#include <type_traits>

// The members of a plain struct, which only a structured binding can reach.

namespace weft::detail {

inline constexpr int max_members = 24;

struct any_member {
    template <class T>
    operator T() const;
};

template <class Struct, class... Members>
constexpr int count_members() {
    if constexpr (sizeof...(Members) <= max_members && requires { Struct{Members{}..., any_member{}}; })
        return count_members<Struct, Members..., any_member>();
    else return sizeof...(Members);
}

template <class T>
concept plain_struct = std::is_class_v<T> && std::is_aggregate_v<T> && count_members<T>() > 0 &&
                       count_members<T>() <= max_members;

#define WEFT_UNPACK(count, ...) \
    if constexpr (size == (count)) { \
        const auto& [__VA_ARGS__] = whole; \
        return f(__VA_ARGS__); \
    }

/// `f(members...)`.
template <plain_struct Struct, class Function>
constexpr auto with_members(const Struct& whole, const Function& f) {
    constexpr int size = count_members<Struct>();
    WEFT_UNPACK(1, m0)
    WEFT_UNPACK(2, m0, m1)
    WEFT_UNPACK(3, m0, m1, m2)
    WEFT_UNPACK(4, m0, m1, m2, m3)
    WEFT_UNPACK(5, m0, m1, m2, m3, m4)
    WEFT_UNPACK(6, m0, m1, m2, m3, m4, m5)
    WEFT_UNPACK(7, m0, m1, m2, m3, m4, m5, m6)
    WEFT_UNPACK(8, m0, m1, m2, m3, m4, m5, m6, m7)
    WEFT_UNPACK(9, m0, m1, m2, m3, m4, m5, m6, m7, m8)
    WEFT_UNPACK(10, m0, m1, m2, m3, m4, m5, m6, m7, m8, m9)
    WEFT_UNPACK(11, m0, m1, m2, m3, m4, m5, m6, m7, m8, m9, m10)
    WEFT_UNPACK(12, m0, m1, m2, m3, m4, m5, m6, m7, m8, m9, m10, m11)
    WEFT_UNPACK(13, m0, m1, m2, m3, m4, m5, m6, m7, m8, m9, m10, m11, m12)
    WEFT_UNPACK(14, m0, m1, m2, m3, m4, m5, m6, m7, m8, m9, m10, m11, m12, m13)
    WEFT_UNPACK(15, m0, m1, m2, m3, m4, m5, m6, m7, m8, m9, m10, m11, m12, m13, m14)
    WEFT_UNPACK(16, m0, m1, m2, m3, m4, m5, m6, m7, m8, m9, m10, m11, m12, m13, m14, m15)
    WEFT_UNPACK(17, m0, m1, m2, m3, m4, m5, m6, m7, m8, m9, m10, m11, m12, m13, m14, m15, m16)
    WEFT_UNPACK(18, m0, m1, m2, m3, m4, m5, m6, m7, m8, m9, m10, m11, m12, m13, m14, m15, m16, m17)
    WEFT_UNPACK(19, m0, m1, m2, m3, m4, m5, m6, m7, m8, m9, m10, m11, m12, m13, m14, m15, m16, m17, m18)
    WEFT_UNPACK(20, m0, m1, m2, m3, m4, m5, m6, m7, m8, m9, m10, m11, m12, m13, m14, m15, m16, m17, m18, m19)
    WEFT_UNPACK(21, m0, m1, m2, m3, m4, m5, m6, m7, m8, m9, m10, m11, m12, m13, m14, m15, m16, m17, m18, m19, m20)
    WEFT_UNPACK(22, m0, m1, m2, m3, m4, m5, m6, m7, m8, m9, m10, m11, m12, m13, m14, m15, m16, m17, m18, m19, m20, m21)
    WEFT_UNPACK(23, m0, m1, m2, m3, m4, m5, m6, m7, m8, m9, m10, m11, m12, m13, m14, m15, m16, m17, m18, m19, m20, m21,
                m22)
    WEFT_UNPACK(24, m0, m1, m2, m3, m4, m5, m6, m7, m8, m9, m10, m11, m12, m13, m14, m15, m16, m17, m18, m19, m20, m21,
                m22, m23)
}

#undef WEFT_UNPACK

}  // namespace weft::detail
