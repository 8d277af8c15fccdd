#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/support/diagnostic.hpp>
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

/// Any table of a graph that a compiler can evaluate at all fits in this, so no step has to run twice.
inline constexpr int ample_capacity = 1 << 16;

/// The room that a table gets at first. Without optimisation g++ puts even unused constants of internal linkage in the
/// object file, spare room and all, so there it is only what is `expected`.
constexpr int first_capacity([[maybe_unused]] int expected) {
#if WEFT_DETAIL_GCC && !defined(__OPTIMIZE__)
    return expected;
#else
    return ample_capacity;
#endif
}

/// A table of such elements needs no more room than this. A type whose default member initialisers read each other has
/// to state a small number, since g++ then builds every element of an array one by one.
template <class T>
inline constexpr int most_entries = INT32_MAX;

/// g++ pays nothing for the other elements of an array that are never assigned. clang pays for each.
inline constexpr int least_capacity = WEFT_DETAIL_GCC > 0 ? ample_capacity : 64;

/// Room for up to `Capacity` elements. Of its nested arrays, only the smallest that holds them comes to life.
template <class T, int Capacity>
struct room {
    static constexpr bool is_smallest = Capacity <= least_capacity;

    union arrays {
        bool is_unused;
        exact_table<T, Capacity> whole;
        std::conditional_t<is_smallest, bool, room<T, Capacity / 4>> part;
    } held;

    /// Returns where `count` elements go.
    constexpr T* open(int count) {
        if constexpr (!is_smallest) {
            if (count <= Capacity / 4) {
                held = arrays{.part = {}};
                return held.part.open(count);
            }
        }
        held = arrays{.whole = {}};
        return held.whole.elements;
    }

    constexpr const T* elements(int count) const {
        if constexpr (!is_smallest)
            if (count <= Capacity / 4) return held.part.elements(count);
        return held.whole.elements;
    }
};

/// One table of a record.
template <class T, int Wanted>
struct frozen_elements {
    static constexpr int capacity = lesser(most_entries<T>, Wanted);

    room<T, capacity> own;
    const T* earlier;  ///< where the elements are if this evaluation only borrowed them
    bool borrowed;
    int size;

    /// Returns the capacity that the table needs.
    constexpr int store(const vector<T>& table) {
        size = table.size;
        borrowed = table.capacity == 0 && size > 0;
        if (borrowed) earlier = table.data;
        if (borrowed || size == 0) return 0;
        if (size > capacity) return size;
        T* const to = own.open(size);
        const T* const from = table.data;
        for (int i = 0, count = size; i < count; ++i) to[i] = from[i];
        return size;
    }

    constexpr void lend(vector<T>& table) const {
        if (size > 0) table.borrow(borrowed ? earlier : own.elements(size), size);
    }
};

template <auto Member, int Wanted>
struct frozen_table {
    static constexpr auto member = Member;
    frozen_elements<decltype(element_of_table(Member)), Wanted> table;
};

template <class Record, class... Tables>
struct frozen : Tables... {
    int needed = 0;

    // g++ would copy every element twice more, if a function returned this.
    constexpr explicit frozen(const Record& record) : Tables{}... {
        ((needed = greater_of(needed, Tables::table.store(record.*Tables::member))), ...);
    }

    constexpr Record thaw() const {
        Record record;
        (Tables::table.lend(record.*Tables::member), ...);
        return record;
    }
};

// nvcc crashes if this variable's type is deduced. clang quotes its line, and would not name the flag otherwise.
template <class Step, class Frozen>
inline constexpr Frozen frozen_result{Step::run()};  // any step limit: -fconstexpr-steps

inline constexpr fault reported_fault{.why = reason::already_reported};

/// Stands in for the result of a step after an error that has stopped all planning.
template <class Record>
constexpr Record stopped_result() {
    Record record;
    if constexpr (requires { record.faults; }) record.faults.borrow(&reported_fault, 1);
    return record;
}

#if defined(__CUDACC__)
// nvcc spends hundreds of bytes on each member of each element, used or not. So a first run finds the sizes.

struct owned_size {
    int size;

    constexpr int store(const auto& elements) { return size = elements.capacity > 0 ? elements.size : 0; }
};

template <auto Member>
struct table_size {
    static constexpr auto member = Member;
    owned_size table;
};

template <class Step, class Record, auto... Members>
constexpr auto exact_frozen(table_list<Members...>) {
    using sizes = frozen<Record, table_size<Members>...>;
    return static_cast<frozen<
        Record, frozen_table<Members, greater_of(1, static_cast<const table_size<Members>&>(frozen_result<Step, sizes>)
                                                        .table.size)>...>*>(nullptr);
}

template <class Step, int>
constexpr auto result_of() {
    using record = decltype(Step::run());
    if constexpr (has_stopped<Step>) return stopped_result<record>();
    else
        return frozen_result<Step, std::remove_pointer_t<decltype(exact_frozen<Step, record>(typename record::tables{}))>>.thaw();
}
#else
template <class Record, int Capacity, auto... Members>
auto even_frozen(table_list<Members...>) -> frozen<Record, frozen_table<Members, Capacity>...>;

/// A class, since an alias would spell out every table in an error.
template <class Record, int Capacity>
struct frozen_in : decltype(even_frozen<Record, Capacity>(typename Record::tables{})) {
    constexpr explicit frozen_in(const Record& record) : frozen_in::frozen(record) {}
};

/// The record that `Step::run()` returns, computed in a constant evaluation of its own. It runs a second time only if
/// a table outgrows its `first_capacity`. If the compiler rejects the evaluation, that is the last error: the variable
/// is then no constant, which costs nothing to ask.
template <class Step, int Expected, int Capacity = first_capacity(Expected)>
constexpr auto result_of() {
    using record = decltype(Step::run());
    using stored = frozen_in<record, Capacity>;
    if constexpr (!has_stopped<Step>) {
        // The error comes from here, and not from the longer line below.
        static_cast<void>(&frozen_result<Step, stored>);
    }
    if constexpr (has_stopped<Step>) {
        return stopped_result<record>();
    } else if constexpr (!requires { typename std::integral_constant<int, frozen_result<Step, stored>.needed>; }) {
        static_assert(set_stop<Step>);
        return stopped_result<record>();
    } else if constexpr (frozen_result<Step, stored>.needed > Capacity) {
        return result_of<Step, Expected, frozen_result<Step, stored>.needed>();
    } else {
        return frozen_result<Step, stored>.thaw();
    }
}
#endif

template <class T, int Size>
struct exact_copy : exact_table<T, Size> {
    constexpr explicit exact_copy(const T* from) : exact_table<T, Size>{} {
        for (int i = 0; i < Size; ++i) this->elements[i] = from[i];
    }
};

/// One table of `Source::get()` in an array of its exact size, fit to be kept in the binary.
template <class Source, auto Member>
inline constexpr exact_copy<decltype(element_of_table(Member)), (Source::get().*Member).size> kept_table{
    (Source::get().*Member).data};

/// A record that borrows the listed tables of `Source::get()` from exact copies, and leaves the others empty.
template <class Source, auto... Members>
constexpr auto keep(table_list<Members...>) {
    const auto whole = Source::get();
    decltype(Source::get()) record;
    ((record.*Members).borrow(kept_table<Source, Members>.elements, (whole.*Members).size), ...);
    return record;
}

}  // namespace weft::detail
