#define DOCTEST_CONFIG_IMPLEMENT
#include <cuda_runtime.h>
#include <doctest/doctest.h>

#include <cstdio>

int main(int count, char** arguments) {
    if (int devices = 0; cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0)
        return std::puts("skipped: there is no GPU"), 77;
    return doctest::Context(count, arguments).run();
}
