#include <cstdio>
#include <numeric>
#include <random>
#include <weft/mpi.hpp>

#include "fashion/data.hpp"
#include "fashion/models.hpp"

// Trains the MLP for one epoch. Each rank takes its share of every batch, so any number of ranks makes the same steps.

namespace fashion {
namespace {

constexpr void train_together(mpi::communicator comm, params p, in<std::uint8_t, n, 784> images,
                              in<std::uint8_t, n> labels, in<std::int64_t, b> rows, in<float> whole_batch,
                              out<float> loss) {
    const auto logits = mlp(p, brightness(take<0>(images, rows)), true);
    const auto own = nn::cross_entropy<nn::reduction::sum>(logits, take<0>(labels, rows)) / whole_batch;
    loss = mpi::all_sum(comm, own);
    nn::adam(mpi::all_sum(comm, nn::gradients(p, own)), 1e-3);
}

void run(const char* folder, share own) {
    const data_set training = read_part(folder, "train");
    const data_set test = read_part(folder, "t10k");
    weights store;
    program<train_together> step;
    step.initialize(store, 1);

    std::vector<std::int64_t> order(training.labels.size());
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), std::mt19937(0));
    for (std::int64_t first = 0; first < std::ssize(order); first += 64) {
        const std::int64_t size = std::min<std::int64_t>(64, std::ssize(order) - first);
        const std::span rows(order.data() + first + own.begin(size), order.data() + first + own.end(size));
        float loss = 0;
        step(MPI_COMM_WORLD, store, training.pixels, training.labels, rows, static_cast<float>(size), loss);
        const std::int64_t number = first / 64 + 1;
        if (own.index == 0 && (number <= 10 || number % 100 == 0))
            std::printf("step %d: loss %.6f\n", static_cast<int>(number), loss);
    }

    std::int64_t right = 0;
    program<evaluate<mlp>>()(store, test.pixels, test.labels, right);
    if (own.index == 0)
        std::printf("accuracy=%.4f\n", static_cast<double>(right) / static_cast<double>(test.labels.size()));
}

}  // namespace
}  // namespace fashion

int main(int count, char** arguments) {
    MPI_Init(&count, &arguments);
    weft::share own;
    MPI_Comm_rank(MPI_COMM_WORLD, &own.index), MPI_Comm_size(MPI_COMM_WORLD, &own.count);
    try {
        if (count > 2 || (count == 2 && arguments[1][0] == '-'))
            throw std::runtime_error("usage: mpirun -n RANKS data_parallel [FOLDER]");
        fashion::run(count > 1 ? arguments[1] : "/usr/share/datasets/fashion-mnist", own);
    } catch (const std::exception& problem) {
        std::fprintf(stderr, "data_parallel: %s\n", problem.what());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_Finalize();
}
