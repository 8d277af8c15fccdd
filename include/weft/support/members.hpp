#pragma once

#include <type_traits>

// Tells by a member's name what a user's struct is meant to be. The member may be a template or overloaded, so it is
// found by the ambiguity that a second one of its name causes.

namespace weft::detail {

struct every_member {
    int apply;
    int run;
    int launch;
    int element_formula;
    int device_items;
    int view;
    int derivative;
    int rewrite;
    int takes;
    int joins;
    int accepts;
    int modes;
    int reads;
    int scratch;
    int has_effect;
};

template <class T>
struct with_every_member : T, every_member {};

template <class T>
concept extensible = std::is_class_v<T> && !std::is_final_v<T>;

template <class T>
concept declares_body = extensible<T> && !requires { &with_every_member<T>::apply; };
template <class T>
concept declares_kernel = extensible<T> && !requires { &with_every_member<T>::run; };
template <class T>
concept declares_launch = extensible<T> && !requires { &with_every_member<T>::launch; };
template <class T>
concept declares_formula = extensible<T> && !requires { &with_every_member<T>::element_formula; };
template <class T>
concept declares_device_items = extensible<T> && !requires { &with_every_member<T>::device_items; };
template <class T>
concept declares_view = extensible<T> && !requires { &with_every_member<T>::view; };
template <class T>
concept declares_derivative = extensible<T> && !requires { &with_every_member<T>::derivative; };
template <class T>
concept declares_pass = extensible<T> && !requires { &with_every_member<T>::rewrite; };
template <class T>
concept declares_backend = extensible<T> && !requires { &with_every_member<T>::takes; };
template <class T>
concept declares_joins = extensible<T> && !requires { &with_every_member<T>::joins; };
template <class T>
concept declares_review = extensible<T> && !requires { &with_every_member<T>::accepts; };
template <class T>
concept declares_modes = extensible<T> && !requires { &with_every_member<T>::modes; };
template <class T>
concept declares_reads = extensible<T> && !requires { &with_every_member<T>::reads; };
template <class T>
concept declares_scratch = extensible<T> && !requires { &with_every_member<T>::scratch; };
template <class T>
concept declares_effect = extensible<T> && !requires { &with_every_member<T>::has_effect; };

}  // namespace weft::detail
