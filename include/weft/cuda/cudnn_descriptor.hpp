#pragma once

#include <cudnn.h>

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <type_traits>
#include <vector>
#include <weft/support/config.hpp>

namespace weft::detail::gpu::inline WEFT_ISA {

/// The name by which cuDNN knows the type of an attribute.
template <class T>
constexpr cudnnBackendAttributeType_t attribute_type() {
    if constexpr (std::is_same_v<T, std::int64_t>) return CUDNN_TYPE_INT64;
    else if constexpr (std::is_same_v<T, float>) return CUDNN_TYPE_FLOAT;
    else if constexpr (std::is_same_v<T, double>) return CUDNN_TYPE_DOUBLE;
    else if constexpr (std::is_same_v<T, cudnnHandle_t>) return CUDNN_TYPE_HANDLE;
    else if constexpr (std::is_pointer_v<T>) return CUDNN_TYPE_VOID_PTR;
    else if constexpr (std::is_same_v<T, cudnnDataType_t>) return CUDNN_TYPE_DATA_TYPE;
    else if constexpr (std::is_same_v<T, cudnnConvolutionMode_t>) return CUDNN_TYPE_CONVOLUTION_MODE;
    else if constexpr (std::is_same_v<T, cudnnBackendHeurMode_t>) return CUDNN_TYPE_HEUR_MODE;
    else if constexpr (std::is_same_v<T, cudnnBackendNumericalNote_t>) return CUDNN_TYPE_NUMERICAL_NOTE;
    else {
        static_assert(std::is_same_v<T, cudnnBackendBehaviorNote_t>);
        return CUDNN_TYPE_BEHAVIOR_NOTE;
    }
}

/// A descriptor of cuDNN's graph interface. Copies share it, and it keeps those alive that it was made from. After the
/// first failure, its own or one of theirs, it does nothing but remember that.
class cudnn_descriptor {
public:
    explicit cudnn_descriptor(cudnnBackendDescriptorType_t type) : shared_(std::make_shared<state>()) {
        shared_->outcome = cudnnBackendCreateDescriptor(type, &shared_->it);
    }

    cudnnBackendDescriptor_t get() const { return shared_->it; }
    cudnnStatus_t outcome() const { return shared_->outcome; }
    bool ok() const { return outcome() == CUDNN_STATUS_SUCCESS; }

    template <class T>
    cudnn_descriptor set(cudnnBackendAttributeName_t name, std::initializer_list<T> values) const {
        if (ok())
            shared_->outcome =
                cudnnBackendSetAttribute(get(), name, attribute_type<T>(), static_cast<std::int64_t>(values.size()),
                                         static_cast<const void*>(values.begin()));
        return *this;
    }

    cudnn_descriptor set(cudnnBackendAttributeName_t name, const cudnn_descriptor& part) const {
        depend_on(part);
        if (ok())
            shared_->outcome = cudnnBackendSetAttribute(get(), name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1,
                                                        static_cast<const void*>(&part.shared_->it));
        return *this;
    }

    cudnn_descriptor finalize() const {
        if (ok()) shared_->outcome = cudnnBackendFinalize(get());
        return *this;
    }

    /// Up to `most` values of an attribute.
    template <class T>
    std::vector<T> values(cudnnBackendAttributeName_t name, std::size_t most) const {
        std::vector<T> all(most);
        all.resize(read(name, attribute_type<T>(), most, all.data()));
        return all;
    }

    /// The same for an attribute that holds descriptors of one `type`. cuDNN fills in ones that exist already.
    std::vector<cudnn_descriptor> parts(cudnnBackendAttributeName_t name, cudnnBackendDescriptorType_t type,
                                        std::size_t most) const {
        std::vector<cudnn_descriptor> all;
        std::vector<cudnnBackendDescriptor_t> blanks;
        while (all.size() < most && ok()) {
            all.emplace_back(type).depend_on(*this);
            blanks.push_back(all.back().get());
            shared_->outcome = all.back().outcome();
        }
        const std::size_t count = read(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, most, static_cast<void*>(blanks.data()));
        all.erase(all.begin() + static_cast<std::ptrdiff_t>(count), all.end());
        return all;
    }

private:
    struct state {
        cudnnBackendDescriptor_t it = nullptr;
        cudnnStatus_t outcome = CUDNN_STATUS_SUCCESS;
        std::vector<std::shared_ptr<state>> sources;

        state() = default;
        state(const state&) = delete;
        state& operator=(const state&) = delete;

        ~state() {
            if (it != nullptr) static_cast<void>(cudnnBackendDestroyDescriptor(it));
        }
    };

    void depend_on(const cudnn_descriptor& source) const {
        shared_->sources.push_back(source.shared_);
        if (ok()) shared_->outcome = source.outcome();
    }

    std::size_t read(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, std::size_t most,
                     void* to) const {
        const auto room = static_cast<std::int64_t>(most);
        std::int64_t count = 0;
        if (ok()) shared_->outcome = cudnnBackendGetAttribute(get(), name, type, room, &count, to);
        return ok() ? static_cast<std::size_t>(count < room ? count : room) : 0;
    }

    std::shared_ptr<state> shared_;
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
