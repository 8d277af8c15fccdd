#pragma once

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_WRITE_NO_STDIO
#include <stb_image_write.h>

#include <cstdint>
#include <fstream>
#include <span>
#include <stdexcept>
#include <string>

/// Saves rows of `width` pixels, which are grey with 1 channel, and red, green and blue with 3.
inline void save_png(const std::string& path, std::span<const std::uint8_t> bytes, int width, int channels) {
    // stb's own way to a file does not report a failed write.
    std::ofstream file(path, std::ios::binary);
    const auto write = [](void* to, void* data, int size) {
        static_cast<std::ofstream*>(to)->write(static_cast<const char*>(data), size);
    };
    const int row = width * channels;
    const int height = static_cast<int>(bytes.size()) / row;
    if (stbi_write_png_to_func(write, &file, width, height, channels, bytes.data(), row) == 0 || !file.flush())
        throw std::runtime_error(path + ": cannot be written");
}
