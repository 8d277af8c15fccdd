#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <random>
#include <vector>
#include <weft/passes/memory/free_list.hpp>

using weft::detail::free_list;

TEST_CASE("a free list reuses what it gets back, and joins free neighbours") {
    free_list memory;
    const int first = memory.take(10);
    const int second = memory.take(20);
    const int third = memory.take(30);
    CHECK(memory.start_of(memory.take(5)) == 60);
    memory.give_back(first);
    memory.give_back(third);
    memory.give_back(second);
    CHECK(memory.start_of(memory.take(45)) == 0);
    CHECK(memory.start_of(memory.take(15)) == 45);
    CHECK(memory.start_of(memory.take(1)) == 65);
}

TEST_CASE("the blocks of a free list never overlap, and take at most twice the most that is live") {
    std::mt19937 random(1);
    free_list memory;
    std::vector<int> live;
    std::map<std::int64_t, std::int64_t> ends;  // by start
    std::int64_t bytes = 0;
    std::int64_t most_bytes = 0;
    std::int64_t top = 0;
    for (int step = 0; step < 20000; ++step) {
        if (random() % 200 < live.size()) {
            std::swap(live[random() % live.size()], live.back());
            const std::int64_t start = memory.start_of(live.back());
            bytes -= ends.at(start) - start;
            ends.erase(start);
            memory.give_back(live.back());
            live.pop_back();
            continue;
        }
        const auto size = static_cast<std::int64_t>(1 + random() % (1U << random() % 10));
        live.push_back(memory.take(size));
        const std::int64_t start = memory.start_of(live.back());
        const auto above = ends.lower_bound(start);
        REQUIRE((above == ends.end() || above->first >= start + size));
        REQUIRE((above == ends.begin() || std::prev(above)->second <= start));
        ends[start] = start + size;
        bytes += size;
        most_bytes = std::max(most_bytes, bytes);
        top = std::max(top, start + size);
    }
    CHECK(top <= 2 * most_bytes);
}
