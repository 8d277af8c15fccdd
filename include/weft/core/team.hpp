#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <weft/core/bad_index.hpp>
#include <weft/core/view.hpp>
#include <weft/support/config.hpp>

namespace weft {

/// What an executor runs. It can be copied, and called from any thread.
struct task {
    void (*function)(const void*, int);
    const void* argument;

    WEFT_INLINE void operator()(int index) const { function(argument, index); }
};

/// A pool of threads that the caller owns. `run(count, f)` calls `f(i)` once for each `i` below `count`, in any order
/// and on any threads, and returns when all have. `count` is never above `concurrency()`.
template <class Pool>
concept executor = requires(Pool& pool, task f) {
    { pool.concurrency() } -> std::convertible_to<int>;
    pool.run(2, f);
};

/// Part `index` of `count`.
struct share {
    int index = 0;
    int count = 1;

    /// Where this part of `total` items starts.
    WEFT_INLINE constexpr std::int64_t begin(std::int64_t total) const {
        return total / count * index + total % count * index / count;
    }

    /// Where the next part starts.
    WEFT_INLINE constexpr std::int64_t end(std::int64_t total) const { return share{index + 1, count}.begin(total); }
};

}  // namespace weft

namespace weft::detail {

/// A call that has returned before the margins of its result have arrived.
struct transit {
    void (*finish)(void*) = nullptr;  ///< waits for all that `owner` has under way
    void* owner = nullptr;
    int margin[max_rank]{};
};

/// Where a call prints. Without `write` that is the standard output.
struct text_output {
    void (*write)(void* stream, const char* line) = nullptr;
    void* stream = nullptr;
};

/// The threads of a call, and what else a kernel may need of it.
struct team {
    int size = 1;
    void (*launch)(void* pool, int count, task) = nullptr;
    void* pool = nullptr;
    std::byte* scratch = nullptr;  ///< `scratch_bytes` for each thread
    std::int64_t scratch_bytes = 0;
    const text_output* output = nullptr;  ///< null unless the plan prints
    transit* pending = nullptr;           ///< where an asynchronous kernel may leave unfinished work
    const call_site* site = nullptr;      ///< null outside a plan

    double least_work = 0;  ///< for which a further thread pays off, as the target has it

    WEFT_INLINE constexpr team() = default;

    WEFT_INLINE int threads_for(double work) const {
        return work >= least_work * size ? size : work < 2 * least_work ? 1 : static_cast<int>(work / least_work);
    }

    template <class Function>
    WEFT_INLINE void run(int count, const Function& f) const {
        launch(pool, count, {[](const void* self, int index) { (*static_cast<const Function*>(self))(index); }, &f});
    }
};

/// Lets weft's own kernels look into a `teamwork`.
struct teamwork_access {
    WEFT_INLINE static bool is_in_plan(const auto& work) { return work.team_.site != nullptr; }
    WEFT_INLINE static const target_record* machine(const auto& work) { return work.team_.site->machine; }
    WEFT_INLINE static const call_site& site(const auto& work) { return *work.team_.site; }
};

}  // namespace weft::detail

namespace weft::inline WEFT_ISA {

/// The last argument of a kernel that `shares_work`, in the place of its scratch.
template <class T = std::byte>
class teamwork {
public:
    WEFT_INLINE teamwork(const detail::team& threads, std::span<T> scratch) : team_(threads), scratch_(scratch) {}

    /// Calls `f(share, scratch)` once for each share, perhaps at the same time. `work` is the rough number of
    /// operations on elements, and decides how many shares there are. `f` must not throw.
    template <class Function>
    WEFT_INLINE void split(double work, const Function& f) const {
        const int count = team_.threads_for(work);
        if (count == 1) return f(share{}, scratch_);
        team_.run(count, [&](int index) {
            f(share{index, count},
              std::span(reinterpret_cast<T*>(team_.scratch + index * team_.scratch_bytes), scratch_.size()));
        });
    }

private:
    friend detail::teamwork_access;

    const detail::team& team_;
    std::span<T> scratch_;
};

}  // namespace weft::inline WEFT_ISA
