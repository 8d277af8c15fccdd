#pragma once

#include <weft/support/vector.hpp>

// Memory from a constant evaluation cannot outlive it, and every compiler limits the work of one evaluation. So a
// record of vectors travels from one evaluation to the next in arrays of fixed capacity.

namespace weft::detail {

/// Lists the `vector` members of a record.
template <auto... Members>
struct table_list {};

template <class Record, class T>
T element_of_table(vector<T> Record::*);

/// A table of elements that state their `most` has no more room than that.
template <auto Member, int Wanted>
struct frozen_table {
    using element = decltype(element_of_table(Member));

    static constexpr int capacity = [] {
        if constexpr (requires { element::most; }) return lesser(element::most, Wanted);
        else return Wanted;
    }();

    element elements[static_cast<unsigned>(capacity)];
    const element* earlier;  ///< where the elements are if this evaluation only borrowed them
    bool borrowed;
    int size;

    /// Returns the capacity that the table needs.
    constexpr int store(const vector<element>& table) {
        size = table.size;
        borrowed = table.capacity == 0 && size > 0;
        if (borrowed) return earlier = table.data, 0;
        if (size <= capacity)
            for (int i = 0; i < size; ++i) elements[i] = table.data[i];
        return size;
    }
    constexpr void lend(vector<element>& table) const { table.borrow(borrowed ? earlier : elements, size); }
};

template <class Record, int Capacity, class Tables = typename Record::tables>
struct frozen;

template <class Record, int Capacity, auto... Members>
struct frozen<Record, Capacity, table_list<Members...>> : frozen_table<Members, Capacity>... {
    int needed;

    static constexpr frozen from(const Record& record) {
        frozen result{};
        ((result.needed = greater_of(result.needed, result.frozen_table<Members, Capacity>::store(record.*Members))),
         ...);
        return result;
    }
    constexpr Record thaw() const {
        Record record;
        (frozen_table<Members, Capacity>::lend(record.*Members), ...);
        return record;
    }
};

// nvcc crashes if this variable's type is deduced.
template <class Step, int Capacity, class Frozen = frozen<decltype(Step::run()), Capacity>>
inline constexpr Frozen frozen_result = Frozen::from(Step::run());

/// The record that `Step::run()` returns, computed in a constant evaluation of its own. It runs a second time only if
/// a table outgrows `Guess`.
template <class Step, int Guess>
constexpr auto result_of() {
    return frozen_result<Step, greater_of(Guess, frozen_result<Step, Guess>.needed)>.thaw();
}

template <class T, int Size>
struct exact_table {
    T elements[static_cast<unsigned>(Size > 0 ? Size : 1)];
};

/// One table of `Source::get()` in an array of its exact size, fit to be kept in the binary.
template <class Source, auto Member>
inline constexpr auto kept_table = [] {
    constexpr int size = (Source::get().*Member).size;
    const auto record = Source::get();
    exact_table<decltype(element_of_table(Member)), size> table{};
    for (int i = 0; i < size; ++i) table.elements[i] = (record.*Member).data[i];
    return table;
}();

/// A record that borrows the listed tables of `Source::get()` from exact copies, and leaves the others empty.
template <class Source, auto... Members>
constexpr auto keep(table_list<Members...>) {
    const auto whole = Source::get();
    decltype(Source::get()) record;
    ((record.*Members).borrow(kept_table<Source, Members>.elements, (whole.*Members).size), ...);
    return record;
}

}  // namespace weft::detail
