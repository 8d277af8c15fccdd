#include <algorithm>
#include <cmath>
#include <cstdio>

#include "effect.hpp"

// Streams a chirp through the effect in uneven blocks, and compares that with one long run. It is built with
// -fno-exceptions and -fno-rtti, and has no use for the heap.

int main() {
    static char line[256];
    std::setvbuf(stdout, line, _IOLBF, sizeof line);

    constexpr std::size_t length = audio::effect::longest_block;
    static float dry[length], at_once[length], streamed[length];
    for (std::size_t i = 0; i < length; ++i) dry[i] = std::sin(static_cast<float>(i * i) * 1e-4F);

    static audio::effect whole, stream;
    bool ok = whole(dry, at_once).ok();
    constexpr std::size_t blocks[] = {64, 17, 1, 512};
    for (std::size_t first = 0, turn = 0; first < length; first += blocks[turn++ % 4]) {
        const std::size_t count = std::min(blocks[turn % 4], length - first);
        ok = stream({dry + first, count}, {streamed + first, count}).ok() && ok;
    }

    float difference = 0;
    for (std::size_t i = 0; i < length; ++i) {
        difference = std::max(difference, std::abs(streamed[i] - at_once[i]));
        ok = ok && std::isfinite(streamed[i] - at_once[i]);
    }
    const auto [low, high] = std::ranges::minmax(at_once);
    std::printf("%zu samples from %.4f to %.4f\nblocks of 64, 17, 1 and 512 differ from one run by %g\n", length, low,
                high, difference);
    return ok && difference < 1e-5F * (high - low) ? 0 : 1;
}
