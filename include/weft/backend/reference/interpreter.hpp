#pragma once

#include <weft/backend/call.hpp>
#include <weft/backend/loop_control.hpp>
#include <weft/backend/reference/counter.hpp>
#include <weft/backend/reference/elements.hpp>
#include <weft/ir/region.hpp>

// The oracle. It computes each node of the traced graph into a packed buffer of its own, one element at a time, and
// then copies the results to the ports. It shares no loop with the SIMD back end.

namespace weft::detail::plain::inline WEFT_ISA {

/// The operation of a map or a reduction, or the kernel of a call, which writes all its results.
struct node_function {
    element_function element = nullptr;
    reduction_functions reduction{};
    call_function kernel = nullptr;
};

/// The elements of node `id` in a graph or a body, from position `first` on.
template <class Interpreter>
struct node_part {
    const Interpreter& in;
    int id;
    std::int64_t first = 0;
};

/// A watcher is told of all that the interpreter does. `finite_check` says when. This one does nothing.
struct unwatched {
    static void follow(const auto&, int) {}
    static void copy(const auto&, const auto&, std::int64_t) {}
    static bool enter(const auto&, int, std::int64_t, running_loop&) { return true; }
    static void leave() {}
    static void end_loop(const auto&, int) {}
    static void finish(const auto&) {}
};

template <class Watcher>
class interpreter {
    friend Watcher;

public:
    /// `functions` has an entry for each node, and then for each of `enclosed`.
    interpreter(frame& call, const node_function* functions, Watcher& watcher)
        : call_(call),
          plan_(*call.plan),
          nodes_(plan_.nodes.data),
          size_(plan_.nodes.size),
          at_(plan_.placements.data),
          functions_(functions),
          watcher_(watcher) {}

    void run() {
        for (int id = 0; id < size_; ++id)
            if (at_[id].buffer != none) evaluate(id);
        watcher_.finish(*this);
        const bool keeps_state = gate_of(plan_) != none && !call_.passes_gate();
        for (const int root : plan_.roots)
            if (!keeps_state || !is_state_write(plan_, root)) commit(root);
    }

private:
    address place(int id, std::int64_t position) const {
        return call_.buffers[at_[id].buffer].origin + position * size_of(nodes_[id].type);
    }
    bits get(int id, std::int64_t position) const { return read(nodes_[id].type, place(id, position)); }
    void set(int id, std::int64_t position, bits value) const { write(nodes_[id].type, place(id, position), value); }

    address place_in_port(int port_index, const counter& whole, std::int64_t position) const {
        address at = call_.buffers[port_index].origin;
        for (int a = whole.rank - 1; a >= 0; position /= whole.extent[a--])
            at += position % whole.extent[a] * call_.buffers[port_index].stride[a];
        return at;
    }

    void evaluate(int id) {
        compute(id);
        watcher_.follow(*this, id);
    }

    void compute(int id) {
        const node& n = nodes_[id];
        if (n.kind == family::reduce) return reduce(id);
        if (n.kind == family::call) {
            if (is_scan(n)) run_scan(id);
            else run_kernel(id);
            return;
        }
        if (n.kind == family::result) return;
        if (n.kind == family::cumsum) return cumulate(id);
        if (n.kind == family::scatter && n.code == opcode::add) return scatter_add(id);
        for (counter at(call_, n.shape); at.running(); at.advance()) set(id, at.position, element(id, at));
        if (!is_mutation(n.kind)) return;
        for (counter at(call_, nodes_[n.operand[1]].shape); at.running(); at.advance())
            if (const std::int64_t target = selected(n, at); target >= 0)
                set(id, target, scattered(n.code, n.type, get(id, target), get(n.operand[1], at.position)));
    }

    void cumulate(int id) const {
        const node& n = nodes_[id];
        const reduction_functions& reduction = functions_[id].reduction;
        const int axis = n.summed_axis();
        for (counter at(call_, n.shape); at.running(); at.advance()) {
            reduction_state state;
            for (std::int64_t k = 0; at.index[axis] == 0 && k < at.extent[axis]; ++k) {
                const std::int64_t position = at.position + k * at.pitch(axis);
                (k == 0 ? reduction.of_term : reduction.step)(state, get(n.operand[0], position), k);
                set(id, position, reduction.finish(state));
            }
        }
    }

    /// Sums that are wider than the node's type lie in the buffer after its own.
    void scatter_add(int id) {
        const node& n = nodes_[id];
        const element_type wide = accumulator_of(n.type);
        const address sums = call_.buffers[at_[id].buffer + (wide != n.type ? 1 : 0)].origin;
        const auto sum_at = [&](std::int64_t position) { return sums + position * size_of(wide); };
        const std::int64_t size = counter(call_, n.shape).size;
        for (std::int64_t i = 0; i < size; ++i) write(wide, sum_at(i), converted(n.type, wide, get(n.operand[0], i)));
        for (counter at(call_, nodes_[n.operand[1]].shape); at.running(); at.advance()) {
            const std::int64_t target = selected(n, at);
            if (target < 0) continue;
            const bits addend = converted(n.type, wide, get(n.operand[1], at.position));
            write(wide, sum_at(target), sum_of(wide, read(wide, sum_at(target)), addend));
        }
        for (std::int64_t i = 0; i < size; ++i) set(id, i, converted(wide, n.type, read(wide, sum_at(i))));
    }

    std::int64_t elements_in(int id) const { return counter(call_, nodes_[id].shape).size; }

    void copy(node_part<interpreter> to, node_part<interpreter> from, std::int64_t count) const {
        if (count == 0) return;
        __builtin_memcpy(pointer_to<char>(to.in.place(to.id, to.first)),
                         pointer_to<char>(from.in.place(from.id, from.first)),
                         static_cast<std::size_t>(count * size_of(to.in.nodes_[to.id].type)));
        watcher_.copy(to, from, count);
    }

    void run_scan(int id) const {
        const node& n = nodes_[id];
        const region& body = body_of(plan_, n);
        interpreter inner = *this;
        inner.nodes_ = nodes_of(plan_, body);
        inner.size_ = body.size;
        inner.at_ = plan_.placements.data + plan_.nodes.size + body.first;
        inner.functions_ += inner.at_ - at_;
        for (int k = 0; k < body.carries; ++k)
            copy({*this, id + 1 + k}, {*this, operand_of(plan_, n, k)}, inner.elements_in(k));
        const std::int64_t length = call_.value(body.length);
        for (std::int64_t iteration = 0; iteration < length; ++iteration) {
            const std::int64_t index = body.descends ? length - 1 - iteration : iteration;
            if (body.condition != none &&
                !goes_on(call_, body, has_effect(n), call_.buffers[at_[id + 1 + body.condition].buffer]))
                break;
            running_loop record;
            if (!watcher_.enter(*this, id, index, record)) break;
            if (body.counter != 0)
                enter_iteration(call_, body, body.counted_by != none ? get(id + 1 + body.counted_by, 0) : index,
                                plan_.ports.size, plan_.buffers.size);
            for (int k = 0; k < body.inputs; ++k) {
                const bool is_slice = k >= body.carries && k < body.carries + body.sliced;
                const int whole = k < body.carries ? id + 1 + k : operand_of(plan_, n, k);
                copy({inner, k}, {*this, whole, is_slice ? index * inner.elements_in(k) : 0}, inner.elements_in(k));
            }
            for (int member = body.inputs; member < body.size; ++member) inner.evaluate(member);
            for (int i = 0; i < body.outputs; ++i) {
                const int output = output_of(plan_, body, i);
                const std::int64_t count = inner.elements_in(output);
                copy({*this, id + 1 + i, i < body.carries ? 0 : index * count}, {inner, output}, count);
            }
            watcher_.leave();
        }
        if (body.counter != 0) release_counter(plan_, body.counter, changeable_values(call_));
        watcher_.end_loop(*this, id);
    }

    void run_kernel(int id) const {
        const node& n = nodes_[id];
        located arguments[2 * max_operands];
        int count = 0;
        const auto pass = [&](int value) {
            const strided& memory = call_.buffers[at_[value].buffer];
            arguments[count++] =
                locate_argument(call_, nodes_[value].type, nodes_[value].shape, memory.origin, memory.stride);
        };
        for (int result = id + 1; result < size_ && nodes_[result].kind == family::result; ++result) pass(result);
        for (int k = 0; k < n.arity; ++k) pass(operand_of(plan_, n, k));
        const call_site site{
            .stray = call_.stray, .where = n.where, .lists = plan_.lists.data, .machine = &target_of(plan_)};
        team alone;
        alone.site = &site;
        alone.output = call_.threads.output;
        functions_[id].kernel(arguments, call_.values, alone);
    }

    bits element(int id, const counter& at) {
        const node& n = nodes_[id];
        const auto operand = [&](int k) { return k < n.arity ? get(operand_of(plan_, n, k), at.position) : 0; };
        switch (n.kind) {
        case family::port:
            return plan_.ports[id].kind == port_kind::out ? 0 : read(n.type, place_in_port(id, at, at.position));
        case family::constant: return n.literal();
        case family::iota: return at.position;
        case family::extent: return call_.value(n.extent_term());
        case family::uninitialized: return 0;
        case family::map:
            if (n.code == opcode::cast) return converted(nodes_[n.operand[0]].type, n.type, operand(0));
            return functions_[id].element(
                {operand(0), operand(1), operand(2), operand(3), operand(4), operand(5), operand(6), operand(7)});
        case family::contract: return contract(n, at);
        case family::view:
        case family::gather: {
            const std::int64_t source = selected(n, at);
            return source < 0 ? 0 : get(n.operand[0], source);
        }
        // These start as their base.
        case family::insert_slice:
        case family::scatter: return operand(0);
        // `compute` has loops of their own for these.
        case family::reduce:
        case family::cumsum:
        case family::call:
        case family::result: break;
        }
        return 0;
    }

    /// The position in the first operand that the view and the indices of `n` lead to, or -1 for a bad index.
    std::int64_t selected(const node& n, const counter& at) {
        const counter source(call_, nodes_[n.operand[0]].shape);
        std::int64_t position = n.view == entire ? at.position : 0;
        std::int64_t span[max_rank] = {1, 1, 1, 1, 1, 1};
        for (int j = 0; j < at.rank && n.view == entire; ++j) span[j] = at.extent[j];
        if (n.view != entire) {
            const view_map& map = plan_.views[n.view];
            for (int a = 0; a < (map.flat ? 1 : source.rank); ++a)
                position += call_.value(map.start[a]) * (map.flat ? 1 : source.pitch(a));
            for (int j = 0; j < at.rank; ++j) {
                if (map.axis[j] == none) continue;
                position += at.index[j] * call_.value(map.step[j]) * (map.flat ? 1 : source.pitch(map.axis[j]));
                span[map.axis[j]] = at.extent[j];
            }
        }
        const int first = is_mutation(n.kind) ? 2 : 1;
        for (int k = first; k < n.arity; ++k) {
            const int axis = indexed_axis(n.indexed_axes(), k - first);
            const std::int64_t choices = axis == none ? 1 : source.extent[axis] - span[axis] + 1;
            const std::int64_t index = get(operand_of(plan_, n, k), at.position);
            if (index < 0 || index >= choices) {
                call_.report(index, choices, n.where);
                return -1;
            }
            if (axis != none) position += index * source.pitch(axis);
        }
        return position;
    }

    /// Calls `f` with the positions of the two factors in each term of one element of a product.
    void for_each_term(const node& n, const counter& at, const auto& f) const {
        const counter left(call_, nodes_[n.operand[0]].shape);
        const std::int64_t depth = (n.matrix_axes() & has_depth) != 0 ? left.extent[left.rank - 1] : 1;
        const std::int64_t columns = (n.matrix_axes() & has_columns) != 0 ? at.extent[at.rank - 1] : 1;
        const std::int64_t rows =
            (n.matrix_axes() & has_rows) != 0 ? at.extent[at.rank - ((n.matrix_axes() & has_columns) != 0 ? 2 : 1)] : 1;
        const std::int64_t line = at.position / columns;
        for (std::int64_t k = 0; k < depth; ++k)
            f(line * depth + k, (line / rows * depth + k) * columns + at.position % columns);
    }

    bits contract(const node& n, const counter& at) const {
        const element_type wide = accumulator_of(n.type);
        bits total = 0;
        for_each_term(n, at, [&](std::int64_t left, std::int64_t right) {
            total = product_plus(wide, converted(n.type, wide, get(n.operand[0], left)),
                                 converted(n.type, wide, get(n.operand[1], right)), total);
        });
        return converted(wide, n.type, total);
    }

    void reduce(int id) const {
        const node& n = nodes_[id];
        const reduction_functions& reduction = functions_[id].reduction;
        const counter source(call_, nodes_[n.operand[0]].shape);
        counter first_member = source;
        first_member.size = 1;
        for (int a = 0; a < source.rank; ++a)
            first_member.size *= first_member.extent[a] = (n.reduced_axes() >> a & 1) != 0 ? source.extent[a] : 1;
        for (counter result(call_, n.shape); result.running(); result.advance()) {
            reduction_state state;
            reduction.start(state);
            for (counter member = first_member; member.running(); member.advance()) {
                std::int64_t position = 0;
                for (int a = 0, kept = 0; a < source.rank; ++a)
                    position = position * source.extent[a] +
                               ((n.reduced_axes() >> a & 1) != 0 ? member.index[a] : result.index[kept++]);
                reduction.step(state, get(n.operand[0], position), member.position);
            }
            set(id, result.position, reduction.finish(state));
        }
    }

    /// Copies to the port those elements of a root that its chain of mutations has touched, and no others.
    void commit(int root) {
        int port_index = root;
        while (port_index >= plan_.ports.size) port_index = nodes_[port_index].operand[0];
        const counter whole(call_, nodes_[root].shape);
        for (int id = root; id != port_index; id = nodes_[id].operand[0]) {
            const node& n = nodes_[id];
            for (counter at(call_, nodes_[n.operand[1]].shape); at.running(); at.advance())
                if (const std::int64_t target = selected(n, at); target >= 0)
                    write(n.type, place_in_port(port_index, whole, target), get(root, target));
        }
    }

    frame& call_;
    const schedule& plan_;
    // Of the graph, or of the body of a scan.
    const node* nodes_;
    int size_;
    const placement* at_;
    const node_function* functions_;
    Watcher& watcher_;
};

}  // namespace weft::detail::plain::inline WEFT_ISA
