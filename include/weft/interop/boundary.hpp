#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <new>
#include <string_view>
#include <weft/core/store_access.hpp>

// What crosses between C and C++. Nothing here depends on the instruction set, since all variants of a graph share it.

namespace weft::detail::c {

/// The generated header and module repeat these numbers.
enum code : int { ok, refused, null_pointer, no_memory, exception };

template <class T, std::size_t Rank>
struct array {
    T* data;
    std::int64_t extents[Rank];
    std::int64_t strides[Rank];
};

/// The part that every handle has.
struct handle {
    char last_message[512];
};

/// Where a graph runs, and where a store has a copy of its weights.
enum class side : unsigned char { neither, host, device };

struct store : handle {
    WEFT_INLINE store() : handle{} {}
    WEFT_INLINE ~store() = default;

    weights tensors;
    std::shared_ptr<void> on_device;       ///< a `device_weights`, from the first upload on
    std::atomic<side> newer = side::host;  ///< the copy that has changed since the last upload or download
};

/// One graph, built for one instruction set. `Parameters` are those of its `run` in C.
template <class... Parameters>
struct entry_points {
    const char* instruction_set;
    int (*create)(handle**);
    void (*destroy)(handle*);
    int (*reserve)(handle*, const std::int64_t*);
    int (*initialize)(handle*, store*, int, std::uint64_t, const std::int64_t*, int, const char* const*);
    int (*run)(handle*, Parameters...);
    int (*set_stream)(handle*, void*);
    int (*synchronize)(handle*);
};

}  // namespace weft::detail::c

namespace weft::detail::c::inline WEFT_ISA {

inline int fail(handle& self, code why, std::string_view words) {
    self.last_message[words.copy(self.last_message, sizeof self.last_message - 1)] = 0;
    return why;
}

inline int code_of(handle& self, const status& outcome) {
    return outcome.ok() ? ok : fail(self, refused, outcome.message());
}

inline const char* message_of(const handle* self) {
    return self != nullptr ? self->last_message : "weft: the handle is null";
}

/// Runs `action`, which returns a code, and turns what it throws into one.
template <class Action>
int guarded(handle* self, Action action) {
    if (self == nullptr) return null_pointer;
#if defined(__cpp_exceptions)
    try {
        return action();
    } catch (const std::bad_alloc&) {
        return fail(*self, no_memory, "weft: there is no memory");
    } catch (const std::exception& thrown) {
        return fail(*self, exception, thrown.what());
    } catch (...) {
        return fail(*self, exception, "weft: an operation threw an exception");
    }
#else
    return action();
#endif
}

template <class Made, class Handle>
int create(Handle** result) {
    if (result == nullptr) return null_pointer;
    *result = new (std::nothrow) Made();
    return *result != nullptr ? ok : no_memory;
}

}  // namespace weft::detail::c::inline WEFT_ISA
