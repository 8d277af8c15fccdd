#include <doctest/doctest.h>

#include <random>
#include <vector>
#include <weft/ir/builder.hpp>
#include <weft/ir/write_history.hpp>

using namespace weft::detail;

namespace {

constexpr shape matrix{.rank = 2, .extent = {12, 12}};

/// An element, a row, a column or a block.
int random_view(geometry& views, std::mt19937& random) {
    constexpr term lengths[] = {1, 1, 1, 2, 3, 12};
    shape part = matrix;
    view_map map = identity_map();
    for (int a = 0; a < 2; ++a) {
        part.extent[a] = lengths[random() % 6];
        map.start[a] = static_cast<term>(random() % static_cast<unsigned>(13 - part.extent[a]));
    }
    return views.add_view(matrix, part, map);
}

TEST_CASE("an index of parts lists exactly those that may overlap") {
    std::mt19937 random(1);
    graph g;
    geometry views(g);
    part_index index(g);
    for (int i = 0; i < 400; ++i) index.find(i % 2, random_view(views, random));
    for (const part_index::part& each : index.parts) {
        std::vector<int> listed(static_cast<std::size_t>(index.parts.size));
        for (int o = each.first_overlap; o != none; o = index.overlaps[o].next)
            ++listed[static_cast<std::size_t>(index.overlaps[o].other)];
        std::vector<int> wanted;
        for (const part_index::part& other : index.parts)
            wanted.push_back(other.tensor == each.tensor && !provably_disjoint(g, each.view, other.view) ? 1 : 0);
        REQUIRE(listed == wanted);
    }
}

TEST_CASE("a history finds the latest write to a part, in any version and across forks") {
    std::mt19937 random(2);
    graph g;
    builder nodes(g);
    write_history history(g);
    std::vector<int> versions{nodes.uninitialized(element_type::f32, nodes.add_shape(matrix))};
    const int value = nodes.constant(element_type::f32, nodes.add_shape({}), 0);
    const auto any_version = [&] { return random() % 8 > 0 ? versions.back() : versions[random() % versions.size()]; };
    for (int i = 0; i < 2000; ++i) {
        const int base = any_version();
        versions.push_back(nodes.replace(base, {.view = random_view(nodes, random)}, value));
        const int version = any_version();
        const int view = random_view(nodes, random);
        int wanted = version;
        while (g.nodes[wanted].kind == family::insert_slice && provably_disjoint(g, g.nodes[wanted].view, view))
            wanted = g.nodes[wanted].operand[0];
        REQUIRE(history.latest_write(version, view) == wanted);
    }
}

}  // namespace
