#pragma once

#include <weft/ir/graph.hpp>

// What a trace knows of the other processes, without including MPI. A communicator port fills it in.
namespace weft::detail {

class tracer;

/// What mpi/ does for a graph that has a communicator.
struct rank_rules {
    /// Takes the place of `pull_back`.
    vector<int> (*pull_back)(tracer&, int result, int gradient, const vector<int>& sources);

    /// Whether `result` differs between the ranks, and has a derivative by other ranks' `source`.
    bool (*couples_ranks)(tracer&, int result, int source);

    /// The key of this rank's random numbers, given the one in the store.
    int (*own_key)(tracer&, int key);

    /// Is called when the graph's function has returned.
    void (*finish)(tracer&);
};

/// Node `id`, a placeholder or a result of a scan of `length` turns, takes its values from node `from`.
struct scan_link {
    int id;
    int from;
    term length;
};

/// A derivative that sums the gradient over a communicator.
struct summing_rule {
    int rule;
    int communicator;
};

/// Node `id` has to be the same on all ranks of a communicator.
struct common_value {
    int id;
    int communicator;
    source_line where;
};

struct rank_records {
    vector<int> communicators;  ///< their ports. Without any, the rest is unused.
    rank_rules rules{};
    vector<scan_link> links;
    vector<summing_rule> sums;
    vector<common_value> assumed;   ///< by the derivative of a shared loss
    vector<common_value> averaged;  ///< weights whose gradients the graph itself sums over the ranks

    constexpr bool exist() const { return communicators.size > 0; }

    constexpr void link(int id, int from, term length) {
        if (exist()) links.push({.id = id, .from = from, .length = length});
    }
};

}  // namespace weft::detail
