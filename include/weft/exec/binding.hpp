#pragma once

#include <weft/exec/overlap.hpp>
#include <weft/exec/solve.hpp>
#include <weft/ir/counters.hpp>
#include <weft/ir/overlap.hpp>
#include <weft/schedule/workspace.hpp>

// Everything that a call checks before it writes.

namespace weft::detail::inline WEFT_ISA {

/// The arrays of one program. Each has an entry for every port, dim, formula or buffer, or `skyline_size` of them.
struct call_tables {
    const argument* arguments;
    footprint* footprints;
    std::int64_t* dims;
    std::int64_t* values;
    strided* buffers;
    std::int64_t* offsets;
    std::int64_t* heights;
};

WEFT_ONCE inline message& name_port(message& out, const graph& g, int p) {
    if (g.ports[p].store != none) return about_tensor(out << "the weight ", g.spelled(g.ports[p].name));
    if (g.ports[p].name.size > 0) return spell_port(out, g, p);
    const int last_digit = (p + 1) % 100 / 10 == 1 ? 0 : (p + 1) % 10;
    const char* const ending = last_digit == 1 ? "st" : last_digit == 2 ? "nd" : last_digit == 3 ? "rd" : "th";
    return out << "port " << p << " (the " << p + 1 << ending << ", " << name_of(g.ports[p].kind) << ')';
}

/// Its checks return false once they have written a complaint.
class binding {
public:
    binding(const schedule& plan, const call_tables& tables, bool on_device, message& complaint)
        : plan_(plan), t_(tables), on_device_(on_device), complaint_(complaint) {}

    /// Checks the plan's requirements on extents, or else those on views.
    bool meets(bool on_views) {
        for (const requirement& need : plan_.requirements) {
            if (is_about_views(need.kind) != on_views || need.kind == requirement_kind::delegated) continue;
            counters_ = on_views ? 0 : counters_of(plan_, need.a) | counters_of(plan_, need.b);
            if (counters_ != 0 && is_met_by_bounds(need)) continue;
            if (!in_all_iterations(plan_, counters_, t_.values, [&] { return is_met(plan_, need, t_.values); }))
                return refuse(need);
        }
        counters_ = 0;
        return true;
    }

    /// `given` has a bit for each dim whose value is in the table already. `requirements` is `meets`, or null for a
    /// plan without any, which then need not compile it.
    template <class = void>
    bool check(std::uint64_t given, bool (binding::*requirements)(bool));

    template <class = void>
    workspace_layout layout(int threads) const;

    /// Puts the temporaries into a workspace of `bytes`, after `layout`.
    template <class = void>
    bool place_temporaries(address workspace, std::int64_t bytes);

private:
    std::int64_t value(term t) const { return value_of(t, t_.values); }

    value_range range_of(term t) const {
        bool fits = true;
        return detail::range_of(plan_.formulas.data, t, t_.values, fits);
    }

    bool is_met_by_bounds(const requirement& need) const {
        return need.kind == requirement_kind::at_most && range_of(need.a).high <= range_of(need.b).low;
    }

    message& about(int p) { return name_port(complaint_, plan_, p) << ": "; }

    /// Ends a check whose complaint is written.
    WEFT_INLINE static bool refused(const message&) { return false; }

    /// The same, with the values of the dims at its end. If port `p` disagrees with one, its source is named too.
    WEFT_ONCE bool refused_with_dims(message& complaint, int p = none) const {
        std::uint64_t disputed = 0;
        for (int a = 0; p != none && a < plan_.ports[p].declared.rank; ++a)
            if (const term extent = plan_.ports[p].declared.extent[a]; !is_constant(extent))
                disputed |= plan_.formulas[static_cast<int>(extent - first_formula)].dims;
        for (int d = 0; d < plan_.dims.size; ++d) {
            complaint << (d == 0 ? ", with " : ", ") << plan_.dims[d].name.chars << " = " << t_.dims[d];
            if ((disputed >> d & 1) != 0 && sources_[d] != none && sources_[d] != p)
                name_port(complaint << " from ", plan_, sources_[d]);
        }
        for (term k = next_counter(plan_, counters_); k != 0; k = next_counter(plan_, counters_, k + 1))
            complaint << ", at " << name_of_counter(plan_, k) << " = " << value(k);
        return false;
    }

    /// An extent that depends on dims is written as "?" until `has_dims`.
    WEFT_ONCE bool list_shapes(int p, bool has_dims) {
        const argument& passed = t_.arguments[p];
        const shape& declared = plan_.ports[p].declared;
        complaint_ << ": the argument is [";
        for (int a = 0; a < passed.rank; ++a) complaint_ << (a > 0 ? ", " : "") << passed.extents[a];
        complaint_ << "], and the port [";
        for (int a = 0; a < declared.rank; ++a) {
            complaint_ << (a > 0 ? ", " : "");
            if (has_dims || is_constant(declared.extent[a])) complaint_ << value(declared.extent[a]);
            else complaint_ << '?';
        }
        complaint_ << ']';
        return false;
    }

    WEFT_ONCE bool check_claims(int p) {
        using flaw = claims::flaw;
        const auto [is, type, read_only, figure, device] = t_.arguments[p].claimed;
        const port& it = plan_.ports[p];
        if (is == flaw::rank) {
            about(p) << "it has rank " << it.declared.rank << ", not " << t_.arguments[p].rank;
            return list_shapes(p, false);
        }
        if (is == flaw::off_host)  // a device checks each pointer itself
            return on_device_ || refused(about(p) << "the host cannot reach the view's memory space: pass its mirror");
        if (is == flaw::null) about(p) << "the tensor or its shape is null";
        else if (is == flaw::version) about(p) << "the tensor is of DLPack " << figure << ", but needs DLPack 1";
        else if (on_device_ ? !is_cuda_memory(device) : !is_host_memory(device))
            about(p) << "the tensor is on a device of type " << device
                     << (on_device_ ? ", not in CUDA device memory" : ", not in host memory");
        else if (is == flaw::lanes) about(p) << "the tensor has " << figure << " lanes, but needs 1";
        else if (type != it.type) about(p) << "it takes " << name_of(it.type) << ", not " << name_of(type);
        else if (figure != it.declared.rank) about(p) << "it has rank " << it.declared.rank << ", not " << figure;
        else if (read_only && it.kind != port_kind::in) about(p) << "it is written, but the tensor is read-only";
        else return true;
        return false;
    }

    bool find_dims(std::uint64_t given) {
        for (int d = 0; d < plan_.dims.size; ++d) {
            sources_[d] = none;
            if ((given >> d & 1) == 0) t_.dims[d] = 0;
            else if (t_.dims[d] < 0)
                return refused(complaint_ << plan_.dims[d].name.chars << " is given as " << t_.dims[d]
                                          << ", which is negative");
        }
        for (int p = 0; p < plan_.ports.size; ++p)
            for (int a = 0; a < t_.arguments[p].rank; ++a)
                if (t_.arguments[p].extents[a] < 0)
                    return refused(about(p)
                                   << "axis " << a << " has the negative extent " << t_.arguments[p].extents[a]);
        const std::uint64_t known = dim_solver(plan_, t_.arguments, t_.dims, t_.values, sources_).run(given);
        for (int d = 0; d < plan_.dims.size; ++d)
            if ((known >> d & 1) == 0)
                return refused(complaint_ << "the dim " << plan_.dims[d].name.chars
                                          << " does not follow from the arguments: pass a view, or given("
                                          << plan_.dims[d].name.chars << ", ...) ahead of them");
        if (!evaluate(plan_.formulas.data, plan_.formulas.size, t_.dims, t_.values))
            return refused_with_dims(complaint_ << "an extent overflows");
        return true;
    }

    bool check_extents(int p) {
        const argument& passed = t_.arguments[p];
        const shape& declared = plan_.ports[p].declared;
        for (int a = 0; a < declared.rank; ++a) {
            const std::int64_t wanted = value(declared.extent[a]);
            if (wanted < 0)
                return refused_with_dims(about(p) << "axis " << a << " would have the negative extent " << wanted, p);
            if (passed.rank > 0 && passed.extents[a] != wanted) {
                about(p) << "axis " << a << " has extent " << passed.extents[a] << ", but needs " << wanted;
                refused_with_dims(complaint_, p);
                return list_shapes(p, true);
            }
        }
        const std::int64_t count = bytes_of(declared, element_type::u8, t_.values);
        if (count >= too_many_bytes / 8) return refused_with_dims(about(p) << "the number of elements overflows");
        if (passed.rank == 0 && passed.extents[0] != count)
            return refused_with_dims(about(p) << "it has " << passed.extents[0] << " elements, but needs " << count, p);
        return true;
    }

    bool check_shapes() {
        for (const shape& s : plan_.shapes) {
            std::int64_t count = 1;
            for (int a = 0; a < s.rank; ++a) {
                counters_ = range_of(s.extent[a]).low < 0 ? counters_of(plan_, s.extent[a]) : 0;
                if (!in_all_iterations(plan_, counters_, t_.values, [&] { return value(s.extent[a]) >= 0; }))
                    return refused_with_dims(complaint_ << "a tensor would have the negative extent "
                                                        << value(s.extent[a]));
                if (!checked_product(count, greater_of<std::int64_t>(value(s.extent[a]), 1), count) ||
                    count >= too_many_bytes / 8)
                    return refused_with_dims(complaint_ << "the number of elements of a tensor overflows");
            }
        }
        return true;
    }

    WEFT_ONCE bool refuse(const requirement& need) {
        if (need.where.line > 0) complaint_ << file_name(need.where.file) << ':' << need.where.line << ": ";
        switch (need.kind) {
        case requirement_kind::at_most:
            complaint_ << "the slice does not fit: " << value(need.a) << " is beyond " << value(need.b);
            break;
        case requirement_kind::fits_library:
            complaint_ << "the extent " << value(need.a) << " is too large for the library, which takes "
                       << value(need.b);
            break;
        case requirement_kind::is_count: complaint_ << "the count " << value(need.a) << " is negative"; break;
        case requirement_kind::not_empty: complaint_ << "a max, min, argmax or argmin is over no elements"; break;
        case requirement_kind::disjoint: complaint_ << "two updates of one variable overlap"; break;
        case requirement_kind::covered: complaint_ << "it reads elements of an out that are unassigned"; break;
        case requirement_kind::delegated: break;  // its session refuses the call
        }
        return refused_with_dims(complaint_);
    }

    bool check_layout(int p) {
        const argument& passed = t_.arguments[p];
        const weft::layout order = plan_.ports[p].order;
        if (passed.rank == 0 || order == any_stride) return true;
        const auto is_unit = [&](std::int64_t a) { return passed.strides[a] == 1 || passed.extents[a] == 1; };
        const std::int64_t axis = order == col_major ? 0 : passed.rank - 1;
        if (is_unit(axis)) return true;
        about(p) << "axis " << axis << " has stride " << passed.strides[axis] << ", but needs 1: declare the port ";
        if (passed.strides[passed.rank - 1 - axis] == 1)
            complaint_ << (order == col_major ? "row_major or " : "col_major or ");
        return refused(complaint_ << "any_stride");
    }

    /// Finds the strides and the footprint of a port.
    bool place_port(int p) {
        const argument& passed = t_.arguments[p];
        const port& it = plan_.ports[p];
        const int rank = it.declared.rank;
        const int size = size_of(it.type);
        footprint& bytes = t_.footprints[p] = {
            .low = 0, .end = 0, .size = size_of(part_of(it.type)), .rank = 0, .stride = {}, .last = {}};
        t_.buffers[p] = {passed.origin, {}};
        if (bytes_of(it.declared, it.type, t_.values) == 0) return true;
        if (passed.origin == 0) return refused(about(p) << "the pointer is null");
        if (passed.origin % bytes.size != 0)
            return refused(about(p) << "the pointer is not aligned to " << bytes.size << " bytes");
        if (!check_layout(p)) return false;
        std::int64_t packed[max_rank] = {};
        for (std::int64_t level = 0, stride = 1; level < rank; ++level) {
            const std::int64_t a = it.order == col_major ? level : rank - 1 - level;
            packed[a] = stride;
            stride *= value(it.declared.extent[a]);
        }
        bytes.low = passed.origin;
        bytes.end = passed.origin + size;
        const bool parts_lead = is_complex(it.type) && it.order == col_major;
        int kept = parts_lead ? 1 : 0;
        for (int a = 0; a < rank; ++a) {
            const std::int64_t last = value(it.declared.extent[a]) - 1;
            const std::int64_t step = passed.rank == 0 || last == 0 ? packed[a] : passed.strides[a];
            const std::int64_t limit = too_many_bytes / 8 / size / greater_of<std::int64_t>(last, 1);
            if (step > limit || step < -limit)
                return refused(about(p) << "the stride " << step << " of axis " << a << " overflows");
            if (it.declared.extent[a] != 1) t_.buffers[p].stride[kept++] = step * size;
            if (last == 0) continue;
            (step < 0 ? bytes.low : bytes.end) += step * size * last;
            bytes.stride[bytes.rank] = (step < 0 ? -step : step) * size;
            bytes.last[bytes.rank++] = last;
        }
        if (is_complex(it.type)) {
            t_.buffers[p].stride[parts_lead ? 0 : kept] = bytes.stride[bytes.rank] = bytes.size;
            bytes.last[bytes.rank++] = 1;
        }
        return true;
    }

    bool check_sharing(int p) {
        if (plan_.ports[p].kind == port_kind::in) return true;
        for (int other = 0; other < plan_.ports.size; ++other) {
            if (other < p && plan_.ports[other].kind != port_kind::in) continue;
            if (plan_.ports[p].store != none && plan_.ports[other].store == plan_.ports[p].store) continue;
            const sharing answer =
                other == p ? overlap_within(t_.footprints[p]) : overlap(t_.footprints[p], t_.footprints[other]);
            if (answer == sharing::no) continue;
            about(p) << (answer == sharing::yes
                             ? "it is written, and overlaps "
                             : "it is written, and its strides are too intricate to tell whether it overlaps ");
            return refused(other == p ? complaint_ << "itself" : name_port(complaint_, plan_, other));
        }
        return true;
    }

    const schedule& plan_;
    call_tables t_;
    bool on_device_;
    message& complaint_;
    std::uint64_t counters_ = 0;  ///< that the current check depends on
    int sources_[64];             ///< for each dim, the port that it follows from
};

// These three are templates that are not inline, so that weft/precompiled.hpp can keep them, and all that they call,
// out of a user's file.

template <class>
bool binding::check(std::uint64_t given, bool (binding::*requirements)(bool)) {
    for (int p = 0; p < plan_.ports.size; ++p)
        if (t_.arguments[p].claimed.is != claims::flaw::unclaimed && !check_claims(p)) return false;
    if (!find_dims(given)) return false;
    for (int p = 0; p < plan_.ports.size; ++p)
        if (!check_extents(p)) return false;
    const auto holds = [&](bool on_views) { return requirements == nullptr || (this->*requirements)(on_views); };
    if (!holds(false) || !check_shapes() || !holds(true)) return false;
    for (int p = 0; p < plan_.ports.size; ++p)
        if (!place_port(p)) return false;
    for (int p = 0; p < plan_.ports.size; ++p)
        if (!check_sharing(p)) return false;
    return true;
}

template <class>
workspace_layout binding::layout(int threads) const {
    return lay_out(plan_, t_.values, t_.offsets, t_.heights, threads);
}

template <class>
bool binding::place_temporaries(address workspace, std::int64_t bytes) {
    const footprint memory{
        .low = workspace, .end = workspace + bytes, .size = 1, .rank = 1, .stride = {1}, .last = {bytes - 1}};
    for (int p = 0; p < plan_.ports.size && bytes > 0; ++p)
        if (overlap(t_.footprints[p], memory) != sharing::no)
            return refused(about(p) << "it shares memory with the workspace");
    for (int b = plan_.ports.size; b < plan_.buffers.size; ++b) {
        t_.buffers[b] = {workspace + t_.offsets[b], {}};
        pack_strides(plan_, plan_.buffers[b], t_.values, t_.buffers[b]);
    }
    return true;
}

}  // namespace weft::detail::inline WEFT_ISA
