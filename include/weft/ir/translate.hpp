#pragma once

#include <utility>
#include <weft/ir/visit.hpp>

// The memoized visitors. They sweep the list of nodes, so no depth of graph can exhaust a stack.

namespace weft::detail {

/// Owns values of any type, which never move.
template <class T>
class boxes {
public:
    constexpr explicit boxes(int count = 0) : held_(count, nullptr) {}
    constexpr boxes(boxes&&) noexcept = default;
    boxes& operator=(boxes&&) = delete;
    constexpr ~boxes() {
        for (int i = 0; i < held_.size; ++i) delete held_.data[i];
    }

    constexpr int size() const { return held_.size; }
    constexpr const T& operator[](int i) const { return *held_.data[i]; }

    /// Takes over a value from `new`.
    constexpr void adopt(int i, T* value) { held_.data[i] = value; }
    constexpr int push(T value) {
        const int i = held_.push(nullptr);
        adopt(i, new T(std::move(value)));
        return i;
    }

private:
    vector<T*> held_;
};

}  // namespace weft::detail

namespace weft::ir::inline WEFT_ISA {

/// What the operands of a node were translated to.
template <class Out>
class operands {
public:
    constexpr operands(const detail::boxes<Out>& all, const int* positions, int count)
        : all_(&all), positions_(positions), count_(count) {}

    constexpr int size() const { return count_; }
    constexpr const Out& operator[](int k) const { return (*all_)[positions_[detail::within(k, count_)]]; }

    struct iterator {
        const detail::boxes<Out>* all;
        const int* position;

        constexpr const Out& operator*() const { return (*all)[*position]; }
        constexpr iterator& operator++() {
            ++position;
            return *this;
        }
        constexpr bool operator==(const iterator&) const = default;
    };

    constexpr iterator begin() const { return {all_, positions_}; }
    constexpr iterator end() const { return {all_, positions_ + count_}; }

private:
    const detail::boxes<Out>* all_;
    const int* positions_;
    int count_;
};

/// What a graph was translated to.
template <class Out>
class translation {
public:
    constexpr translation(detail::boxes<Out> all, detail::vector<int> outputs)
        : all_(std::move(all)), outputs_(std::move(outputs)) {}

    /// How often a handler was called.
    constexpr int visits() const { return all_.size(); }

    /// What the handler returned for output `i` of the graph.
    constexpr const Out& output(int i) const { return all_[outputs_[i]]; }

private:
    detail::boxes<Out> all_;
    detail::vector<int> outputs_;
};

/// Calls `visitor(kind, operands<Out>)` once for each node, after its operands.
template <class Out, class Visitor>
constexpr translation<Out> translate(const graph& g, Visitor&& visitor) {
    const int count = g.size();
    detail::boxes<Out> all(count);
    for (int id = 0; id < count; ++id) {
        const node n = g[id];
        detail::vector<int> positions;
        for (int k = 0; k < n.arity(); ++k) positions.push(n.operand(k).id());
        all.adopt(id, new Out(visit_as<Out>(n, visitor, operands<Out>(all, positions.data, positions.size))));
    }
    detail::vector<int> outputs;
    for (int i = 0; i < g.output_count(); ++i) outputs.push(g.output(i).id());
    return {std::move(all), std::move(outputs)};
}

/// Calls `visitor(kind, operands<Out>, context)` once for each node and each context in which it is needed. Outputs
/// and effects are needed in `start`, and operand `k` in `descend(node, k, context)`. Contexts are compared by `==`.
template <class Out, class Context, class Descend, class Visitor>
constexpr translation<Out> translate(const graph& g, const Context& start, Descend&& descend, Visitor&& visitor) {
    struct need {
        int next;  ///< of the same node
        int first_operand;
    };
    detail::vector<int> latest(g.size(), detail::none);
    detail::vector<need> needs;
    detail::boxes<Context> contexts;
    const auto require = [&](const node& n, const Context& context) {
        for (int i = latest[n.id()]; i != detail::none; i = needs[i].next)
            if (contexts[i] == context) return i;
        needs.push({latest[n.id()], 0});
        return latest[n.id()] = contexts.push(context);
    };
    detail::vector<int> outputs;
    for (int i = 0; i < g.output_count(); ++i) outputs.push(require(g.output(i), start));
    detail::vector<int> positions(1, 0);
    for (int id = g.size() - 1; id >= 0; --id) {
        const node n = g[id];
        if (detail::has_effect(detail::handles::record(n))) require(n, start);
        for (int i = latest[id]; i != detail::none; i = needs[i].next) {
            needs[i].first_operand = positions.size;
            for (int k = 0; k < n.arity(); ++k) positions.push(require(n.operand(k), descend(n, k, contexts[i])));
        }
    }
    detail::boxes<Out> all(needs.size);
    for (int id = 0; id < g.size(); ++id) {
        for (int i = latest[id]; i != detail::none; i = needs[i].next) {
            const operands<Out> translated(all, positions.data + needs[i].first_operand, g[id].arity());
            all.adopt(i, new Out(visit_as<Out>(g[id], visitor, translated, contexts[i])));
        }
    }
    return {std::move(all), std::move(outputs)};
}

}  // namespace weft::ir::inline WEFT_ISA
