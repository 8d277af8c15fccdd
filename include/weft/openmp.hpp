#pragma once

// An executor on OpenMP. Build with -fopenmp.

#include <omp.h>

#include <weft/weft.hpp>

namespace weft {

/// Runs a call on the host's OpenMP threads. Inside a parallel region it stays on the calling thread.
struct openmp_executor {
    int threads = 0;  ///< 0 stands for `omp_get_max_threads()`

    WEFT_INLINE int concurrency() const {
        return omp_in_parallel() != 0 ? 1 : threads > 0 ? threads : omp_get_max_threads();
    }

    WEFT_PER_ISA void run(int count, task work) const {
        // A team of one size keeps the runtime from ending and starting threads.
#pragma omp parallel for schedule(static, 1) num_threads(concurrency())
        for (int i = 0; i < count; ++i) work(i);
    }
};

}  // namespace weft
