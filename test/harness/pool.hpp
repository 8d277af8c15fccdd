#pragma once

#include <thread>
#include <vector>
#include <weft/weft.hpp>

namespace harness {

/// An executor that starts a thread for each task, the last one first, and counts how often it is used.
struct counting_pool {
    int threads;
    int launches = 0;

    [[nodiscard]] int concurrency() const { return threads; }

    void run(int count, weft::task work) {
        launches += count <= threads ? 1 : 1'000'000;
        std::vector<std::thread> all;
        for (int i = count - 1; i >= 0; --i) all.emplace_back(work, i);
        for (std::thread& each : all) each.join();
    }
};

}  // namespace harness
