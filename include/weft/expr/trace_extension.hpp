#pragma once

#include <weft/ir/graph.hpp>

// A port can change how its graph is traced, as one that reaches other processes does. It gives the tracer a record
// that derives from `trace_extension`, and keeps its own state there.

namespace weft::detail {

class tracer;

struct trace_extension {
    /// Takes the place of `sweep_back`, for each gradient.
    vector<int> (*pull_back)(tracer&, int result, int gradient, const vector<int>& sources) = nullptr;

    /// Whether that would add up derivatives by `source` that a Jacobian has to keep apart.
    bool (*mixes_rows)(tracer&, int result, int source) = nullptr;

    /// The key of the random numbers, given the one in the store.
    int (*random_key)(tracer&, int stored) = nullptr;

    /// Learns that node `id`, a placeholder or a result of a loop of `length` iterations, takes its values from `from`.
    void (*link)(tracer&, int id, int from, term length) = nullptr;

    /// Is called after a loop's body, which has added the nodes from `first` on.
    void (*end_loop)(tracer&, int first, const vector<int>& outputs, term length) = nullptr;

    /// The condition of a loop whose body has an effect, and has added the requirements from `first_requirement` on.
    int (*agree_on)(tracer&, int condition, int first_requirement) = nullptr;

    /// Is called when the graph's function has returned.
    void (*finish)(tracer&) = nullptr;

    /// Deletes the derived record.
    void (*destroy)(trace_extension&) = nullptr;
};

/// Owns the extension of a trace, if it has one.
class extension_slot {
public:
    constexpr extension_slot() = default;
    extension_slot(const extension_slot&) = delete;
    extension_slot& operator=(const extension_slot&) = delete;

    constexpr ~extension_slot() {
        if (is_filled_) extension_->destroy(*extension_);
    }

    /// The slot is empty, and `made` comes from `new`.
    constexpr void adopt(trace_extension& made) {
        extension_ = &made;
        is_filled_ = true;
    }

    constexpr explicit operator bool() const { return is_filled_; }
    constexpr trace_extension& operator*() const { return *extension_; }
    constexpr trace_extension* operator->() const { return extension_; }

private:
    trace_extension* extension_ = nullptr;
    bool is_filled_ = false;  ///< under its sanitizers, g++ cannot compare an address with null at compile time
};

}  // namespace weft::detail
