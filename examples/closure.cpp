#include <omp.h>

#include <array>
#include <bit>
#include <cfenv>
#include <cstdio>
#include <vector>
#include <weft/nn.hpp>

// A learnt closure in a model whose columns come in chunks, as an atmosphere's do. A chunk has room for 16 columns, and
// only the first `ncol` hold numbers.

using namespace weft;

constexpr auto ncol = dim<"ncol">;
constexpr int room = 16;
constexpr int inputs = 40;
constexpr int outputs = 20;

constexpr void closure(params p, in<double, ncol, inputs, col_major> state,
                       out<double, ncol, outputs, col_major> tendency,
                       out<double, ncol, outputs, inputs, col_major> sensitivity) {
    const auto first = tanh(nn::linear<128>(p / "fc1", cast<float>(state)));
    const auto second = tanh(nn::linear<128>(p / "fc2", first));
    const auto y = cast<double>(nn::linear<outputs>(p / "fc3", second));
    tendency = y;
    sensitivity = jacobian(y, state);
}

/// Fortran would declare `state(room, inputs)`, and so on.
struct chunk {
    int columns;
    double state[inputs][room];
    double tendency[outputs][room];
    double sensitivity[inputs][outputs][room];

    /// Equal columns have equal numbers in every chunk, and the padding is a NaN that traps when it is used.
    explicit chunk(int count) : columns(count) {
        std::fill_n(&state[0][0], inputs * room, __builtin_nans(""));
        std::fill_n(&tendency[0][0], outputs * room, __builtin_nans(""));
        std::fill_n(&sensitivity[0][0][0], inputs * outputs * room, __builtin_nans(""));
        for (int k = 0; k < inputs; ++k)
            for (int i = 0; i < count; ++i) state[k][i] = std::sin(3.0 * k + i);
    }

    status apply(program<closure>& run, const weights& shared) {
        return run.try_run(shared, view(&state[0][0], {columns, inputs}, {1, room}),
                           view(&tendency[0][0], {columns, outputs}, {1, room}),
                           view(&sensitivity[0][0][0], {columns, outputs, inputs}, {1, room, room * outputs}));
    }
};

/// The number of results that are not bit for bit those of the full chunk, or in the padding those of the empty one.
int count_differences(const chunk& each, const chunk& full, const chunk& empty) {
    int count = 0;
    for (int i = 0; i < room; ++i) {
        const chunk& wanted = i < each.columns ? full : empty;
        const auto differs = [](double a, double b) {
            return std::bit_cast<std::int64_t>(a) != std::bit_cast<std::int64_t>(b) ? 1 : 0;
        };
        for (int j = 0; j < outputs; ++j) {
            count += differs(each.tendency[j][i], wanted.tendency[j][i]);
            for (int k = 0; k < inputs; ++k) count += differs(each.sensitivity[k][j][i], wanted.sensitivity[k][j][i]);
        }
    }
    return count;
}

/// The largest error of the Jacobian against central differences.
double jacobian_error(const chunk& full, const weights& shared) {
    program<closure> run;
    double error = 0;
    for (int k = 0; k < inputs; ++k) {
        std::vector<chunk> moved(2, full);
        for (int i = 0; i < room; ++i) moved[0].state[k][i] += 0.01, moved[1].state[k][i] -= 0.01;
        if (!moved[0].apply(run, shared) || !moved[1].apply(run, shared)) return INFINITY;
        for (int j = 0; j < outputs; ++j)
            for (int i = 0; i < room; ++i)
                error = std::max(error, std::abs((moved[0].tendency[j][i] - moved[1].tendency[j][i]) / 0.02 -
                                                 full.sensitivity[k][j][i]));
    }
    return error;
}

int main() {
    weights shared;
    program<closure>::initialize(shared, 1);  // a model would load trained weights
    std::vector<chunk> chunks;
    chunks.reserve(64);
    for (int i = 0; i < 64; ++i) chunks.emplace_back(std::array{16, 0, 1, 13}[static_cast<std::size_t>(i % 4)]);

    int refused = 0;
#pragma omp parallel reduction(+ : refused)
    {
        feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
        program<closure> run;
        run.reserve(given(ncol, room));
#pragma omp for schedule(dynamic)
        for (std::size_t i = 0; i < chunks.size(); ++i) refused += chunks[i].apply(run, shared) ? 0 : 1;
    }

    int differences = 0;
    const chunk untouched(0);
    for (const chunk& each : chunks) differences += count_differences(each, chunks[0], untouched);
    const double error = jacobian_error(chunks[0], shared);
    std::printf(
        "%zu chunks on %d threads: %d refused, %d results depend on ncol, the Jacobian is within %.1e of differences\n",
        chunks.size(), omp_get_max_threads(), refused, differences, error);
    return refused == 0 && differences == 0 && error < 1e-4 ? 0 : 1;
}
