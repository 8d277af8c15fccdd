#pragma once

#include <map>
#include <weft/backend/cuda/elements.hpp>
#include <weft/cuda/cudnn_plan.hpp>
#include <weft/cuda/memory.hpp>

// Runs convolutions through cuDNN, and keeps their plans.

namespace weft::detail::gpu::inline WEFT_ISA {

template <class T>
struct biases {
    windows::images<T> bias;

    WEFT_HOST_DEVICE T operator()(const std::int64_t* index) const { return bias.of_channel(index[1]); }
};

template <class T, int Rank>
located located_at(const T* origin, const elements_at<T, Rank>& tensor) {
    located where{.origin = const_cast<T*>(origin), .extent = {}, .stride = {}};
    for (int a = 0; a < Rank; ++a) {
        where.extent[a] = tensor.extent(a);
        where.stride[a] = tensor.stride(a);
    }
    return where;
}

template <class T>
struct packed_elements {
    const T* data;

    WEFT_HOST_DEVICE T operator()(const std::int64_t* index) const { return data[index[0]]; }
};

/// The three packed tensors of a convolution at addresses that suit cuDNN: their own, or else ones in the scratch. So
/// the engine is the same wherever they lie, and so are the bits.
template <class T>
class aligned_tensors {
public:
    aligned_tensors(address scratch, const std::array<windows::images<T>, 3>& tensors) {
        for (std::size_t t = 0; t < 3; ++t) {
            const windows::point& count = tensors[t].count;
            own_[t] = const_cast<T*>(tensors[t].data);
            size_[t] = count.n * count.c * count.i * count.j;
            aligned_[t] = own_[t];
            // The scratch has room for one copy of a tensor that is both operands.
            for (std::size_t earlier = 0; earlier < t; ++earlier)
                if (own_[earlier] == own_[t] && size_[earlier] == size_[t]) aligned_[t] = aligned_[earlier];
            if (address_of(aligned_[t]) % cudnn_alignment == 0) continue;
            aligned_[t] = pointer_to<T>(scratch);
            scratch += round_up(size_[t] * std::int64_t{sizeof(T)}, cudnn_alignment);
        }
    }

    T* operator[](std::int64_t name) const { return aligned_[name]; }
    void copy_in(queue& q, std::int64_t name) const { copy(q, aligned_[name], own_[name], size_[name]); }
    void copy_out(queue& q, std::int64_t name) const { copy(q, own_[name], aligned_[name], size_[name]); }

private:
    static void copy(queue& q, T* to, const T* from, std::int64_t size) {
        if (to == from && !q.only_loads) return;
        launch_formula(q, sink<mode::write, T, 1>({.origin = to, .extent = {size}, .stride = {1}}, 0),
                       packed_elements<T>{from});
    }

    T* own_[3];
    T* aligned_[3];
    std::int64_t size_[3];
};

/// A program's own handle. Each `convolve` returns false if it leaves the work to the plain kernels.
class cudnn_library {
public:
    bool open(queue& q) {
        cudnnHandle_t made = nullptr;
        if (!allocate(workspace_, cudnn_workspace_bytes, q.complaint) || !check_dnn(q, cudnnCreate(&made)))
            return false;
        handle_.reset(made, [](cudnnHandle_t each) { static_cast<void>(cudnnDestroy(each)); });
        return check_dnn(q, device_.set(CUDNN_ATTR_DEVICEPROP_HANDLE, {made}).finalize().outcome());
    }

    template <class Mode, class T, int Rank, bool Transposed>
    bool convolve(queue& q, const sink<Mode, T, Rank>& result, const windows::filtered<T, Rank, Transposed>& it) {
        const windows::images<T> made = images_of(result);
        const bool is_done = Transposed ? execute<Mode>(q, cudnn_to_x, it.geometry, made, it.weight, it.x)
                                        : execute<Mode>(q, cudnn_to_y, it.geometry, it.x, it.weight, made);
        if (q.only_loads || (is_done && it.bias.data != nullptr))
            launch_formula(q, sink<mode::add_to, T, Rank>(located_at(made.data, result), 0), biases<T>{it.bias});
        return is_done;
    }

    template <class Mode, class T, int Rank>
    bool convolve(queue& q, const sink<Mode, T, Rank>& result, const windows::weight_slopes<T, Rank>& it) {
        const windows::images<T> weight = images_of(result);
        // For one tap without TF32, cuDNN's first choice can take twenty times as long as the implicit product.
        if (!q.only_loads && !q.allows_tf32 && weight.count.i * weight.count.j == 1) return false;
        return execute<Mode>(q, cudnn_to_weight, it.geometry, it.x, weight, it.y);
    }

private:
    static constexpr std::size_t most_plans = 1024;

    template <class Mode, class T, int Rank>
    static windows::images<T> images_of(const sink<Mode, T, Rank>& y) {
        return weft::operand<T, Rank>(located_at(y.data(Mode{}), y), 0);
    }

    template <class T>
    static bool is_packed(const windows::images<T>& x) {
        const windows::point &count = x.count, &stride = x.stride;
        return (count.j == 1 || stride.j == 1) && (count.i == 1 || stride.i == count.j) &&
               (count.c == 1 || stride.c == count.i * count.j) &&
               (count.n == 1 || stride.n == count.c * count.i * count.j);
    }

    template <class Mode, class T>
    bool execute(queue& q, const cudnn_direction& way, const ops::convolution_geometry& geometry,
                 const windows::images<T>& x, const windows::images<T>& weight, const windows::images<T>& y) {
        const convolution_call call{.way = way,
                                    .is_double = std::is_same_v<T, double>,
                                    .adds = Mode::value == add_to_mode,
                                    .rows = geometry.rows,
                                    .columns = geometry.columns,
                                    .x = x.count,
                                    .weight = weight.count,
                                    .y = y.count};
        const aligned_tensors<T> tensors(q.scratch, {x, weight, y});
        if (q.only_loads) tensors.copy_out(q, way.result);
        if (q.only_loads || q.failed() || !is_packed(x) || !is_packed(weight) || !is_packed(y) || !call.suits_cudnn())
            return false;
        const std::optional<cudnn_descriptor> plan = plan_for(q, call);
        if (!plan) return false;
        for (std::int64_t name = 0; name < 3; ++name)
            if (name != way.result || call.adds) tensors.copy_in(q, name);
        const auto pointers =
            cudnn_descriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
                .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, {x_name, weight_name, y_name})
                .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, {tensors[x_name], tensors[weight_name], tensors[y_name]})
                .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, {workspace_.get()})
                .finalize();
        if (q.failed() || !check_dnn(q, pointers.outcome()) || !check_dnn(q, cudnnSetStream(handle_.get(), q.on)) ||
            !is_supported(q, cudnnBackendExecute(handle_.get(), plan->get(), pointers.get())))
            return false;
        tensors.copy_out(q, way.result);
        return true;
    }

    std::optional<cudnn_descriptor> plan_for(queue& q, const convolution_call& call) {
        if (const auto known = plans_.find(call.identity()); known != plans_.end()) return known->second;
        // Every step of a plan has the same gains.
        const engine_rules rules{.allows_tf32 = q.allows_tf32,
                                 .allows_winograd = q.call->plan->steps.data[0].has(gain::winograd)};
        std::optional<cudnn_descriptor> chosen = choose_plan(q, device_, call, rules);
        if (plans_.size() == most_plans) plans_.clear();
        if (!q.failed()) plans_.emplace(call.identity(), chosen);
        return chosen;
    }

    device_block workspace_;
    std::shared_ptr<std::remove_pointer_t<cudnnHandle_t>> handle_;
    cudnn_descriptor device_{CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR};
    std::map<convolution_call::key, std::optional<cudnn_descriptor>> plans_;
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
