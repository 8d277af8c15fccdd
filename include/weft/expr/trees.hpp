#pragma once

#include <tuple>
#include <utility>
#include <weft/expr/type_lists.hpp>

// A tree is a tensor, or a `std::tuple` or a `std::pair` of trees.
namespace weft::detail {

template <class T>
inline constexpr bool is_tree = tensor_like<T>;
template <class... Ts>
inline constexpr bool is_tree<std::tuple<Ts...>> = (is_tree<std::remove_cvref_t<Ts>> && ...);
template <class A, class B>
inline constexpr bool is_tree<std::pair<A, B>> = is_tree<A> && is_tree<B>;

template <class T>
concept tree = is_tree<std::remove_cvref_t<T>>;

/// The tree of what `f` makes of each tensor, from the first to the last.
template <tree Tree, class Function>
constexpr auto map_tree(const Tree& branches, const Function& f) {
    if constexpr (tensor_like<Tree>) return f(branches);
    else if constexpr (requires { branches.second; })
        return std::pair{map_tree(branches.first, f), map_tree(branches.second, f)};
    else
        return std::apply(
            [&](const auto&... each) { return std::tuple<decltype(map_tree(each, f))...>{map_tree(each, f)...}; },
            branches);
}

template <class Tree>
struct leaves_in {
    using type = types<bare_t<Tree>>;
};
template <template <class...> class List, class... Trees>
    requires(!tensor_like<List<Trees...>>)
struct leaves_in<List<Trees...>> {
    using type = decltype(chained(types<>{}, typename leaves_in<std::remove_cvref_t<Trees>>::type{}...));
};

/// The plain types of a tree's tensors.
template <class Tree>
using leaves_t = typename leaves_in<std::remove_cvref_t<Tree>>::type;

template <tree Tree>
constexpr void append_nodes(vector<int>& ids, const Tree& branches) {
    map_tree(branches, [&](const handle& each) { return ids.push(each.node()); });
}

/// The first tensor of a tree that has one.
template <tree Tree>
constexpr handle first_leaf(const Tree& branches) {
    handle first;
    map_tree(branches, [&](const handle& each) {
        if (first.id == none) first = each;
        return 0;
    });
    return first;
}

}  // namespace weft::detail
