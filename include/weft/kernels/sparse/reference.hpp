#pragma once

#include <weft/kernels/sparse/starts.hpp>
#include <weft/ops/arithmetic.hpp>

// The sums over segments as their definitions read.

namespace weft::detail::plain::inline WEFT_ISA {

/// `term(entry, further indices...)` is a value of the accumulator's type.
template <class Sink>
void sum_segments(const Sink& y, const auto& starts, const auto& term) {
    using T = typename Sink::value_type;
    y.for_each_index([&](std::int64_t r, auto... further) {
        sum_t<T> total = 0;
        for (std::int64_t entry = starts(r); entry < starts(r + 1); ++entry)
            total = ops::add::apply(total, term(entry, further...));
        y(r, further...) = static_cast<T>(total);
    });
}

struct segment_sum_reference {
    static void run(auto y, auto values, auto starts, const auto& work) {
        using wide = sum_t<typename decltype(y)::value_type>;
        if (!check_starts(teamwork_access::site(work), starts, values.extent(0))) return y.clear();
        sum_segments(y, starts, [&](auto... at) { return static_cast<wide>(values(at...)); });
    }
};

struct sparse_product_reference {
    static void run(auto y, auto starts, auto columns, auto values, auto x, const auto& work) {
        using wide = sum_t<typename decltype(y)::value_type>;
        const call_site& site = teamwork_access::site(work);
        if (!check_starts(site, starts, values.extent(0)) || !check_columns(site, starts, columns, x.extent(0)))
            return y.clear();
        sum_segments(y, starts, [&](std::int64_t entry, auto... further) {
            return ops::multiply::apply(static_cast<wide>(values(entry)),
                                        static_cast<wide>(x(columns(entry), further...)));
        });
    }
};

}  // namespace weft::detail::plain::inline WEFT_ISA
