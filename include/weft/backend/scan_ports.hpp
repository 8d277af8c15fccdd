#pragma once

#include <utility>
#include <weft/backend/location.hpp>
#include <weft/ir/region.hpp>

namespace weft::detail::inline WEFT_ISA {

/// Lays the ports of a scan's body over the scan's arguments, and moves them on after each iteration.
template <int Capacity>
class scan_ports {
public:
    /// Fills `ports`, and gives the carries their first values. The back end brings its own ways to copy, and to locate
    /// an access, whose constant has to outlast its location.
    scan_ports(const frame& call, const statement& loop, strided* ports, const auto& find, const auto& copy_box)
        : call_(call), loop_(loop), ports_(ports) {
        const step& scan = call.plan->steps[loop.first_step];
        const region& body = call.plan->regions[scan.region];
        const access* results = call.plan->accesses.data + scan.first_access;
        const access* operands = results + body.outputs;
        const std::int64_t start = body.descends ? call.value(loop.iterations.count) - 1 : 0;
        for (int k = 0; k < body.inputs; ++k) {
            location where;
            find(operands[k], where);
            if (k >= body.carries + body.sliced) {
                add_port(where);
            } else if (k >= body.carries) {
                add_slices(where, scanned_axis(*call.plan, body, operands[k].shape), start, body.descends);
            } else {
                location carried;
                find(results[k], carried);
                if (results[k].mode != in_place_mode)
                    copy_box(box(call, results[k].shape), results[k].type, carried, where);
                add_port(carried);
            }
        }
        for (int i = body.carries; i < body.outputs; ++i) {
            if (results[i].mode == skip_mode) continue;
            location stack;
            find(results[i], stack);
            add_slices(stack, scanned_axis(*call.plan, body, results[i].shape), start, body.descends);
        }
        const buffer* const next = call.plan->buffers.data + loop.iterations.first_port + count_;
        const buffer* const end = call.plan->buffers.data + call.plan->buffers.size;
        while (next + alternating_ < end && is_second_buffer(next[alternating_])) ++alternating_;
    }

    WEFT_INLINE void advance() {
        for (int p = 0; p < count_; ++p) ports_[p].origin += moves_[p];
        if (alternating_ > 0) change_places();
    }

    /// After an odd number of iterations, copies each carry that alternates back from its second buffer.
    void finish(const auto& copy_box) {
        if (!have_changed_places_) return;
        change_places();
        for (int p = count_; p < count_ + alternating_; ++p) {
            const buffer& second = buffer_of(p);
            const auto copy = [&](int target, int source) {
                location to;
                location from;
                locate_in(call_, ports_[target], entire, to);
                locate_in(call_, ports_[source], entire, from);
                copy_box(box(call_, second.shape), second.type, to, from);
            };
            if (second.older_carry != none) {
                copy(p, second.older_carry);
                copy(second.older_carry, second.carry);
            }
            copy(second.carry, p);
        }
    }

    WEFT_INLINE const std::int64_t* moves() const { return moves_; }
    bool has_second_buffers() const { return alternating_ > 0; }

private:
    const buffer& buffer_of(int p) const { return call_.plan->buffers[loop_.iterations.first_port + p]; }

    void change_places() {
        for (int p = count_; p < count_ + alternating_; ++p)
            std::swap(ports_[buffer_of(p).older_carry != none ? buffer_of(p).older_carry : p],
                      ports_[buffer_of(p).carry]);
        have_changed_places_ = !have_changed_places_;
    }

    /// The port has all axes of `where` but the `scanned` one.
    void add_port(const location& where, int scanned = no_axis) {
        ports_[count_].origin = where.origin;
        for (int a = 0; a < max_rank; ++a) ports_[count_].stride[a] = where.stride[a < scanned ? a : a + 1];
        moves_[count_++] = 0;
    }

    void add_slices(const location& where, int axis, std::int64_t start, bool descends) {
        add_port(where, axis);
        ports_[count_ - 1].origin += start * where.stride[axis];
        moves_[count_ - 1] = descends ? -where.stride[axis] : where.stride[axis];
    }

    const frame& call_;
    const statement& loop_;
    strided* ports_;
    int count_ = 0;
    int alternating_ = 0;  ///< the second buffers, which follow those ports
    bool have_changed_places_ = false;
    std::int64_t moves_[unsigned{Capacity}];
};

}  // namespace weft::detail::inline WEFT_ISA
