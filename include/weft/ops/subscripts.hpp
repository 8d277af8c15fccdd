#pragma once

#include <weft/ops/view_rules.hpp>

// Einstein's notation: a letter for each axis of the operands and of the result. `einsum` reads it from a string, and
// `tensordot` makes it from axes.

namespace weft::detail::ops {

/// A set of letters, with a bit for each character from `@` to `z`.
using letter_set = std::uint64_t;

/// The letter of an axis of extent 1 that only holds a place.
inline constexpr char no_letter = '@';

/// The letter of the last axis of an ellipsis. The others are the five characters before it, which are no letters
/// either.
inline constexpr char last_ellipsis_letter = '`';

/// The letters of up to eight axes, the first in the lowest byte. Templates take the `word`, since nvcc misprints
/// class-type arguments.
struct letters {
    std::uint64_t word = 0;

    static constexpr letter_set bit(char letter) { return letter_set{1} << (letter - no_letter); }

    /// The character 0 beyond the last axis.
    constexpr char operator[](int axis) const { return axis < 8 ? static_cast<char>(word >> 8 * axis) : '\0'; }
    constexpr int size() const { return word == 0 ? 0 : 8 - __builtin_clzll(word) / 8; }
    constexpr char last() const { return word == 0 ? no_letter : (*this)[size() - 1]; }

    /// A ninth letter is dropped. The rank is too high by then.
    constexpr letters operator+(char letter) const {
        return {size() < 8 ? word | static_cast<std::uint64_t>(letter) << 8 * size() : word};
    }

    constexpr letter_set set() const {
        letter_set all = 0;
        for (int a = 0; a < size(); ++a) all |= bit((*this)[a]);
        return all & ~bit(no_letter);
    }

    /// These letters, followed by those of `others` that are new and `wanted`.
    constexpr letters with(letters others, letter_set wanted) const {
        letters all = *this;
        for (int a = 0; a < others.size(); ++a)
            if ((bit(others[a]) & wanted & ~all.set()) != 0) all = all + others[a];
        return all;
    }

    /// Each `wanted` letter, once.
    constexpr letters only(letter_set wanted) const { return letters{}.with(*this, wanted); }

    /// With all of `group` in the place of its last letter.
    constexpr letters expanded(letters group) const {
        letters all;
        for (int a = 0; a < size(); ++a)
            all = (*this)[a] == group.last() ? all.with(group, ~letter_set{}) : all + (*this)[a];
        return all;
    }

    /// A bit for each axis whose letter is not `kept`.
    constexpr unsigned axes_outside(letter_set kept) const {
        unsigned axes = 0;
        for (int a = 0; a < size(); ++a) axes |= (bit((*this)[a]) & kept) == 0 ? 1U << a : 0;
        return axes;
    }
};

template <int Operands>
struct subscripts {
    letters of[unsigned{Operands}]{};
    letters result{};
    fault problem{};
};

/// Reads the string of an `einsum` whose operands have these shapes.
template <int Operands>
class subscript_reader {
public:
    constexpr subscript_reader(const char* string, const extent_list* const* shapes) : at_(string) {
        int lists = 0;
        for (bool more = true; more && !found.problem; ++lists) {
            read_list();
            if (lists < Operands && !found.problem) found.of[lists] = spelled_for(*shapes[lists], lists);
            more = takes(",");
        }
        const bool is_explicit = takes("->");
        if (is_explicit) read_list();
        if (*at_ != 0) fail(reason::bad_subscript, "found ", *at_);
        if (lists != Operands) fail(reason::subscripts_do_not_fit, "lists: ", lists, ", operands: ", Operands);
        if (is_explicit) check_result();
        else imply_result();
    }

    subscripts<Operands> found;

private:
    static constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

    constexpr void fail(reason why, const auto&... words) {
        if (found.problem) return;
        found.problem = fault_in("einsum", why);
        ((found.problem.words << ": ") << ... << words);
    }

    constexpr void skip_spaces() {
        while (*at_ == ' ') ++at_;
    }

    constexpr bool takes(const char* word) {
        int length = 0;
        while (word[length] != 0 && at_[length] == word[length]) ++length;
        at_ += word[length] == 0 ? length : 0;
        return word[length] == 0;
    }

    /// Reads letters, and at most one ellipsis.
    constexpr void read_list() {
        written_ = {};
        ellipsis_at_ = none;
        for (;;) {
            skip_spaces();
            if (is_letter(*at_)) written_ << *at_++;
            else if (ellipsis_at_ == none && takes("...")) ellipsis_at_ = written_.size;
            else break;
        }
        if (*at_ != 0 && *at_ != ',' && *at_ != '-') fail(reason::bad_subscript, "found ", *at_);
    }

    /// The last list, with so many axes for its ellipsis.
    constexpr letters spelled(int ellipsis_axes) const {
        letters all;
        for (int i = 0; i <= written_.size; ++i) {
            for (int left = i == ellipsis_at_ ? ellipsis_axes : 0; left-- > 0;)
                all = all + static_cast<char>(last_ellipsis_letter - left);
            if (i < written_.size) all = all + written_.chars[i];
        }
        return all;
    }

    constexpr letters spelled_for(const extent_list& shape, int operand) {
        const int unnamed = shape.rank - written_.size;
        if (unnamed < 0 || (unnamed > 0 && ellipsis_at_ == none))
            fail(reason::subscripts_do_not_fit, "operand ", operand, " is ", shape, ", and has the letters ",
                 written_.chars);
        ellipsis_axes_ = greater_of(ellipsis_axes_, unnamed);
        const letters all = spelled(unnamed);
        for (int a = 0; a < all.size(); ++a) {
            repeated_ |= seen_ & letters::bit(all[a]);
            seen_ |= letters::bit(all[a]);
        }
        return all;
    }

    constexpr void check_result() {
        if (ellipsis_at_ == none && ellipsis_axes_ > 0) fail(reason::subscripts_do_not_fit, "the result lacks ...");
        letter_set unused = seen_;
        for (int i = 0; i < written_.size; ++i) {
            if ((unused & letters::bit(written_.chars[i])) == 0)
                fail(reason::bad_result_letter, "letter ", written_.chars[i]);
            unused &= ~letters::bit(written_.chars[i]);
        }
        found.result = spelled(ellipsis_axes_);
    }

    /// The ellipsis, and then the letters that occur once, in the order of their characters.
    constexpr void imply_result() {
        written_ = {};
        ellipsis_at_ = 0;
        for (char c = 'A'; c <= 'z'; ++c)
            if (is_letter(c) && (seen_ & ~repeated_ & letters::bit(c)) != 0) written_ << c;
        found.result = spelled(ellipsis_axes_);
    }

    const char* at_;
    text<64> written_{};      ///< the letters of the last list
    int ellipsis_at_ = none;  ///< among those
    int ellipsis_axes_ = 0;   ///< the most of any operand
    letter_set seen_ = 0;
    letter_set repeated_ = 0;
};

template <fixed_string String>
struct einsum_notation {
    static constexpr auto read(const auto&... shapes) {
        const extent_list* const all[] = {&shapes...};
        return subscript_reader<sizeof...(shapes)>(String.chars, all).found;
    }
};

/// One of `Axes` is a count of the last axes of `a` and the first of `b`. More are a list for `a`, and then one for
/// `b`.
template <int... Axes>
struct tensordot_notation {
    static constexpr auto read(const extent_list& a, const extent_list& b) {
        constexpr int given[] = {Axes..., 0};
        constexpr bool is_count = sizeof...(Axes) == 1;
        constexpr int pairs = is_count ? given[0] : int{sizeof...(Axes)} / 2;
        subscripts<2> found;
        if (pairs < 0 || (!is_count && sizeof...(Axes) % 2 != 0))
            found.problem = fault_in("tensordot", reason::unpaired_axes);
        char shared[max_rank]{};  // for each axis of `b`, the letter of its partner
        letter_set summed = 0;
        for (int k = 0; k < pairs && !found.problem; ++k) {
            const int i = checked_axis("tensordot", is_count ? k - pairs : given[k], a.rank, found.problem);
            const int j = checked_axis("tensordot", is_count ? k : given[pairs + k], b.rank, found.problem);
            if (found.problem) break;
            const char letter = static_cast<char>('a' + i);
            if (shared[j] != 0 || (summed & letters::bit(letter)) != 0)
                found.problem = fault_in("tensordot", reason::repeated_axis);
            else if (a.at[i] != b.at[j])
                found.problem = clash("tensordot", reason::inner_extents_differ, a, " and ", b, a.at[i], b.at[j]);
            shared[j] = letter;
            summed |= letters::bit(letter);
        }
        for (int i = 0; i < a.rank; ++i) found.of[0] = found.of[0] + static_cast<char>('a' + i);
        for (int j = 0; j < b.rank; ++j)
            found.of[1] = found.of[1] + (shared[j] != 0 ? shared[j] : static_cast<char>('A' + j));
        found.result = found.of[0].only(~summed).with(found.of[1], ~summed);
        return found;
    }
};

/// The view that has an axis for each letter of `To`. One that `From` lacks has extent 1, and axes that `To` lacks must
/// have that extent.
template <std::uint64_t From, std::uint64_t To>
struct arrange_rule {
    static constexpr mapped apply(const char*, const extent_list& from) {
        mapped result;
        result.from = from;
        for (int j = 0; j < letters{To}.size(); ++j) {
            int a = from.rank - 1;
            while (a >= 0 && (letters{From}[a] != letters{To}[j] || from.at[a].is(1))) --a;
            result.push(a >= 0 ? from.at[a] : extent(1), a >= 0 ? a : none);
        }
        return result;
    }
};

/// The view that lays a vector along one of `Rank` axes.
template <int Axis, int Rank>
struct along_rule {
    static constexpr mapped apply(const char*, const extent_list& from) {
        mapped result;
        result.from = from;
        for (int j = 0; j < Rank; ++j) result.push(j == Axis ? from.at[0] : extent(1), j == Axis ? 0 : none);
        return result;
    }
};

}  // namespace weft::detail::ops
