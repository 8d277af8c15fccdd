#pragma once

#include <weft/ir/region.hpp>
#include <weft/schedule/inlining.hpp>

// Checks a kernel with item loops. The other checks take it for one pointwise loop, which it is if its phases pass
// values on only through slots, and only the last of them stores.

namespace weft::detail {

class item_loop_verifier {
public:
    constexpr item_loop_verifier(const schedule& plan, const step& each)
        : plan_(plan), step_(each), slots_(each.slots, {}) {}

    /// What is wrong with the step, or an empty string.
    constexpr const char* run() {
        require(is_pointwise(step_) && !step_.iterates && !step_.has_border && !step_.scatters &&
                    !skips_interior(step_) && !may_run_inlined(plan_, step_),
                "a kernel cannot run its item loops");
        require(step_.slots <= max_item_slots, "a kernel has too many slots");
        int member = 0;
        for (int p = 0; p < step_.phase_count; ++p) {
            const phase& loop = plan_.phases[step_.first_phase + p];
            require(loop.inner == step_.inner, "the phases around an item loop differ in their order");
            if (loop.region != none) check_iterations(loop, next_loop(member));
            check_accesses(loop, p);
        }
        require(next_loop(member) == none, "an item loop is never run");
        return complaint_;
    }

private:
    struct slot {
        int filled_by = none;  ///< a phase
        element_type type{};
    };

    constexpr void require(bool holds, const char* otherwise) {
        if (!holds && *complaint_ == 0) complaint_ = otherwise;
    }

    /// The next item loop of the step from `member` on, or `none`.
    constexpr int next_loop(int& member) const {
        const group& own = plan_.groups[step_.group];
        while (member < own.member_count)
            if (const int id = plan_.members[own.first_member + member++]; plan_.nodes[id].role == node_role::item_loop)
                return id;
        return none;
    }

    constexpr void check_iterations(const phase& loop, int id) {
        if (id == none || plan_.nodes[id].region_index() != loop.region)
            return require(false, "a phase runs another loop than its own");
        const region& body = plan_.regions[loop.region];
        require(plan_.placements[id].buffer == none, "an item loop is stored");
        for (int k = 0; k < body.carries; ++k)
            require(plan_.placements[id + 1 + k].group == step_.group, "a carry leaves its loop's kernel");
        const auto& code = plan_.bodies[loop.body];
        const instruction* const lines = plan_.instructions.data + code.first;
        int stores = 0;
        for (int i = 0; i < code.count; ++i) {
            if (lines[i].access == none) continue;
            const bool is_slot = access_of(loop, lines[i]).kind == access_kind::slot;
            require(is_slot ? lines[i].reach == addressing::held : lines[i].uniform && lines[i].act == action::load,
                    "an item loop goes through memory");
            stores += lines[i].act == action::store ? 1 : 0;
        }
        require(stores == body.carries && code.loop.rows == row_blocking::iterations, "an item loop loses a carry");
        const instruction& last = lines[code.count - 1];
        require(
            body.condition == none || (last.act == action::test && last.partner != none &&
                                       access_of(loop, lines[last.partner]).source == slot_of_condition(plan_, loop)),
            "an item loop does not test its condition");
    }

    constexpr const access& access_of(const phase& loop, const instruction& line) const {
        return plan_.accesses[loop.first_access + line.access];
    }

    /// A slot is filled once, and then changes only as the carry of the next loop.
    constexpr void check_accesses(const phase& loop, int p) {
        for (int s = loop.first_access; s < loop.first_access + loop.access_count; ++s) {
            const access& it = plan_.accesses[s];
            if (it.kind != access_kind::slot) {
                require(it.mode == no_mode || p + 1 == step_.phase_count, "a kernel stores ahead of its item loop");
            } else if (it.mode == write_mode) {
                require(slots_[it.source].filled_by == none, "a slot is filled twice");
                slots_[it.source] = {.filled_by = p, .type = it.type};
            } else {
                const slot& own = slots_[it.source];
                require(own.filled_by != none && own.filled_by < p && own.type == it.type,
                        "a slot is read before it is filled");
                require(it.mode == no_mode || (loop.region != none && own.filled_by + 1 == p), "a slot is overwritten");
            }
        }
    }

    const schedule& plan_;
    const step& step_;
    vector<slot> slots_;
    const char* complaint_ = "";
};

}  // namespace weft::detail
