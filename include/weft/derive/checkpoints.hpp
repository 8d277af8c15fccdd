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

WEFT_ON_DEMAND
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
        const int total = saved + body_.carries;
        vector<int> start;
        for (const int id : {(zero < count).id, count.id, zero.id, slots_for(zero.id)}) start.push(id);
        for (int k = 0; k < body_.carries; ++k) start.push(store(slots_for(operands_[k]), zero, operands_[k]));
        for (const int id : totals) start.push(id);

        const vector<int> last = add_loop(t_, {.length = unbounded, .condition = going}, start, [&](vector<int> now) {
            const untyped target = at(now[place]) - 1.0;
            const vector<int> reached = advance_to(target, part(now, 0, total));
            const vector<int> state = part(reached, total, total + body_.carries);
            const int index = index_at(target);
            const vector<int> sums =
                with_counter(body_.counted_by != none ? state[body_.counted_by] : index, part(now, total, now.size),
                             [&](const vector<int>& before) { return step(ports_at(state, index), index, before); });
            const untyped highest = at(reached[top]);
            const untyped is_spent = target.equals(at(load(reached[positions], highest, zero.id)));
            now[going] = (zero < target).id;
            now[place] = target.id;
            now[top] = is_spent.choose(highest - 1.0, highest).id;
            for (int i = positions; i < now.size; ++i) now[i] = i < total ? reached[i] : sums[i - total];
            return now;
        });
        if (t_.takes_notes) t_.g.nodes[last[0] - 1].flags.note = add_note(t_.g, note_text{} << reversal_subject, {});
        return part(last, total, last.size);
    }

private:
    /// The first carries of both loops: the condition, a number of iterations, the last slot in use, the positions of
    /// the checkpoints, and from `saved` on the checkpoints.
    enum : int { going, place, top, positions, saved };
    static_assert(place == iterations_left_in_reversal);

    constexpr untyped at(int id) const { return {&t_, id}; }

    /// Goes from the last checkpoint to the position `target`, and saves further ones on the way. After the first
    /// carries come the state, its index, and the position of the next checkpoint.
    constexpr vector<int> advance_to(untyped target, vector<int> start) const {
        const auto next_stop = [&](untyped from, untyped slot) {
            return from + (target + 1.0 - from).apply<ops::user_map<binomial_stride, std::int64_t, 2>>(slots_ - slot);
        };
        const untyped origin = at(load(start[positions], at(start[top]), target.id));
        start[going] = (origin < target).id;
        start[place] = origin.id;
        const int state = start.size;
        for (int k = 0; k < body_.carries; ++k) start.push(load(start[saved + k], at(start[top]), operands_[k]));
        const int index = start.push(index_at(origin));
        const int stop = start.push(next_stop(origin, at(start[top])).id);
        const region header{.length = unbounded,
                            .condition = going,
                            .counter = body_.counter,
                            .counted_by = body_.counter == 0         ? none
                                          : body_.counted_by != none ? state + body_.counted_by
                                                                     : index};
        return add_loop(t_, header, start, [&](vector<int> now) {
            vector<int> advanced = iterate(part(now, state, index), now[index]);
            // The condition holds up to the target, so nothing that only it needs is computed or sent again.
            if (body_.condition != none && !is_masked(t_.g, body_))
                advanced[body_.condition] = now[state + body_.condition];
            const untyped reached = at(now[place]) + 1.0;
            const untyped goes_on = reached < target;
            vector<int> kept = part(now, top, state);
            kept.push(now[stop]);
            kept = when(t_, reached.equals(at(now[stop])).template apply<ops::logical_and>(goes_on).id, kept,
                        [&](vector<int> next) {
                            const untyped slot = at(next[0]) + 1.0;
                            next[0] = slot.id;
                            next[1] = store(next[1], slot, reached.id);
                            for (int k = 0; k < body_.carries; ++k) next[2 + k] = store(next[2 + k], slot, advanced[k]);
                            next[2 + body_.carries] = next_stop(reached, slot).id;
                            return next;
                        });
            now[going] = goes_on.id;
            now[place] = reached.id;
            for (int i = top; i < index; ++i) now[i] = i < state ? kept[i - top] : advanced[i - state];
            now[index] = index_at(reached);
            now[stop] = kept[state - top];
            return now;
        });
    }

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
