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
