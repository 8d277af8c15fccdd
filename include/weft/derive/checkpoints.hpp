#pragma once

#include <initializer_list>
#include <weft/derive/untyped.hpp>
#include <weft/expr/loops.hpp>
#include <weft/ops/user_map.hpp>

// Visits the iterations of a loop from the last to the first while it keeps only a few carries, on the binomial
// schedule of Griewank and Walther. The schedule is itself a loop of the graph, so it can be mapped and differentiated.

namespace weft::detail {

/// What a derivative keeps of a loop that a condition ends, unless it is told otherwise.
inline constexpr int default_checkpoints = 32;

/// How far to advance from a checkpoint before the next, to reverse `steps` iterations with so many `slots`.
struct binomial_stride {
    static constexpr const char* name = "checkpoint";
    static constexpr bool vectorizes = false;

    /// With r runs through each iteration, s slots reverse at most (s + r)! / (s! r!) of them.
    WEFT_HOST_DEVICE static constexpr std::int64_t apply(std::int64_t steps, std::int64_t slots) {
        if (steps <= 1) return 0;
        if (slots <= 1) return steps - 1;
        std::int64_t runs = 0;
        std::int64_t reach = 1;
        for (; reach * (slots + runs + 1) / (runs + 1) < steps; ++runs) reach = reach * (slots + runs + 1) / (runs + 1);
        return lesser(reach, steps - reach * slots / (slots + runs));
    }
};

/// The row that the node `index` picks among `rows` of a shape.
constexpr selection picked_row(tracer& t, term rows, int row_shape, int index) {
    const int whole = t.with_first_axis(rows, row_shape);
    selection part{.view = rows == 1 ? entire : t.add_stretch(t.g.shapes[whole], 0, 0, 1)};
    part.move_by(t.fill(index, row_shape), rows == 1 ? none : 0);
    return part;
}

class reversal {
public:
    constexpr reversal(tracer& t, const body_copy& body, const vector<int>& operands)
        : t_(t),
          body_(body),
          operands_(operands),
          slots_(body.checkpoints > 0 ? body.checkpoints : default_checkpoints) {}

    /// `step(ports, index, totals)` returns the next totals. It gets the ports of each iteration, and its index.
    template <class Step>
    constexpr vector<int> run(const vector<int>& totals, const Step& step) const {
        const untyped count = at(count_iterations());
        const untyped zero = count.like(0);
        // The carries are: these four, the positions of the checkpoints, the state, its checkpoints, and the totals.
        enum : int { going, remaining, top, position, positions, state };
        const int saved = state + body_.carries;
        const int total = saved + body_.carries;
        vector<int> start;
        for (const int id : {(zero < count).id, count.id, zero.id, zero.id, slots_for(zero.id)}) start.push(id);
        for (int k = 0; k < body_.carries; ++k) start.push(operands_[k]);
        for (int k = 0; k < body_.carries; ++k) start.push(store(slots_for(operands_[k]), zero, operands_[k]));
        for (const int id : totals) start.push(id);

        const vector<int> last = add_loop(t_, {.length = unbounded, .condition = going}, start, [&](vector<int> now) {
            const untyped from = at(now[position]);
            const untyped left = at(now[remaining]);
            const untyped stride =
                (left - from).template apply<ops::user_map<binomial_stride, std::int64_t, 2>>(slots_ - at(now[top]));
            const untyped target = from + stride;
            const untyped saves = target < left - 1.0;
            const untyped reverses = left - 1.0 <= target;
            const vector<int> advanced = advance(part(now, state, saved), from, stride);

            const untyped pushed = saves.choose(at(now[top]) + 1.0, at(now[top]));
            vector<int> kept = part(now, saved, total);
            kept.push(now[positions]);
            kept = when(t_, saves.id, kept, [&](vector<int> slots) {
                for (int k = 0; k < slots.size; ++k)
                    slots[k] = store(slots[k], pushed, k < body_.carries ? advanced[k] : target.id);
                return slots;
            });
            const untyped is_spent = target.equals(at(load(now[positions], at(now[top]), zero.id)));
            const untyped popped =
                saves.choose(pushed, is_spent.choose(pushed - 1.0, pushed).template apply<ops::maximum>(0.0));

            vector<int> reversed = advanced;
            for (int i = total; i < now.size; ++i) reversed.push(now[i]);
            reversed = when(t_, reverses.id, reversed, [&](vector<int> values) {
                const int index = index_at(target);
                const int counter = body_.counted_by != none ? values[body_.counted_by] : index;
                const vector<int> sums =
                    with_counter(counter, part(values, body_.carries, values.size), [&](const vector<int>& before) {
                        return step(ports_at(part(values, 0, body_.carries), index), index, before);
                    });
                for (int k = 0; k < values.size; ++k)
                    values[k] = k < body_.carries ? load(kept[k], popped, values[k]) : sums[k - body_.carries];
                return values;
            });

            now[remaining] = saves.choose(left, left - 1.0).id;
            now[going] = (zero < at(now[remaining])).id;
            now[top] = popped.id;
            now[positions] = kept[body_.carries];
            now[position] = load(now[positions], popped, zero.id);
            for (int k = 0; k < body_.carries; ++k) {
                now[state + k] = reversed[k];
                now[saved + k] = kept[k];
            }
            for (int i = total; i < now.size; ++i) now[i] = reversed[body_.carries + i - total];
            return now;
        });
        return part(last, total, last.size);
    }

private:
    constexpr untyped at(int id) const { return {&t_, id}; }

    static constexpr vector<int> part(const vector<int>& ids, int first, int end) {
        vector<int> some;
        for (int i = first; i < end; ++i) some.push(ids[i]);
        return some;
    }

    constexpr int slots_for(int value) const {
        return t_.constant(at(value).type(), t_.with_first_axis(slots_, at(value).shape_index()), 0);
    }

    constexpr int store(int slots, untyped slot, int value) const {
        return t_.replace(slots, picked_row(t_, slots_, at(value).shape_index(), slot.id), value);
    }

    constexpr int load(int slots, untyped slot, int like) const {
        return t_.select(slots, picked_row(t_, slots_, at(like).shape_index(), slot.id));
    }

    /// Only a further run tells how many iterations a `while_loop` has made.
    constexpr int count_iterations() const {
        if (body_.condition == none) return t_.scalar(body_.length);
        if (body_.remaining != none) return operands_[body_.remaining];
        vector<int> start = part(operands_, 0, body_.carries);
        const int count = start.push(t_.scalar(0));
        return add_loop(t_, body_, start, [&](const vector<int>& now) {
            vector<int> next = iterate(part(now, 0, count), none);
            next.push((at(now[count]) + 1.0).id);
            return next;
        })[count];
    }

    /// The index of the slices and the value of the counter, after so many iterations.
    constexpr int index_at(untyped position) const {
        return body_.descends ? (at(t_.scalar(t_.subtract(body_.length, 1))) - position).id : position.id;
    }

    constexpr vector<int> ports_at(vector<int> carries, int index) const {
        for (int k = body_.carries; k < body_.inputs; ++k)
            carries.push(body_.is_slice(k)
                             ? t_.select(operands_[k], picked_row(t_, body_.length, body_.nodes[k].shape, index))
                             : operands_[k]);
        return carries;
    }

    constexpr vector<int> iterate(const vector<int>& carries, int index) const {
        return part(body_.replay(t_, ports_at(carries, index)), 0, body_.carries);
    }

    /// The carries after `count` further iterations.
    constexpr vector<int> advance(vector<int> carries, untyped position, untyped count) const {
        const int index = carries.push(index_at(position));
        const region header{.counter = body_.counter,
                            .counted_by = body_.counter == 0         ? none
                                          : body_.counted_by != none ? body_.counted_by
                                                                     : index};
        const vector<int> results = add_counted_loop(t_, header, count.id, carries, [&](const vector<int>& now) {
            vector<int> next = iterate(part(now, 0, index), now[index]);
            next.push((at(now[index]) + (body_.descends ? -1.0 : 1.0)).id);
            return next;
        });
        return part(results, 0, index);
    }

    /// `f(values)`, in a loop of one iteration if that has to set the counter.
    template <class Function>
    constexpr vector<int> with_counter(int counter, vector<int> values, const Function& f) const {
        if (body_.counter == 0) return f(values);
        const int count = values.push(counter);
        const region header{.length = 1, .counter = body_.counter, .counted_by = count};
        const vector<int> results = add_loop(t_, header, values, [&](const vector<int>& now) {
            vector<int> next = f(part(now, 0, count));
            next.push(now[count]);
            return next;
        });
        return part(results, 0, count);
    }

    tracer& t_;
    const body_copy& body_;
    const vector<int>& operands_;
    int slots_;
};

}  // namespace weft::detail
