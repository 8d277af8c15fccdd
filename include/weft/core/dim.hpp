#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <weft/core/extent.hpp>

// An extent as a template argument. The type of a run-time extent holds the spelling, with a `#` for each integer. The
// integers are packed into the value, because the type of `n - 2` cannot depend on the 2.

namespace weft::detail {

#if defined(__CUDACC__)
// nvcc misprints class types as template arguments. So there, nothing stops a cast of a dim to a number.
template <fixed_string Pattern>
struct form {
    enum class type : std::uint64_t {};
    friend constexpr std::uint64_t integers_of(type value) { return static_cast<std::uint64_t>(value); }
    friend constexpr const char* pattern_of(type) { return pattern.chars; }

    static constexpr auto pattern = Pattern;
};
#else
/// Its pattern goes letter by letter, which g++ prints more briefly than a `fixed_string`.
template <char... Pattern>
struct run_time {
    static constexpr char pattern[] = {Pattern..., 0};

    std::uint64_t integers;

    friend constexpr std::uint64_t integers_of(run_time value) { return value.integers; }
    friend constexpr const char* pattern_of(run_time) { return pattern; }

    /// It only explains why it is an error.
    template <class Number>
        requires std::is_arithmetic_v<Number>
    constexpr explicit operator Number() const noexcept(fatal<refusal<"cast", reason::extent_in_arithmetic, Number>>) {
        return 1;
    }
};

template <fixed_string Pattern, class Positions = std::make_index_sequence<sizeof(Pattern.chars) - 1>>
struct form;

template <fixed_string Pattern, std::size_t... Positions>
struct form<Pattern, std::index_sequence<Positions...>> : std::type_identity<run_time<Pattern.chars[Positions]...>> {};
#endif

template <class T>
concept symbolic = requires(T value) { integers_of(value); };

template <class T>
concept extent_argument = symbolic<T> || (std::integral<T> && !std::same_as<T, bool>);

/// Not constexpr: reaching one of these stops the compilation with its name.
inline void the_integers_of_this_extent_exceed_64_bits_so_name_a_part_with_normal_form() {}
inline void an_extent_can_only_be_divided_by_a_positive_integer() {}

/// Integers in 64 bits: each is its width in 6 bits, then its magnitude and sign.
struct packed_integers {
    std::uint64_t word = 0;
    int used = 0;

    constexpr bool push(std::int64_t number) {
        const auto code = static_cast<std::uint64_t>(number < 0 ? -2 * number - 1 : 2 * number);
        int width = 0;
        while (code >> width != 0) ++width;
        if (used + 6 + width > 64) return false;
        word |= (code << 6 | static_cast<std::uint64_t>(width)) << used;
        used += 6 + width;
        return true;
    }
    constexpr std::int64_t pop() {
        const auto width = static_cast<int>(word & 63);
        const auto code = static_cast<std::int64_t>(word >> 6 & ((std::uint64_t{1} << width) - 1));
        word = word >> 6 >> width;
        return code % 2 == 0 ? code / 2 : -(code + 1) / 2;
    }

    template <class Extent>
    constexpr void append(Extent e) {
        if constexpr (symbolic<Extent>) {
            packed_integers source{integers_of(e)};
            for (const char* at = pattern_of(e); *at != 0; ++at)
                if (*at == '#') append(source.pop());
        } else if (!push(static_cast<std::int64_t>(e))) {
            the_integers_of_this_extent_exceed_64_bits_so_name_a_part_with_normal_form();
        }
    }
};

template <extent_argument Extent>
constexpr extent to_extent(Extent e) {
    if constexpr (symbolic<Extent>) {
        packed_integers integers{integers_of(e)};
        text<256> filled;
        for (const char* at = pattern_of(e); *at != 0; ++at) {
            if (*at == '#') filled << integers.pop();
            else filled << *at;
        }
        return extent(read_polynomial(filled.chars));
    } else {
        return static_cast<std::int64_t>(e);
    }
}

/// The type of an extent that was refused.
using unknown_form = typename form<"?">::type;

/// Whether the normal form of `Extent` has too many terms or characters, which stops its evaluation.
template <auto Extent>
concept too_long = symbolic<std::remove_const_t<decltype(Extent)>> &&
                   !requires { typename std::integral_constant<int, to_extent(Extent).form.size>; };

template <auto... Extents>
using length_check = refusal<"dim", (too_long<Extents> || ...) ? reason::extent_too_long : reason::none>;

template <auto Extent>
inline constexpr extent extent_value = to_extent(Extent);

template <auto Extent>
    requires too_long<Extent>
inline constexpr extent extent_value<Extent> = fatal<length_check<Extent>> ? to_extent(unknown_form{}) : extent();

struct packed_form {
    spelling pattern;
    packed_integers integers;
};

/// Moves the integers of a spelling into the value, as the operators do, so that `n - 2` is its own normal form. If
/// they take more than half of the value, they stay in the type, which leaves room for further arithmetic.
constexpr packed_form pack_form(const spelling& source) {
    packed_form result;
    for (const char* at = source.chars; *at != 0;) {
        if ((at == source.chars || is_punctuation(at[-1])) && (*at == '-' || is_digit(*at))) {
            if (!result.integers.push(read_number(at)) || result.integers.used > 32) return {source, {}};
            result.pattern << '#';
        } else {
            result.pattern << *at++;
        }
    }
    return result;
}

/// The one template argument that stands for the extent `Source::get(Axis)`.
template <class Source, int Axis>
constexpr auto to_argument() {
    constexpr std::int64_t size = Source::get(Axis).size;
    if constexpr (!Source::get(Axis).is_static()) {
        constexpr packed_form packed = pack_form(Source::get(Axis).form);
        constexpr fixed_string<packed.pattern.size + 1> pattern(packed.pattern.chars, packed.pattern.size);
        return typename form<pattern>::type{packed.integers.word};
    } else if constexpr (size <= INT32_MAX && size >= INT32_MIN) {
        return static_cast<int>(size);
    } else {
        return size;
    }
}

template <auto Extent>
struct lone_extent {
    static_assert(fatal<length_check<Extent>>);

    static constexpr const extent& get(int) { return extent_value<Extent>; }
};

/// Appends the pattern of an operand, in brackets if it has one of the operators in `looser` outside brackets.
template <class Extent>
constexpr void append_pattern(spelling& out, const char* looser) {
    if constexpr (symbolic<Extent>) {
        bool bracket = false;
        int depth = 0;
        for (const char* at = pattern_of(Extent{}); *at != 0; ++at) {
            depth += *at == '(' ? 1 : *at == ')' ? -1 : 0;
            for (const char* op = looser; *op != 0; ++op) bracket = bracket || (depth == 0 && *at == *op);
        }
        out << (bracket ? "(" : "") << pattern_of(Extent{}) << (bracket ? ")" : "");
        if (out.full()) an_extent_is_limited_to_126_characters();
    } else {
        out << '#';
    }
}

/// The operators `<` and `>` stand for the lesser and the greater operand.
template <char Operator, class A, class B>
constexpr spelling joined_pattern() {
    spelling out;
    if (Operator == '<' || Operator == '>') {
        out << (Operator == '<' ? "min(" : "max(");
        append_pattern<A>(out, "");
        out << ")(";
        append_pattern<B>(out, "");
        out << ')';
        if (out.full()) an_extent_is_limited_to_126_characters();
        return out;
    }
    append_pattern<A>(out, Operator == '*' ? "+/" : Operator == '/' ? "+" : "");
    if (Operator == '-') out << "+-1*";
    else out << Operator;
    append_pattern<B>(out, Operator == '+' ? "" : "+/");
    return out;
}

template <char Operator, class A, class B>
constexpr auto join_forms(A a, B b) {
    constexpr spelling joined = joined_pattern<Operator, A, B>();
    constexpr fixed_string<joined.size + 1> pattern(joined.chars, joined.size);
    packed_integers integers;
    integers.append(a);
    integers.append(b);
    return typename form<pattern>::type{integers.word};
}

template <class A, class B>
concept extent_operands = extent_argument<A> && extent_argument<B> && (symbolic<A> || symbolic<B>);

template <class A, class B>
    requires extent_operands<A, B>
constexpr auto operator+(A a, B b) {
    if constexpr (symbolic<A>) return join_forms<'+'>(a, b);
    else return join_forms<'+'>(b, a);
}

template <class A, class B>
    requires extent_operands<A, B>
constexpr auto operator-(A a, B b) {
    if constexpr (symbolic<B>) return join_forms<'-'>(a, b);
    else return join_forms<'+'>(a, -static_cast<std::int64_t>(b));
}

template <class A, class B>
    requires extent_operands<A, B>
constexpr auto operator*(A a, B b) {
    if constexpr (symbolic<B>) return join_forms<'*'>(a, b);
    else return join_forms<'*'>(b, a);
}

template <symbolic A>
constexpr auto operator-(A a) {
    return join_forms<'*'>(-1, a);
}

/// Rounds down.
template <symbolic A, std::integral B>
constexpr auto operator/(A a, B b) {
    if (b <= 0) an_extent_can_only_be_divided_by_a_positive_integer();
    return join_forms<'/'>(a, b);
}

template <class A, class B>
    requires extent_operands<A, B>
constexpr bool operator==(A a, B b) {
    return to_extent(a) == to_extent(b);
}

// A dim has no order while the graph is traced. These say so, where the compiler would list every other overload.
#define WEFT_REFUSED_ORDER(symbol) \
    template <class A, class B> \
        requires extent_operands<A, B> \
    constexpr auto operator symbol(A, B) { \
        return !fatal<refusal<#symbol, reason::extent_as_number, A>>; \
    }
WEFT_REFUSED_ORDER(<)
WEFT_REFUSED_ORDER(<=)
WEFT_REFUSED_ORDER(>)
WEFT_REFUSED_ORDER(>=)
#undef WEFT_REFUSED_ORDER

template <class A, class B>
concept extent_and_fraction = (symbolic<A> && std::floating_point<B>) || (std::floating_point<A> && symbolic<B>);

// Nor has it a value beside a floating number.
#define WEFT_REFUSED_ARITHMETIC(symbol) \
    template <class A, class B> \
        requires extent_and_fraction<A, B> \
    constexpr auto operator symbol(A, B) { \
        return fatal<refusal<#symbol, reason::extent_in_arithmetic, A>> ? 1.0 : 2.0; \
    }
WEFT_REFUSED_ARITHMETIC(+)
WEFT_REFUSED_ARITHMETIC(-)
WEFT_REFUSED_ARITHMETIC(*)
WEFT_REFUSED_ARITHMETIC(/)
#undef WEFT_REFUSED_ARITHMETIC

constexpr bool is_dim_name(const char* name) {
    bool valid = *name != 0 && *name != '-' && !is_digit(*name);
    for (; *name != 0; ++name) valid = valid && !is_punctuation(*name) && *name != '#';
    return valid;
}

template <fixed_string Name>
constexpr auto named_dim() {
    static_assert(is_dim_name(Name.chars),
                  "weft: dim: a name is not empty, starts with no digit or '-', and has none of + * / ( ) #");
    return typename form<Name>::type{};
}

template <class Dim>
struct given_extent {
    using dim = Dim;

    std::int64_t value;
};

}  // namespace weft::detail

namespace weft {

/// An extent that is known only at run time. Dims of one name are the same dim.
template <detail::fixed_string Name>
inline constexpr auto dim = detail::named_dim<Name>();

/// The form of `Extent` that weft's own results have: `normal_form<1 + n - 3>` is `n - 2`.
template <auto Extent>
inline constexpr auto normal_form = detail::to_argument<detail::lone_extent<Extent>, 0>();

/// The lesser of two extents: `x(range<0, min_extent(n, 5)>)` is NumPy's `x[:5]`.
template <detail::extent_argument A, detail::extent_argument B>
constexpr auto min_extent(A a, B b) {
    if constexpr (detail::extent_operands<A, B>) return detail::join_forms<'<'>(a, b);
    else return detail::lesser(static_cast<std::int64_t>(a), static_cast<std::int64_t>(b));
}

/// The greater of two extents.
template <detail::extent_argument A, detail::extent_argument B>
constexpr auto max_extent(A a, B b) {
    if constexpr (detail::extent_operands<A, B>) return detail::join_forms<'>'>(a, b);
    else return detail::greater_of(static_cast<std::int64_t>(a), static_cast<std::int64_t>(b));
}

/// States the value of a dim, ahead of a call's arguments.
template <detail::symbolic Dim>
WEFT_INLINE constexpr detail::given_extent<Dim> given(Dim, detail::any_integer value) {
    return {value.value};
}

}  // namespace weft
