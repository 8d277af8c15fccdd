#pragma once

#include <weft/ir/operation.hpp>

// An operation can carry a record of any type, for its own pass or for a back end that knows it. The planner does not
// read it. Constant evaluation cannot cast from `void*`, so the operation points to a base that names the type.

namespace weft::detail {

struct any_facts {
    const char* type;  ///< the `identity` of the record's type
};

/// What `kernel_traits::facts` points to.
template <class Facts>
struct boxed_facts : any_facts {
    Facts value;

    constexpr explicit boxed_facts(const Facts& facts) : any_facts{&identity<Facts>}, value(facts) {}
};

template <class Facts>
constexpr bool has_facts(const operation& op) {
    return !is_same_operation(op.kernel.facts, nullptr) && is_same_operation(op.kernel.facts->type, &identity<Facts>);
}

/// Of an operation that `has_facts` of this type.
template <class Facts>
constexpr const Facts& facts_of(const operation& op) {
    return static_cast<const boxed_facts<Facts>&>(*op.kernel.facts).value;
}

}  // namespace weft::detail
