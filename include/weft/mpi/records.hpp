#pragma once

#include <weft/expr/tracer.hpp>

// What the trace of a graph with a communicator remembers about the ranks. A communicator goes by its port.

namespace weft::detail {

/// Node `id`, a placeholder or a result of a scan of `length` iterations, takes its values from node `from`.
struct scan_link {
    int id;
    int from;
    term length;
};

/// A derivative that adds up gradients from the ranks of a communicator.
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

struct rank_records : trace_extension {
    vector<int> communicators;  ///< in ascending order
    vector<scan_link> links;
    vector<summing_rule> sums;
    vector<common_value> assumed;   ///< by the derivative of a shared loss
    vector<common_value> averaged;  ///< weights whose gradients the graph itself sums over the ranks

    /// As `new` returned it. At compile time, g++ 12 cannot delete a pointer that was cast from a base.
    rank_records* self = nullptr;

    constexpr explicit rank_records(const trace_extension& hooks) : trace_extension(hooks) {}
};

/// Of a trace that has a communicator.
constexpr rank_records& ranks_of(const tracer& t) { return static_cast<rank_records&>(*t.extension); }

}  // namespace weft::detail
