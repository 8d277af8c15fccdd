#pragma once

#include <weft/interop/manifest.hpp>

// The C functions of a store.

namespace weft::detail::c::inline WEFT_ISA {

/// A tensor as a caller in C describes it.
struct tensor_request {
    const char* name;
    const char* type;
    int rank;
    const std::int64_t* extents;
    const void* data;
};

inline int refuse_tensor(store& self, code why, const char* name, const message& reason) {
    message complaint;
    about_tensor(complaint << "weft: weights: ", name) << reason.chars;
    return fail(self, why, complaint.chars);
}

inline int refuse_null(store& self) { return fail(self, null_pointer, "weft: weights: a pointer is null"); }

/// Refuses to work on the host's copy of the weights while the device has a newer one.
inline int check_host_copy(store& self) {
    const char* const why = why_stale(self, side::host);
    return why == nullptr ? ok : fail(self, refused, (message() << "weft: weights: " << why).chars);
}

/// Sets `form`, and checks it against the tensor of that name if there is one.
inline int check_request(store& self, const tensor_request& it, stored_form& form) {
    if (it.name == nullptr || it.type == nullptr || (it.extents == nullptr && it.rank > 0)) return refuse_null(self);
    if (it.rank < 0 || it.rank > max_rank)
        return refuse_tensor(self, refused, it.name, message() << ": a rank is 0 to 6");
    form = {.type = element_type::invalid, .rank = it.rank, .extents = {}};
    for (const element_facts& each : all_elements.by_type)
        if (std::string_view(each.names.c) == it.type) form.type = each.type;
    if (form.type == element_type::invalid)
        return refuse_tensor(self, refused, it.name, list_element_types(message() << ": a type is "));
    for (int a = 0; a < it.rank; ++a) form.extents[a] = it.extents[a];
    message reason;
    if (form.bytes() < 0) return refuse_tensor(self, refused, it.name, reason << " cannot be " << form);
    if (const stored_tensor* known = self.tensors.find(it.name); known && !store_access::serves_as(*known, form))
        return refuse_tensor(self, refused, it.name,
                             reason << " is " << store_access::form(*known) << ", not " << form);
    return it.data == nullptr && form.bytes() > 0 ? refuse_null(self) : check_host_copy(self);
}

inline int set_tensor(store* self, const tensor_request& it) {
    if (self == nullptr) return null_pointer;
    stored_form form{};
    if (const int outcome = check_request(*self, it, form); outcome != ok) return outcome;
    store_access::growth added(self->tensors);
    const stored_tensor* target = self->tensors.find(it.name);
    if (target == nullptr) target = added.add(it.name, form);
    if (target == nullptr) return refuse_tensor(*self, no_memory, it.name, message() << ": there is no memory for it");
    store_access::settle(self->tensors, *target, form.type);
    copy_elements(store_access::overwrite(*target), it.data, form);
    added.commit();
    self->newer = side::host;
    return ok;
}

inline int get_tensor(store* self, const tensor_request& it, void* destination) {
    if (self == nullptr) return null_pointer;
    stored_form form{};
    if (const int outcome = check_request(*self, it, form); outcome != ok) return outcome;
    const stored_tensor* found = self->tensors.find(it.name);
    if (found == nullptr) return refuse_tensor(*self, refused, it.name, message() << " is missing");
    copy_elements(static_cast<std::byte*>(destination), store_access::elements_as(*found, form.type), form);
    return ok;
}

/// The store that is exported as `Name`. It has files if <weft/io.hpp> was included ahead of the export, and
/// a copy on the device if <weft/cuda.hpp> was.
template <fixed_string Name, class Weights = weights, class DeviceWeights = device_weights>
struct exported_store {
    static constexpr bool has_files = requires(Weights& tensors) { try_load_safetensors(tensors, ""); };
    static constexpr bool has_device = requires(DeviceWeights& copy) { copy.size(); };

    static int load(store* self, const char* path) {
        const int outcome = on_file(self, path, [&](auto& tensors) { return try_load_safetensors(tensors, path); });
        if (outcome == ok) self->newer = side::host;
        return outcome;
    }

    static int save(store* self, const char* path) {
        return on_file(self, path, [&](auto& tensors) { return try_save_safetensors(tensors, path); });
    }

    static int copy_to([[maybe_unused]] side to, store* self, [[maybe_unused]] void* stream) {
        return guarded(self, [&] {
            if constexpr (has_device) return code_of(*self, copy_weights<DeviceWeights>(*self, to, {stream}));
            else
                return fail(*self, refused, "weft: weights: a device needs <weft/cuda.hpp> ahead of WEFT_EXPORT_STORE");
        });
    }

    static constexpr manifest describe() {
        manifest made("store", Name.chars);
        if (has_files) made.add_flag("files");
        if (has_device) made.add_flag("device");
        return made;
    }

private:
    template <class Action>
    static int on_file(store* self, const char* path, [[maybe_unused]] Action action) {
        return guarded(self, [&] {
            if (path == nullptr) return refuse_null(*self);
            if (const int outcome = check_host_copy(*self); outcome != ok) return outcome;
            if constexpr (has_files) return code_of(*self, action(self->tensors));
            else return fail(*self, refused, "weft: weights: files need <weft/io.hpp> ahead of WEFT_EXPORT_STORE");
        });
    }
};

}  // namespace weft::detail::c::inline WEFT_ISA
