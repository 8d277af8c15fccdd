#pragma once

#include <boost/hana/length.hpp>
#include <boost/hana/unpack.hpp>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <weft/core/element_types.hpp>
#include <weft/support/text.hpp>

// What follows from the table of element types: their sizes and limits, and the ways between a C++ type and an
// `element_type`.

namespace weft::detail {

/// An element of any type as a bit pattern, so that it can be hashed and be a template argument. Signed types are
/// sign-extended. On a little-endian machine its first bytes are the element itself.
using bits = std::int64_t;

/// The unsigned integer of `Size` bytes.
template <int Size>
using word_of_size = std::conditional_t<
    Size == 1, std::uint8_t,
    std::conditional_t<Size == 2, std::uint16_t, std::conditional_t<Size == 4, std::uint32_t, std::uint64_t>>>;

template <class T>
WEFT_HOST_DEVICE WEFT_INLINE constexpr bits to_bits(T value) {
    if constexpr (std::is_integral_v<T>) return static_cast<bits>(value);
    else return __builtin_bit_cast(std::make_signed_t<word_of_size<sizeof(T)>>, value);
}

template <class T>
WEFT_HOST_DEVICE WEFT_INLINE constexpr T from_bits(bits pattern) {
    if constexpr (std::is_integral_v<T>) return static_cast<T>(pattern);
    else return __builtin_bit_cast(T, static_cast<word_of_size<sizeof(T)>>(pattern));
}

/// An element in memory that may be the caller's. Any byte but 0 is a true bool: some Fortran compilers store 0xFF.
template <class T>
WEFT_HOST_DEVICE WEFT_INLINE T read_element(const T* at) {
    if constexpr (std::is_same_v<T, bool>) return *reinterpret_cast<const unsigned char*>(at) != 0;
    else return *at;
}

/// Infinity, where there is one.
template <class T>
inline constexpr T greatest_value =
    std::numeric_limits<T>::has_infinity ? std::numeric_limits<T>::infinity() : std::numeric_limits<T>::max();

/// Minus infinity, where there is one.
template <class T>
inline constexpr T least_value =
    std::numeric_limits<T>::has_infinity ? static_cast<T>(-greatest_value<T>) : std::numeric_limits<T>::lowest();

inline constexpr int element_type_count = static_cast<int>(decltype(boost::hana::length(element_types))::value);

/// With the complex types.
inline constexpr int all_type_count = static_cast<int>(element_type::invalid);

template <int Position>
using row_at = std::remove_cvref_t<decltype(boost::hana::at_c<std::size_t{Position}>(element_types))>;

template <class T, class... Rows>
constexpr element_type find_element_type(const boost::hana::basic_tuple<Rows...>&) {
    element_type found = element_type::invalid;
    ((found = std::is_same_v<T, typename Rows::storage> ? Rows::type : found), ...);
    return found;
}

/// `invalid` if `T` has no row.
template <class T>
inline constexpr element_type type_of = find_element_type<T>(element_types);

template <>
inline constexpr element_type type_of<std::complex<float>> = element_type::c64;

template <>
inline constexpr element_type type_of<std::complex<double>> = element_type::c128;

template <class T>
concept complex_number = type_of<T> == element_type::c64 || type_of<T> == element_type::c128;

/// A C++ value that can be an element.
template <class T>
concept number = host_number<T> || complex_number<std::remove_cv_t<T>>;

/// A row as plain values, for a type that is no template argument. The defaults are those of `invalid`.
struct element_facts {
    element_type type = element_type::invalid;
    element_type compute = element_type::invalid;
    element_type accumulator = element_type::invalid;
    element_type part = element_type::invalid;  ///< the real part of a complex type, and any other type itself
    bool is_floating = false;                   ///< it is `float` or `double`
    bool is_integer = false;                    ///< or `bool`
    int position = 0;                           ///< of the row
    int size = 1;
    bits least = 0;
    bits greatest = 0;
    element_names names{
        .c = "another type", .fortran = "", .numpy = "", .safetensors = "", .dlpack = dlpack_code::none};
};

template <class Row>
constexpr element_facts facts_in(const Row& row, int position) {
    using T = typename Row::storage;
    return {.type = Row::type,
            .compute = type_of<typename Row::compute>,
            .accumulator = type_of<typename Row::accumulator>,
            .part = Row::type,
            .is_floating = std::is_floating_point_v<T>,
            .is_integer = std::is_integral_v<T>,
            .position = position,
            .size = sizeof(T),
            .least = to_bits(least_value<T>),
            .greatest = to_bits(greatest_value<T>),
            .names = row.names};
}

/// It has an entry for each enumerator, `invalid` among them.
struct element_index {
    element_facts by_type[unsigned{all_type_count} + 1];
};

inline constexpr element_index all_elements = boost::hana::unpack(element_types, [](const auto&... rows) {
    element_index index;
    int position = 0;
    ((index.by_type[static_cast<int>(rows.type)] = facts_in(rows, position++)), ...);
    for (const complex_row& row : complex_types) {
        const element_facts& part = index.by_type[static_cast<int>(row.part)];
        index.by_type[static_cast<int>(row.type)] = {
            .type = row.type, .compute = row.type, .part = row.part, .size = 2 * part.size, .names = row.names};
    }
    return index;
});

WEFT_INLINE constexpr const element_facts& facts_of(element_type type) {
    return all_elements.by_type[static_cast<int>(type)];
}

WEFT_INLINE constexpr bool is_floating(element_type type) { return facts_of(type).is_floating; }
WEFT_INLINE constexpr element_type part_of(element_type type) { return facts_of(type).part; }
WEFT_INLINE constexpr bool is_complex(element_type type) { return facts_of(type).part != type; }
WEFT_INLINE constexpr bool is_integer(element_type type) { return facts_of(type).is_integer; }
WEFT_INLINE constexpr int size_of(element_type type) { return facts_of(type).size; }
WEFT_INLINE constexpr const char* name_of(element_type type) { return facts_of(type).names.c; }
WEFT_INLINE constexpr element_type compute_type_of(element_type type) { return facts_of(type).compute; }
WEFT_INLINE constexpr element_type accumulator_of(element_type type) { return facts_of(type).accumulator; }
WEFT_INLINE constexpr bits least_of(element_type type) { return facts_of(type).least; }
WEFT_INLINE constexpr bits greatest_of(element_type type) { return facts_of(type).greatest; }

/// Whether it is an integer type without a sign, or `bool`.
WEFT_INLINE constexpr bool is_unsigned(element_type type) { return is_integer(type) && least_of(type) == 0; }

/// Whether elements of a type can only be moved and cast, as those of `float16` can.
WEFT_INLINE constexpr bool is_storage_only(element_type type) { return compute_type_of(type) != type; }

/// Whether it is a floating type of any width, or complex. Gradients pass through those.
WEFT_INLINE constexpr bool has_fractions(element_type type) { return is_floating(compute_type_of(part_of(type))); }

/// The element of `type` that the lowest bytes of `value` hold. As a `bool`, any value but 0 is true.
WEFT_INLINE constexpr bits wrapped_to(element_type type, bits value) {
    if (type == element_type::boolean) return value != 0 ? 1 : 0;
    const int spare = 64 - 8 * size_of(type);
    if (is_unsigned(type)) return value & greatest_of(type);
    return static_cast<bits>(static_cast<std::uint64_t>(value) << spare) >> spare;  // nvcc shifts no negative left
}

template <element_type Type>
struct row_of_type : row_at<facts_of(Type).position> {};

template <element_type Type>
    requires(is_complex(Type))
struct row_of_type<Type> {
    using storage = std::complex<typename row_of_type<part_of(Type)>::storage>;
    using compute = storage;
};

template <element_type Type>
using element_t = typename row_of_type<Type>::storage;

template <class T>
struct part_type : std::type_identity<T> {};

template <class T>
struct part_type<std::complex<T>> : std::type_identity<T> {};

/// `part_of` for C++ types.
template <class T>
using part_t = typename part_type<T>::type;

/// The type in which pointwise operations work on elements of type `T`.
template <class T>
using compute_t = typename row_of_type<type_of<T>>::compute;

/// The type whose loads and stores move elements of `Type`.
template <element_type Type>
using moved_t = std::conditional_t<is_storage_only(Type), word_of_size<size_of(Type)>, element_t<Type>>;

/// Calls `f` with a zero of `type`, which is neither complex nor `invalid`. It is instantiated for every row, so a
/// function that is no template should treat the integers by their facts, and take `with_real_type` for the rest.
template <int Position = 0, class Function>
WEFT_INLINE constexpr auto with_type(element_type type, const Function& f) {
    if constexpr (Position + 1 < element_type_count)
        if (type != row_at<Position>::type) return with_type<Position + 1>(type, f);
    return f(typename row_at<Position>::storage{});
}

/// The first row from `position` on that is no integer, or `element_type_count`.
WEFT_PER_ISA constexpr int next_real_row(int position) {
    int found = element_type_count;
    for (const element_facts& each : all_elements.by_type)
        if (each.type != element_type::invalid && each.part == each.type && !each.is_integer &&
            each.position >= position && each.position < found)
            found = each.position;
    return found;
}

template <int Position>
inline constexpr int real_row_from = next_real_row(Position);

/// As `with_type`, for a `type` that is no integer.
template <int Position = real_row_from<0>, class Function>
WEFT_INLINE constexpr auto with_real_type(element_type type, const Function& f) {
    if constexpr (real_row_from<Position + 1> < element_type_count)
        if (type != row_at<Position>::type) return with_real_type<real_row_from<Position + 1>>(type, f);
    return f(typename row_at<Position>::storage{});
}

/// Calls `f` with an unsigned zero of `size` bytes, for code that only moves elements.
template <class Function>
WEFT_INLINE constexpr auto with_word(int size, const Function& f) {
    if (size == 4) return f(std::uint32_t{});
    if (size == 8) return f(std::uint64_t{});
    if (size == 2) return f(std::uint16_t{});
    return f(std::uint8_t{});
}

/// Appends the names of all types, as in "float, double or bool".
template <int Capacity>
WEFT_RARE constexpr text<Capacity>& list_element_types(text<Capacity>& out) {
    int left = all_type_count;
    for (const element_facts& each : all_elements.by_type) {
        if (each.type == element_type::invalid) continue;
        --left;
        out << each.names.c << (left > 1 ? ", " : left == 1 ? " or " : "");
    }
    return out;
}

}  // namespace weft::detail
