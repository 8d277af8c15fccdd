#pragma once

#include <type_traits>
#include <weft/support/vector.hpp>

// Memory from a constant evaluation cannot outlive it, and every compiler limits the work of one evaluation. So a
// record of vectors travels from one evaluation to the next in arrays of fixed capacity.

namespace weft::detail {

/// Lists the `vector` members of a record.
template <auto... Members>
struct table_list {
    template <auto... More>
    using with = table_list<Members..., More...>;
};

template <class Record, class T>
T element_of_table(vector<T> Record::*);

template <class T, int Size>
struct exact_table {
    T elements[static_cast<unsigned>(Size > 0 ? Size : 1)];
};

/// A table of elements that state their `most` has no more room than that.
template <auto Member, int Wanted>
struct frozen_table {
    using element = decltype(element_of_table(Member));

    static constexpr int capacity = [] {
        if constexpr (requires { element::most; }) return lesser(element::most, Wanted);
        else return Wanted;
    }();

    // clang initialises each element that has default members, so the room comes to life only if it is used.
    union room {
        bool is_unused;
        exact_table<element, capacity> own;
    } held;
    const element* earlier;  ///< where the elements are if this evaluation only borrowed them
    bool borrowed;
    int size;

    /// Returns the capacity that the table needs.
    template <class Record>
    constexpr int store(const Record& record) {
        const vector<element>& table = record.*Member;
        size = table.size;
        borrowed = table.capacity == 0 && size > 0;
        if (borrowed) return earlier = table.data, 0;
        if (size == 0 || size > capacity) return size;
        held = room{.own = {}};
        for (int i = 0; i < size; ++i) held.own.elements[i] = table.data[i];
        return size;
    }

    template <class Record>
    constexpr void lend(Record& record) const {
        if (size > 0) (record.*Member).borrow(borrowed ? earlier : held.own.elements, size);
    }
};

template <class Record, class... Tables>
struct frozen : Tables... {
    int needed;

    static constexpr frozen from(const Record& record) {
        frozen result{};
        ((result.needed = greater_of(result.needed, result.Tables::store(record))), ...);
        return result;
    }
    constexpr Record thaw() const {
        Record record;
        (Tables::lend(record), ...);
        return record;
    }
};

// nvcc crashes if this variable's type is deduced.
template <class Step, class Frozen>
inline constexpr Frozen frozen_result = Frozen::from(Step::run());

#if defined(__CUDACC__)
// nvcc spends hundreds of bytes on each member of each element, used or not. So a first run finds the sizes.

template <auto Member>
struct table_size {
    int size;

    constexpr int store(const auto& record) { return size = (record.*Member).capacity > 0 ? (record.*Member).size : 0; }
};

template <class Step, class Record, auto... Members>
constexpr auto exact_frozen(table_list<Members...>) {
    using sizes = frozen<Record, table_size<Members>...>;
    return static_cast<frozen<
        Record, frozen_table<Members, greater_of(1, static_cast<const table_size<Members>&>(frozen_result<Step, sizes>)
                                                        .size)>...>*>(nullptr);
}

template <class Step, int>
constexpr auto result_of() {
    using record = decltype(Step::run());
    return frozen_result<Step, std::remove_pointer_t<decltype(exact_frozen<Step, record>(typename record::tables{}))>>.thaw();
}
#else
template <class Record, int Capacity, auto... Members>
auto even_frozen(table_list<Members...>) -> frozen<Record, frozen_table<Members, Capacity>...>;

template <class Record, int Capacity>
using frozen_in = decltype(even_frozen<Record, Capacity>(typename Record::tables{}));

/// The record that `Step::run()` returns, computed in a constant evaluation of its own. It runs a second time only if
/// a table outgrows `Guess`.
template <class Step, int Guess>
constexpr auto result_of() {
    using record = decltype(Step::run());
    constexpr int capacity = greater_of(Guess, frozen_result<Step, frozen_in<record, Guess>>.needed);
    return frozen_result<Step, frozen_in<record, capacity>>.thaw();
}
#endif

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
