#pragma once

#include <atomic>
#include <bit>
#include <limits>
#include <weft/core/sink.hpp>
#include <weft/core/team.hpp>
#include <weft/kernels/fft/fftw.hpp>
#include <weft/support/vector.hpp>

// Cuts a batch of transforms into chunks, each of which is one call of FFTW. The chunks do not depend on the threads,
// so neither do the bits.

namespace weft::detail::inline WEFT_ISA {

/// A chunk has so many elements, and so many transforms, which FFTW may take a vector at a time.
inline constexpr std::int64_t least_chunk_elements = 1 << 16;
inline constexpr std::int64_t least_chunk_transforms = 16;

/// The axes outside the mask `transformed`, with those that are contiguous as one. The last has the least stride.
template <class Result, class Operand>
fourier_axes batch_of(const Result& y, const Operand& x, unsigned transformed) {
    fourier_axes batch;
    for (int a = 0; a < Result::rank; ++a) {
        if ((transformed >> a & 1) != 0 || y.extent(a) == 1) continue;
        const fourier_axis next{.length = y.extent(a), .from = x.stride(a), .to = y.stride(a)};
        fourier_axis* const outer = batch.rank > 0 ? &batch.at[batch.rank - 1] : nullptr;
        if (outer != nullptr && outer->from == next.from * next.length && outer->to == next.to * next.length)
            *outer = {.length = outer->length * next.length, .from = next.from, .to = next.to};
        else batch.at[batch.rank++] = next;
    }
    batch.rank = greater_of(batch.rank, 1);
    fourier_axis& last = batch.at[batch.rank - 1];
    for (int a = 0; a < batch.rank; ++a)
        if (batch.at[a].to * batch.at[a].to < last.to * last.to) std::swap(batch.at[a], last);
    return batch;
}

/// Returns false if the library has refused the problem.
template <class From, class To>
bool run_chunks(fourier kind, const fourier_axes& axes, const fourier_axes& batch, const From* x, To* y,
                const teamwork<>& work) {
    using transform = fftw_transform<part_t<To>>;
    const fourier_axis inner = batch.at[batch.rank - 1];
    const std::int64_t size = axes.elements();
    const std::int64_t most = greater_of(least_chunk_elements / size, least_chunk_transforms);
    const std::int64_t per_row = (inner.length + most - 1) / most;
    const std::int64_t chunks = batch.elements() / inner.length * per_row;
    const auto levels = static_cast<double>(std::bit_width(static_cast<std::uint64_t>(size)));
    std::atomic<bool> is_done = true;
    work.split(static_cast<double>(batch.elements() * size) * levels, [&](share mine, auto) {
        fftw_problem known{};
        std::shared_ptr<const transform> plan;
        for (std::int64_t chunk = mine.begin(chunks); chunk < mine.end(chunks); ++chunk) {
            const std::int64_t first = chunk % per_row * most;
            // FFTW's signatures lack a `const`, and its plans are told to preserve their input.
            From* from = const_cast<From*>(x) + first * inner.from;
            To* to = y + first * inner.to;
            for (std::int64_t a = batch.rank - 2, rest = chunk / per_row; a >= 0; rest /= batch.at[a--].length) {
                from += rest % batch.at[a].length * batch.at[a].from;
                to += rest % batch.at[a].length * batch.at[a].to;
            }
            const fftw_problem problem{
                .kind = kind,
                .axes = axes,
                .batch = {.length = lesser(most, inner.length - first), .from = inner.from, .to = inner.to},
                .misalignments = {reinterpret_cast<std::uintptr_t>(from) % 64,
                                  reinterpret_cast<std::uintptr_t>(to) % 64}};
            if (!plan || problem != known) plan = transform::of(problem, from, to);
            known = problem;
            if (!plan->run(from, to)) is_done = false;
        }
    });
    return is_done;
}

template <fourier Kind, int... Axes>
struct fourier_cpu {
    template <class Result>
    static void run(Result y, auto x, const teamwork<>& work) {
        if (y.size() == 0) return;
        if (x.size() == 0) return y.clear();
        const fourier_axes axes{.rank = sizeof...(Axes),
                                .at = {{.length = Kind == fourier::to_half ? x.extent(Axes) : y.extent(Axes),
                                        .from = x.stride(Axes),
                                        .to = y.stride(Axes)}...}};
        if (run_chunks(Kind, axes, batch_of(y, x, ((1U << Axes) | ...)), x.data(), y.data(mode::write{}), work)) return;
        y.for_each_index(
            [&](auto... i) { y(i...) = std::numeric_limits<part_t<typename Result::value_type>>::quiet_NaN(); });
    }
};

}  // namespace weft::detail::inline WEFT_ISA
