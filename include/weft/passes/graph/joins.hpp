#pragma once

#include <weft/ir/geometry.hpp>

// Recognises the joins that only continue one tensor beyond its edges: a roll, a padding with a literal, and ghost
// cells that are periodic or repeat the edge. It guesses that tensor from one piece, and compares the other pieces with
// the views that it would have.

namespace weft::detail {

/// A tensor, and the view with a border through which a join shows it.
struct continuation {
    int source = none;  ///< `none` if the join is no such thing
    int hull = entire;  ///< the view of `source` that is continued
    int view = entire;  ///< of that part
};

class join_reader {
public:
    /// Unrolling takes narrow pieces apart, so a side may have several.
    static constexpr int most_pieces = 17;

    constexpr join_reader(geometry& views, const node* nodes) : views_(views), g_(views.g), nodes_(nodes) {}

    /// `id` is the last write of a join.
    constexpr continuation read(int id) {
        shape_ = nodes_[id].shape;
        count_ = 0;
        int base = id;
        for (; nodes_[base].kind == family::insert_slice; base = nodes_[base].operand[0]) {
            if (count_ == most_pieces || nodes_[base].view == entire) return {};
            for (int i = count_++; i > 0; --i) writes_[i] = writes_[i - 1];
            writes_[0] = base;
        }
        if (nodes_[base].kind != family::uninitialized || count_ < 2 || !find_axis()) return {};
        for (int i = 0; i < count_; ++i) {
            if (lengths_[i] == 1 || !moves_along_axis(view_of(piece(i)))) continue;
            for (int seam = greater_of(i, 1); seam <= i + 1 && seam < count_; ++seam)
                if (const continuation found = as_roll(i, seam); found.source != none) return found;
            for (const border_rule rule : {border_rule::fill, border_rule::wrap, border_rule::clamp})
                if (const continuation found = as_padding(i, rule); found.source != none) return found;
        }
        return {};
    }

private:
    constexpr int piece(int i) const { return nodes_[writes_[i]].operand[1]; }
    constexpr int source_of(int id) const { return nodes_[id].kind == family::view ? nodes_[id].operand[0] : id; }
    constexpr int view_of(int id) const { return nodes_[id].kind == family::view ? nodes_[id].view : entire; }

    /// Returns whether the pieces fill the join one after the other along one axis.
    constexpr bool find_axis() {
        const shape whole = g_.shapes[shape_];
        const view_map second = g_.views[nodes_[writes_[1]].view];
        for (axis_ = 0; axis_ < whole.rank && second.start[axis_] == 0;) ++axis_;
        if (axis_ == whole.rank) return false;
        for (int i = 0; i < count_; ++i) {
            const view_map map = g_.views[nodes_[writes_[i]].view];
            const shape part = g_.shapes[map.shape];
            starts_[i] = map.start[axis_];
            lengths_[i] = part.rank == whole.rank ? part.extent[axis_] : 1;
            if (views_.add_stretch(whole, axis_, starts_[i], lengths_[i]) != nodes_[writes_[i]].view) return false;
        }
        for (int i = 0; i < count_; ++i) {
            const term end = i + 1 < count_ ? starts_[i + 1] : whole.extent[axis_];
            if (views_.subtract(end, starts_[i]) != lengths_[i]) return false;
        }
        return starts_[0] == 0;
    }

    /// Whether piece `i` is the part `view` of the part `hull` of `source`.
    constexpr bool shows(int i, int source, int hull, int view) {
        return source_of(piece(i)) == source && view_of(piece(i)) == views_.compose(hull, view);
    }

    /// The pieces from `seam` on start the rolled tensor, and the earlier ones end it. Piece `known` tells its strides.
    constexpr continuation as_roll(int known, int seam) {
        const shape whole = g_.shapes[shape_];
        const auto place_of = [&](int i) {
            return views_.subtract(i < seam ? views_.add(starts_[i], whole.extent[axis_]) : starts_[i], starts_[seam]);
        };
        if (view_of(piece(known)) == entire) return {};
        const int source = source_of(piece(known));
        view_map map = g_.views[view_of(piece(known))];
        term& start = map.start[map.axis[axis_]];
        start = views_.subtract(start, views_.multiply(map.step[axis_], place_of(known)));
        map.shape = shape_;
        const int hull = views_.add_view(map);
        for (int i = 0; i < count_; ++i)
            if (!shows(i, source, hull, views_.add_stretch(whole, axis_, place_of(i), lengths_[i]))) return {};
        border edges{.hull = shape_};
        edges.rule[axis_] = border_rule::wrap;
        edges.start[axis_] = views_.multiply(starts_[seam], -1);
        return {.source = source, .hull = hull, .view = views_.add_bordered_view(shape_, edges)};
    }

    constexpr bool moves_along_axis(int view) const {
        return view == entire || (!g_.views[view].flat && g_.views[view].axis[axis_] != none);
    }

    constexpr continuation as_padding(int middle, border_rule rule) {
        const int inner = piece(middle);
        const int source = source_of(inner);
        const int hull = view_of(inner);
        const shape inside = g_.shapes[nodes_[inner].shape];
        border edges{.hull = nodes_[inner].shape};
        edges.rule[axis_] = rule;
        edges.start[axis_] = views_.multiply(starts_[middle], -1);
        if (rule == border_rule::fill) edges.fill = nodes_[piece(middle == 0 ? 1 : 0)].literal();
        for (int i = 0; i < count_; ++i) {
            if (i == middle) continue;
            const node& side = nodes_[piece(i)];
            if (rule == border_rule::fill ? side.kind != family::constant || side.literal() != edges.fill
                                          : !shows(i, source, hull, ghost_cells(inside, rule, i, middle)) &&
                                                !(rule == border_rule::wrap && lengths_[i] == 1 &&
                                                  shows(i, source, hull, wrapped_cell(inside, i, middle))))
                return {};
        }
        return {.source = source, .hull = hull, .view = views_.add_bordered_view(shape_, edges)};
    }

    /// A single ghost cell that may lie any number of periods away, as `pad` makes them.
    constexpr int wrapped_cell(const shape& inside, int i, int middle) {
        const term place = views_.modulo(views_.subtract(starts_[i], starts_[middle]), inside.extent[axis_]);
        return views_.add_stretch(inside, axis_, place, 1);
    }

    /// The view of the `middle` piece that piece `i` would be.
    constexpr int ghost_cells(const shape& inside, border_rule rule, int i, int middle) {
        const term extent = inside.extent[axis_];
        const bool is_low = i < middle;
        if (rule == border_rule::wrap) {
            const term place = views_.subtract(starts_[i], starts_[middle]);
            return views_.add_stretch(inside, axis_,
                                      is_low ? views_.add(place, extent) : views_.subtract(place, extent), lengths_[i]);
        }
        shape cells = inside;
        cells.extent[axis_] = lengths_[i];
        view_map map = identity_map();
        map.axis[axis_] = none;
        map.start[axis_] = is_low ? 0 : views_.subtract(extent, 1);
        return views_.add_view(inside, cells, map);
    }

    geometry& views_;
    const graph& g_;
    const node* nodes_;

    // The join that is being read.
    int shape_ = 0;
    int axis_ = 0;
    int count_ = 0;
    int writes_[most_pieces]{};
    term starts_[most_pieces]{};
    term lengths_[most_pieces]{};
};

}  // namespace weft::detail
