#pragma once

#include <weft/backend/cpu/loop/indexed.hpp>
#include <weft/schedule/workspace.hpp>

// The driver of a scatter that may add many `float` terms to one element. Each element gets its terms in their order,
// in `double`, and is rounded once. Time and memory follow the smaller of the table and the terms.

namespace weft::detail::simd::inline WEFT_ISA {

template <class T>
class scatter_sum {
public:
    static void run(const context& run, const step& each) {
        const frame& call = run.call;
        const box all(call, each.shape);
        if (all.empty()) return;
        std::int64_t meeting = 1;
        for (int a = 0; a < all.rank; ++a) meeting *= is_apart(*call.plan, each, a) ? 1 : all.count[a];
        if (meeting <= few_scattered_terms) return in_parts(run, &run_indexed<T, add_to_mode>, each);
        const box table(call, call.plan->views[each.table_view].source);
        if (!sums_by_table(8 * table.elements(), 8 * all.elements())) return in_parts(run, &add_by_owner, each);

        // A tile loop calls this for one stretch of rows after another, and the sums last from the first to the last.
        bool is_first = true;
        bool is_last = true;
        for (int a = 0; a < all.rank; ++a) {
            is_first = is_first && run.part.start(a) == 0;
            is_last = is_last && (!run.part.cuts(a) || run.part.first[a] + run.part.count[a] == all.count[a]);
        }
        const location sums = sums_in(call, each, table);
        location elements;
        locate(call, call.plan->accesses[each.first_access], elements);
        if (is_first) copy_all<double, T>(table, sums, elements);
        in_parts(run, &add_by_table, each);
        if (is_last) copy_all<T, double>(table, elements, sums);
    }

private:
    static void in_parts(const context& run, driver drive, const step& each) {
        if (run.cut != nullptr) run.cut(run, drive, each);
        else drive(run, each);
    }

    /// The step's memory, as a packed tensor of `double`.
    static location sums_in(const frame& call, const step& each, const box& size) {
        location sums = location();
        sums.origin = call.buffers[each.working_memory].origin;
        std::int64_t stride = sizeof(double);
        for (int a = size.rank - 1; a >= 0; stride *= size.count[a--]) sums.stride[a] = stride;
        return sums;
    }

    template <class To, class From>
    static void copy_all(const box& size, const location& to, const location& from) {
        const int axis = size.rank > 0 ? size.rank - 1 : no_axis;
        std::int64_t index[max_rank] = {};
        for (bool more = !size.empty(); more; more = size.advance(index, 1U << axis))
            copy_row(row_of<To>{size.place(to, index), to.stride[axis]},
                     row_of<From>{size.place(from, index), from.stride[axis]}, size.count[axis]);
    }

    static void add_by_table(const context& run, const step& each) {
        const box domain = run.domain_of(each);
        if (domain.empty()) return;
        run.enter(each);
        run.locations[0] = sums_in(run.call, each, box(run.call, run.call.plan->views[each.table_view].source));
        transfer_all<T, add_to_mode, double>(run, each, domain);
    }

    /// For a table that is larger than the terms. The last term that goes to an element owns that element's sum, and
    /// meanwhile the element holds the owner's number. So the sums need no map.
    static void add_by_owner(const context& run, const step& each) {
        const box domain = run.domain_of(each);
        if (domain.empty()) return;
        run.enter(each);
        index_reader indices(run, each);
        location sums = sums_in(run.call, each, box(run.call, each.shape));
        const address first = sums.origin;
        run.move_to_part(sums);
        const plane_axes axes = plane_axes::of<T>(domain, run.locations[1]);
        // Rows of the table must be equal or disjoint.
        const bool by_rows =
            domain.rank > 0 && indices.is_uniform(axes.inner) && is_apart(*run.call.plan, each, axes.inner);
        const auto for_each_term = [&](const auto& f) {
            for_each_transfer(indices, domain, axes, by_rows, [&](const std::int64_t* index) {
                return [&, table = plane_of(run.locations[0], domain, index, axes.inner, axes.outer),
                        terms = plane_of(run.locations[1], domain, index, axes.inner, axes.outer),
                        own = plane_of(sums, domain, index, axes.inner, axes.outer)](
                           std::int64_t column, std::int64_t row, std::int64_t count) {
                    row_of<T> chosen{moved(table, column, row).at, table.next_column};
                    if (indices.move(chosen.at, column, row))
                        f(chosen, row_of<T>{moved(terms, column, row).at, terms.next_column},
                          row_of<double>{moved(own, column, row).at, own.next_column}, count);
                };
            });
        };
        for_each_term([](auto chosen, auto, auto own, std::int64_t count) { copy_row(own, chosen, count); });
        for_each_term([&](auto chosen, auto, auto own, std::int64_t) {
            const auto number = static_cast<std::uint32_t>((own.at - first) / 8);
            __builtin_memcpy(&chosen[0], &number, sizeof number);
        });
        for_each_term([&](auto chosen, auto term, auto own, std::int64_t count) {
            std::uint32_t number = 0;
            __builtin_memcpy(&number, &chosen[0], sizeof number);
            const row_of<double> owner{first + 8 * std::int64_t{number}, own.stride};
            add_row(owner, term, count);
            if (owner.at == own.at) copy_row(chosen, owner, count);
        });
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
