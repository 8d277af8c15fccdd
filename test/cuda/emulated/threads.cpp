#include <cuda_runtime.h>
#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <random>

// Blocks and their threads. Each thread is a fiber that runs until it has to wait. Blocks, warps and threads take
// their turns in a random order, and a warp runs on alone until a barrier, so that a missing one shows.

namespace weft::detail::gpu {
alignas(16) std::int64_t shared_memory[6144];
}

dim3 threadIdx, blockIdx, blockDim;

namespace {

enum class state { ready, at_shuffle, at_barrier, done };

struct fiber_state {
    boost::context::fiber own;
    boost::context::fiber scheduler;
    state is = state::done;
    long long value = 0;
    int bit = 0;
    long long steps = 0;
};

constexpr unsigned warp_size = 32;

// Never destroyed: that would unwind the fibers, behind the sanitizer's back.
fiber_state* const fibers = new fiber_state[256];
const std::function<void()>* code = nullptr;
std::minstd_rand chance;
long long steps_so_far = 0;  ///< of the host and all threads

void wait_in(state now) {
    fiber_state& self = fibers[threadIdx.x];
    self.is = now;
    self.scheduler = std::move(self.scheduler).resume();
}

void resume(unsigned number) {
    fiber_state& it = fibers[number];
    threadIdx = number;
    if (!it.own)
        it.own = boost::context::fiber(std::allocator_arg, boost::context::fixedsize_stack(1 << 18),
                                       [&it](boost::context::fiber&& back) {
                                           for (it.scheduler = std::move(back);; wait_in(state::done)) (*code)();
                                           return std::move(it.scheduler);
                                       });
    const long long before = steps_so_far;
    it.own = std::move(it.own).resume();
    it.steps += steps_so_far - before;
    emulated::most_steps = std::max(emulated::most_steps, it.steps);
    if (it.is == state::done) it.steps = 0;
}

unsigned count(unsigned first, unsigned end, state wanted) {
    return static_cast<unsigned>(
        std::count_if(fibers + first, fibers + end, [=](const fiber_state& each) { return each.is == wanted; }));
}

/// Until all its threads are done or at a barrier.
void run_warp(unsigned first) {
    for (;;) {
        const auto twist = static_cast<unsigned>(chance() % warp_size);
        for (unsigned lane = 0; lane < warp_size; ++lane)
            if (fibers[first + (lane ^ twist)].is == state::ready) resume(first + (lane ^ twist));
        const unsigned waiting = count(first, first + warp_size, state::at_shuffle);
        if (waiting == 0) return;
        if (waiting < warp_size) emulated::device.hang = "a part of a warp shuffles";
        long long given[warp_size];
        for (unsigned lane = 0; lane < warp_size; ++lane) given[lane] = fibers[first + lane].value;
        for (unsigned lane = 0; lane < warp_size; ++lane)
            if (fiber_state& it = fibers[first + lane]; it.is == state::at_shuffle)
                it.value = given[lane ^ static_cast<unsigned>(it.bit)], it.is = state::ready;
    }
}

std::vector<unsigned> in_any_order(unsigned size) {
    std::vector<unsigned> all(size);
    std::iota(all.begin(), all.end(), 0U);
    std::shuffle(all.begin(), all.end(), chance);
    return all;
}

void run_block(unsigned size) {
    for (unsigned waiting = size; waiting > 0; waiting = count(0, size, state::at_barrier)) {
        if (waiting < size) emulated::device.hang = "a part of a block waits at a barrier";
        for (unsigned t = 0; t < size; ++t)
            if (waiting == size || fibers[t].is == state::at_barrier) fibers[t].is = state::ready;
        for (const unsigned warp : in_any_order((size + warp_size - 1) / warp_size)) run_warp(warp * warp_size);
    }
}

}  // namespace

void __syncthreads() {
    wait_in(state::at_barrier);
}  // NOLINT(bugprone-reserved-identifier, readability-identifier-naming)

long long emulated::most_steps = 0;

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" void __sanitizer_cov_trace_pc() { ++steps_so_far; }

void __nanosleep(unsigned) {  // NOLINT(bugprone-reserved-identifier, readability-identifier-naming)
    std::fputs("a thread waits for a block that has not started\n", stderr);
    std::abort();
}

long long emulated::shuffle(long long value, int bit) {
    fiber_state& self = fibers[threadIdx.x];
    self.value = value, self.bit = bit;
    wait_in(state::at_shuffle);
    return self.value;
}

void emulated::run_grid(const cudaLaunchConfig_t& config, const std::function<void()>& thread) {
    using weft::detail::gpu::shared_memory;
    code = &thread, blockDim = config.blockDim;
    ASAN_POISON_MEMORY_REGION(shared_memory, sizeof shared_memory);
    ASAN_UNPOISON_MEMORY_REGION(shared_memory, config.dynamicSmemBytes);
    for (const unsigned block : in_any_order(config.gridDim.x)) {
        std::memset(shared_memory, 0xff, config.dynamicSmemBytes);
        blockIdx = block;
        run_block(config.blockDim.x);
    }
}
