#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <complex>
#include <cstdint>
#include <weft/core/half.hpp>

// The table of element types. A new type is an enumerator and a row here. core/element.hpp derives the rest.

namespace weft::detail {

/// The order means nothing, and no file holds these numbers.
enum class element_type : unsigned char {
    f32,
    f64,
    i32,
    i64,
    u8,
    boolean,
    i16,
    i8,
    u16,
    u32,
    u64,
    f16,
    bf16,
    c64,
    c128,
    invalid
};

/// DLPack's `DLDataTypeCode`.
enum class dlpack_code : signed char {
    none = -1,
    signed_integer = 0,
    unsigned_integer = 1,
    floating = 2,
    brain_floating = 4,
    complex = 5,
    boolean = 6
};

/// What others call a type.
struct element_names {
    const char* c;            ///< in exported headers, and in messages
    const char* fortran;      ///< Of the rows that share one, the first is what a generic procedure takes it for.
    const char* numpy;        ///< in .npy files and for `numpy.dtype`, without the byte order
    const char* safetensors;  ///< empty if there is none
    dlpack_code dlpack;
    const char* bits_in_c = "";  ///< the type that stands for it in exported headers, if C has none
};

/// Users name `Storage`, and memory holds it. Arithmetic works in `Compute`, to which users must cast if that
/// differs. The terms of a sum, a product of matrices or a scatter add up in `Accumulator`, which has a row too.
template <element_type Type, class Storage, class Compute, class Accumulator>
struct element_row {
    static constexpr element_type type = Type;
    using storage = Storage;
    using compute = Compute;
    using accumulator = Accumulator;

    element_names names;
};

// A float loses a million additions of 0.1, and a double does not. Integers wrap, so a wider sum would gain nothing.
// clang-format off
inline constexpr auto element_types = boost::hana::make_basic_tuple(
    element_row<element_type::f32, float, float, double>{
        {.c = "float", .fortran = "real(c_float)", .numpy = "f4", .safetensors = "F32", .dlpack = dlpack_code::floating}},
    element_row<element_type::f64, double, double, double>{
        {.c = "double", .fortran = "real(c_double)", .numpy = "f8", .safetensors = "F64", .dlpack = dlpack_code::floating}},
    element_row<element_type::i32, std::int32_t, std::int32_t, std::int32_t>{
        {.c = "int32_t", .fortran = "integer(c_int32_t)", .numpy = "i4", .safetensors = "I32", .dlpack = dlpack_code::signed_integer}},
    element_row<element_type::i64, std::int64_t, std::int64_t, std::int64_t>{
        {.c = "int64_t", .fortran = "integer(c_int64_t)", .numpy = "i8", .safetensors = "I64", .dlpack = dlpack_code::signed_integer}},
    element_row<element_type::u8, std::uint8_t, std::uint8_t, std::uint8_t>{
        {.c = "uint8_t", .fortran = "integer(c_int8_t)", .numpy = "u1", .safetensors = "U8", .dlpack = dlpack_code::unsigned_integer}},
    element_row<element_type::boolean, bool, bool, bool>{
        {.c = "bool", .fortran = "logical(c_bool)", .numpy = "b1", .safetensors = "BOOL", .dlpack = dlpack_code::boolean}},
    element_row<element_type::i16, std::int16_t, std::int16_t, std::int16_t>{
        {.c = "int16_t", .fortran = "integer(c_int16_t)", .numpy = "i2", .safetensors = "I16", .dlpack = dlpack_code::signed_integer}},
    element_row<element_type::i8, std::int8_t, std::int8_t, std::int8_t>{
        {.c = "int8_t", .fortran = "integer(c_int8_t)", .numpy = "i1", .safetensors = "I8", .dlpack = dlpack_code::signed_integer}},
    element_row<element_type::u16, std::uint16_t, std::uint16_t, std::uint16_t>{
        {.c = "uint16_t", .fortran = "integer(c_int16_t)", .numpy = "u2", .safetensors = "U16", .dlpack = dlpack_code::unsigned_integer}},
    element_row<element_type::u32, std::uint32_t, std::uint32_t, std::uint32_t>{
        {.c = "uint32_t", .fortran = "integer(c_int32_t)", .numpy = "u4", .safetensors = "U32", .dlpack = dlpack_code::unsigned_integer}},
    element_row<element_type::u64, std::uint64_t, std::uint64_t, std::uint64_t>{
        {.c = "uint64_t", .fortran = "integer(c_int64_t)", .numpy = "u8", .safetensors = "U64", .dlpack = dlpack_code::unsigned_integer}},
    element_row<element_type::f16, float16, float, double>{
        {.c = "float16", .fortran = "integer(c_int16_t)", .numpy = "f2", .safetensors = "F16", .dlpack = dlpack_code::floating, .bits_in_c = "uint16_t"}},
    element_row<element_type::bf16, bfloat16, float, double>{
        {.c = "bfloat16", .fortran = "integer(c_int16_t)", .numpy = "V2", .safetensors = "BF16", .dlpack = dlpack_code::brain_floating, .bits_in_c = "uint16_t"}});

/// A complex number is two parts of a type above. Only ports, files and the tracer know it: see expr/complex/split.hpp.
inline constexpr struct complex_row {
    element_type type;
    element_type part;
    element_names names;
} complex_types[] = {
    {.type = element_type::c64, .part = element_type::f32, .names =
        {.c = "complex64", .fortran = "complex(c_float_complex)", .numpy = "c8", .safetensors = "C64", .dlpack = dlpack_code::complex, .bits_in_c = "weft_complex64"}},
    {.type = element_type::c128, .part = element_type::f64, .names =
        {.c = "complex128", .fortran = "complex(c_double_complex)", .numpy = "c16", .safetensors = "", .dlpack = dlpack_code::complex, .bits_in_c = "weft_complex128"}}};
// clang-format on

}  // namespace weft::detail
