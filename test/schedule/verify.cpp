#include <harness/agree.hpp>

using namespace weft;
using namespace harness;

namespace {

constexpr void graph(in<float, n> x, var<float, n> v, out<float, n> y) {
    const auto first = cumsum<0>(x);
    const auto second = cumsum<0>(v);
    y = flip<0>(first) + flip<0>(second);
    update(v, x);
}

/// Its steps are the check of the indices, and the scatter.
constexpr void scatters(in<std::int64_t, n> i, var<float, n> v) { update(v, scatter_add<0>(v, i, 1)); }

/// Two steps of a stencil, which form a skewed loop around a circular buffer.
constexpr void two_sweeps(in<float, n, m> x, out<float, n - 4, m> y) {
    const auto first = must<mode::write>(x(range<0, -2>) + x(range<2>));
    y = first(range<0, -2>) + first(range<2>);
}

/// Each row is written by a kernel of its own, and the first is read after the last.
constexpr void many_rows(in<float, 40, n> x, var<float, 40, n> v, out<float, n> y) {
    tensor t = v;
    for (int i = 0; i < 40; ++i) t(i) = cumsum<0>(x(i));
    update(v, t);
    y = cumsum<0>(t(0));
}

/// What the verifier says once `damage` has been done to a good plan.
template <auto F = graph>
std::string verdict(const auto& damage) {
    detail::schedule plan;
    detail::trace(plan, F);
    detail::run_passes(plan, 0, detail::pass_count - 1, {});
    damage(plan);
    return detail::verifier(plan).run();
}

detail::access& result_of_step(detail::schedule& plan, int step) {
    return plan.accesses[plan.steps[step].first_access + 1];
}

detail::statement& tile_loop_in(detail::schedule& plan) {
    REQUIRE(tile_loop_of(plan, plan.steps[plan.steps.size - 1]) != detail::none);
    return plan.statements[tile_loop_of(plan, plan.steps[plan.steps.size - 1])];
}

void remove_gate(detail::schedule& plan) {
    plan.statements = {};
    sequence_steps(plan);
}

}  // namespace

TEST_CASE("the verifier accepts a good plan") {
    CHECK(verdict([](detail::schedule&) {}) == "");
}

TEST_CASE("the verifier finds a value that was clobbered") {
    CHECK(verdict([](detail::schedule& plan) {
              const int second = result_of_step(plan, 1).source;
              for (detail::access& each : plan.accesses)
                  each.source = each.source == second ? result_of_step(plan, 0).source : each.source;
          }) == "a value is read after it was overwritten");
}

TEST_CASE("the verifier finds a read ahead of its store") {
    CHECK(verdict([](detail::schedule& plan) {
              for (detail::buffer& each : plan.buffers) {
                  each.first_step = 0;
                  each.last_step = 2;
              }
              std::swap(plan.steps[0], plan.steps[2]);
          }) == "a value is read before it is stored");
}

TEST_CASE("the verifier finds a mode that a kernel lacks") {
    CHECK(verdict([](detail::schedule& plan) { result_of_step(plan, 0).mode = detail::add_to_mode; }) ==
          "a kernel gets a mode that it does not have");
}

TEST_CASE("the verifier finds a write to an input") {
    CHECK(verdict([](detail::schedule& plan) { result_of_step(plan, 0).source = 0; }) == "an input is written");
}

TEST_CASE("the verifier finds a lifetime that is too short") {
    CHECK(verdict([](detail::schedule& plan) { plan.buffers[plan.ports.size].last_step = 0; }) ==
          "a buffer is used outside its lifetime");
}

TEST_CASE("the verifier finds a gate that is missing, too early or too late") {
    CHECK(verdict<scatters>([](detail::schedule&) {}) == "");
    CHECK(verdict<scatters>(remove_gate) == "state and indices have no gate between them");
    CHECK(verdict<scatters>([](detail::schedule& plan) {
              remove_gate(plan);
              add_gate(plan, 0);
          }) == "an index is not checked before the gate");
    CHECK(verdict([](detail::schedule& plan) {
              detail::step behind_all = plan.steps[0];
              behind_all.access_count = 0;
              const int last = plan.steps.push(behind_all);
              remove_gate(plan);
              add_gate(plan, last);
          }) == "state is changed before the gate");
}

TEST_CASE("the verifier finds a lag or a circular buffer that is too short") {
    CHECK(verdict<two_sweeps>([](detail::schedule& plan) { CHECK(tile_loop_in(plan).tiles.skewed); }) == "");
    CHECK(verdict<two_sweeps>([](detail::schedule& plan) { --plan.statements[plan.steps[1].statement].lag; }) ==
          "a kernel overtakes an earlier one in its tile loop");
    CHECK(verdict<two_sweeps>([](detail::schedule& plan) { --plan.buffers[plan.ports.size].fold.overlap; }) ==
          "a folded buffer loses a row");
}

TEST_CASE("the verifier finds tiles that threads must not take") {
    CHECK(verdict<two_sweeps>([](detail::schedule& plan) { tile_loop_in(plan).tiles.independent = true; }) ==
          "independent tiles depend on each other");
}

TEST_CASE("the verifier finds a step that the tree leaves out, and a buffer at the wrong level") {
    CHECK(verdict([](detail::schedule& plan) { plan.statements[0].first_child = plan.steps[1].statement; }) ==
          "the tree does not hold each step once");
    CHECK(verdict([](detail::schedule& plan) { plan.buffers[plan.ports.size].level = plan.steps[0].statement; }) ==
          "a buffer is used outside its level");
    CHECK(verdict<two_sweeps>([](detail::schedule& plan) { plan.buffers[plan.ports.size].level = 0; }) ==
          "a folded buffer has no tile loop");
}

TEST_CASE("among many writes to one tensor, the verifier finds the one that clobbers a value") {
    CHECK(verdict<many_rows>([](detail::schedule&) {}) == "");
    CHECK(verdict<many_rows>([](detail::schedule& plan) {
              // The last step reads the version that the first has written, whose row step 20 writes again.
              plan.accesses[plan.steps[40].first_access].node = result_of_step(plan, 0).node;
              CHECK(std::string(detail::verifier(plan).run()) == "");
              result_of_step(plan, 20).view = result_of_step(plan, 0).view;
          }) == "a value is read after it was overwritten");
}

TEST_CASE("a temporary lies above all earlier ones that it meets, and no higher") {
    std::mt19937 random(1);
    for (int steps = 1; steps < 40; ++steps) {
        detail::schedule plan;
        plan.steps = detail::vector<detail::step>(steps, {});
        longs memory(static_cast<std::size_t>(skyline_size(plan)));
        longs heights(static_cast<std::size_t>(steps));
        detail::skyline filled(plan, memory.data());
        for (int i = 0; i < 30; ++i) {
            const int first = std::uniform_int_distribution(0, steps - 1)(random);
            const int last = std::uniform_int_distribution(first, std::min(first + i, steps - 1))(random);
            const std::int64_t bytes = std::uniform_int_distribution(0, 9)(random);
            const std::int64_t wanted = *std::max_element(heights.begin() + first, heights.begin() + last + 1);
            std::fill(heights.begin() + first, heights.begin() + last + 1, wanted + bytes);
            REQUIRE(filled.stack(first, last, bytes) == wanted);
        }
    }
}
