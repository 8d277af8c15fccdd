#pragma once

#include <tuple>
#include <utility>
#include <weft/ir/kinds.hpp>
#include <weft/ops/user_call.hpp>

// Makes a back end's `run` into the operation of a call.

namespace weft::ir::inline WEFT_ISA {

/// The first argument of a back end's kernel.
template <class Enclosure>
class region {
public:
    /// The nodes to compute, as the back end has reviewed them.
    static constexpr ir::graph graph = detail::handles::graph_in(Enclosure::tables, Enclosure::first);

    explicit region(const std::int64_t* values) : values_(values) {}

    /// The value of a size during this call.
    std::int64_t value(const size& s) const { return detail::value_of(detail::handles::term_in(s), values_); }

private:
    const std::int64_t* values_;
};

/// A use of one node that a back end takes by another.
struct edge {
    node producer;
    node consumer;
    bool is_only_use;  ///< nothing else reads the producer
};

}  // namespace weft::ir::inline WEFT_ISA

namespace weft::detail::ops {

template <class Backend>
struct region_call : opaque {
    using declared = Backend;

    static constexpr const char* name = declared_name<Backend>();
    static constexpr kernel_traits kernel{.modes = modes_of<Backend>()};
    static_assert((kernel.modes & (write_mode | add_to_mode)) != 0 && (kernel.modes & in_place_mode) == 0,
                  "weft: a back end's modes are a mode_list with write or add_to, and without in_place");

    template <class Enclosure, store_mode... Modes>
    static void invoke(const located* places, const std::int64_t* values, const team&) {
        static_assert(declares_kernel<Backend>, "weft: a back end needs a run to be part of a program");
        using region = ir::region<Enclosure>;
        run<region, Modes...>(region(values), places, std::make_integer_sequence<int, int{sizeof...(Modes)}>{},
                              std::make_integer_sequence<int, region::graph.port_count()>{});
    }

    template <class Region, int Id>
    using slot = tensor_slot<element_t<Region::graph[Id].type()>, Region::graph[Id].rank()>;

private:
    template <class Region, store_mode... Modes, int... Rs, int... Ks>
    WEFT_INLINE static void run(Region region, const located* places, std::integer_sequence<int, Rs...>,
                                std::integer_sequence<int, Ks...>) {
        const auto outputs = std::make_tuple(
            slot<Region, Region::graph.output(Rs).id()>::template result<Modes, kernel.modes>(places[Rs])...);
        const auto inputs = std::make_tuple(slot<Region, Ks>::argument(places[int{sizeof...(Rs)} + Ks])...);
        static_assert(std::is_void_v<decltype(Backend{}.run(region, outputs, inputs))>,
                      "weft: a back end's run must return nothing");
        Backend{}.run(region, outputs, inputs);
    }
};

}  // namespace weft::detail::ops
