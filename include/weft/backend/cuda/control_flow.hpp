#pragma once

#include <weft/backend/cuda/conditions.hpp>
#include <weft/backend/cuda/graphs.hpp>
#include <weft/backend/cuda/rounds.hpp>
#include <weft/backend/loop_control.hpp>
#include <weft/backend/scan_ports.hpp>

// Enqueues a loop over whole tensors. The arguments of a kernel are fixed when it is enqueued, so iterations can share
// their kernels only if they have the same addresses and extents. Then they are the body of a `while` node. Otherwise
// each is enqueued on its own, in an `if` node if the loop has a condition. Such nodes exist only in a graph, so a call
// that is not captured launches its outermost loop as one.

namespace weft::detail::gpu::inline WEFT_ISA {

/// The branch among the children of a graph or a body that does its call-invariant or loop-invariant work, or null.
constexpr const statement* hoisted_work(const schedule& plan, const statement& parent) {
    for (int child = parent.first_child; child != none; child = plan.statements.data[child].next)
        if (is_branch_on(plan.statements.data[child], branch_condition::cache_is_stale))
            return plan.statements.data + child;
    return nullptr;
}

/// One run of a loop, from the first values of its carries to the last.
template <class Queue>
class loop_run {
public:
    loop_run(Queue& q, const statement& loop, const plan_walker& walker)
        : q_(q),
          plan_(*q.call->plan),
          loop_(loop),
          head_(plan_.steps[loop.first_step]),
          body_(plan_.regions[head_.region]),
          walker_(walker),
          is_on_host_(walker.finds(host_role::communicates, loop)),
          memory_(q.call->buffers + loop.iterations.first_port),
          ports_(*q.call, loop, memory_, [&](const access& it, location& where) { q.locate(it, where); }, copier()) {}

    void enqueue() {
        const std::int64_t count = q_.call->value(loop_.iterations.count);
        if (q_.only_loads) load_kernels();
        else if (body_.condition != none && count > 1 && !is_on_host_ && has_equal_iterations()) enqueue_while(count);
        else if (is_rolled(*q_.call, loop_, walker_)) enqueue_rounds(count);
        else enqueue_each(count);
        if (body_.counter != 0 && !q_.only_loads) release_counter(plan_, body_.counter, changeable_values(*q_.call));
        ports_.finish(copier());
    }

private:
    using test = test_kernel<deferred<void, Queue>>;
    using choice = case_kernel<deferred<void, Queue>>;

    auto copier() const {
        return [&q = q_](const box& size, element_type type, const location& to, const location& from) {
            copy_box(q, size, type, to, from);
        };
    }

    const statement& steps() const { return plan_.statements[loop_.first_child]; }
    loop_state* state() const { return q_.loop_states + loop_.first_step; }

    /// The work that the body does in the first iteration only, or null.
    const statement* hoisted() const { return hoisted_work(plan_, steps()); }

    /// Whether all iterations enqueue the same kernels, but for carries that alternate.
    bool has_equal_iterations() const {
        return !has_slices(plan_, loop_) && (body_.counter == 0 || body_.counted_by != none);
    }

    void load_kernels() {
        if (may_roll(plan_, loop_, walker_)) {
            const staged_slices<Queue> slices(q_, loop_, ports_.moves(), 0, 0);
            for (const bool inputs : {true, false}) slices.transfer(inputs);
        }
        if (body_.condition != none || may_roll(plan_, loop_, walker_)) launch_test({}, 0);
        if (body_.counted_by != none) q_.launch(choice{}, 1);
        if (body_.counter != 0) launch_cells<cells_per_update>(q_, 1);
        walker_.enqueue_children(q_, steps(), true);
        ports_.advance();
    }

    /// The host enqueues each iteration. Only the device knows how many of them run, so in an `if` node an iteration
    /// leaves the carries where it has found them.
    void enqueue_each(std::int64_t count) {
        for (std::int64_t iteration = 0; iteration < count && q_.goes_on(); ++iteration) {
            const auto once = [&] {
                iterate(body_.descends ? count - 1 - iteration : iteration, iteration == 0);
                ports_.advance();
            };
            if (body_.condition == none) {
                once();
            } else if (is_on_host_) {
                if (!holds_on_host()) return;
                once();
            } else {
                add_node(cudaGraphCondTypeIf, 1).fill(0, [&] {
                    once();
                    ports_.finish(copier());
                });
            }
        }
    }

    /// If carries alternate, the body has a second iteration, and in its place else the copies that `finish` makes.
    void enqueue_while(std::int64_t count) {
        if (hoisted() != nullptr)
            add_node(cudaGraphCondTypeIf, 1).fill(0, [&] { walker_.enqueue_children(q_, *hoisted(), true); });
        const conditional_node node = add_node(cudaGraphCondTypeWhile, count);
        node.fill(0, [&] {
            iterate(0, false);
            if (ports_.has_second_buffers()) {
                ports_.advance();
                const conditional_node second = add_node(cudaGraphCondTypeIf, none, 2);
                second.fill(1, [&] { ports_.finish(copier()); });
                ports_.advance();
                second.fill(0, [&] { iterate(0, false); });
                ports_.advance();
            }
            launch_test(node.handle(), none);
        });
    }

    /// The iterations that do not fill a round come last.
    void enqueue_rounds(std::int64_t count) {
        const std::int64_t length = round_length(plan_, loop_);
        if (hoisted() != nullptr) walker_.enqueue_children(q_, *hoisted(), true);
        const conditional_node node = add_node(cudaGraphCondTypeWhile, count / length);
        node.fill(0, [&] {
            const staged_slices<Queue> slices(q_, loop_, ports_.moves(), count / length, length);
            slices.transfer(true);
            for (std::int64_t iteration = 0; iteration < length; ++iteration) {
                slices.enter(iteration);
                iterate(0, false);
                ports_.advance();
            }
            slices.transfer(false);
            launch_test(node.handle(), none);
        });
        for (std::int64_t iteration = 0; iteration < count % length; ++iteration) {
            iterate(0, false);
            ports_.advance();
        }
    }

    /// A counter that a carry holds is known only on the device, so there is a case for each value that it can have.
    void iterate(std::int64_t index, bool stale) {
        if (body_.counted_by == none) return enqueue_body(index, stale);
        const auto* const counter = pointer_to<std::int64_t>(memory_[body_.counted_by].origin);
        if (is_on_host_) return enqueue_body(q_.fetch(counter), stale);
        const std::int64_t cases = q_.call->value(plan_.formulas.data[body_.counter - first_formula].a);
        if (cases <= 0) return;
        conditional_node node(q_);
        q_.launch_always(choice{.node = node.handle(), .state = state(), .counter = counter}, 1);
        node.add(cudaGraphCondTypeSwitch, static_cast<unsigned>(cases));
        for (std::int64_t value = 0; value < cases; ++value)
            node.fill(static_cast<unsigned>(value), [&] { enqueue_body(value, stale); });
    }

    void enqueue_body(std::int64_t counter, bool stale) {
        if (body_.counter != 0) {
            enter_iteration(*q_.call, body_, counter, loop_.iterations.first_port, loop_.iterations.end_buffer);
            update_cells();
        }
        walker_.enqueue_children(q_, steps(), stale);
    }

    static constexpr int cells_per_update = 16;

    /// Writes the cells anew that depend on the counter. Those of the body are consecutive.
    void update_cells() {
        int first = none;
        int end = none;
        for (int index = loop_.first_step + 1; index < loop_.end_step; ++index) {
            const step& each = plan_.steps[index];
            for (int s = each.first_access; s < each.first_access + each.access_count; ++s) {
                const access& it = plan_.accesses[s];
                if (q_.cell_of[s] == none || it.kind != access_kind::extent || counters_of(plan_, it.value) == 0)
                    continue;
                q_.cells_on_host[q_.cell_of[s]] = immediate_of(*q_.call, it);
                if (first == none) first = q_.cell_of[s];
                end = q_.cell_of[s] + 1;
            }
        }
        if (first != none) launch_cells<cells_per_update>(q_, end, first);
    }

    /// A node whose first body runs if the loop goes on.
    conditional_node add_node(cudaGraphConditionalNodeType type, std::int64_t limit, unsigned bodies = 1) {
        conditional_node node(q_);
        launch_test(node.handle(), limit);
        node.add(type, bodies);
        return node;
    }

    void launch_test(cudaGraphConditionalHandle node, std::int64_t limit) {
        const test kernel{.node = node,
                          .state = state(),
                          .limit = limit,
                          .condition = body_.condition != none ? locate_condition() : nullptr,
                          .call_has_failed = q_.stray.call_has_failed};
        q_.launch_always(kernel, 1);
    }

    const bool* locate_condition() {
        location where;
        locate_in(*q_.call, memory_[body_.condition], entire, where);
        return any_of(q_, box(*q_.call, nodes_of(plan_, body_)[body_.condition].shape), where, state());
    }

    /// A loop that sends messages leaves a bad index to its condition, so that all ranks stop together.
    bool holds_on_host() {
        if (head_.effect == none && q_.has_met_bad_index()) return false;
        return q_.fetch(locate_condition());
    }

    Queue& q_;
    const schedule& plan_;
    const statement& loop_;
    const step& head_;
    const region& body_;
    const plan_walker& walker_;
    bool is_on_host_;  ///< the host waits in each iteration anyway, so it reads the condition itself
    strided* memory_;  ///< of the ports
    scan_ports<max_loop_ports> ports_;
};

/// All that the graph of a loop would be made from.
inline loop_graph describe_graph(const queue& q, const statement& loop) {
    const schedule& plan = *q.call->plan;
    const step& head = plan.steps[loop.first_step];
    loop_graph wanted;
    wanted.layout.assign(q.call->values, q.call->values + plan.formulas.size);
    wanted.layout.insert(wanted.layout.end(), {q.scratch, q.staging});
    for (int s = head.first_access; s < head.first_access + head.access_count; ++s) {
        if (plan.accesses[s].mode == skip_mode) continue;
        location where;
        q.locate(plan.accesses[s], where);
        wanted.layout.push_back(where.origin);
        wanted.layout.insert(wanted.layout.end(), where.stride, where.stride + max_rank);
        if (const bits* number = q.cell_on_host(where.origin)) wanted.numbers.push_back(*number);
    }
    for (int b = loop.iterations.first_port; b < loop.iterations.end_buffer; ++b)
        if (!is_alias(plan.buffers[b])) wanted.layout.push_back(q.call->buffers[b].origin);
    return wanted;
}

template <class Queue>
void enqueue_loop(Queue& q, const statement& loop, const plan_walker& walker) {
    const auto enqueue = [&] { loop_run<Queue>(q, loop, walker).enqueue(); };
    if (q.only_loads || q.is_captured || walker.finds(host_role::communicates, loop) ||
        !needs_graph(*q.call, loop, walker))
        return enqueue();
    loop_graph wanted = describe_graph(q, loop);
    cudaGraphExec_t ready = q.graphs.find(loop.first_step, wanted);
    if (ready == nullptr) {
        q.has_read_attribute = false;
        wanted.ready = instantiate(q, capture_graph(q, enqueue));
        wanted.holds_numbers = q.has_read_attribute;
        if (!q.failed()) ready = q.graphs.add(loop.first_step, std::move(wanted));
    }
    if (!q.failed()) q.check(cudaGraphLaunch(ready, q.on), "launching the graph of a loop");
}

}  // namespace weft::detail::gpu::inline WEFT_ISA
