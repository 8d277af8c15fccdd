#pragma once

#include <fftw3.h>

#include <map>
#include <memory>
#include <mutex>
#include <type_traits>
#include <weft/kernels/fft/problem.hpp>
#include <weft/support/config.hpp>

// FFTW's plans, which all programs of a process share, as they share its planner.

namespace weft::detail {

/// FFTW lets one thread at a time make or destroy a plan.
inline std::recursive_mutex fftw_planner_lock;

inline namespace WEFT_ISA {

/// All that a plan depends on.
struct fftw_problem {
    fourier kind;
    fourier_axes axes;
    fourier_axis batch;
    std::uintptr_t misalignments[2];

    auto operator<=>(const fftw_problem&) const = default;
};

/// The function of FFTW for the precision `Real`. A program links only the library of the one that it uses.
#define WEFT_FFTW(name) \
    [] { \
        if constexpr (std::is_same_v<Real, float>) return fftwf_##name; \
        else return fftw_##name; \
    }()

template <class Real>
class fftw_transform {
public:
    /// FFTW only estimates, so it neither times anything nor touches the arrays.
    fftw_transform(const fftw_problem& problem, void* from, void* to) : kind_(problem.kind) {
        const auto described = [](fourier_axis axis) {
            return fftw_iodim64{.n = axis.length, .is = axis.from, .os = axis.to};
        };
        fftw_iodim64 axes[max_rank];
        const int rank = problem.axes.rank;
        for (int a = 0; a < rank; ++a) axes[a] = described(problem.axes.at[a]);
        const fftw_iodim64 batch = described(problem.batch);
        constexpr unsigned flags = FFTW_ESTIMATE | FFTW_PRESERVE_INPUT;
        if (kind_ == fourier::to_half)
            plan_ = WEFT_FFTW(plan_guru64_dft_r2c)(rank, axes, 1, &batch, reals(from), pairs(to), flags);
        else if (kind_ == fourier::from_half)
            plan_ = WEFT_FFTW(plan_guru64_dft_c2r)(rank, axes, 1, &batch, pairs(from), reals(to), flags);
        else
            plan_ = WEFT_FFTW(plan_guru64_dft)(rank, axes, 1, &batch, pairs(from), pairs(to),
                                               kind_ == fourier::forward ? FFTW_FORWARD : FFTW_BACKWARD, flags);
    }

    fftw_transform(const fftw_transform&) = delete;
    fftw_transform& operator=(const fftw_transform&) = delete;

    ~fftw_transform() {
        const std::lock_guard lock(fftw_planner_lock);
        if (plan_ != nullptr) WEFT_FFTW(destroy_plan)(plan_);
    }

    /// Any number of threads may call it. Returns false if the library has no plan.
    bool run(void* from, void* to) const {
        if (plan_ == nullptr) return false;
        if (kind_ == fourier::to_half) WEFT_FFTW(execute_dft_r2c)(plan_, reals(from), pairs(to));
        else if (kind_ == fourier::from_half) WEFT_FFTW(execute_dft_c2r)(plan_, pairs(from), reals(to));
        else WEFT_FFTW(execute_dft)(plan_, pairs(from), pairs(to));
        return true;
    }

    /// The plan for a problem, which is made when it is first asked for. The cache outlives `main`, since the host may
    /// have called `fftw_cleanup` by then.
    static std::shared_ptr<const fftw_transform> of(const fftw_problem& problem, void* from, void* to) {
        constexpr std::size_t most_plans = 1024;
        const std::lock_guard lock(fftw_planner_lock);
        static auto& cache = *new std::map<fftw_problem, std::shared_ptr<const fftw_transform>>;
        if (const auto known = cache.find(problem); known != cache.end()) return known->second;
        if (cache.size() == most_plans) cache.clear();
        return cache[problem] = std::make_shared<const fftw_transform>(problem, from, to);
    }

private:
    static Real* reals(void* at) { return static_cast<Real*>(at); }
    static auto pairs(void* at) { return static_cast<Real(*)[2]>(at); }

    fourier kind_;
    std::conditional_t<std::is_same_v<Real, float>, fftwf_plan, fftw_plan> plan_ = nullptr;
};

#undef WEFT_FFTW

}  // namespace WEFT_ISA
}  // namespace weft::detail
