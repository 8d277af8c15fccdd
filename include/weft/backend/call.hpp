#pragma once

#include <weft/backend/frame.hpp>
#include <weft/core/sink.hpp>

// How any back end hands over to a kernel that is not its own.

namespace weft::detail::inline WEFT_ISA {

/// Takes the results and then the operands of a call.
using call_function = void (*)(const located* arguments, const std::int64_t* values, const team& threads);

/// Tells a back end's kernel which region it runs. An operation's kernel has no use for it.
template <const schedule& Plan, int First>
struct enclosure {
    static constexpr const graph& tables = Plan;
    static constexpr int first = First;
};

/// `strides` are in bytes.
inline located locate_argument(const frame& call, element_type type, int shape_index, address origin,
                               const std::int64_t* strides) {
    const shape& s = call.plan->shapes[shape_index];
    located where{pointer_to<void>(origin), {}, {}};
    for (int a = 0; a < s.rank; ++a)
        where.extent[a] = call.value(s.extent[a]), where.stride[a] = strides[a] / size_of(type);
    return where;
}

}  // namespace weft::detail::inline WEFT_ISA
