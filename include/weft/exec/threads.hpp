#pragma once

#include <cfenv>
#include <weft/core/team.hpp>

namespace weft::detail::inline WEFT_ISA {

/// Beyond this, an executor's further threads are left idle.
inline constexpr int most_threads = 1024;

/// Tasks run under the caller's rounding, flushing and traps, whatever their threads have otherwise.
template <class Pool>
void launch_on(void* pool, int count, task work) {
    struct launched {
        task work;
        std::fenv_t environment;
    } all{work, {}};
    std::fegetenv(&all.environment);
    const auto run_one = [](const void* self, int index) {
        std::fenv_t own;
        std::fegetenv(&own);
        std::fesetenv(&static_cast<const launched*>(self)->environment);
        static_cast<const launched*>(self)->work(index);
        std::fesetenv(&own);
    };
    if (count == 1) work(0);
    else static_cast<Pool*>(pool)->run(count, task{run_one, &all});
}

template <class Pool>
WEFT_INLINE team team_of(Pool& pool) {
    const auto size = static_cast<int>(pool.concurrency());
    team made;
    made.size = size < 1 ? 1 : size > most_threads ? most_threads : size;
    made.launch = &launch_on<Pool>;
    made.pool = const_cast<void*>(static_cast<const void*>(&pool));
    return made;
}

}  // namespace weft::detail::inline WEFT_ISA
