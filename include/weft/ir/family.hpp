#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/unpack.hpp>
#include <weft/support/config.hpp>

// The kinds of node. A new kind is an enumerator and a row here, a factory in node.hpp and a handle in kinds.hpp. The
// compiler then points at each switch that lacks its case.

namespace weft::ir::inline WEFT_ISA {

struct port;
struct constant;
struct iota;
struct dimension;
struct blank;
struct view;
struct map;
struct reduce;
struct product;
struct cumsum;
struct call;
struct result;
struct gather;
struct splice;
struct scatter;

}  // namespace weft::ir::inline WEFT_ISA

namespace weft::detail {

/// What a node does with its operands. Passes and back ends have obligations to families, not to single operations.
enum class family : unsigned char {
    port,           ///< what a port holds when the call starts
    constant,       ///< one literal, everywhere
    iota,           ///< 0, 1, 2, ...
    extent,         ///< a term, as a tensor of rank 0
    uninitialized,  ///< memory that `insert_slice` nodes go on to fill
    view,           ///< the operand through `view`
    map,            ///< `op` on each element. All operands have the node's shape.
    reduce,         ///< `op` along some axes. A second operand holds the indices for argmax.
    contract,       ///< [batch..., m, k] times [batch..., k, n]
    cumsum,         ///< the running sums along one axis
    call,           ///< the kernel `op`, which may run a region. All its results follow it at once.
    result,         ///< one result of the call that is its operand
    gather,         ///< (table, indices...): the part `view`, which each index moves along an axis
    insert_slice,   ///< (base, value): the base, with `value` in the part `view`
    scatter,        ///< (base, value, indices...): the reverse of gather. `code` says how it combines.
};

/// Where the elements of a node come from.
enum class provenance : unsigned char {
    caller,     ///< they lie in a port
    formula,    ///< each reader generates them as it goes
    nowhere,    ///< the node only reserves memory, or shows that of its operand
    registers,  ///< a loop computes them, and can pass them on without storing them
    kernel,     ///< a kernel of the node's own stores them
    mutation,   ///< the node overwrites a part of its first operand, and is the new version of that
};

struct family_traits {
    family kind{};
    const char* name = "";  ///< as visitors see it. Empty if the node goes by the name of its operation.
    provenance elements{};
    bool reads_memory = false;  ///< it may read an operand at any index, so that has to be in memory
};

/// A row of the table. Visitors get such a node as a `Handle`.
template <class Handle>
struct family_row {
    family_traits traits;
};

// clang-format off
inline constexpr auto families = boost::hana::make_basic_tuple(
    family_row<ir::port>{{.kind = family::port, .name = "port", .elements = provenance::caller}},
    family_row<ir::constant>{{.kind = family::constant, .name = "constant", .elements = provenance::formula}},
    family_row<ir::iota>{{.kind = family::iota, .name = "iota", .elements = provenance::formula}},
    family_row<ir::dimension>{{.kind = family::extent, .name = "dimension", .elements = provenance::formula}},
    family_row<ir::blank>{{.kind = family::uninitialized, .name = "blank", .elements = provenance::nowhere}},
    family_row<ir::view>{{.kind = family::view, .name = "view", .elements = provenance::nowhere}},
    family_row<ir::map>{{.kind = family::map, .elements = provenance::registers}},
    family_row<ir::reduce>{{.kind = family::reduce, .elements = provenance::registers}},
    family_row<ir::product>{{.kind = family::contract, .name = "matmul", .elements = provenance::registers, .reads_memory = true}},
    family_row<ir::cumsum>{{.kind = family::cumsum, .name = "cumsum", .elements = provenance::kernel, .reads_memory = true}},
    family_row<ir::call>{{.kind = family::call, .elements = provenance::kernel, .reads_memory = true}},
    family_row<ir::result>{{.kind = family::result, .elements = provenance::kernel, .reads_memory = true}},
    family_row<ir::gather>{{.kind = family::gather, .name = "gather", .elements = provenance::kernel, .reads_memory = true}},
    family_row<ir::splice>{{.kind = family::insert_slice, .name = "splice", .elements = provenance::mutation}},
    family_row<ir::scatter>{{.kind = family::scatter, .name = "scatter", .elements = provenance::mutation, .reads_memory = true}});
// clang-format on

template <unsigned Size>
struct traits_table {
    family_traits of[Size];
};

/// The rows by the values of their kinds.
inline constexpr auto traits_by_family = boost::hana::unpack(families, [](const auto&... rows) {
    traits_table<sizeof...(rows)> table{};
    ((table.of[static_cast<int>(rows.traits.kind)] = rows.traits), ...);
    return table;
});

WEFT_INLINE constexpr const family_traits& traits_of(family kind) {
    return traits_by_family.of[static_cast<int>(kind)];
}

// These take a family and not a node, because g++ remembers the result of a call on plain values.

/// Whether readers generate the elements as they go: a constant, `iota` or an extent.
WEFT_PER_ISA constexpr bool is_generated(family kind) { return traits_of(kind).elements == provenance::formula; }

/// Whether the value exists before any step runs.
WEFT_PER_ISA constexpr bool is_source(family kind) { return kind == family::port || is_generated(kind); }

/// Whether the node can share a kernel with its readers.
WEFT_PER_ISA constexpr bool is_fusible(family kind) { return traits_of(kind).elements == provenance::registers; }

/// Whether the node computes fresh elements.
WEFT_PER_ISA constexpr bool is_computed(family kind) {
    return is_fusible(kind) || traits_of(kind).elements == provenance::kernel;
}

/// Whether the node yields a new version of its first operand.
WEFT_PER_ISA constexpr bool is_mutation(family kind) { return traits_of(kind).elements == provenance::mutation; }

/// Whether some step has to compute or store the node.
WEFT_PER_ISA constexpr bool needs_step(family kind) { return is_computed(kind) || is_mutation(kind); }

/// Whether the node needs its operands in memory.
WEFT_PER_ISA constexpr bool reads_memory(family kind) { return traits_of(kind).reads_memory; }

/// The first operand whose elements the node reads. A mutation only takes over the memory of its base.
WEFT_PER_ISA constexpr int first_read(family kind) { return is_mutation(kind) ? 1 : 0; }

}  // namespace weft::detail
