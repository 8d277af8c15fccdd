#pragma once

#include <string_view>
#include <type_traits>
#include <utility>
#include <weft/support/reasons.hpp>
#include <weft/support/text.hpp>
#include <weft/support/vector.hpp>

// A fault is data. Whoever finds one returns it, and `report` turns it into the only compile error.

namespace weft::detail {

using message = text<400>;

/// Why a graph is refused. The lines and figures repeat the text for compilers that cannot print one.
struct fault {
    reason why = reason::none;
    message words{};
    int line = 0;
    int other_line = 0;
    std::int64_t figures[2]{};
    int details = 0;  ///< where the words go on after the reason's sentence

    constexpr explicit operator bool() const { return why != reason::none; }
};

/// A fault of the operation `subject`. The caller appends the figures.
constexpr fault fault_in(const char* subject, reason why) {
    fault result{.why = why};
    result.words << "weft: " << subject << ": " << reason_sentences[static_cast<int>(why)];
    result.details = result.words.size;
    return result;
}

/// A fault of the statement at `where`, which may involve the one at `other`.
constexpr fault fault_at(source_line where, reason why, source_line other = {}) {
    fault result{.why = why, .line = where.line, .other_line = other.line};
    result.words << "weft: ";
    if (where.line > 0) result.words << file_name(where.file) << ':' << where.line << ": ";
    result.words << reason_sentences[static_cast<int>(why)];
    result.details = result.words.size;
    if (other.line > 0) result.words << " at " << file_name(other.file) << ':' << other.line;
    return result;
}

template <class Source, int From, int Length, unsigned Size = Length + 1>
inline constexpr fixed_string<Size> excerpt{Source::problem.words.chars + From, Length};

#if WEFT_DETAIL_GCC >= 14
// This compiler takes a computed message in any mode.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wc++26-extensions"
template <auto Text>
struct error {
    static constexpr std::string_view why = Text.chars;

    static constexpr bool raise() {
        static_assert(false, why);
        return false;
    }
};
#pragma GCC diagnostic pop

template <class Source>
using error_of = error<excerpt<Source, 0, Source::problem.words.size>>;
#else
template <int Line, int OtherLine>
struct at_line {};

template <auto... Text>
struct says {};

#if defined(__clang__) || defined(__CUDACC__)
template <class...>
struct with {};

// These compilers cannot print a long string argument. So only the figures follow the sentence: in pieces that newer
// clang does not cut short, or letter by letter.
#if defined(__clang__) && __clang_major__ >= 15
inline constexpr int piece_length = 32;
inline constexpr int longest_details = 128;

template <class Source, int From>
inline constexpr auto piece = excerpt<Source, From, lesser(piece_length, Source::problem.words.size - From)>;
#else
inline constexpr int piece_length = 1;
inline constexpr int longest_details = 64;  ///< more would bury the error

template <class Source, int From>
inline constexpr char piece = Source::problem.words.chars[From];
#endif

template <class Source, class Pieces>
struct in_pieces;

template <class Source, int... Pieces>
struct in_pieces<Source, std::integer_sequence<int, Pieces...>> {
    using type = says<piece<Source, Source::problem.details + Pieces * piece_length>...>;
};

template <class Source, int Length = lesser(longest_details, Source::problem.words.size - Source::problem.details)>
using all_details =
    with<at_line<Source::problem.line, Source::problem.other_line>,
         typename in_pieces<Source, std::make_integer_sequence<int, (Length + piece_length - 1) / piece_length>>::type,
         says<Source::problem.figures[0], Source::problem.figures[1]>>;

constexpr bool has_details(const fault& problem) { return problem.line > 0 || problem.details < problem.words.size; }

template <class Source>
using details_of = std::conditional_t<has_details(Source::problem), all_details<Source>, void>;
#else
template <class Source>
using details_of = says<excerpt<Source, 0, Source::problem.words.size>>;
#endif

template <class Source>
using error_of = error<Source::problem.why, details_of<Source>>;
#endif

constexpr bool is_new(reason why) { return why != reason::none && why != reason::already_reported; }

/// Naming this raises `Source::problem` as a compile error, if there is one.
template <class Source, bool = (is_new(Source::problem.why))>
inline constexpr bool report = true;

/// The same, but it tells whether there is none.
template <class Source, bool = (is_new(Source::problem.why))>
inline constexpr bool passes = !Source::problem;

// Some errors leave a function that cannot be traced, or whose graph would only have false faults. So the first of
// them stops all further tracing, planning and reporting in its file. The flag for that is whether `is_set` has been
// defined.

struct stop_flag {
    friend auto is_set(stop_flag);
};

/// Instantiating this sets the flag. That must never happen without a compile error.
template <class = void>
struct stop_setter {
    friend auto is_set(stop_flag) {}

    static constexpr bool done = true;
};

template <class Asker>
inline constexpr bool set_stop = stop_setter<std::conditional_t<true, void, Asker>>::done;

/// Whether the flag was set when `Asker` first asked.
template <class Asker>
inline constexpr bool has_stopped = requires { is_set(std::conditional_t<true, stop_flag, Asker>{}); };

static_assert(!has_stopped<stop_flag>, "weft: this compiler would skip every graph");

struct no_error {
    static constexpr bool raise() { return false; }
};

template <class Source>
using error_in = std::conditional_t<has_stopped<Source>, no_error, error_of<Source>>;

// `raise` is instantiated but not evaluated. Otherwise clang gives up on whatever depends on it, with an error each.
template <class Source>
inline constexpr bool report<Source, true> = true || error_in<Source>::raise();
template <class Source>
inline constexpr bool passes<Source, true> = false && error_in<Source>::raise();

/// `report` for an error that sets the flag.
template <class Source, bool = (is_new(Source::problem.why) && !has_stopped<Source>)>
inline constexpr bool fatal = true;
template <class Source>
inline constexpr bool fatal<Source, true> =  // compilers quote the next line, so it is short
    set_stop<Source> || error_of<Source>::raise();

/// A fault that is plain from the types alone. `Cause` makes it wait for the instantiation of a template.
template <fixed_string Subject, reason Why, class Cause = void>
struct refusal {
    static constexpr fault problem = fault_in(Subject.chars, Why);
};

}  // namespace weft::detail
