#pragma once

// Stands in for as much of Thrust's vector as the tests and the example use.

#include <cuda_runtime.h>

#include <memory>

namespace thrust {

template <class T>
class device_vector {
public:
    template <class Element>
    struct pointer {
        Element* raw;
        [[nodiscard]] Element* get() const { return raw; }
    };

    explicit device_vector(std::size_t count = 0, T value = T{}) : device_vector(std::vector<T>(count, value)) {}

    device_vector(const std::vector<T>& values) : size_(values.size()) {
        void* memory = nullptr;
        if (size_ > 0) cudaMalloc(&memory, size_ * sizeof(T));
        elements_.reset(static_cast<T*>(memory));
        cudaMemcpy(memory, values.data(), size_ * sizeof(T), cudaMemcpyHostToDevice);
    }

    pointer<T> data() { return {elements_.get()}; }
    [[nodiscard]] pointer<const T> data() const { return {elements_.get()}; }
    [[nodiscard]] std::size_t size() const { return size_; }

    T operator[](std::size_t i) const {
        T value{};
        cudaMemcpy(&value, elements_.get() + i, sizeof value, cudaMemcpyDeviceToHost);
        return value;
    }

private:
    std::size_t size_;
    std::unique_ptr<T, cudaError_t (*)(void*)> elements_{nullptr, cudaFree};
};

}  // namespace thrust
