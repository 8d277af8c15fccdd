#pragma once

#include <weft/backend/reference/backend.hpp>
#include <weft/backend/reference/culprits.hpp>
#include <weft/ops/predicates.hpp>

// `debug::check_finite`. It follows the interpreter, and keeps beside each element the first culprit that the element
// was computed from. A call fails if such an element reaches a port or an effect. So a culprit that a `where` discards
// is forgotten, however many operations lie between the two.

namespace weft::detail::plain::inline WEFT_ISA {

template <class Later>
class finite_check {
    using scope = interpreter<finite_check>;

    /// The number of a culprit, or one of the three below. An element gets the least of those of its operands.
    using blame = std::int64_t;

    /// Not finite, because an argument or a literal was not.
    static constexpr blame inherited = INT64_MAX - 2;
    /// Finite, but made from such a value within a composite. The composite may turn it back, as `logsumexp` does.
    static constexpr blame excused = INT64_MAX - 1;
    static constexpr blame clean = INT64_MAX;

public:
    finite_check(frame& call, message& complaint) : call_(call), plan_(*call.plan), complaint_(complaint), log_(call) {}

    /// Node `id` has been computed.
    void follow(scope& in, int id) {
        const node& n = in.nodes_[id];
        log_.close_record();
        switch (n.kind) {
        case family::port:
        case family::constant:
        case family::iota:
        case family::extent:
        case family::uninitialized:
            for (counter at(call_, n.shape); at.running(); at.advance())
                blame_of(in, id, at.position) = is_finite(in, id, at.position) ? clean : inherited;
            break;
        case family::view:
        case family::gather: follow_selection(in, id); break;
        case family::map: follow_map(in, id); break;
        case family::reduce: follow_reduction(in, id); break;
        case family::contract: follow_product(in, id); break;
        case family::cumsum: follow_cumsum(in, id); break;
        case family::insert_slice:
        case family::scatter: follow_mutation(in, id); break;
        case family::call:
            if (!is_scan(n)) follow_kernel(in, id);
            break;
        case family::result: break;
        }
    }

    /// A loop has moved `count` elements.
    void copy(const node_part<scope>& to, const node_part<scope>& from, std::int64_t count) const {
        for (std::int64_t i = 0; i < count; ++i)
            blame_of(to.in, to.id, to.first + i) = blame_of(from.in, from.id, from.first + i);
    }

    /// The loop `id` is about to run an iteration. Returns false to end it: on a bad number it might never end.
    bool enter(const scope& in, int id, std::int64_t index, running_loop& record) {
        const node& n = in.nodes_[id];
        const region& body = body_of(plan_, n);
        if (culprit_log<Later>::is_reversal(plan_, n)) index = in.get(id + 1 + iterations_left_in_reversal, 0) - 1;
        record = {.call = &n, .iteration = index, .outer = loop_};
        if (body.length == unbounded && body.remaining == none) {
            const int condition = id + 1 + body.condition;
            for (counter at(call_, in.nodes_[condition].shape); at.running(); at.advance())
                if (in.get(condition, at.position) != 0) convict(blame_of(in, condition, at.position));
            if (is_culprit(verdict_)) {
                // A loop that sends messages leaves that to its condition, so that all ranks stop together.
                call_.stray.seen = true;
                if (!has_effect(plan_, n, sends_messages)) return false;
            }
        }
        loop_ = &record;
        return true;
    }

    /// That iteration has ended.
    void leave() { loop_ = loop_->outer; }

    /// The loop `id` has ended. All its results depend on a condition that they share.
    void end_loop(const scope& in, int id) const {
        const region& body = body_of(plan_, in.nodes_[id]);
        if (body.condition == none || is_masked(plan_, body)) return;
        const blame steering = blame_of(in, id + 1 + body.condition, 0);
        for (int result = id + 1; result <= id + body.carries && is_culprit(steering); ++result)
            for (counter at(call_, in.nodes_[result].shape); at.running(); at.advance())
                join(blame_of(in, result, at.position), steering);
    }

    /// All nodes have been computed, and no port has been written yet.
    void finish(const scope& in) {
        for (const int root : plan_.roots)
            for (counter at(call_, in.nodes_[root].shape); at.running(); at.advance())
                convict(blame_of(in, root, at.position));
        if (!is_culprit(verdict_)) return;
        complaint_ = log_.words_for(verdict_);
        call_.stray.seen = true;
    }

private:
    static bool is_culprit(blame found) { return found < inherited; }
    static bool sends_messages(const kernel_traits& kernel) { return kernel.is_repeatable && !kernel.prints; }
    static void join(blame& so_far, blame more) { so_far = lesser(so_far, more); }
    static bool share_line(const node& a, const node& b) {
        return a.where.line == b.where.line && (a.where.line == 0 || compare(a.where.file, b.where.file) == 0);
    }

    static bool is_finite(const scope& in, int id, std::int64_t position) {
        return classify(in.nodes_[id].type, in.get(id, position)) == number_class::finite;
    }

    /// The second half of the plan's temporaries holds the blame for the first.
    blame& blame_of(const scope& in, int id, std::int64_t position) const {
        const int buffer = in.at_[id].buffer + (plan_.buffers.size - plan_.ports.size) / 2;
        return pointer_to<blame>(call_.buffers[buffer].origin)[position];
    }

    /// That of an element of operand `k` of `n`. An excuse ends with its statement.
    blame operand(const scope& in, const node& n, int k, std::int64_t position) const {
        const int from = operand_of(plan_, n, k);
        const blame found = blame_of(in, from, position);
        return found == excused && !share_line(n, in.nodes_[from]) ? clean : found;
    }

    void convict(blame found) {
        if (is_culprit(found)) join(verdict_, found);
    }

    /// Whether weft has written `n` as a part of one of its own functions, other than a derivative.
    bool is_in_composite(const node& n) const {
        return n.flags.note != none && (!n.flags.backward || *note_of(plan_, n).composite != 0);
    }

    /// Sets the blame of an element that has been computed from operands with the blame `found`.
    void settle(const scope& in, int id, std::int64_t position, blame found) {
        const node& n = in.nodes_[id];
        const number_class made = classify(n.type, in.get(id, position));
        if (made == number_class::finite) {
            if (is_culprit(found) ? absorbs(n, found) : !is_in_composite(n)) found = clean;
            else if (found == inherited) found = excused;
        } else if (found == clean || (found == excused && !is_in_composite(n))) {
            // After a bad index the values mean nothing.
            found = call_.stray.seen ? inherited : log_.add(n, position, made, loop_);
        } else if (found == excused) {
            found = inherited;
        }
        blame_of(in, id, position) = found;
    }

    /// weft's own formulas may pass through an infinity on their way to a finite result.
    bool absorbs(const node& n, blame culprit) const {
        if (n.flags.backward) return true;
        const node& maker = log_.maker_of(culprit);
        return n.flags.note != none && maker.flags.note != none && share_line(n, maker);
    }

    /// That of the indices of a gather or a scatter.
    blame of_indices(const scope& in, const node& n, std::int64_t position) const {
        blame found = clean;
        for (int k = first_read(n.kind) + 1; k < n.arity; ++k) join(found, operand(in, n, k, position));
        return is_culprit(found) ? found : clean;
    }

    void follow_selection(scope& in, int id) const {
        const node& n = in.nodes_[id];
        for (counter at(call_, n.shape); at.running(); at.advance()) {
            const std::int64_t source = in.selected(n, at);
            blame_of(in, id, at.position) =
                lesser(of_indices(in, n, at.position), source < 0 ? clean : operand(in, n, 0, source));
        }
    }

    void follow_map(const scope& in, int id) {
        const node& n = in.nodes_[id];
        const bool is_deliberate =
            n.code == opcode::predicate && !is_same_operation(n.op, &descriptor<deferred<ops::signbit_op, scope>>);
        for (counter at(call_, n.shape); at.running(); at.advance()) {
            blame found = clean;
            if (n.code == opcode::where) found = of_choice(in, n, at.position);
            else if (!is_deliberate && !is_decided(in, n, at.position))
                for (int k = 0; k < n.arity; ++k) join(found, operand(in, n, k, at.position));
            settle(in, id, at.position, found);
        }
    }

    /// The condition counts, unless it discards what it has been made from, as in `where(y == y, y, 0)`.
    blame of_choice(const scope& in, const node& n, std::int64_t position) const {
        const int taken = in.get(n.operand[0], position) != 0 ? 1 : 2;
        const blame condition = operand(in, n, 0, position);
        const node& chosen = in.nodes_[n.operand[taken]];
        // A composite fails with a literal NaN, as `solve` does at a zero pivot.
        const bool is_failure = is_in_composite(n) && chosen.kind == family::constant &&
                                classify(chosen.type, chosen.literal()) == number_class::nan;
        if (is_failure) return condition;
        const bool counts = is_culprit(condition) && condition != operand(in, n, 3 - taken, position);
        return lesser(counts ? condition : clean, operand(in, n, taken, position));
    }

    /// Whether one sound operand of `&&` or `||` gives the result, so that the other is discarded.
    bool is_decided(const scope& in, const node& n, std::int64_t position) const {
        if (n.type != element_type::boolean || (n.code != opcode::logical_and && n.code != opcode::logical_or))
            return false;
        for (int k = 0; k < 2; ++k)
            if ((in.get(n.operand[k], position) != 0) == (n.code == opcode::logical_or) &&
                !is_culprit(operand(in, n, k, position)))
                return true;
        return false;
    }

    /// Settles each element of a node, whose blame is so far that of its terms.
    void settle_all(const scope& in, int id) {
        for (counter at(call_, in.nodes_[id].shape); at.running(); at.advance())
            settle(in, id, at.position, blame_of(in, id, at.position));
    }

    void follow_reduction(const scope& in, int id) {
        const node& n = in.nodes_[id];
        for (counter at(call_, n.shape); at.running(); at.advance()) blame_of(in, id, at.position) = clean;
        for (counter term(call_, in.nodes_[n.operand[0]].shape); term.running(); term.advance()) {
            std::int64_t position = 0;
            for (int a = 0; a < term.rank; ++a)
                if ((n.reduced_axes() >> a & 1) == 0) position = position * term.extent[a] + term.index[a];
            join(blame_of(in, id, position), operand(in, n, 0, term.position));
        }
        settle_all(in, id);
    }

    void follow_product(const scope& in, int id) {
        const node& n = in.nodes_[id];
        for (counter at(call_, n.shape); at.running(); at.advance()) {
            blame found = clean;
            in.for_each_term(n, at, [&](std::int64_t left, std::int64_t right) {
                join(found, lesser(operand(in, n, 0, left), operand(in, n, 1, right)));
            });
            settle(in, id, at.position, found);
        }
    }

    void follow_cumsum(const scope& in, int id) {
        const node& n = in.nodes_[id];
        const int axis = n.summed_axis();
        for (counter at(call_, n.shape); at.running(); at.advance()) {
            const blame before = at.index[axis] > 0 ? blame_of(in, id, at.position - at.pitch(axis)) : clean;
            settle(in, id, at.position, lesser(before, operand(in, n, 0, at.position)));
        }
    }

    void follow_mutation(scope& in, int id) {
        const node& n = in.nodes_[id];
        const bool combines = n.code != opcode::none && n.code != opcode::overwrite;
        for (counter at(call_, n.shape); at.running(); at.advance())
            blame_of(in, id, at.position) = operand(in, n, 0, at.position);
        for (counter at(call_, in.nodes_[n.operand[1]].shape); at.running(); at.advance()) {
            const std::int64_t target = in.selected(n, at);
            const blame indices = of_indices(in, n, at.position);
            if (target < 0) {
                convict(indices);
                continue;
            }
            blame& own = blame_of(in, id, target);
            own = lesser(combines ? own : clean, lesser(indices, operand(in, n, 1, at.position)));
        }
        if (combines) settle_all(in, id);
    }

    /// Nothing tells which elements of its operands an opaque operation reads, but for the axes of a batch. So its
    /// results that are not finite take the blame of all of them, and if there are none, all its results do.
    void follow_kernel(const scope& in, int id) {
        const node& n = in.nodes_[id];
        int end = id + 1;
        while (end < in.size_ && in.nodes_[end].kind == family::result) ++end;
        if (n.op->kernel.has_scratch) --end;
        const std::int64_t items = end > id + 1 ? count_items(in, n, id + 1) : 1;
        blame shared = clean;
        for (int k = 0; k < n.arity; ++k)
            if (!is_batched(n, k)) join(shared, of_item(in, n, k, 0, 1));
        if (has_effect(n) && !n.op->kernel.is_repeatable) convict(shared);
        for (int result = id + 1; result < end; ++result) {
            log_.close_record();
            const std::int64_t size = counter(call_, in.nodes_[result].shape).size / greater_of<std::int64_t>(items, 1);
            for (std::int64_t item = 0; item < items; ++item) {
                blame found = shared;
                for (int k = 0; k < n.arity; ++k)
                    if (is_batched(n, k)) join(found, of_item(in, n, k, item, items));
                bool shows = false;
                for (std::int64_t i = item * size; i < (item + 1) * size; ++i)
                    shows = shows || !is_finite(in, result, i);
                for (std::int64_t i = item * size; i < (item + 1) * size; ++i)
                    settle(in, result, i, shows && is_finite(in, result, i) ? clean : found);
            }
        }
    }

    static bool is_batched(const node& call, int k) {
        return call.op->kernel.batch.axes > 0 && (call.op->kernel.batch.operands >> k & 1) != 0;
    }

    std::int64_t count_items(const scope& in, const node& call, int result) const {
        const counter size(call_, in.nodes_[result].shape);
        std::int64_t items = 1;
        for (int a = 0; a < lesser(call.op->kernel.batch.axes, size.rank); ++a) items *= size.extent[a];
        return items;
    }

    /// The least blame in one of so many equal parts of operand `k`.
    blame of_item(const scope& in, const node& call, int k, std::int64_t item, std::int64_t items) const {
        const std::int64_t size = counter(call_, in.nodes_[operand_of(plan_, call, k)].shape).size / items;
        blame found = clean;
        for (std::int64_t i = item * size; i < (item + 1) * size; ++i) join(found, operand(in, call, k, i));
        return found;
    }

    frame& call_;
    const schedule& plan_;
    message& complaint_;
    culprit_log<Later> log_;
    const running_loop* loop_ = nullptr;
    blame verdict_ = clean;  ///< the first culprit that has had a consequence
};

/// What `debug::check_finite` runs on.
template <class Later>
struct checking_backend : backend {
    message complaint;  ///< of the last call. It is empty if that has found no culprit.

    template <const schedule& Plan, bool>
    void run(frame& call) {
        complaint = {};
        finite_check<Later> check(call, complaint);
        interpreter(call, functions_of<Plan>(std::make_integer_sequence<int, Plan.placements.size>{}), check).run();
    }
};

}  // namespace weft::detail::plain::inline WEFT_ISA
