#pragma once

#include <weft/ir/part_index.hpp>

// Tells which `insert_slice` beneath a version of a tensor has written a part, without walking through those that lie
// between. It indexes the writes when it is first asked about them, so the graph may grow meanwhile.

namespace weft::detail {

class write_history {
public:
    constexpr explicit write_history(const graph& g) : g_(g), parts_(g) {}

    /// Calls `f` with the latest write to each part that may overlap `view`, in the chain that leads to the
    /// `insert_slice` `version`. Returns the base of that chain. Where versions fork, all branches but one start a
    /// chain of their own, so the base may be another `insert_slice`.
    template <class Function>
    constexpr int for_each_write(int version, int view, const Function& f) {
        const int chain = chain_of(version);
        const int index = parts_.find(chain, view);
        for (int o = parts_.parts.data[index].first_overlap; o != none; o = parts_.overlaps.data[o].next) {
            const int other = parts_.overlaps.data[o].other;
            int id = other < last_write_.size ? last_write_.data[other] : none;
            while (id > version) id = writes_.data[id].previous;
            if (id != none) f(id);
        }
        return g_.nodes.data[chain].operand[0];
    }

    /// The latest `insert_slice`, from `version` down, that may touch `view`. If there is none, the first node that is
    /// no `insert_slice`.
    constexpr int latest_write(int version, int view) {
        while (g_.nodes.data[version].kind == family::insert_slice && g_.nodes.data[version].view != view) {
            int latest = none;
            version = for_each_write(version, view, [&](int id) { latest = id > latest ? id : latest; });
            if (latest != none) return latest;
        }
        return version;
    }

    /// The first write of the chain that an `insert_slice` belongs to.
    constexpr int chain_of(int id) {
        if (id >= writes_.size || writes_.data[id].chain == none) add_writes_up_to(id);
        return writes_.data[id].chain;
    }

    /// The write before `id` to the same part in the same chain, or `none`. Requires a call of `chain_of(id)`.
    constexpr int previous_write(int id) const { return writes_.data[id].previous; }

private:
    struct write {
        int chain = none;
        int previous = none;
        bool is_last = true;  ///< in its chain
    };

    constexpr void add_writes_up_to(int version) {
        for (const write unknown; writes_.size <= version;) writes_.push(unknown);
        for (int id = version; writes_.data[id].chain == none && g_.nodes.data[id].kind == family::insert_slice;
             id = g_.nodes.data[id].operand[0])
            pending_.push(id);
        while (pending_.size > 0) {
            const int id = pending_.data[--pending_.size];
            write& base = writes_.data[g_.nodes.data[id].operand[0]];
            const int chain = base.chain != none && base.is_last ? base.chain : id;
            base.is_last = false;
            const int index = parts_.find(chain, g_.nodes.data[id].view);
            while (last_write_.size <= index) last_write_.push(none);
            writes_.data[id] = {.chain = chain, .previous = last_write_.data[index]};
            last_write_.data[index] = id;
        }
    }

    const graph& g_;
    part_index parts_;
    vector<write> writes_;    ///< for each node
    vector<int> last_write_;  ///< for each part
    vector<int> pending_;
};

}  // namespace weft::detail
