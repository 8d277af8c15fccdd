#pragma once

#include <weft/interop/dispatch.hpp>
#include <weft/interop/exported_graph.hpp>
#include <weft/interop/exported_store.hpp>

/// Exports `graph` as the C functions `name_create`, `name_run` and so on. The further arguments name the parameters of
/// `name_run`: any dims that the caller gives, and then every port or struct of ports. A `graph` with a comma in it
/// needs brackets.
#define WEFT_EXPORT(name, graph, ...) \
    using weft_export_##name = ::weft::detail::c::exported_graph<#name, graph, #__VA_ARGS__>; \
    WEFT_GRAPH_FUNCTIONS(name, weft_export_##name::type, __VA_ARGS__) \
    static_assert(true)

/// Exports the store that `params` ports take as the C functions `name_create`, `name_set` and so on.
#define WEFT_EXPORT_STORE(name) \
    using weft_export_##name = ::weft::detail::c::exported_store<#name>; \
    WEFT_STORE_FUNCTIONS(name) \
    static_assert(true)

#define WEFT_C ::weft::detail::c
#define WEFT_C_FUNCTION extern "C" __attribute__((visibility("default")))
#define WEFT_MANIFEST(name) \
    __attribute__((used)) static constexpr auto weft_manifest_##name = WEFT_C::manifest_of<weft_export_##name>();

// Applies `make` to a position and an identifier for each name. The names stay text, so they may even be keywords.
#define WEFT_FOR_NAMES(make, functions, ...) WEFT_RESCAN_64(WEFT_NEXT_NAME(make, functions, 0, passed, __VA_ARGS__))
#define WEFT_NEXT_NAME(make, functions, position, identifier, name, ...) \
    make(functions, position, identifier) \
        __VA_OPT__(, WEFT_NEXT_NAME_LATER WEFT_BRACKETS(make, functions, position + 1, identifier##i, __VA_ARGS__))
#define WEFT_NEXT_NAME_LATER() WEFT_NEXT_NAME
#define WEFT_BRACKETS ()
#define WEFT_RESCAN_64(...) WEFT_RESCAN_16(WEFT_RESCAN_16(WEFT_RESCAN_16(WEFT_RESCAN_16(__VA_ARGS__))))
#define WEFT_RESCAN_16(...) WEFT_RESCAN_4(WEFT_RESCAN_4(WEFT_RESCAN_4(WEFT_RESCAN_4(__VA_ARGS__))))
#define WEFT_RESCAN_4(...) WEFT_RESCAN(WEFT_RESCAN(WEFT_RESCAN(WEFT_RESCAN(__VA_ARGS__))))
#define WEFT_RESCAN(...) __VA_ARGS__
#define WEFT_AS_PARAMETER(functions, position, identifier) functions::parameter<position> identifier
#define WEFT_AS_ARGUMENT(functions, position, identifier) identifier

// WEFT_VARIANT is the level of a variant, which has one entry for each graph. The baseline has the public functions.
#if defined(WEFT_VARIANT)

#define WEFT_GRAPH_FUNCTIONS(name, functions, ...) \
    extern "C" const void* WEFT_JOIN(WEFT_JOIN(weft_variant_, WEFT_VARIANT), _##name)() { \
        return WEFT_C::start_variant(), &functions::table; \
    }
#define WEFT_STORE_FUNCTIONS(name)

#else

#define WEFT_VARIANT_IF_BUILT(level, name) (WEFT_VARIANTS >> level & 1) != 0 ? weft_variant_##level##_##name : nullptr

#define WEFT_GRAPH_FUNCTIONS(name, functions, ...) \
    WEFT_MANIFEST(name) \
    extern "C" const void* weft_variant_2_##name(); \
    extern "C" const void* weft_variant_3_##name(); \
    extern "C" const void* weft_variant_4_##name(); \
    static const auto& weft_picked_##name() { \
        /* clang 23 emits none of the table's functions if a discarded statement is the first to name it. */ \
        const auto& weft_baseline = functions::table; \
        if constexpr (WEFT_VARIANTS == 0) { \
            return weft_baseline; \
        } else { \
            static constexpr WEFT_C::variant weft_variants[] = { \
                WEFT_VARIANT_IF_BUILT(2, name), WEFT_VARIANT_IF_BUILT(3, name), WEFT_VARIANT_IF_BUILT(4, name)}; \
            static const auto& weft_table = WEFT_C::pick(weft_baseline, weft_variants); \
            return weft_table; \
        } \
    } \
    WEFT_C_FUNCTION const char* name##_instruction_set() { return weft_picked_##name().instruction_set; } \
    WEFT_C_FUNCTION int name##_create(WEFT_C::handle** weft_self) { return weft_picked_##name().create(weft_self); } \
    WEFT_C_FUNCTION void name##_destroy(WEFT_C::handle* weft_self) { weft_picked_##name().destroy(weft_self); } \
    WEFT_C_FUNCTION const char* name##_message(const WEFT_C::handle* weft_self) { \
        return WEFT_C::message_of(weft_self); \
    } \
    WEFT_C_FUNCTION int name##_reserve(WEFT_C::handle* weft_self, const std::int64_t* weft_dims) { \
        return weft_picked_##name().reserve(weft_self, weft_dims); \
    } \
    WEFT_C_FUNCTION int name##_initialize(WEFT_C::handle* weft_self, WEFT_C::store* weft_store, int weft_which, \
                                          std::uint64_t weft_seed, const std::int64_t* weft_dims) { \
        return weft_picked_##name().initialize(weft_self, weft_store, weft_which, weft_seed, weft_dims, 0, nullptr); \
    } \
    WEFT_C_FUNCTION int name##_initialize_new(WEFT_C::handle* weft_self, WEFT_C::store* weft_store, int weft_which, \
                                              std::uint64_t weft_seed, const std::int64_t* weft_dims, int weft_count, \
                                              const char* const* weft_prefixes) { \
        return weft_picked_##name().initialize(weft_self, weft_store, weft_which, weft_seed, weft_dims, weft_count, \
                                               weft_prefixes); \
    } \
    WEFT_C_FUNCTION int name##_set_stream(WEFT_C::handle* weft_self, void* weft_stream) { \
        return weft_picked_##name().set_stream(weft_self, weft_stream); \
    } \
    WEFT_C_FUNCTION int name##_synchronize(WEFT_C::handle* weft_self) { \
        return weft_picked_##name().synchronize(weft_self); \
    } \
    WEFT_C_FUNCTION int name##_run(WEFT_C::handle* weft_self, \
                                   WEFT_FOR_NAMES(WEFT_AS_PARAMETER, functions, __VA_ARGS__)) { \
        return weft_picked_##name().run(weft_self, WEFT_FOR_NAMES(WEFT_AS_ARGUMENT, functions, __VA_ARGS__)); \
    }

#define WEFT_TENSOR_PARAMETERS \
    WEFT_C::store *weft_self, const char *weft_name, const char *weft_type, int weft_rank, \
        const std::int64_t *weft_extents

#define WEFT_STORE_FUNCTIONS(name) \
    WEFT_MANIFEST(name) \
    WEFT_C_FUNCTION int name##_create(WEFT_C::store** weft_self) { return WEFT_C::create<WEFT_C::store>(weft_self); } \
    WEFT_C_FUNCTION void name##_destroy(WEFT_C::store* weft_self) { delete weft_self; } \
    WEFT_C_FUNCTION const char* name##_message(const WEFT_C::store* weft_self) { \
        return WEFT_C::message_of(weft_self); \
    } \
    WEFT_C_FUNCTION int name##_set(WEFT_TENSOR_PARAMETERS, const void* weft_data) { \
        return WEFT_C::set_tensor(weft_self, {weft_name, weft_type, weft_rank, weft_extents, weft_data}); \
    } \
    WEFT_C_FUNCTION int name##_get(WEFT_TENSOR_PARAMETERS, void* weft_data) { \
        return WEFT_C::get_tensor(weft_self, {weft_name, weft_type, weft_rank, weft_extents, weft_data}, weft_data); \
    } \
    WEFT_C_FUNCTION int name##_upload(WEFT_C::store* weft_self, void* weft_stream) { \
        return weft_export_##name::copy_to(WEFT_C::side::device, weft_self, weft_stream); \
    } \
    WEFT_C_FUNCTION int name##_download(WEFT_C::store* weft_self, void* weft_stream) { \
        return weft_export_##name::copy_to(WEFT_C::side::host, weft_self, weft_stream); \
    } \
    WEFT_C_FUNCTION int name##_load(WEFT_C::store* weft_self, const char* weft_path) { \
        return weft_export_##name::load(weft_self, weft_path); \
    } \
    WEFT_C_FUNCTION int name##_save(WEFT_C::store* weft_self, const char* weft_path) { \
        return weft_export_##name::save(weft_self, weft_path); \
    }

#endif
