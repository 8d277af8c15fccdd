#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>
#include <weft/weft.hpp>

// Opaque operations for the tests. Each notes the mode and the memory of its calls.

namespace harness {

struct store_record {
    weft::detail::store_mode mode;
    const void* memory;
};

inline std::vector<store_record> stores;

template <class Mode, class T, int Rank>
void note(const weft::sink<Mode, T, Rank>& y) {
    if constexpr (std::is_same_v<Mode, weft::mode::skip>) stores.push_back({Mode::value, nullptr});
    else stores.push_back({Mode::value, y.data(Mode{})});
}

/// The modes since the last call of this, as in "write add_to".
inline std::string modes_used() {
    std::string names;
    for (const store_record& each : stores) names += (names.empty() ? "" : " ") + std::string(name_of(each.mode));
    stores.clear();
    return names;
}

struct same_shape {
    template <class T, auto... Extents>
    static weft::tensor<T, Extents...> shape(weft::tensor<T, Extents...>);
};

/// Twice the operand, with its first axis reversed.
template <class... Modes>
struct mirror : same_shape {
    static constexpr const char* name = "foo";
    using modes = weft::mode_list<Modes...>;

    static void run(auto y, auto x) {
        note(y);
        y.for_each_index([&](auto i, auto... others) {
            const auto mirrored = x(x.extent(0) - 1 - i, others...);
            y(i, others...) = weft::detail::ops::add::apply(mirrored, mirrored);
        });
    }
};

inline constexpr auto foo = weft::op<mirror<weft::mode::write, weft::mode::add_to>>;
inline constexpr auto writing_foo = weft::op<mirror<weft::mode::write>>;
inline constexpr auto adding_foo = weft::op<mirror<weft::mode::add_to>>;

/// `a + 1` and `a - b`, with the first axis of `b` reversed.
struct fork_op {
    using modes = weft::mode_list<weft::mode::write, weft::mode::add_to, weft::mode::in_place, weft::mode::skip>;
    using reads = weft::read_list<weft::same_element, weft::any_element>;

    template <class Tensor>
    static std::tuple<Tensor, Tensor> shape(Tensor, Tensor);

    static void run(auto first, auto second, auto a, auto b) {
        note(first), note(second);
        a.for_each_index([&](auto i, auto... others) {
            const auto own = a(i, others...);
            first(i, others...) = own + 1;
            second(i, others...) = own - b(b.extent(0) - 1 - i, others...);
        });
    }
};

inline constexpr auto two = weft::op<fork_op>;

/// The second result of `two`, alone.
struct mix_op : fork_op {
    template <class Tensor>
    static Tensor shape(Tensor, Tensor);

    static void run(auto y, auto a, auto b) {
        note(y);
        a.for_each_index(
            [&](auto i, auto... others) { y(i, others...) = a(i, others...) - b(b.extent(0) - 1 - i, others...); });
    }
};

inline constexpr auto mixed = weft::op<mix_op>;

/// The operand plus the number of calls so far.
struct stamp_op : same_shape {
    static constexpr bool has_effect = true;
    using modes = weft::mode_list<weft::mode::write, weft::mode::add_to, weft::mode::skip>;
    static inline int calls = 0;

    template <class Mode, class T, int Rank>
    static void run(weft::sink<Mode, T, Rank> y, weft::operand<T, Rank> x) {
        ++calls;
        y.for_each_index([&](auto... indices) { y(indices...) = x(indices...) + static_cast<T>(calls); });
    }
};

inline constexpr auto stamp = weft::op<stamp_op>;

}  // namespace harness
