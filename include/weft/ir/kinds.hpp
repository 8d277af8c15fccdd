#pragma once

#include <weft/core/conversion.hpp>
#include <weft/ir/handles.hpp>

// A type for each kind of node, for visitors to overload on.

namespace weft::ir::inline WEFT_ISA {

/// What is known of a stride before the call.
enum class stride : unsigned char { unit, forward, backward, zero, unknown };

/// What a port holds when the call starts, or an input of a region.
struct port : node {
    constexpr int position() const { return record().port_index(); }
    constexpr port_kind kind() const { return is_enclosed() ? port_kind::in : tables().ports[position()].kind; }

    /// Of a weight. Any other port has none.
    constexpr std::string_view weight_name() const {
        return is_enclosed() ? "" : tables().spelled(tables().ports[position()].name);
    }

    /// Of a region's input. It is a forecast: the caller chooses the free strides, and a kernel must take any.
    constexpr stride stride_of(int axis) const {
        const int digit = record().stride_forecast() >> (3 * axis) & 7;
        return digit != 0 ? static_cast<stride>(digit - 1) : stride::unknown;
    }
};

/// One value, everywhere.
struct constant : node {
    /// Converted to `T`.
    template <class T>
    constexpr T value() const {
        const detail::bits pattern = record().literal();
        if (!is_integer(record().type)) return static_cast<T>(real_value(record().type, pattern));
        return is_unsigned(record().type) ? static_cast<T>(static_cast<std::uint64_t>(pattern))
                                          : static_cast<T>(pattern);
    }
};

/// 0, 1, 2, ...
struct iota : node {};

/// An extent, as a tensor of rank 0.
struct dimension : node {
    constexpr size value() const { return size_of(record().extent_term()); }
};

/// Memory that splices go on to fill.
struct blank : node {};

/// A node that reaches into its first operand. Index `a` there is `start(a)`, plus `step(j) * index[j]` for each of
/// the part's axes `j` whose `source_axis(j)` is `a`.
struct reaching : node {
    /// Whether the first operand counts as one axis, in row-major order.
    constexpr bool is_flat() const { return !is_whole() && map().flat; }

    /// Whether the part is all of the first operand, as it is.
    constexpr bool is_whole() const { return record().view == detail::entire; }

    /// -1 where the part repeats the operand.
    constexpr int source_axis(int axis) const { return is_whole() ? axis : map().axis[axis]; }
    constexpr size step(int axis) const { return size_of(is_whole() ? 1 : map().step[axis]); }
    constexpr size start(int operand_axis) const { return size_of(is_whole() ? 0 : map().start[operand_axis]); }

private:
    constexpr const detail::view_map& map() const { return tables().views[record().view]; }
};

/// A part of its operand: a slice, a transpose, a broadcast, a reshape or a declared view.
struct view : reaching {};

/// A pointwise operation. All operands have its shape.
struct map : node {};

/// "sum", "prod", "max", "min", "argmax" or "argmin". The last two have the indices as a second operand.
struct reduce : node {
    constexpr bool reduces(int operand_axis) const { return (record().reduced_axes() >> operand_axis & 1) != 0; }
};

/// [batch..., rows, depth] times [batch..., depth, columns]. An axis of static extent 1 is left out.
struct product : node {
    constexpr bool has_rows() const { return (record().matrix_axes() & detail::has_rows) != 0; }
    constexpr bool has_depth() const { return (record().matrix_axes() & detail::has_depth) != 0; }
    constexpr bool has_columns() const { return (record().matrix_axes() & detail::has_columns) != 0; }
};

/// The running sums of its operand along one axis.
struct cumsum : node {
    constexpr int axis() const { return record().summed_axis(); }
};

/// An opaque operation, a loop, or a region that a back end has taken. It has no value: its results follow it.
struct call : node {
    constexpr bool has_effect() const { return record().op->kernel.has_effect; }

    /// Whether it is a "scan", a "repeat", a "while_loop", or one arm of a "cond". All members below require this.
    constexpr bool is_loop() const { return detail::is_scan(record()); }

    /// It has a port for each operand, and an output for each result.
    constexpr graph body() const { return detail::handles::graph_in(tables(), record().region_index()); }

    /// So many of the first operands are carried from one iteration to the next.
    constexpr int carries() const { return loop().carries; }

    /// So many operands after those are sliced along their first axis. The others are captured.
    constexpr int slices() const { return loop().sliced; }

    /// The most iterations that it makes.
    constexpr size length() const { return size_of(loop().length); }

    /// Whether it goes from the last slice to the first.
    constexpr bool is_backwards() const { return loop().descends; }

    /// The `bool` carry that ends the loop once none of its elements is true, or -1.
    constexpr int condition() const { return loop().condition; }

private:
    constexpr const detail::region& loop() const { return detail::body_of(tables(), record()); }
};

/// A result of the call that is its operand. Scratch space counts as the last one.
struct result : node {
    constexpr int position() const { return record().result_position(); }
};

/// Operands: a table, and tensors of indices that move the part within it.
struct gather : reaching {
    /// The table's axis along which operand `k` moves, or -1 for one of static extent 1.
    constexpr int moved_axis(int k) const { return detail::indexed_axis(record().indexed_axes(), k - 1); }
};

/// Operands: a base, and the value that replaces the part.
struct splice : reaching {};

/// Operands: a base, a value, and tensors of indices. The reverse of a gather.
struct scatter : reaching {
    /// Whether the value is added to the part, and does not replace it.
    constexpr bool adds() const { return record().code == detail::opcode::add; }

    /// Whether the part keeps the lesser of its own elements and the value's, or the greater.
    constexpr bool keeps_least() const { return record().code == detail::opcode::minimum; }
    constexpr bool keeps_greatest() const { return record().code == detail::opcode::maximum; }

    /// The base's axis along which operand `k` moves, or -1 for one of static extent 1.
    constexpr int moved_axis(int k) const { return detail::indexed_axis(record().indexed_axes(), k - 2); }
};

/// The port that an output of a whole graph goes to.
constexpr port port_of(node output) {
    while (detail::is_mutation(detail::handles::record(output).kind)) output = output.operand(0);
    return {output};
}

}  // namespace weft::ir::inline WEFT_ISA

namespace weft::detail {

template <class Handle>
constexpr Handle as_kind(const ir::node& n) {
    if constexpr (std::is_base_of_v<ir::reaching, Handle>) return {{n}};
    else return {n};
}

/// The rows of some kinds. `families` is that of all.
template <class... Kinds>
using kind_list = boost::hana::basic_tuple<family_row<Kinds>...>;

template <class Result, class Handle, class Function>
constexpr Result call_as(const ir::node& n, const Function& f) {
    return f(as_kind<Handle>(n));
}

template <class Result, class Function, class... Kinds>
constexpr auto caller_for(family kind, const family_row<Kinds>&... rows) {
    Result (*found)(const ir::node&, const Function&) = nullptr;
    ((found = rows.traits.kind == kind ? &call_as<Result, Kinds, Function> : found), ...);
    return found;
}

/// Calls `f` with `n` as the type of its kind. The table is searched first, so an error in `f` has a short backtrace.
template <class Result, class Function>
constexpr Result with_kind(const ir::node& n, const Function& f) {
    const family kind = handles::record(n).kind;
    return boost::hana::unpack(
        families, [kind](const auto&... rows) { return caller_for<Result, Function>(kind, rows...); })(n, f);
}

}  // namespace weft::detail
