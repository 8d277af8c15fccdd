#pragma once

#include <weft/backend/location.hpp>
#include <weft/ir/region.hpp>

namespace weft::detail::inline WEFT_ISA {

/// Lays the ports of a scan's body over the scan's arguments, and moves them on after each iteration.
class scan_ports {
public:
    /// Gives the carries their first values. The back end brings its own ways to locate an access and to copy.
    scan_ports(frame& call, const statement& loop, const auto& find, const auto& copy_box)
        : ports_(call.buffers + loop.iterations.first_port) {
        const step& scan = call.plan->steps[loop.first_step];
        const region& body = call.plan->regions[scan.region];
        const access* results = call.plan->accesses.data + scan.first_access;
        const access* operands = results + body.outputs;
        const std::int64_t start = body.descends ? call.value(loop.iterations.count) - 1 : 0;
        for (int k = 0; k < body.inputs; ++k) {
            location& where = operands_[k];
            find(operands[k], where);
            if (k >= body.carries + body.sliced) {
                add_port(where);
            } else if (k >= body.carries) {
                add_slices(where, start, body.descends);
            } else {
                location carried;
                find(results[k], carried);
                copy_box(box(call, results[k].shape), results[k].type, carried, where);
                add_port(carried);
            }
        }
        for (int i = body.carries; i < body.outputs; ++i) {
            if (results[i].mode == skip_mode) continue;
            location stack;
            find(results[i], stack);
            add_slices(stack, start, body.descends);
        }
    }

    WEFT_INLINE void advance() {
        for (int p = 0; p < count_; ++p) ports_[p].origin += moves_[p];
    }

    WEFT_INLINE const std::int64_t* moves() const { return moves_; }

private:
    void add_port(const location& where, int first_axis = 0) {
        ports_[count_].origin = where.origin;
        for (int a = 0; a < max_rank; ++a) ports_[count_].stride[a] = where.stride[first_axis + a];
        moves_[count_++] = 0;
    }

    void add_slices(const location& where, std::int64_t start, bool descends) {
        add_port(where, 1);
        ports_[count_ - 1].origin += start * where.stride[0];
        moves_[count_ - 1] = descends ? -where.stride[0] : where.stride[0];
    }

    strided* ports_;
    int count_ = 0;
    std::int64_t moves_[3 * max_operands];
    location operands_[max_operands];  ///< a constant lies in its access
};

}  // namespace weft::detail::inline WEFT_ISA
