#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <numeric>
#include <random>
#include <sstream>
#include <weft/io.hpp>

#include "curve.hpp"
#include "data.hpp"
#include "models.hpp"

namespace fashion {

/// Trains a model, and saves a checkpoint and the loss curve after each epoch.
template <auto Model>
class trainer {
public:
    /// Resumes from `stem`.safetensors if that exists.
    trainer(const data_set& training, const data_set& test, const std::string& stem)
        : training_(training), test_(test), stem_(stem) {
        step_.initialize(store_, 1);
        step_.reserve(given(b, batch), given(n, training.labels.size()));
        if (std::filesystem::exists(checkpoint())) resume();
        constexpr auto figures = plan<train<Model>>;
        std::printf("a step: %d nodes, %d kernels, %d temporaries, %zu bytes of workspace\n", figures.nodes,
                    figures.kernels, figures.temporaries, step_.workspace().size());
    }

    void run(int epochs) {
        while (epoch_ < epochs) {
            const auto start = std::chrono::steady_clock::now();
            const double loss = run_epoch(epochs);
            const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
            std::printf("epoch %d/%d: loss %.4f, test accuracy %.2f%%, in %.3f s\n", ++epoch_, epochs, loss,
                        100 * accuracy(), time.count());
            std::fflush(stdout);
            save();
        }
        std::printf("saved as %s and %s.svg\naccuracy=%.4f\n", checkpoint().c_str(), stem_.c_str(), accuracy());
    }

private:
    static constexpr std::size_t batch = 64;
    static constexpr std::size_t points_per_epoch = 40;

    [[nodiscard]] std::string checkpoint() const { return stem_ + ".safetensors"; }

    void resume() {
        file_metadata notes = load_safetensors(store_, checkpoint());
        if (!(std::istringstream(notes["epoch"]) >> epoch_) || epoch_ < 1)
            throw std::runtime_error(checkpoint() + ": its metadata gives no epoch to resume from");
        std::istringstream points(notes["losses"]);
        for (std::string each; points >> each;) losses_.push_back(std::strtod(each.c_str(), nullptr));
        std::printf("resuming from %s after epoch %d\n", checkpoint().c_str(), epoch_);
    }

    void save() const {
        std::string points;
        for (const double loss : losses_) points += std::to_string(loss) + ' ';
        save_safetensors(store_, checkpoint(), {{"epoch", std::to_string(epoch_)}, {"losses", points}});
        save_curve(stem_ + ".svg", losses_, epoch_);
    }

    /// Returns the mean loss. The order of the images depends on the epoch alone, so a resumed run repeats it.
    double run_epoch(int epochs) {
        std::vector<std::int64_t> order(training_.labels.size());
        std::iota(order.begin(), order.end(), 0);
        std::shuffle(order.begin(), order.end(), std::mt19937(static_cast<unsigned>(epoch_)));
        const std::size_t steps = (order.size() + batch - 1) / batch;
        const std::size_t points = std::min(steps, points_per_epoch);
        double total = 0;
        for (std::size_t point = 1, i = 0; point <= points; ++point) {
            const std::size_t first = i;
            double stretch = 0;
            for (float loss = 0; i < steps * point / points; ++i, stretch += loss) {
                const auto rows = std::span(order).subspan(i * batch, std::min(batch, order.size() - i * batch));
                step_(store_, training_.pixels, training_.labels, rows, loss);
            }
            total += stretch, losses_.push_back(stretch / static_cast<double>(i - first));
            show_progress(epochs, static_cast<int>(point), static_cast<int>(points));
        }
        return total / static_cast<double>(steps);
    }

    void show_progress(int epochs, int done, int all) const {
        if (isatty(STDERR_FILENO) == 0) return;
        if (done == all) std::fputs("\r\033[K", stderr);
        else
            std::fprintf(stderr, "\repoch %d/%d [%-*s] loss %.4f", epoch_ + 1, epochs, all,
                         std::string(static_cast<std::size_t>(done), '#').c_str(), losses_.back());
    }

    double accuracy() {
        std::int64_t right = 0;
        for (std::size_t first = 0; first < test_.labels.size(); first += batch) {
            const std::size_t count = std::min(batch, test_.labels.size() - first);
            evaluate_(store_, std::span(test_.pixels).subspan(first * image_size, count * image_size),
                      std::span(test_.labels).subspan(first, count), right);
        }
        return static_cast<double>(right) / static_cast<double>(test_.labels.size());
    }

    const data_set& training_;
    const data_set& test_;
    std::string stem_;
    weights store_;
    program<train<Model>> step_;
    program<evaluate<Model>> evaluate_;
    int epoch_ = 0;
    std::vector<double> losses_;
};

}  // namespace fashion
