#pragma once

#include <array>
#include <tuple>
#include <utility>
#include <weft/expr/type_lists.hpp>
#include <weft/support/aggregates.hpp>

// A tree is a tensor, or a `std::tuple`, a `std::pair`, a `std::array` or a plain struct of trees.
namespace weft::detail {

template <class T>
concept leaf = tensor_like<T> || literal<T>;

template <class T>
concept has_branches = !leaf<T> && (requires { std::tuple_size<T>::value; } || plain_struct<T>);

/// `f(branches...)`.
template <has_branches Tree, class Function>
constexpr auto with_branches(const Tree& whole, const Function& f) {
    if constexpr (requires { std::tuple_size<Tree>::value; }) return std::apply(f, whole);
    else return with_members(whole, f);
}

struct list_types {
    template <class... Ts>
    constexpr types<Ts...> operator()(const Ts&...) const {
        return {};
    }
};

template <class Tree>
using branches_t = decltype(with_branches(std::declval<Tree>(), list_types{}));

/// Whether all leaves are tensors, or with `OrLiterals` tensors and literals.
template <class T, bool OrLiterals, class Branches = void>
inline constexpr bool is_tree = tensor_like<T> || (OrLiterals && literal<T>);
template <has_branches T, bool OrLiterals>
inline constexpr bool is_tree<T, OrLiterals, void> = is_tree<T, OrLiterals, branches_t<T>>;
template <class T, bool OrLiterals, class... Branches>
inline constexpr bool is_tree<T, OrLiterals, types<Branches...>> = all_hold({is_tree<Branches, OrLiterals>...});

template <class T>
concept tree = is_tree<std::remove_cvref_t<T>, false>;

template <class T>
concept tree_with_literals = is_tree<std::remove_cvref_t<T>, true>;

/// The type like `Tree` that holds these branches. A struct keeps its type, unless its members' types are its template
/// arguments, as those of a pair and a tuple are.
template <class Tree, class... Branches>
struct regrown : std::type_identity<Tree> {};

template <template <class...> class List, class... Old, class... Branches>
    requires(requires { std::tuple_size<List<Old...>>::value; } ||
             std::is_same_v<types<Old...>, branches_t<List<Old...>>>)
struct regrown<List<Old...>, Branches...> : std::type_identity<List<Branches...>> {};

template <class Old, std::size_t Size, class First, class... Others>
struct regrown<std::array<Old, Size>, First, Others...>
    : std::conditional<all_hold({std::is_same_v<First, Others>...}), std::array<First, Size>,
                       std::tuple<First, Others...>> {};

/// The tree of what `f` makes of each leaf, from the first to the last.
template <class Tree, class Function>
constexpr auto map_tree(const Tree& whole, const Function& f) {
    if constexpr (leaf<Tree>) return f(whole);
    else
        return with_branches(whole, [&](const auto&... each) {
            return typename regrown<Tree, decltype(map_tree(each, f))...>::type{map_tree(each, f)...};
        });
}

template <class Tree, class Function>
constexpr void for_each_leaf(const Tree& whole, const Function& f) {
    if constexpr (leaf<Tree>) f(whole);
    else with_branches(whole, [&](const auto&... each) { WEFT_FOR_EACH(for_each_leaf(each, f)); });
}

template <class Tree>
constexpr auto leaves_in();

template <class... Branches>
constexpr auto leaves_among(types<Branches...>) {
    if constexpr (all_hold({tensor_like<Branches>...})) return types<bare_t<Branches>...>{};
    else return chained(leaves_in<Branches>()...);
}

template <class Tree>
constexpr auto leaves_in() {
    if constexpr (has_branches<Tree>) return leaves_among(branches_t<Tree>{});
    else return listed_if_tensor<Tree>();
}

/// The plain types of a tree's tensors.
template <class Tree>
using leaves_t = decltype(leaves_in<std::remove_cvref_t<Tree>>());

template <class Tree>
concept has_tensor = !std::is_same_v<leaves_t<Tree>, types<>>;

template <tree Tree>
constexpr void append_nodes(vector<int>& ids, const Tree& whole) {
    for_each_leaf(whole, [&](const handle& each) { ids.push(each.node()); });
}

template <tree Tree>
constexpr vector<int> nodes_in_tree(const Tree& whole) {
    vector<int> ids;
    append_nodes(ids, whole);
    return ids;
}

/// The tree of plain tensors like those of `model`, which have the nodes `ids`.
template <tree Tree>
constexpr auto tree_at(tracer& t, const Tree& model, const int* ids) {
    return map_tree(model, [&]<class X>(const X&) { return tensor_at<X>(t, *ids++); });
}

/// The first tensor of a tree that has one.
template <class Tree>
constexpr handle first_leaf(const Tree& whole) {
    handle first;
    for_each_leaf(whole, [&]<class X>(const X& each) {
        if constexpr (tensor_like<X>)
            if (first.id == none) first = each;
    });
    return first;
}

}  // namespace weft::detail
