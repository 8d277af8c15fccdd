#pragma once

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <memory>
#include <weft/cuda.hpp>

// A row is a C function that race.py finds by its name. It binds a graph to PyTorch's tensors, and returns the work
// that `run_row` does.

namespace bench {

/// DLPack's `DLTensor`.
struct array {
    void* data;
    struct {
        int device_type, device_id;
    } device;
    int ndim;
    struct {
        std::uint8_t code, bits;
        std::uint16_t lanes;
    } dtype;
    std::int64_t *shape, *strides;
    std::uint64_t byte_offset;
};

using work = std::function<void()>;

template <class... Ports>
std::index_sequence_for<Ports...> positions_of(void (*)(Ports...));

enum class launch { call, replay };

template <launch How, auto F, class... Options>
work* bind(array* arguments) {
    return [=]<std::size_t... Ks>(std::index_sequence<Ks...>) {
        const auto run = std::make_shared<weft::program<F, weft::on_cuda, Options...>>();
        if constexpr (How == launch::call) return new work([=] { (*run)(arguments[Ks]...); });
        else return new work([recorded = run->capture(arguments[Ks]...)] { recorded.replay(); });
    }(decltype(positions_of(F)){});
}

}  // namespace bench

#define ROW(name, how, ...) \
    extern "C" bench::work* row_##name(bench::array* arguments) { \
        return bench::bind<bench::launch::how, __VA_ARGS__>(arguments); \
    }
